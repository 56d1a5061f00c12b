/* From the spec and the catalogue to splits. */
#include "data/internal.h"

#include <math.h>

static bool open_source(cv_source *source, const json_t *entry, cv_arena *arena, cv_error *err)
{
    const json_t *paths = json_object_get(entry, "paths"), *rows = json_object_get(entry, "rows"),
                 *shape = json_object_get(entry, "shape");
    source->exists = true;
    source->is_complex = json_is_true(json_object_get(entry, "complex"));
    source->shape.rank = (int)json_array_size(shape);
    for (int i = 0; i < source->shape.rank; i++) source->shape.dim[i] = json_integer_value(json_array_get(shape, i));
    source->file_count = (int)json_array_size(paths);
    source->paths = cv_arena_alloc(arena, source->file_count, sizeof(char *), err);
    source->first_rows = cv_arena_alloc(arena, source->file_count + 1, sizeof(int64_t), err);
    if (!source->paths || !source->first_rows) return false;
    for (int i = 0; i < source->file_count; i++) {
        source->paths[i] = json_string_value(json_array_get(paths, i));
        source->first_rows[i + 1] = source->first_rows[i] + json_integer_value(json_array_get(rows, i));
    }
    return true;
}

static bool open_whole(cv_split *split, const json_t *entry, cv_arena *arena, cv_error *err)
{
    split->fingerprint = json_string_value(json_object_get(entry, "fingerprint"));
    if (cv_node_get(split->spec, "task")) {
        split->task = (const cv_task_def *)cv_registry_find(&cv_tasks, cv_node_text(split->spec, "task"));
        split->task_args = split->spec;
        split->samples = cv_node_int(split->spec, "samples");
        if (!split->task->describe(split->spec, split->sources, err)) return false;
    }
    for (int side = 0; side < CV_SIDES; side++) {
        cv_source *source = &split->sources[side];
        const json_t *described = json_object_get(entry, cv_side_names[side]);
        if (described && !open_source(source, described, arena, err)) return false;
        if (described) split->samples = source->first_rows[source->file_count];
        source->key = cv_node_text(cv_node_get(split->spec, cv_side_names[side]), "key");
        source->floats = source->exists ? cv_shape_count(source->shape) * (source->is_complex ? 2 : 1) : 0;
    }
    return true;
}

/* Both keep the order of the files. `total` is the size of `whole` before anything left it. */
static bool hold_out(cv_split *part, cv_split *whole, int64_t total, cv_arena *arena, cv_error *err)
{
    const cv_node *spec = part->spec;
    const char *name = part->name;
    int64_t count = llround(cv_node_real(spec, "fraction") * (double)total), taken = 0;
    if (count < 1 || count >= whole->samples)
        return cv_node_refuse(cv_node_get(spec, "fraction"), err,
                              "this fraction of %" PRId64 " samples leaves %s with none", total,
                              count < 1 ? name : whole->name);
    int64_t *held = cv_arena_alloc(arena, count, sizeof(int64_t), err),
            *kept = cv_arena_alloc(arena, whole->samples - count, sizeof(int64_t), err);
    if (!held || !kept) return false;
    cv_random key = {.seed = cv_node_int(spec, "seed"), .purpose = CV_RANDOM_HOLD_OUT};
    for (int64_t i = 0; i < whole->samples; i++) {
        /* Selection sampling: each is taken with the chance that leaves exactly `count` taken at the end. */
        bool is_held = (int64_t)cv_random_below(&key, i, whole->samples - i) < count - taken;
        *(is_held ? &held[taken] : &kept[i - taken]) = whole->rows ? whole->rows[i] : i;
        taken += is_held;
    }
    *part = *whole;
    part->name = name;
    part->spec = spec;
    part->rows = held;
    part->samples = count;
    whole->rows = kept;
    whole->samples -= count;
    return true;
}

bool cv_data_open(cv_split splits[CV_SPLIT_COUNT], const cv_node *data, const json_t *catalogue, cv_arena *arena,
                  cv_error *err)
{
    for (int id = 0; id < CV_SPLIT_COUNT; id++) splits[id] = (cv_split){.spec = cv_node_get(data, cv_split_names[id])};
    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        const json_t *entry = json_object_get(catalogue, cv_split_names[id]);
        if (!entry) continue;
        splits[id].name = cv_split_names[id];
        if (!open_whole(&splits[id], entry, arena, err)) return false;
        int64_t total = splits[id].samples;
        for (int part = 0; part < CV_SPLIT_COUNT; part++) {
            if (!cv_node_is(splits[part].spec, "from", cv_split_names[id])) continue;
            splits[part].name = cv_split_names[part];
            if (!hold_out(&splits[part], &splits[id], total, arena, err)) return false;
        }
    }
    return true;
}
