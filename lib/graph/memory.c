/* Gives every value an address. One that is made and used up within a stage lives only in a thread's tile. The
 * others get room in each slice, shared with values whose stages do not overlap theirs. */
#include "graph/internal.h"

typedef struct {
    bool exists;
    int first_stage, last_stage, last_record;
} lifetime;

typedef struct block {
    struct block *next; /* by offset */
    size_t offset, bytes;
    int until;
} block;

typedef struct {
    block *blocks;
    size_t bytes;
} heap;

/* First fit among the blocks that are still in use at `now`. */
static size_t claim(heap *h, block *fresh, size_t bytes, int now, int until)
{
    size_t offset = 0;
    block **link = &h->blocks;
    bytes = cv_round_up(bytes, CV_ALIGNMENT);
    while (*link && ((*link)->until < now || (*link)->offset - offset < bytes)) {
        if ((*link)->until < now) {
            *link = (*link)->next;
        } else {
            offset = (*link)->offset + (*link)->bytes;
            link = &(*link)->next;
        }
    }
    *fresh = (block){*link, offset, bytes, until};
    *link = fresh;
    h->bytes = cv_max(h->bytes, offset + bytes);
    return offset;
}

static size_t extend(size_t *used, size_t bytes)
{
    size_t offset = *used;
    *used += cv_round_up(bytes, CV_ALIGNMENT);
    return offset;
}

static void touch(const cv_plan *plan, lifetime *lives, cv_value value, int stage, int record)
{
    const cv_entry *store = cv_entry_of(value)->store;
    lifetime *life = &lives[store->id];
    if (!life->exists)
        *life = (lifetime){.exists = true, .first_stage = store->maker ? stage : -1};
    life->last_stage = store->kept ? plan->stage_count : stage;
    life->last_record = record;
}

static void find_lifetimes(const cv_plan *plan, lifetime *lives)
{
    for (int id = 0; id < plan->graph->entry_count; id++)
        if (plan->graph->entries[id]->kept && !plan->graph->entries[id]->maker)
            touch(plan, lives, &plan->graph->entries[id]->type, 0, 0);
    for (int s = 0; s < plan->stage_count; s++)
        for (int r = plan->stages[s].first; r < plan->stages[s].first + plan->stages[s].count; r++) {
            for (int i = 0; i < CV_MAX_INPUTS && plan->order[r]->in[i]; i++)
                touch(plan, lives, plan->order[r]->in[i], s, r);
            for (int i = 0; i < CV_MAX_OUTPUTS && plan->order[r]->out[i]; i++)
                touch(plan, lives, plan->order[r]->out[i], s, r);
        }
}

/* The sums of an exchange lie side by side, doubles first, and their totals likewise. */
static void pack_bucket(cv_plan *plan, cv_stage *stage)
{
    stage->partials = plan->slice_bytes;
    stage->total = plan->shared_bytes;
    for (int doubles = 1; doubles >= 0; doubles--) {
        stage->double_bytes = stage->bytes;
        for (int r = stage->first; r < stage->first + stage->count; r++) {
            cv_value partial = plan->order[r]->in[0], total = plan->order[r]->out[0];
            if ((partial->dtype == CV_F64) != doubles)
                continue;
            size_t offset = extend(&stage->bytes, cv_type_bytes(partial));
            plan->addresses[cv_entry_of(partial)->id] = (cv_address){CV_IN_SLICE, stage->partials + offset};
            plan->addresses[cv_entry_of(total)->id] = (cv_address){CV_IN_SHARED, stage->total + offset};
        }
    }
    plan->slice_bytes += stage->bytes;
    plan->shared_bytes += stage->bytes;
}

typedef struct {
    cv_plan *plan;
    lifetime *lives;
    block *blocks;
    heap slice, tile;
} planner;

static void place(planner *p, const cv_entry *entry, int record, int64_t tile_rows)
{
    cv_address *address = &p->plan->addresses[entry->id];
    const lifetime *life = &p->lives[entry->id];
    size_t bytes = cv_type_bytes(&entry->type);
    block *fresh = &p->blocks[entry->id];
    if (address->region != CV_NOWHERE || entry->home == CV_IN_STATE || entry->home == CV_IN_GRADIENTS)
        return;
    if (entry->type.scope == CV_SHARED) {
        *address = (cv_address){CV_IN_SHARED, extend(&p->plan->shared_bytes, bytes)};
    } else if (life->first_stage == life->last_stage) {
        *address = (cv_address){CV_IN_TILE, claim(&p->tile, fresh, tile_rows * bytes, record, life->last_record)};
    } else {
        size_t offset = claim(&p->slice, fresh, p->plan->max_rows * bytes, life->first_stage, life->last_stage);
        *address = (cv_address){CV_IN_SLICE, p->plan->slice_bytes + offset};
    }
}

bool cv_plan_memory(cv_plan *plan, cv_arena *arena, cv_error *err)
{
    const cv_graph *g = plan->graph;
    planner p = {.plan = plan};
    p.lives = cv_arena_alloc(arena, g->entry_count, sizeof(lifetime), err);
    p.blocks = cv_arena_alloc(arena, g->entry_count, sizeof(block), err);
    plan->addresses = cv_arena_alloc(arena, g->entry_count, sizeof(cv_address), err);
    if (!p.lives || !p.blocks || !plan->addresses)
        return false;
    find_lifetimes(plan, p.lives);
    for (int s = 0; s < plan->stage_count; s++)
        if (plan->stages[s].kind == CV_STAGE_SUMS)
            pack_bucket(plan, &plan->stages[s]);
    for (int id = 0; id < g->entry_count; id++)
        if (p.lives[id].exists && !g->entries[id]->maker)
            place(&p, g->entries[id], 0, 0);
    for (cv_stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        p.tile = (heap){0};
        for (int r = stage->first; r < stage->first + stage->count; r++)
            for (int i = 0; i < CV_MAX_OUTPUTS && plan->order[r]->out[i]; i++)
                place(&p, cv_entry_of(plan->order[r]->out[i]), r, stage->tile_rows);
        stage->local_bytes = p.tile.bytes;
    }
    plan->slice_bytes += p.slice.bytes;
    return true;
}
