/* Orders the records into rounds of shared work, per-slice work and one exchange. A sum is sent only when per-slice
 * work needs some sum, and then all that are waiting go with it: gradients ride along with batch norm's sums.
 * A back end that can overlap also gets an exchange whenever a bucket of gradients is full.
 * Nothing here depends on the rank or on the number of ranks or threads. */
#include "graph/internal.h"

enum { KINDS = 3 };

typedef struct {
    cv_record *at;
    int count;
} record_list;

static int store_of(cv_value value)
{
    return cv_entry_of(value)->store->id;
}

static cv_stage_kind kind_of(const cv_record *record)
{
    if (record->op.kind == CV_OP_SUM_SLICES)
        return CV_STAGE_SUMS;
    return record->out[0]->scope == CV_SHARED ? CV_STAGE_SHARED : CV_STAGE_ROWS;
}

/* Gives turn 0 to the records whose results are kept, stored or used by such records, and -1 to the rest. */
static void find_needed(record_list records, bool *is_read, int *turns)
{
    for (int r = records.count - 1; r >= 0; r--) {
        const cv_record *record = &records.at[r];
        turns[r] = -1;
        for (int i = 0; i < CV_MAX_OUTPUTS && record->out[i] && record->op.kind != CV_OP_VIEW; i++) {
            const cv_entry *out = cv_entry_of(record->out[i]);
            if (out->kept || out->home != CV_COMPUTED || is_read[out->id])
                turns[r] = 0;
        }
        for (int i = 0; turns[r] == 0 && i < CV_MAX_INPUTS && record->in[i]; i++)
            is_read[store_of(record->in[i])] = true;
    }
}

/* Marks the values that per-slice work depends on. */
static void find_urgent(record_list records, const int *turns, bool *is_urgent)
{
    for (int r = records.count - 1; r >= 0; r--) {
        const cv_record *record = &records.at[r];
        bool is_awaited = kind_of(record) == CV_STAGE_ROWS;
        for (int i = 0; i < CV_MAX_OUTPUTS && record->out[i]; i++)
            is_awaited = is_awaited || is_urgent[store_of(record->out[i])];
        for (int i = 0; turns[r] >= 0 && is_awaited && i < CV_MAX_INPUTS && record->in[i]; i++)
            is_urgent[store_of(record->in[i])] = true;
    }
}

/* A record's turn is KINDS * its round + its kind. Per-slice records keep their order. With buckets, what reads a sum
 * that is not urgent waits for the last round. */
static int assign_turns(record_list records, size_t bucket_bytes, const bool *is_urgent, int *ready, int *turns)
{
    const int at_the_end = records.count + 1;
    int rows_round = 0;
    size_t unsent = 0;
    for (int r = 0; r < records.count; r++) {
        if (turns[r] < 0)
            continue;
        const cv_record *record = &records.at[r];
        cv_stage_kind kind = kind_of(record);
        int round = kind == CV_STAGE_ROWS ? rows_round + (bucket_bytes && unsent >= bucket_bytes) : 0;
        for (int i = 0; i < CV_MAX_INPUTS && record->in[i]; i++)
            round = (int)cv_max(round, ready[store_of(record->in[i])]);
        if (kind == CV_STAGE_ROWS && round > rows_round)
            unsent = 0;
        if (kind == CV_STAGE_ROWS)
            rows_round = round;
        bool can_wait = bucket_bytes && kind == CV_STAGE_SUMS && !is_urgent[store_of(record->out[0])];
        if (can_wait)
            unsent += cv_type_bytes(record->out[0]);
        for (int i = 0; i < CV_MAX_OUTPUTS && record->out[i]; i++)
            ready[store_of(record->out[i])] = can_wait ? at_the_end : round + (kind == CV_STAGE_SUMS);
        turns[r] = KINDS * round + (int)kind;
    }
    for (int r = 0; r < records.count; r++)
        turns[r] = (int)cv_min(turns[r], KINDS * (rows_round + 1));
    return KINDS * (rows_round + 1);
}

/* A tile should have few enough rows to stay in cache, and enough to repay reading the weights. */
typedef struct {
    int64_t least, most;
} tile_range;

static tile_range tile_range_of(const cv_record *record, size_t tile_bytes, int64_t max_rows)
{
    enum { ROW_BYTES_FOR_EACH_WEIGHT_BYTE = 4 };
    int64_t row_bytes = 0, weight_bytes = 0;
    for (int i = 0; i < CV_MAX_INPUTS + CV_MAX_OUTPUTS; i++) {
        cv_value value = i < CV_MAX_INPUTS ? record->in[i] : record->out[i - CV_MAX_INPUTS];
        if (value)
            *(value->scope == CV_ROWS ? &row_bytes : &weight_bytes) += cv_type_bytes(value);
    }
    row_bytes = cv_max(row_bytes, 1);
    int64_t least = cv_min(max_rows, 1 + ROW_BYTES_FOR_EACH_WEIGHT_BYTE * weight_bytes / row_bytes);
    return (tile_range){least, cv_max(least, cv_min(max_rows, tile_bytes / row_bytes))};
}

static bool is_wide(const cv_record *record, const cv_backend_ops *backend)
{
    if (record->op.kind == CV_OP_SUM_SLICES)
        record = cv_entry_of(record->in[0])->maker;
    if (record->op.kind != CV_OP_GEMM || !backend->wide_bytes)
        return false;
    return cv_type_bytes(record->out[0]->scope == CV_PARTIAL ? record->out[0] : record->in[1]) >= backend->wide_bytes;
}

/* Appends the records of one turn, starting a new stage where no tile size suits them all. Of sums, it takes only those
 * of wide products, or only the others. */
static void append_turn(cv_plan *plan, record_list records, const int *turns, int turn, const cv_backend_ops *backend,
                        bool takes_wide_sums)
{
    cv_stage *stage = NULL;
    tile_range range = {1, 1};
    for (int r = 0; r < records.count; r++) {
        if (turns[r] != turn)
            continue;
        const cv_record *record = &records.at[r];
        bool per_slice = kind_of(record) == CV_STAGE_ROWS, wide = is_wide(record, backend);
        if (takes_wide_sums != (wide && !per_slice))
            continue;
        tile_range own = !per_slice ? (tile_range){1, 1}
                         : wide     ? (tile_range){plan->max_rows, plan->max_rows}
                                    : tile_range_of(record, backend->tile_bytes, plan->max_rows);
        range = (tile_range){cv_max(range.least, own.least), cv_min(range.most, own.most)};
        if (!stage || range.least > range.most || (per_slice && (wide || stage->is_wide))) {
            stage = &plan->stages[plan->stage_count++];
            *stage = (cv_stage){.kind = kind_of(record), .first = plan->record_count, .is_wide = wide};
            range = own;
        }
        stage->tile_rows = cv_ceil_div(plan->max_rows, cv_ceil_div(plan->max_rows, range.most));
        stage->count++;
        plan->order[plan->record_count++] = record;
    }
}

bool cv_plan_schedule(cv_plan *plan, const cv_backend_ops *backend, cv_arena *arena, cv_error *err)
{
    const cv_graph *g = plan->graph;
    record_list records = {cv_arena_alloc(arena, g->record_count, sizeof(cv_record), err), g->record_count};
    bool *is_read = cv_arena_alloc(arena, g->entry_count, sizeof(bool), err);
    bool *is_urgent = cv_arena_alloc(arena, g->entry_count, sizeof(bool), err);
    int *ready = cv_arena_alloc(arena, g->entry_count, sizeof(int), err);
    int *turns = cv_arena_alloc(arena, records.count, sizeof(int), err);
    plan->order = cv_arena_alloc(arena, records.count, sizeof(cv_record *), err);
    plan->stages = cv_arena_alloc(arena, records.count, sizeof(cv_stage), err);
    if (!records.at || !is_read || !is_urgent || !ready || !turns || !plan->order || !plan->stages)
        return false;
    for (int r = 0; r < records.count; r++)
        records.at[r] = *g->records[r];
    if (backend->fuses)
        records.count = cv_fuse(records.at, records.count, backend);
    find_needed(records, is_read, turns);
    find_urgent(records, turns, is_urgent);
    for (int turn = 0, last = assign_turns(records, backend->bucket_bytes, is_urgent, ready, turns); turn <= last;
         turn++)
        for (int wide = 0; wide < 2; wide++)
            append_turn(plan, records, turns, turn, backend, wide);
    for (int s = 0; backend->bucket_bytes && s + 1 < plan->stage_count; s++) {
        cv_stage *stage = &plan->stages[s];
        stage->can_wait = stage->kind == CV_STAGE_SUMS;
        for (int r = stage->first; r < stage->first + stage->count; r++)
            stage->can_wait = stage->can_wait && !is_urgent[store_of(plan->order[r]->out[0])];
    }
    return true;
}
