/* A value that is made and used up within one stage lives only in a thread's tile. One that crosses stages gets room in
 * each slice. In both regions, values whose lifetimes do not overlap share their place, and in a tile an elementwise
 * result is written over its input. Shared values are small, and
 * each has its own. */
#include "compile/plan/memory.h"
#include "ir/ir.h"

#include <assert.h>

/* An input or a constant is there before the first stage. */
enum { BEFORE_ALL_STAGES = -1 };

typedef struct {
    bool is_used;
    int first_stage, last_stage;
    int last_node; /* counted within the last stage */
} lifetime;

typedef struct block {
    struct block *next; /* by offset */
    size_t offset, bytes;
    int until;
} block;

/* Its time is counted in stages for a slice, and in nodes for a tile. */
typedef struct {
    block *blocks;
    size_t bytes;
} heap;

typedef struct {
    const cv_graph *g;
    const cv_schedule *schedule;
    cv_memory_plan *plan;
    lifetime *lifetimes; /* by id */
    block *blocks;       /* likewise */
    block **tile_blocks; /* likewise: its own, or the one that it has taken over */
    heap slice, tile;
} planner;

/* First fit among the blocks that are still in use at `now`. Times must come in order. */
static size_t claim(heap *h, block *fresh, size_t bytes, int now, int until)
{
    bytes = cv_round_up(bytes, CV_ALIGNMENT);
    size_t offset = 0;
    block **place = &h->blocks;

    while (*place) {
        block *next = *place;
        if (next->until < now) {
            *place = next->next;
            continue;
        }
        if (next->offset - offset >= bytes)
            break;
        offset = next->offset + next->bytes;
        place = &next->next;
    }

    *fresh = (block){.next = *place, .offset = offset, .bytes = bytes, .until = until};
    *place = fresh;
    h->bytes = cv_max(h->bytes, offset + bytes);
    return offset;
}

static size_t extend(size_t *used, size_t bytes)
{
    size_t offset = *used;
    *used += cv_round_up(bytes, CV_ALIGNMENT);
    return offset;
}

/* Lifetimes */

static void note_use(planner *p, cv_value value, int stage, int node)
{
    const cv_value_info *storage = cv_info(cv_storage_of(value));
    lifetime *life = &p->lifetimes[storage->id];
    if (!life->is_used) {
        life->is_used = true;
        life->first_stage = storage->maker ? stage : BEFORE_ALL_STAGES;
    }

    int after_all_stages = p->schedule->stage_count;
    life->last_stage = storage->is_output ? after_all_stages : stage;
    life->last_node = node;
}

static void find_lifetimes(planner *p)
{
    /* An output may be an input that no node reads. */
    for (int id = 0; id < p->g->value_count; id++) {
        const cv_value_info *value = p->g->values[id];
        if (value->is_output && !value->maker)
            note_use(p, &value->type, 0, 0);
    }

    for (int s = 0; s < p->schedule->stage_count; s++) {
        const cv_stage *stage = &p->schedule->stages[s];
        for (int n = 0; n < stage->node_count; n++) {
            const cv_node *node = stage->nodes[n];
            for (int i = 0; i < node->input_count; i++)
                note_use(p, node->in[i], s, n);
            for (int i = 0; i < node->output_count; i++)
                note_use(p, node->out[i], s, n);
        }
    }
}

/* Buckets */

static void add_to_bucket(cv_memory_plan *plan, const cv_stage *stage, cv_stage_memory *bucket, bool takes_doubles)
{
    for (int n = 0; n < stage->node_count; n++) {
        const cv_value_info *partial = cv_info(stage->nodes[n]->in[0]);
        const cv_value_info *total = cv_info(stage->nodes[n]->out[0]);
        if ((partial->type.dtype == CV_F64) != takes_doubles)
            continue;

        /* Summing overwrites the partial sums, so they can have no other reader. */
        assert(partial->uses && !partial->uses->earlier);
        size_t offset = extend(&bucket->sum_bytes, cv_type_bytes(&partial->type));
        plan->addresses[partial->id] = (cv_address){CV_IN_SLICE, bucket->partials_offset + offset};
        plan->addresses[total->id] = (cv_address){CV_IN_SHARED, bucket->totals_offset + offset};
    }
}

static void pack_bucket(cv_memory_plan *plan, const cv_stage *stage, cv_stage_memory *bucket)
{
    bucket->partials_offset = plan->slice_bytes;
    bucket->totals_offset = plan->shared_bytes;

    add_to_bucket(plan, stage, bucket, true);
    bucket->double_bytes = bucket->sum_bytes;
    add_to_bucket(plan, stage, bucket, false);

    plan->slice_bytes += bucket->sum_bytes;
    plan->shared_bytes += bucket->sum_bytes;
}

/* All other values. In a slice, they come after the buckets. */

/* The block of an input that the value's maker is the last to read, if the value can be written over it. */
static block *block_to_take_over(const planner *p, const cv_value_info *value, int node)
{
    const cv_node *maker = value->maker;
    for (int i = 0; maker && maker->op->is_elementwise && i < maker->input_count; i++) {
        const cv_value_info *input = cv_info(cv_storage_of(maker->in[i]));
        bool is_alike = maker->in[i]->dtype == value->type.dtype;
        if (is_alike && p->plan->addresses[input->id].region == CV_IN_TILE && p->lifetimes[input->id].last_node == node)
            return p->tile_blocks[input->id];
    }
    return NULL;
}

static void place_in_tile(planner *p, const cv_value_info *value, size_t bytes, int node)
{
    const int last_node = p->lifetimes[value->id].last_node;
    block *taken = block_to_take_over(p, value, node);
    if (taken) {
        taken->until = last_node;
    } else {
        taken = &p->blocks[value->id];
        claim(&p->tile, taken, bytes, node, last_node);
    }

    p->tile_blocks[value->id] = taken;
    p->plan->addresses[value->id] = (cv_address){CV_IN_TILE, taken->offset, last_node};
}

static void place(planner *p, const cv_value_info *value, int node, int64_t tile_rows)
{
    cv_memory_plan *plan = p->plan;
    cv_address *address = &plan->addresses[value->id];
    bool is_in_store = value->home == CV_HOME_TENSOR || value->home == CV_HOME_GRADIENT;
    if (is_in_store || address->region != CV_NOWHERE)
        return;

    size_t bytes = cv_type_bytes(&value->type) * value->rows_per_sample;
    if (value->type.scope == CV_SHARED) {
        *address = (cv_address){CV_IN_SHARED, extend(&plan->shared_bytes, bytes)};
        return;
    }

    /* A partial sum grows from tile to tile, and a loop's result from turn to turn, so neither can live in a tile. */
    const lifetime *life = &p->lifetimes[value->id];
    bool has_rows = value->type.scope == CV_ROWS;
    bool outlasts_turns = value->maker && value->maker->op->outlasts_loop;
    if (has_rows && !outlasts_turns && life->first_stage == life->last_stage) {
        place_in_tile(p, value, tile_rows * bytes, node);
        return;
    }

    int64_t rows = has_rows ? p->schedule->max_rows : 1;
    size_t offset = claim(&p->slice, &p->blocks[value->id], rows * bytes, life->first_stage, life->last_stage);
    *address = (cv_address){CV_IN_SLICE, plan->slice_bytes + offset};
}

static void place_results(planner *p, const cv_stage *stage, cv_stage_memory *memory)
{
    p->tile = (heap){0};
    for (int n = 0; n < stage->node_count; n++) {
        const cv_node *node = stage->nodes[n];
        for (int i = 0; i < node->output_count; i++)
            place(p, cv_info(cv_storage_of(node->out[i])), n, stage->tile_rows);
    }
    memory->local_bytes = p->tile.bytes;
}

bool cv_plan_memory(cv_graph *g, const cv_schedule *schedule, cv_memory_plan *plan)
{
    *plan = (cv_memory_plan){0};
    plan->addresses = cv_graph_alloc(g, g->value_count, sizeof(cv_address));
    plan->stages = cv_graph_alloc(g, schedule->stage_count, sizeof(cv_stage_memory));

    planner p = {.g = g, .schedule = schedule, .plan = plan};
    p.lifetimes = cv_graph_alloc(g, g->value_count, sizeof(lifetime));
    p.blocks = cv_graph_alloc(g, g->value_count, sizeof(block));
    p.tile_blocks = cv_graph_alloc(g, g->value_count, sizeof(block *));
    if (cv_graph_failed(g))
        return false;
    find_lifetimes(&p);

    for (int s = 0; s < schedule->stage_count; s++)
        if (schedule->stages[s].work == CV_WORK_SUMS)
            pack_bucket(plan, &schedule->stages[s], &plan->stages[s]);

    for (int id = 0; id < g->value_count; id++)
        if (p.lifetimes[id].is_used && !g->values[id]->maker)
            place(&p, g->values[id], 0, 0);
    for (int s = 0; s < schedule->stage_count; s++)
        place_results(&p, &schedule->stages[s], &plan->stages[s]);

    plan->slice_bytes += p.slice.bytes;
    return true;
}

void cv_memory_plan_print(const cv_memory_plan *plan, const cv_schedule *schedule, FILE *out)
{
    size_t tile_bytes = 0;
    for (int s = 0; s < schedule->stage_count; s++)
        tile_bytes = cv_max(tile_bytes, plan->stages[s].local_bytes);

    fprintf(out, "bytes: %zu shared, %zu for each slice, %zu for each thread's tile\n", plan->shared_bytes,
            plan->slice_bytes, tile_bytes);
}
