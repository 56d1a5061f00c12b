#include "model/blocks.h"

typedef struct {
    cv_arena *arena;
    const cv_yaml *use;
    const char *block;
    cv_yaml *wanted; /* the names that the block refers to, as keys */
    const cv_yaml *missing;
    int values;
    cv_error *err;
} binder;

static int count_values(const cv_yaml *node)
{
    int count = 1;
    for (int i = 0; i < node->count; i++)
        count += count_values(node->items[i]);
    return count;
}

static bool substitute(binder *b, cv_yaml **place)
{
    cv_yaml *node = *place;
    for (int i = 0; i < node->count; i++)
        if (!substitute(b, &node->items[i]))
            return false;
    if (node->kind != CV_STRING || node->text[0] != '$' || node->text[1] == '{')
        return true;
    int index = cv_yaml_find(b->use, node->text + 1);
    if (index < 0 && !b->missing)
        b->missing = node;
    if (index >= 0)
        *place = b->use->items[index];
    b->values += count_values(*place);
    if (b->values > CV_YAML_MAX_VALUES)
        return cv_yaml_refuse(b->use, b->err, "the block %s expands beyond the limit of %d values", b->block,
                              CV_YAML_MAX_VALUES);
    return cv_yaml_set(b->arena, b->wanted, node->text + 1, node, b->err);
}

static bool check_arguments(const binder *b)
{
    for (int i = 0; i < b->use->count; i++) {
        const cv_yaml *key = b->use->keys[i];
        if (cv_equal(key->text, "type") || cv_yaml_find(b->wanted, key->text) >= 0)
            continue;
        cv_spelling spelling = {.word = key->text};
        for (int k = 0; k < b->wanted->count; k++)
            cv_spelling_offer(&spelling, b->wanted->keys[k]->text);
        cv_yaml_refuse(key, b->err, "unknown key '%s': the block %s has no $%s", key->text, b->block, key->text);
        cv_spelling_explain(&spelling, b->err);
        return false;
    }
    return !b->missing || cv_yaml_refuse(b->use, b->err, "the block %s needs the key '%s', for its %s on line %d",
                                         b->block, b->missing->text + 1, b->missing->text, b->missing->line);
}

cv_yaml *cv_block_bind(cv_arena *arena, const cv_yaml *block, const cv_yaml *use, const char *name, cv_error *err)
{
    binder b = {
        .arena = arena, .use = use, .block = name, .wanted = cv_yaml_create(arena, CV_MAP, NULL, err), .err = err};
    cv_yaml *bound = b.wanted ? cv_yaml_copy(arena, block, err) : NULL;
    return bound && substitute(&b, &bound) && check_arguments(&b) ? bound : NULL;
}
