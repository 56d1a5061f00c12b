/* Checks the three forms of a split (files, a part of another split, a generator) and writes each in full. */
#include "data/internal.h"

const char *const cv_split_names[CV_SPLIT_COUNT] = {"train", "val", "test"};
const char *const cv_side_names[CV_SIDES] = {"x", "y"};

static const cv_arg source_args[] = {
    {"files", CV_ARG_PATH, .many = true, .help = "A path, a glob or a list of them."},
    {"key", CV_ARG_TEXT, .help = "The column, if the file has several."},
    {0},
};

static const cv_arg files_args[] = {
    {"files", CV_ARG_PATH, .many = true, .help = "Files for both x and y, which are then keys."},
    {"x", CV_ARG_ANY, .required = true, .help = "The inputs."},
    {"y", CV_ARG_ANY, .help = "The targets."},
    {0},
};

static const cv_arg part_args[] = {
    {"from", CV_ARG_WORD, .words = "train val test", .required = true, .help = "The split that these samples leave."},
    {"fraction", CV_ARG_REAL, CV_ZERO_TO_BELOW_ONE, .required = true, .help = "Their share of its whole."},
    {"seed", CV_ARG_INT, CV_NOT_NEGATIVE, .limit = INT64_MAX, .fallback = "0", .help = "Picks them."},
    {0},
};

const cv_registry cv_tasks = {"task", (const cv_kind *const[]){&cv_task_gaussian.kind, &cv_task_radio.kind, NULL}};

static cv_node *resolve_files(cv_arena *arena, const cv_node *given, const char *name, cv_error *err)
{
    cv_node *split = cv_args_resolve(arena, given, files_args, name, err), *files = cv_node_get(split, "files");
    const cv_node *unused = files;
    for (int side = 0; split && side < CV_SIDES; side++) {
        const cv_node *written = cv_node_get(split, cv_side_names[side]);
        if (!written) continue;
        cv_node *source = cv_node_long_form(arena, written, files ? "key" : "files", err);
        if (source) source = cv_args_resolve(arena, source, source_args, cv_side_names[side], err);
        if (!cv_node_set(arena, split, cv_side_names[side], source, err)) return NULL;
        if (cv_node_get(source, "files")) continue;
        unused = NULL;
        if (files) continue;
        cv_node_refuse(written, err, "%s needs the key 'files'", cv_side_names[side]);
        return NULL;
    }
    if (unused) cv_node_refuse(unused, err, "these files would not be read, because x and y name their own");
    return unused ? NULL : split;
}

static cv_node *resolve_synthetic(cv_arena *arena, const cv_node *given, cv_error *err)
{
    cv_node *type = cv_node_get(given, "type"), *task = cv_node_get(given, "task"), *args = NULL;
    if (!cv_node_is(given, "type", "synthetic") || !task) {
        cv_node_refuse(type ? type : given, err,
                       "a generated split is written {type: synthetic, task: gaussian, ...}; the other task is radio");
        return NULL;
    }
    cv_node *entry = cv_node_copy(arena, given, err), *split = cv_node_create(arena, CV_MAP, given, err);
    if (!entry || !split) return NULL;
    cv_node_remove(entry, "task");
    if (!cv_node_set(arena, entry, "type", task, err) || !cv_registry_resolve(&cv_tasks, arena, entry, &args, err) ||
        !cv_node_set(arena, split, "type", type, err))
        return NULL;
    for (int i = 0; i < args->count; i++)
        if (!cv_node_set(arena, split, i ? args->keys[i]->text : "task", args->items[i], err)) return NULL;
    return split;
}

static cv_node *resolve_part(cv_arena *arena, const cv_node *data, const cv_node *given, const char *name,
                             cv_error *err)
{
    cv_node *split = cv_args_resolve(arena, given, part_args, name, err);
    if (!split) return NULL;
    const cv_node *from = cv_node_get(split, "from"), *whole = cv_node_get(data, from->text);
    if (whole && !cv_node_get(whole, "from")) return split;
    cv_node_refuse(from, err, "'from' must name a split that has data of its own, and %s has none", from->text);
    return NULL;
}

bool cv_data_resolve(cv_arena *arena, cv_node *data, cv_error *err)
{
    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        const char *name = cv_split_names[id];
        const cv_node *given = cv_node_get(data, name);
        if (!given) continue;
        cv_node *split = cv_node_get(given, "type") || cv_node_get(given, "task") ? resolve_synthetic(arena, given, err)
                         : cv_node_get(given, "from") ? resolve_part(arena, data, given, name, err)
                                                      : resolve_files(arena, given, name, err);
        if (!cv_node_set(arena, data, name, split, err)) return false;
    }
    return true;
}
