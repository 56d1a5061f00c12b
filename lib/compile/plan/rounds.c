/* A program is a series of rounds. Each has shared work, then work on the slices, and then an all-reduce, in which any
 * number of sums across slices travel together. An all-reduce makes every rank wait, so the aim is few rounds. The
 * rules:
 *
 *   1. A node goes in the earliest round in which its inputs are ready. The result of a sum is ready in the round after
 *      the sum's own, and any other result in the same round.
 *   2. Work on the slices keeps the order in which it was recorded, so that values pass from one node to the next while
 *      they are in cache. A round goes on until such work needs the result of a sum, and all the sums that the round
 * has made by then are its all-reduce.
 *   3. A tensor's new value is stored in the last round, which has only shared work. So every reader sees the tensor as
 *      the run found it. This does not hold back additions to a tensor's gradient, which no other node reads.
 *
 * A loop is never cut: it begins in the round in which all that it reads is ready.
 *
 * Rule 2 has a price. Two branches side by side, each with a batch norm, take a round each, where one would do if their
 * work were interleaved.
 *
 * Take conv -> batch_norm -> linear -> mse, in training. Batch norm needs a sum over all samples in each direction: the
 * moments of its input, and the cross moments of its input and its output's gradient. From either, shared work gives
 * the coefficients of an affine map for each channel (ops/norm/whiten.h). That makes three rounds of work on the
 * slices:
 *
 *   round   shared work                       work on the slices              all-reduce
 *   0                                         conv, moments                   moments
 *
 *   1       statistics, their running         affine, linear, mse, linear's   the loss, linear's weight
 *           averages, coefficients            gradients, cross moments        gradient, cross moments
 *
 *   2       batch norm's gradients,           affine, conv's weight           conv's weight gradient
 *           coefficients; adding its own      gradient
 *           and linear's to the store
 *
 *   3       adding conv's to the store;
 *           storing the running averages
 *
 * Round 2's work on the slices needs neither the loss nor linear's weight gradient. They go with the cross moments all
 * the same, and so cost no all-reduce of their own. The gradients of batch norm's weight and bias never travel: each
 * rank works them out from the cross moments.
 *
 * That is all for the CPU. A GPU can send while it computes, and says so by having a `bucket_bytes`. There a sum is
 * urgent if any work on the slices depends on it, as on the moments. The others can wait, as gradients of weights do:
 *
 *   4. Sums that can wait are held until they fill a bucket, which keeps the urgent all-reduces small. A new round then
 *      begins, so that they set off. The last of them go when the work on the slices ends.
 *   5. Whatever reads such a sum goes in the last round, to give it time to arrive.
 *
 * None of this depends on the rank, or on the number of ranks or threads, so all ranks make the same all-reduces. */
#include "compile/plan/rounds.h"
#include "ir/ir.h"

#include <limits.h>

/* Until the last round's number is known. */
enum { LAST_ROUND = INT_MAX };

typedef struct {
    size_t bucket_bytes;
    bool *is_urgent;    /* by the id of a value */
    int *ready_in;      /* likewise: the first round that can read it */
    int slices_round;   /* of the latest work on the slices */
    cv_timing *timings; /* by node */
    int held_from;      /* the sums that can wait are held from this node on */
    size_t held_bytes;
} scheduler;

static cv_work work_of(const cv_node *node)
{
    if (node->op == &cv_sum_slices_op)
        return CV_WORK_SUMS;
    return node->out[0]->scope == CV_SHARED ? CV_WORK_SHARED : CV_WORK_SLICES;
}

/* Marks every value that work on the slices depends on, from the last node back. Only the sums' marks are looked at. */
static void find_urgent_values(const cv_graph *g, bool *is_urgent)
{
    for (int n = g->node_count - 1; n >= 0; n--) {
        const cv_node *node = g->nodes[n];
        bool node_is_urgent = work_of(node) == CV_WORK_SLICES;
        for (int i = 0; i < node->output_count; i++)
            node_is_urgent = node_is_urgent || is_urgent[cv_storage_id(node->out[i])];
        if (!node_is_urgent)
            continue;

        for (int i = 0; i < node->input_count; i++)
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

/* Puts the held sums, which all come before node `end`, in the round of the latest work on the slices. */
static void send_held_sums(scheduler *s, int end)
{
    for (; s->held_from < end; s->held_from++)
        if (s->timings[s->held_from].can_wait)
            s->timings[s->held_from].round = s->slices_round;
    s->held_bytes = 0;
}

/* Rules 2 and 4. */
static int join_slices_round(scheduler *s, int index, int earliest)
{
    bool bucket_is_full = s->bucket_bytes && s->held_bytes >= s->bucket_bytes;
    if (bucket_is_full) {
        send_held_sums(s, index);
        s->slices_round++;
    }

    s->slices_round = (int)cv_max(s->slices_round, earliest);
    return s->slices_round;
}

static cv_timing time_node(scheduler *s, const cv_graph *g, int index)
{
    const cv_node *node = g->nodes[index];
    cv_timing timing = {.round = earliest_round(s, node), .work = work_of(node)};
    for (int n = index + 1; node->op->begins_loop && n < g->node_count && g->nodes[n]->loop == node; n++)
        timing.round = (int)cv_max(timing.round, earliest_round(s, g->nodes[n]));

    if (timing.work == CV_WORK_SLICES)
        timing.round = join_slices_round(s, index, timing.round);

    int ready_in = timing.round;
    if (timing.work == CV_WORK_SUMS) {
        timing.can_wait = s->bucket_bytes && !s->is_urgent[cv_storage_id(node->out[0])];
        ready_in = timing.can_wait ? LAST_ROUND : timing.round + 1; /* rule 5 */
    }
    if (timing.can_wait)
        s->held_bytes += cv_type_bytes(node->out[0]);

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

    s.timings = timings;
    find_urgent_values(g, s.is_urgent);
    for (int n = 0; n < g->node_count; n++)
        timings[n] = time_node(&s, g, n);
    send_held_sums(&s, g->node_count);

    int last_round = s.slices_round + 1;
    for (int n = 0; n < g->node_count; n++)
        if (timings[n].round == LAST_ROUND)
            timings[n].round = last_round;

    return timings;
}
