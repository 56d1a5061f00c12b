/* Comparing and hashing specs. Each key's row says whether the key counts. */
#include "config/compare.h"

#include "config/canonical.h"
#include "config/load.h"
#include "yaml/parse.h"
#include "yaml/write.h"

#include <stdlib.h>
#include <string.h>

const cv_yaml *cv_spec_resolve_stored(cv_arena *arena, const char *name, const char *text, cv_error *err)
{
    cv_origin *origin = cv_arena_alloc(arena, 1, sizeof *origin, err);
    if (!origin)
        return NULL;
    *origin = (cv_origin){.name = name, .keeps_paths_as_written = true};

    cv_yaml *root = cv_yaml_parse(arena, text, strlen(text), origin, err);
    if (!root)
        return NULL;

    cv_written_spec written = {.root = root, .path = name, .is_stored = true};
    const cv_config *config = cv_config_load(arena, &written, err);
    if (!config)
        return NULL;
    return config->tree;
}

typedef bool key_test(const cv_arg *row, const cv_yaml *value);

static void remove_keys(cv_yaml *node, key_test *must_go)
{
    for (const cv_arg *row = node->table; row && row->name; row++) {
        const cv_yaml *value = cv_yaml_get(node, row->name);
        if (value && must_go(row, value))
            cv_yaml_remove(node, row->name);
    }

    for (int i = 0; i < node->count; i++)
        remove_keys(node->items[i], must_go);
}

static bool cannot_shape_result(const cv_arg *row, const cv_yaml *value)
{
    /* Training never reads the test split, but it does lose the samples that are held out for it. */
    bool is_held_out = value->table == cv_drawn_split_args;
    return row->effect != CV_SHAPES_RESULT && !is_held_out;
}

static cv_yaml *what_shapes_result(cv_arena *arena, const cv_yaml *spec, cv_error *err)
{
    cv_yaml *canonical = cv_spec_canonical(arena, spec, err);
    if (canonical)
        remove_keys(canonical, cannot_shape_result);
    return canonical;
}

bool cv_spec_compare(cv_arena *arena, const cv_yaml *a, const cv_yaml *b, cv_spec_comparison *comparison, cv_error *err)
{
    const cv_yaml *first = what_shapes_result(arena, a, err);
    if (!first)
        return false;
    const cv_yaml *second = what_shapes_result(arena, b, err);
    if (!second)
        return false;

    comparison->are_same = !cv_yaml_differs(first, second, &comparison->difference);
    return true;
}

static bool may_differ_by_host(const cv_arg *row, const cv_yaml *value)
{
    return row->may_differ_by_host;
}

static void blank_paths(cv_yaml *node)
{
    if (node->path)
        node->path = "";
    for (int i = 0; i < node->count; i++)
        blank_paths(node->items[i]);
}

bool cv_spec_hash(const cv_yaml *spec, cv_hash *hash, cv_error *err)
{
    cv_arena arena = {0};
    char *text = NULL;
    cv_yaml *shared = cv_yaml_copy(&arena, spec, err);
    if (shared) {
        remove_keys(shared, may_differ_by_host);
        blank_paths(shared);
        text = cv_yaml_write(shared, CV_PATHS_ABSOLUTE, err);
    }
    cv_arena_free(&arena);
    if (!text)
        return false;

    *hash = cv_hash_add_text((cv_hash){0}, text);
    free(text);
    return true;
}
