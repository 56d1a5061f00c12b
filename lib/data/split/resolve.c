/* Tells which of the three forms a split is written in, checks it, and writes it out in full. */
#include "data/split/resolve.h"

#include "data/source/options.h"
#include "data/split/spec.h"
#include "data/synthetic/registry.h"
#include "yaml/args.h"

typedef struct {
    cv_arena *arena;
    const cv_yaml *shared_files; /* the split's, if it has any */
    bool are_shared_files_read;
    cv_error *err;
} source_resolver;

/* A source's short form is a path or, if the split has files, a key in them. */
static bool resolve_source(source_resolver *resolver, cv_yaml *parent, const char *key)
{
    cv_arena *arena = resolver->arena;
    cv_error *err = resolver->err;
    const cv_yaml *written = cv_yaml_get(parent, key);
    if (!written)
        return cv_yaml_refuse(parent, err, "%s needs a path, or a mapping with 'files'", key);

    const cv_yaml *long_form = cv_yaml_long_form(arena, written, resolver->shared_files ? "key" : "files", err);
    if (!long_form)
        return false;
    cv_yaml *source = cv_source_resolve(arena, long_form, key, err);
    if (!source)
        return false;

    bool has_own_files = cv_source_options_of(source).files != NULL;
    if (!has_own_files && !resolver->shared_files)
        return cv_yaml_refuse(written, err, "%s needs the key 'files'", key);
    if (!has_own_files)
        resolver->are_shared_files_read = true;
    return cv_yaml_set(arena, parent, key, source, err);
}

static bool resolve_x(source_resolver *resolver, cv_yaml *split)
{
    cv_error *err = resolver->err;
    const cv_yaml *written = cv_yaml_get(split, "x");
    if (!cv_yaml_get(written, "inputs"))
        return resolve_source(resolver, split, "x");

    cv_yaml *x = cv_args_resolve(resolver->arena, written, cv_named_inputs_args, "an x with inputs", err);
    if (!x)
        return false;
    cv_yaml *inputs = cv_yaml_get(x, "inputs");
    if (inputs->count < 1 || inputs->count >= CV_MAX_SOURCES)
        return cv_yaml_refuse(inputs, err, "there can be 1 to %d named inputs", CV_MAX_SOURCES - 1);

    for (int i = 0; i < inputs->count; i++) {
        const cv_yaml *name = inputs->keys[i];
        if (i > 0 && cv_equal(name->text, "input"))
            return cv_yaml_refuse(name, err, "'input' is always the first of the inputs; give this one another name");
        if (!resolve_source(resolver, inputs, name->text))
            return false;
    }
    return cv_yaml_set(resolver->arena, split, "x", x, err);
}

/* For y or the group, which may be left out or be a word such as `folder`. */
static bool resolve_optional_source(source_resolver *resolver, cv_yaml *split, const char *key, int index)
{
    if (cv_source_origin_of(cv_yaml_get(split, key), index) != CV_FROM_FILES)
        return true;
    return resolve_source(resolver, split, key);
}

static cv_yaml *resolve_files(cv_arena *arena, const cv_yaml *written, const char *name, cv_error *err)
{
    cv_yaml *split = cv_args_resolve(arena, written, cv_files_split_args, name, err);
    if (!split)
        return NULL;

    source_resolver resolver = {.arena = arena, .shared_files = cv_yaml_get(split, "files"), .err = err};
    if (!resolve_x(&resolver, split))
        return NULL;
    if (!resolve_optional_source(&resolver, split, "y", CV_Y))
        return NULL;
    if (!resolve_optional_source(&resolver, split, "group", CV_GROUP))
        return NULL;

    if (resolver.shared_files && !resolver.are_shared_files_read) {
        cv_yaml_refuse(resolver.shared_files, err, "these files would not be read, because x and y name their own");
        return NULL;
    }
    return split;
}

/* A registry takes the name under `type`, where a generated split has it under `task`. So {type: synthetic, task:
 * radio,
 * ...} is resolved as {type: radio, ...}, which this returns. */
static cv_yaml *resolve_generator_args(cv_arena *arena, const cv_yaml *written, cv_error *err)
{
    cv_yaml *entry = cv_yaml_copy(arena, written, err);
    if (!entry)
        return NULL;
    cv_yaml_remove(entry, "task");
    if (!cv_yaml_set(arena, entry, "type", cv_yaml_get(written, "task"), err))
        return NULL;

    cv_yaml *args = NULL;
    if (!cv_registry_resolve(&cv_generators, arena, entry, &args, err))
        return NULL;
    return args;
}

static cv_yaml *resolve_generated(cv_arena *arena, const cv_yaml *written, cv_error *err)
{
    cv_yaml *type = cv_yaml_get(written, "type");
    if (!type || !cv_equal(type->text, "synthetic") || !cv_yaml_get(written, "task")) {
        cv_yaml_refuse(type ? type : written, err,
                       "a generated split is written {type: synthetic, task: gaussian, ...}; the other tasks are "
                       "radio, phantom and schrodinger");
        return NULL;
    }

    const cv_yaml *args = resolve_generator_args(arena, written, err);
    if (!args)
        return NULL;
    cv_yaml *split = cv_yaml_create(arena, CV_MAP, written, err);
    if (!split)
        return NULL;

    if (!cv_yaml_set(arena, split, "type", type, err))
        return NULL;
    for (int i = 0; i < args->count; i++) {
        const char *key = i == 0 ? "task" : args->keys[i]->text;
        if (!cv_yaml_set(arena, split, key, args->items[i], err))
            return NULL;
    }
    split->table = args->table;
    return split;
}

static bool check_share(const cv_yaml *split, const char *name, cv_error *err)
{
    const cv_yaml *fraction = cv_yaml_get(split, "fraction");
    const cv_yaml *folds = cv_yaml_get(split, "folds");
    const cv_yaml *fold = cv_yaml_get(split, "fold");
    if (fraction && (folds || fold))
        return cv_yaml_refuse(fraction, err, "%s has either a 'fraction', or 'folds' and 'fold'; null removes a key",
                              name);
    if (fraction)
        return true;

    if (!folds || !fold)
        return cv_yaml_refuse(split, err, "%s needs the key 'fraction', or both 'folds' and 'fold'", name);
    if (folds->integer < 2)
        return cv_yaml_refuse(folds, err, "there must be 2 folds or more");
    if (fold->integer >= folds->integer)
        return cv_yaml_refuse(fold, err, "folds are counted from 0, so the last is %d", (int)folds->integer - 1);
    return true;
}

static cv_yaml *resolve_held_out(cv_arena *arena, const cv_yaml *data, const cv_yaml *written, const char *name,
                                 cv_error *err)
{
    cv_yaml *split = cv_args_resolve(arena, written, cv_drawn_split_args, name, err);
    if (!split || !check_share(split, name, err))
        return NULL;

    const cv_yaml *from = cv_yaml_get(split, "from");
    const cv_yaml *whole = cv_yaml_get(data, from->text);
    if (!whole || cv_yaml_get(whole, "from")) {
        cv_yaml_refuse(from, err, "'from' must name a split that has data of its own, and %s has none", from->text);
        return NULL;
    }
    return split;
}

static cv_yaml *resolve_split(cv_arena *arena, const cv_yaml *data, const cv_yaml *written, const char *name,
                              cv_error *err)
{
    if (cv_yaml_get(written, "type") || cv_yaml_get(written, "task"))
        return resolve_generated(arena, written, err);
    if (cv_yaml_get(written, "from"))
        return resolve_held_out(arena, data, written, name, err);
    return resolve_files(arena, written, name, err);
}

bool cv_data_resolve(cv_arena *arena, cv_yaml *data, cv_error *err)
{
    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        const char *name = cv_split_names[id];
        const cv_yaml *written = cv_yaml_get(data, name);
        if (!written)
            continue;

        cv_yaml *split = resolve_split(arena, data, written, name, err);
        if (!split)
            return false;
        if (!cv_yaml_set(arena, data, name, split, err))
            return false;
    }
    return true;
}

const char *cv_split_first_name(const cv_yaml *split)
{
    const cv_yaml *inputs = cv_yaml_get(cv_yaml_get(split, "x"), "inputs");
    if (inputs && inputs->kind == CV_MAP && inputs->count > 0)
        return inputs->keys[0]->text;

    const char *task = cv_yaml_text(split, "task");
    if (!task)
        return NULL;
    const cv_generator *generator = (const cv_generator *)cv_registry_find(&cv_generators, task);
    return generator ? generator->first_input : NULL;
}
