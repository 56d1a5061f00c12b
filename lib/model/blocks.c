#include "model/blocks.h"

typedef struct {
    cv_arena *arena;
    const cv_node *use;
    const char *block;
    cv_node *wanted; /* the names that the block refers to, as keys */
    const cv_node *missing;
    int values;
    cv_error *err;
} binder;

static int count_values(const cv_node *node)
{
    int count = 1;
    for (int i = 0; i < node->count; i++)
        count += count_values(node->items[i]);
    return count;
}

static bool substitute(binder *b, cv_node **place)
{
    cv_node *node = *place;
    for (int i = 0; i < node->count; i++)
        if (!substitute(b, &node->items[i]))
            return false;
    if (node->kind != CV_STRING || node->text[0] != '$' || node->text[1] == '{')
        return true;
    int index = cv_node_find(b->use, node->text + 1);
    if (index < 0 && !b->missing)
        b->missing = node;
    if (index >= 0)
        *place = b->use->items[index];
    b->values += count_values(*place);
    if (b->values > CV_YAML_MAX_VALUES)
        return cv_node_refuse(b->use, b->err, "the block %s expands beyond the limit of %d values", b->block,
                              CV_YAML_MAX_VALUES);
    return cv_node_set(b->arena, b->wanted, node->text + 1, node, b->err);
}

static bool check_arguments(const binder *b)
{
    for (int i = 0; i < b->use->count; i++) {
        const cv_node *key = b->use->keys[i];
        if (cv_equal(key->text, "type") || cv_node_find(b->wanted, key->text) >= 0)
            continue;
        cv_guess guess = {.word = key->text};
        for (int k = 0; k < b->wanted->count; k++)
            cv_guess_offer(&guess, b->wanted->keys[k]->text);
        cv_node_refuse(key, b->err, "unknown key '%s': the block %s has no $%s", key->text, b->block, key->text);
        cv_guess_explain(&guess, b->err);
        return false;
    }
    return !b->missing || cv_node_refuse(b->use, b->err, "the block %s needs the key '%s', for its %s on line %d",
                                         b->block, b->missing->text + 1, b->missing->text, b->missing->line);
}

cv_node *cv_block_bind(cv_arena *arena, const cv_node *block, const cv_node *use, const char *name, cv_error *err)
{
    binder b = {
        .arena = arena, .use = use, .block = name, .wanted = cv_node_create(arena, CV_MAP, NULL, err), .err = err};
    cv_node *bound = b.wanted ? cv_node_copy(arena, block, err) : NULL;
    return bound && substitute(&b, &bound) && check_arguments(&b) ? bound : NULL;
}
