/* rounds.c says when each node runs. This file cuts each round into stages, and gives each stage a size of tile.
 *
 * A thread takes a tile, which is a few of a slice's samples, through all the nodes of a stage before it begins the
 * next tile. Each node has a range of sizes that suit it:
 *
 *   most    as many samples as have their inputs and outputs fit in the back end's `tile_bytes`; weights do not count
 *   least   enough that reading the weights, which every tile does anew, is a small part of the traffic
 *
 * If a node's two conflict, its `most` is raised to its `least`. A stage grows while some size suits all its nodes. The
 * largest such size sets the number of tiles, and these are then made even, which may leave them under `least`.
 *
 * Say that `tile_bytes` is 256 KiB and a slice has 32 samples. A convolution with 48 KiB of operands for each sample
 * and 9 KiB of weights suits 1 to 5 samples. The linear layer after it has 16 KiB for each sample and 160 KiB of
 * weights. It would like 1 + 4 * 160 / 16 = 41, so it suits only all 32, and begins a new stage. The first stage needs
 * 7 tiles of 5.
 *
 * A product with a weight of `whole_batch_bytes` or more is a whole-batch product: it has a stage to itself and takes
 * all that the rank has of the batch at once, so that the weight is read once and not once for each slice. Its gradient
 * comes with part of the tree added up already, so a round sends such gradients in a second all-reduce.
 *
 * A loop is one stage, whose tile is the whole slice.
 *
 * No tile moves the edge of a sum's chunk, so these rules bear on speed and memory, and never on a bit. */
#include "compile/plan/schedule.h"
#include "ir/ir.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SAMPLE_BYTES_FOR_EACH_WEIGHT_BYTE = 4, TRIFLING_WEIGHT_BYTES = 4 << 10 };

typedef struct {
    int64_t least, most;
} tile_range;

typedef struct {
    const cv_node *node;
    cv_timing timing;
    bool is_whole_batch;
    int recorded_at;
} entry;

/* A whole-batch gradient is left with part of the tree summed, so it must go straight to the rest of that sum. */
static bool is_whole_batch_product(const cv_node *node, const cv_backend_ops *backend)
{
    if (!node->op->weight_bytes || !backend->whole_batch_bytes ||
        node->op->weight_bytes(node) < backend->whole_batch_bytes)
        return false;
    if (node->loop || node->rows_per_sample > 1)
        return false;

    if (node->out[0]->scope != CV_PARTIAL)
        return true;
    return cv_info(node->out[0])->uses->reader->op == &cv_sum_slices_op;
}

static bool is_whole_batch(const cv_node *node, const cv_backend_ops *backend)
{
    if (node->op == &cv_sum_slices_op)
        return is_whole_batch_product(cv_info(node->in[0])->maker, backend);
    return is_whole_batch_product(node, backend);
}

/* The parts of a round, in order: one for each kind of work, and then the second all-reduce. */
static int part_of_round(const entry *e)
{
    const int second_all_reduce = CV_WORK_KINDS;
    if (e->timing.work == CV_WORK_SUMS && e->is_whole_batch)
        return second_all_reduce;
    return (int)e->timing.work;
}

static int compare_times(const entry *a, const entry *b)
{
    if (a->timing.round != b->timing.round)
        return a->timing.round - b->timing.round;
    return part_of_round(a) - part_of_round(b);
}

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first;
    const entry *b = second;
    int order = compare_times(a, b);
    return order != 0 ? order : a->recorded_at - b->recorded_at;
}

static void add_operand_bytes(const cv_value *operands, int count, int64_t *sample_bytes, int64_t *weight_bytes)
{
    for (int i = 0; i < count; i++) {
        int64_t bytes = (int64_t)cv_type_bytes(operands[i]) * cv_info(operands[i])->rows_per_sample;
        if (operands[i]->scope == CV_ROWS)
            *sample_bytes += bytes;
        else
            *weight_bytes += bytes;
    }
}

static tile_range tile_range_of(const entry *e, const cv_backend_ops *backend, int64_t max_rows)
{
    if (e->timing.work != CV_WORK_SLICES)
        return (tile_range){.least = 1, .most = 1};
    if (e->is_whole_batch || e->node->loop)
        return (tile_range){.least = max_rows, .most = max_rows};

    int64_t sample_bytes = 0;
    int64_t weight_bytes = 0;
    add_operand_bytes(e->node->in, e->node->input_count, &sample_bytes, &weight_bytes);
    add_operand_bytes(e->node->out, e->node->output_count, &sample_bytes, &weight_bytes);

    /* A node that adds partial sums runs once for a slice, whatever the tiles. */
    if (sample_bytes == 0)
        return (tile_range){.least = 1, .most = max_rows};

    if (weight_bytes <= TRIFLING_WEIGHT_BYTES)
        weight_bytes = 0;
    int64_t for_weights = 1 + SAMPLE_BYTES_FOR_EACH_WEIGHT_BYTE * weight_bytes / sample_bytes;
    int64_t least = cv_min(max_rows, cv_max(for_weights, e->node->op->least_tile_rows));
    int64_t fitting = cv_min(max_rows, (int64_t)backend->tile_bytes / sample_bytes);
    return (tile_range){.least = least, .most = cv_max(least, fitting)};
}

/* The stage that begins with the first of these entries. */
static cv_stage grow_stage(const entry *entries, int count, const cv_backend_ops *backend, int64_t max_rows)
{
    const entry *first = &entries[0];
    tile_range range = tile_range_of(first, backend, max_rows);
    cv_stage stage = {
        .work = first->timing.work,
        .node_count = 1,
        .is_whole_batch = first->is_whole_batch,
        .can_wait = first->timing.can_wait,
    };

    for (; stage.node_count < count; stage.node_count++) {
        const entry *next = &entries[stage.node_count];
        bool needs_own_stage = stage.work == CV_WORK_SLICES && (stage.is_whole_batch || next->is_whole_batch);
        if (compare_times(next, first) != 0 || needs_own_stage || next->node->loop != first->node->loop)
            break;

        tile_range own = tile_range_of(next, backend, max_rows);
        tile_range both = {.least = cv_max(range.least, own.least), .most = cv_min(range.most, own.most)};
        if (both.least > both.most)
            break;
        range = both;
        stage.can_wait = stage.can_wait && next->timing.can_wait;
    }

    /* As few tiles as the range allows, made as even as they can be. */
    int64_t tiles = cv_ceil_div(max_rows, range.most);
    stage.tile_rows = cv_ceil_div(max_rows, tiles);
    return stage;
}

bool cv_schedule_graph(cv_graph *g, const cv_backend_ops *backend, int64_t max_rows, cv_schedule *schedule)
{
    int count = g->node_count;
    const cv_timing *timings = cv_assign_rounds(g, backend->bucket_bytes);
    entry *entries = cv_graph_alloc(g, count, sizeof *entries);
    const cv_node **order = cv_graph_alloc(g, count, sizeof(cv_node *));
    cv_stage *stages = cv_graph_alloc(g, count, sizeof *stages);
    if (cv_graph_failed(g))
        return false;

    for (int n = 0; n < count; n++) {
        const cv_node *node = g->nodes[n];
        entries[n] = (entry){
            .node = node, .timing = timings[n], .is_whole_batch = is_whole_batch(node, backend), .recorded_at = n};
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    for (int n = 0; n < count; n++)
        order[n] = entries[n].node;

    *schedule = (cv_schedule){.stages = stages, .max_rows = max_rows};
    for (int first = 0; first < count;) {
        cv_stage stage = grow_stage(entries + first, count - first, backend, max_rows);
        stage.nodes = order + first;
        first += stage.node_count;

        /* After the last stage, there is nothing to do meanwhile. */
        stage.can_wait = stage.can_wait && first < count;
        stages[schedule->stage_count++] = stage;
    }
    return true;
}

void cv_schedule_print(const cv_graph *g, const cv_schedule *schedule, FILE *out)
{
    static const char *const names[] = {
        [CV_WORK_SHARED] = "shared",
        [CV_WORK_SLICES] = "slices",
        [CV_WORK_SUMS] = "sums",
    };

    for (int s = 0; s < schedule->stage_count; s++) {
        const cv_stage *stage = &schedule->stages[s];
        fprintf(out, "stage %d: %s", s, names[stage->work]);
        if (stage->work == CV_WORK_SLICES)
            fprintf(out, ", in tiles of %" PRId64, stage->tile_rows);
        if (stage->nodes[0]->loop)
            fprintf(out, ", for %d turns", (int)cv_node_turns(stage->nodes[0]));
        fputs(stage->is_whole_batch ? ", whole batch\n" : "\n", out);

        for (int n = 0; n < stage->node_count; n++) {
            fputs("    ", out);
            cv_node_print(g, stage->nodes[n], out);
        }
    }
}
