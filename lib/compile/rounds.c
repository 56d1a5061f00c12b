/* A program is a series of rounds. Each has shared work, then work on the slices, and then one exchange, in which any
 * number of sums travel together. An exchange makes every rank wait, so the aim is few rounds. The rules:
 *
 *   1. A node goes in the earliest round in which its inputs are ready. The result of a sum is ready in the round after
 *      the sum's own, and any other result in the same round.
 *   2. Work on the slices keeps the order in which it was recorded. So a new round begins only when such work needs the
 *      result of a sum, and values pass from one node to the next while they are in cache.
 *   3. Whatever writes a tensor goes in the last round, which has only shared work. So every reader sees the tensor as
 *      the run found it.
 *
 * Take conv -> batch_norm -> linear -> mse, in training. Batch norm needs a sum over the whole batch in each direction,
 * which makes three rounds of work on the slices:
 *
 *   round   shared                    slices                               sums
 *   0                                 conv, moments                        the moments
 *   1       statistics, whitening     affine, linear, the loss, linear's   the loss, linear's weight gradient,
 *           coefficients              gradients, cross moments             the cross moments
 *   2       batch norm's gradients    affine, conv's weight gradient       conv's weight gradient
 *   3       adding conv's gradient
 *           to the store, running
 *           statistics
 *
 * Nothing in round 2 needs the loss or linear's weight gradient. By rule 1 they go with the cross moments all the same,
 * and so cost no exchange of their own.
 *
 * A back end with a `bucket_bytes` can send while it computes. For it, a sum is urgent if work on the slices depends on
 * it, as it does on the moments. The others can wait, as gradients of weights do, and there are two more rules:
 *
 *   4. Once a bucket of sums that can wait is full, a new round begins, so that they set off.
 *   5. Whatever reads such a sum goes in the last round, to give it time to arrive.
 *
 * None of this depends on the rank, or on the number of ranks or threads, so all ranks make the same exchanges. */
#include "compile/rounds.h"
#include "ir/ir.h"

#include <limits.h>

/* Until the last round's number is known. */
enum { LAST_ROUND = INT_MAX };

typedef struct {
    size_t bucket_bytes;
    bool *is_urgent;      /* by the id of a value */
    int *ready_in;        /* likewise: the first round that can read it */
    int slices_round;     /* of the latest work on the slices */
    size_t waiting_bytes; /* of that round's sums that can wait */
} scheduler;

static cv_work work_of(const cv_node *node)
{
    if (node->op == &cv_sum_slices_op)
        return CV_WORK_SUMS;
    return node->out[0]->scope == CV_SHARED ? CV_WORK_SHARED : CV_WORK_SLICES;
}

static void find_urgent_values(const cv_graph *g, bool *is_urgent)
{
    for (int n = g->node_count - 1; n >= 0; n--) {
        const cv_node *node = g->nodes[n];
        bool is_awaited = work_of(node) == CV_WORK_SLICES;
        for (int i = 0; i < node->output_count; i++)
            is_awaited = is_awaited || is_urgent[cv_storage_id(node->out[i])];

        for (int i = 0; is_awaited && i < node->input_count; i++)
            is_urgent[cv_storage_id(node->in[i])] = true;
    }
}

/* Rules 1 and 3. */
static int earliest_round(const scheduler *s, const cv_node *node)
{
    if (cv_info(node->out[0])->home == CV_HOME_TENSOR)
        return LAST_ROUND;

    int round = 0;
    for (int i = 0; i < node->input_count; i++)
        round = (int)cv_max(round, s->ready_in[cv_storage_id(node->in[i])]);
    return round;
}

/* Rules 2 and 4. */
static int join_slices_round(scheduler *s, int earliest)
{
    bool bucket_is_full = s->bucket_bytes && s->waiting_bytes >= s->bucket_bytes;
    int round = (int)cv_max(earliest, s->slices_round + bucket_is_full);

    if (round > s->slices_round)
        s->waiting_bytes = 0;
    s->slices_round = round;
    return round;
}

static cv_timing time_node(scheduler *s, const cv_node *node)
{
    cv_timing timing = {.round = earliest_round(s, node), .work = work_of(node)};
    if (timing.work == CV_WORK_SLICES)
        timing.round = join_slices_round(s, timing.round);

    int ready_in = timing.round;
    if (timing.work == CV_WORK_SUMS) {
        timing.can_wait = s->bucket_bytes && !s->is_urgent[cv_storage_id(node->out[0])];
        ready_in = timing.can_wait ? LAST_ROUND : timing.round + 1; /* rule 5 */
    }
    if (timing.can_wait)
        s->waiting_bytes += cv_type_bytes(node->out[0]);

    for (int i = 0; i < node->output_count; i++)
        s->ready_in[cv_storage_id(node->out[i])] = ready_in;
    return timing;
}

const cv_timing *cv_assign_rounds(cv_graph *g, size_t bucket_bytes)
{
    scheduler s = {.bucket_bytes = bucket_bytes};
    s.is_urgent = cv_graph_alloc(g, g->value_count, sizeof(bool));
    s.ready_in = cv_graph_alloc(g, g->value_count, sizeof(int));
    cv_timing *timings = cv_graph_alloc(g, g->node_count, sizeof *timings);
    if (cv_graph_failed(g))
        return NULL;

    find_urgent_values(g, s.is_urgent);
    for (int n = 0; n < g->node_count; n++)
        timings[n] = time_node(&s, g->nodes[n]);

    int last_round = s.slices_round + 1;
    for (int n = 0; n < g->node_count; n++)
        if (timings[n].round == LAST_ROUND)
            timings[n].round = last_round;

    return timings;
}
