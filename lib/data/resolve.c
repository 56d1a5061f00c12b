/* Checks the three forms of a split (files, a part of another split, a generator) and writes each in full. */
#include "data/internal.h"

const char *const cv_split_names[CV_SPLIT_COUNT] = {"train", "val", "test"};

const cv_arg cv_files_split_args[] = {
    {"files", CV_ARG_PATH, .many = true, .help = "Files for all the sources, which are then keys."},
    {"x", CV_ARG_ANY, .required = true, .help = "The inputs."},
    {"y", CV_ARG_ANY, .help = "The targets."},
    {"group", CV_ARG_ANY, .help = "Each sample's group."},
    {0},
};

static const cv_arg inputs_args[] = {
    {"inputs", CV_ARG_MAP, .required = true, .help = "Sources by name."},
    {0},
};

const cv_arg cv_drawn_split_args[] = {
    {"from", CV_ARG_WORD, .words = "train val test", .required = true, .help = "The split that these samples leave."},
    {"fraction", CV_ARG_REAL, CV_ZERO_TO_BELOW_ONE, .required = true, .help = "Their share of its whole."},
    {"seed", CV_ARG_INT, CV_NOT_NEGATIVE, .limit = INT64_MAX, .fallback = "0", .help = "Picks them."},
    {"stratify", CV_ARG_BOOL, .implied = "false", .help = "Keeps the classes' shares."},
    {"by", CV_ARG_WORD, .words = "sample group", .implied = "sample", .help = "`group` keeps groups whole."},
    {0},
};

typedef struct {
    cv_arena *arena;
    const cv_yaml *files; /* the split's */
    bool are_files_read;
    cv_error *err;
} resolver;

static bool resolve_source(resolver *r, cv_yaml *parent, const char *key)
{
    const cv_yaml *written = cv_yaml_get(parent, key);
    if (!written)
        return cv_yaml_refuse(parent, r->err, "%s needs a path, or a mapping with 'files'", key);
    cv_yaml *source = cv_yaml_long_form(r->arena, written, r->files ? "key" : "files", r->err);
    if (source)
        source = cv_source_resolve(r->arena, source, key, r->err);
    if (!cv_yaml_set(r->arena, parent, key, source, r->err))
        return false;
    r->are_files_read = r->are_files_read || !cv_yaml_get(source, "files");
    return cv_yaml_get(source, "files") || r->files || cv_yaml_refuse(written, r->err, "%s needs the key 'files'", key);
}

static bool resolve_x(resolver *r, cv_yaml *split)
{
    if (!cv_yaml_get(cv_yaml_get(split, "x"), "inputs"))
        return resolve_source(r, split, "x");
    cv_yaml *x = cv_args_resolve(r->arena, cv_yaml_get(split, "x"), inputs_args, "an x with inputs", r->err),
            *inputs = cv_yaml_get(x, "inputs");
    if (!x)
        return false;
    if (inputs->count < 1 || inputs->count >= CV_MAX_SOURCES)
        return cv_yaml_refuse(inputs, r->err, "there can be 1 to %d named inputs", CV_MAX_SOURCES - 1);
    for (int i = 0; i < inputs->count; i++) {
        if (i && cv_equal(inputs->keys[i]->text, "input"))
            return cv_yaml_refuse(inputs->keys[i], r->err,
                                  "'input' is always the first of the inputs; give this one another name");
        if (!resolve_source(r, inputs, inputs->keys[i]->text))
            return false;
    }
    return cv_yaml_set(r->arena, split, "x", x, r->err);
}

static cv_yaml *resolve_files(cv_arena *arena, const cv_yaml *given, const char *name, cv_error *err)
{
    cv_yaml *split = cv_args_resolve(arena, given, cv_files_split_args, name, err);
    resolver r = {arena, cv_yaml_get(split, "files"), false, err};
    bool y_is_a_word =
        cv_yaml_is(split, "y", "input") || cv_yaml_is(split, "y", "folder") || cv_yaml_is(split, "y", "annotations");
    bool group_is_a_word = cv_yaml_is(split, "group", "file") || cv_yaml_is(split, "group", "folder");
    bool ok = split && resolve_x(&r, split) &&
              (!cv_yaml_get(split, "y") || y_is_a_word || resolve_source(&r, split, "y")) &&
              (!cv_yaml_get(split, "group") || group_is_a_word || resolve_source(&r, split, "group")) &&
              (!r.files || r.are_files_read ||
               cv_yaml_refuse(r.files, err, "these files would not be read, because x and y name their own"));
    return ok ? split : NULL;
}

static cv_yaml *resolve_synthetic(cv_arena *arena, const cv_yaml *given, cv_error *err)
{
    cv_yaml *type = cv_yaml_get(given, "type"), *task = cv_yaml_get(given, "task"), *args = NULL;
    if (!cv_yaml_is(given, "type", "synthetic") || !task) {
        cv_yaml_refuse(type ? type : given, err,
                       "a generated split is written {type: synthetic, task: gaussian, ...}; the other tasks are "
                       "radio, phantom and schrodinger");
        return NULL;
    }
    cv_yaml *entry = cv_yaml_copy(arena, given, err), *split = cv_yaml_create(arena, CV_MAP, given, err);
    if (!entry || !split)
        return NULL;
    cv_yaml_remove(entry, "task");
    if (!cv_yaml_set(arena, entry, "type", task, err) || !cv_registry_resolve(&cv_tasks, arena, entry, &args, err) ||
        !cv_yaml_set(arena, split, "type", type, err))
        return NULL;
    for (int i = 0; i < args->count; i++)
        if (!cv_yaml_set(arena, split, i ? args->keys[i]->text : "task", args->items[i], err))
            return NULL;
    return split;
}

static cv_yaml *resolve_part(cv_arena *arena, const cv_yaml *data, const cv_yaml *given, const char *name,
                             cv_error *err)
{
    cv_yaml *split = cv_args_resolve(arena, given, cv_drawn_split_args, name, err);
    if (!split)
        return NULL;
    const cv_yaml *from = cv_yaml_get(split, "from"), *whole = cv_yaml_get(data, from->text);
    if (whole && !cv_yaml_get(whole, "from"))
        return split;
    cv_yaml_refuse(from, err, "'from' must name a split that has data of its own, and %s has none", from->text);
    return NULL;
}

bool cv_data_resolve(cv_arena *arena, cv_yaml *data, cv_error *err)
{
    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        const char *name = cv_split_names[id];
        const cv_yaml *given = cv_yaml_get(data, name);
        if (!given)
            continue;
        cv_yaml *split = cv_yaml_get(given, "type") || cv_yaml_get(given, "task") ? resolve_synthetic(arena, given, err)
                         : cv_yaml_get(given, "from") ? resolve_part(arena, data, given, name, err)
                                                      : resolve_files(arena, given, name, err);
        if (!cv_yaml_set(arena, data, name, split, err))
            return false;
    }
    return true;
}
