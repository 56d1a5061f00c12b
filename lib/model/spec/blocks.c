/* Checks blocks, and puts the arguments of a use in place of their $names. */
#include "model/spec/blocks.h"

#include "base/spelling.h"
#include "expression/syntax.h"
#include "expression/tokens.h"
#include "yaml/parse.h"

#include <assert.h>

static const char *block_name(const cv_yaml *use)
{
    return cv_yaml_text(use, "type");
}

bool cv_blocks_check(const cv_yaml *blocks, cv_error *err)
{
    if (!blocks)
        return true;

    for (int i = 0; i < blocks->count; i++) {
        const cv_yaml *name = blocks->keys[i];
        const cv_yaml *list = blocks->items[i];
        if (list->kind != CV_LIST || list->count == 0)
            return cv_yaml_refuse(name, err, "the block %s must be a list of one or more layers", name->text);
    }
    return true;
}

bool cv_is_block_use(const cv_yaml *blocks, const cv_yaml *entry)
{
    return cv_yaml_get(blocks, block_name(entry)) != NULL;
}

bool cv_block_claims_key(const cv_yaml *node, const char *key)
{
    if (node->kind == CV_STRING)
        return node->text[0] == '$' && cv_equal(node->text + 1, key);

    for (int i = 0; i < node->count; i++)
        if (cv_block_claims_key(node->items[i], key))
            return true;
    return false;
}

/* Binding */

typedef struct {
    const cv_yaml *use;
    const cv_yaml *arguments;     /* the use's own, and the defaults of the rest */
    cv_yaml *wanted;              /* a mapping whose keys are the names that the block refers to */
    const cv_yaml *first_missing; /* a $name that the use has no key for */
    int value_count;              /* put in so far */
    cv_arena *arena;
    cv_error *err;
} binder;

static const char *key_of(const cv_yaml *placeholder)
{
    return placeholder->text + 1;
}

/* Whether all of a text is one $name. ${NAME} is a variable of the environment, in a path. */
static bool is_placeholder(const binder *b, const cv_yaml *node)
{
    if (node->kind != CV_STRING || node->text[0] != '$' || node->text[1] == '{')
        return false;
    return cv_is_bare_name(key_of(node)) || cv_yaml_find(b->arguments, key_of(node)) >= 0;
}

/* A $name within an expression is looked up when that is evaluated, so that errors keep their columns. */
static bool bind_text(binder *b, cv_yaml *text)
{
    text->arguments = b->arguments;

    for (const char *dollar = strchr(text->text, '$'); dollar; dollar = strchr(dollar + 1, '$')) {
        cv_token token = cv_token_at(dollar);
        if (token.kind != CV_TOKEN_ARGUMENT || b->wanted->count == CV_YAML_MAX_KEYS)
            continue;

        const char *key = cv_arena_format(b->arena, b->err, "%.*s", (int)token.length - 1, dollar + 1);
        if (!key || !cv_yaml_set(b->arena, b->wanted, key, text, b->err))
            return false;
    }
    return true;
}

static bool replace_placeholder(binder *b, cv_yaml **place)
{
    cv_yaml *placeholder = *place;
    int index = cv_yaml_find(b->arguments, key_of(placeholder));
    if (index >= 0)
        *place = b->arguments->items[index];
    else if (!b->first_missing)
        b->first_missing = placeholder;

    /* Blocks that each hand an argument on twice would double it at every level. */
    b->value_count += cv_yaml_count_values(*place);
    if (b->value_count > CV_YAML_MAX_VALUES)
        return cv_yaml_refuse(b->use, b->err, "the block %s expands beyond the limit of %d values", block_name(b->use),
                              CV_YAML_MAX_VALUES);

    return cv_yaml_set(b->arena, b->wanted, key_of(placeholder), placeholder, b->err);
}

static bool substitute(binder *b, cv_yaml **place)
{
    cv_yaml *node = *place;
    if (is_placeholder(b, node))
        return replace_placeholder(b, place);
    if (node->kind == CV_STRING)
        return bind_text(b, node);

    for (int i = 0; i < node->count; i++)
        if (!substitute(b, &node->items[i]))
            return false;
    return true;
}

static bool refuse_key(const binder *b, const cv_yaml *key)
{
    cv_spelling spelling = {.word = key->text};
    for (int i = 0; i < b->wanted->count; i++)
        cv_spelling_offer(&spelling, b->wanted->keys[i]->text);

    cv_yaml_refuse(key, b->err, "unknown key '%s': the block %s has no $%s", key->text, block_name(b->use), key->text);
    cv_spelling_explain(&spelling, b->err);
    return false;
}

/* A misspelt key is both unknown and missing, and the first of these messages can suggest the right one. */
static bool check_keys(const binder *b)
{
    for (int i = 0; i < b->use->count; i++) {
        const cv_yaml *key = b->use->keys[i];
        bool is_known = cv_equal(key->text, "type") || cv_yaml_find(b->wanted, key->text) >= 0;
        if (!is_known)
            return refuse_key(b, key);
    }

    const cv_yaml *missing = b->first_missing;
    if (missing)
        return cv_yaml_refuse(b->use, b->err, "the block %s needs the key '%s', for its %s on line %d",
                              block_name(b->use), key_of(missing), missing->text, missing->line);
    return true;
}

static const cv_yaml *add_defaults(cv_arena *arena, const cv_yaml *use, const cv_yaml *defaults, cv_error *err)
{
    if (!defaults)
        return use;
    cv_yaml *arguments = cv_yaml_copy(arena, use, err);
    if (!arguments)
        return NULL;

    for (int i = 0; i < defaults->count; i++) {
        bool is_given = cv_yaml_find(use, defaults->keys[i]->text) >= 0;
        if (!is_given && !cv_yaml_append(arena, arguments, defaults->keys[i], defaults->items[i], err))
            return NULL;
    }
    return arguments;
}

cv_yaml *cv_block_bind(cv_arena *arena, const cv_yaml *blocks, const cv_yaml *defaults, const cv_yaml *use,
                       cv_error *err)
{
    assert(cv_is_block_use(blocks, use));
    cv_yaml *list = cv_yaml_copy(arena, cv_yaml_get(blocks, block_name(use)), err);
    if (!list)
        return NULL;

    binder b = {.use = use, .arena = arena, .err = err};
    b.arguments = add_defaults(arena, use, defaults, err);
    b.wanted = cv_yaml_create(arena, CV_MAP, NULL, err);
    if (!b.arguments || !b.wanted)
        return NULL;

    if (!substitute(&b, &list))
        return NULL;
    if (!check_keys(&b))
        return NULL;
    return list;
}

/* Nesting */

bool cv_block_stack_push(cv_block_stack *stack, const char *noun, const cv_yaml *definition, const cv_yaml *use,
                         cv_error *err)
{
    for (int i = 0; i < stack->depth; i++)
        if (stack->definitions[i] == definition)
            return cv_yaml_refuse(use, err, "the %s %s uses itself", noun, block_name(use));

    if (stack->depth == CV_MAX_BLOCK_DEPTH)
        return cv_yaml_refuse(use, err, "blocks are nested deeper than the limit of %d", CV_MAX_BLOCK_DEPTH);

    stack->definitions[stack->depth++] = definition;
    return true;
}

void cv_block_stack_pop(cv_block_stack *stack)
{
    assert(stack->depth > 0);
    stack->depth--;
}
