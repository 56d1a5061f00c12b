/* With `vars: {width: 8, wide: $width + 4, root: ../data}`:
 *
 *   out_channels: $width       8               all of a value: the variable's own, of any kind
 *   out_channels: 2 * $wide    2 * (8 + 4)     in an expression: as one operand
 *   files: $root/x.npy         ../data/x.npy   in a path or a name: as text
 *
 * In a block, an argument of the same name comes first. So there a name that some use of a block gives stays as it is,
 * and the variable goes into model.block_defaults, for the uses that do not give it. */
#include "config/compose/vars.h"

#include "base/log.h"
#include "base/spelling.h"
#include "config/compose/block_arguments.h"
#include "expression/syntax.h"
#include "expression/tokens.h"
#include "yaml/parse.h"

#include <stdio.h>
#include <stdlib.h>

enum { NO_VARIABLE = -1 };

typedef struct {
    bool is_used;
    bool is_open;    /* it is being expanded */
    bool is_default; /* a block has kept its $name */
} variable;

typedef struct {
    const cv_yaml *vars;
    cv_names arguments;    /* that some use of a block may give */
    variable *variables;   /* in the same order */
    int64_t values, bytes; /* put in so far */
    cv_arena *arena;
    cv_error *err;
} expander;

/* Where a value stands. */
typedef struct {
    bool holds_expressions;
    bool is_in_block;
} surroundings;

/* A $name or ${name} within a text. */
typedef struct {
    int variable;
    size_t length;
} reference;

static int find_variable(const expander *x, const char *name, size_t length)
{
    for (int i = 0; i < x->vars->count; i++) {
        const char *key = x->vars->keys[i]->text;
        if (strncmp(key, name, length) == 0 && key[length] == '\0')
            return i;
    }
    return NO_VARIABLE;
}

/* Expanding */

static bool expand(expander *x, cv_yaml **place, surroundings around);

/* `at` is any place in a text. What a block must keep for itself is noted as a default, and is no reference. */
static reference take_reference(expander *x, const char *at, surroundings around)
{
    reference found = {.variable = NO_VARIABLE};
    if (at[0] != '$')
        return found;

    cv_token token = cv_token_at(at);
    if (token.kind == CV_TOKEN_ARGUMENT) {
        found = (reference){.variable = find_variable(x, at + 1, token.length - 1), .length = token.length};
    } else if (at[1] == '{') {
        size_t length = strcspn(at + 2, "$}");
        if (at[2 + length] == '}')
            found = (reference){.variable = find_variable(x, at + 2, length), .length = length + strlen("${}")};
    }

    if (found.variable == NO_VARIABLE || !around.is_in_block || token.kind != CV_TOKEN_ARGUMENT)
        return found;

    if (cv_names_find(&x->arguments, x->vars->keys[found.variable]->text) >= 0) {
        x->variables[found.variable].is_default = true;
        found.variable = NO_VARIABLE;
    }
    return found;
}

/* Variables that each name another twice would double at every level. */
static bool check_size(const expander *x, const cv_yaml *at)
{
    if (x->values > CV_YAML_MAX_VALUES || x->bytes > CV_YAML_MAX_BYTES)
        return cv_yaml_refuse(at, x->err, "the variables expand beyond the limit of %d values or %d bytes",
                              CV_YAML_MAX_VALUES, CV_YAML_MAX_BYTES);
    return true;
}

static int64_t count_bytes(const cv_yaml *node)
{
    int64_t bytes = cv_yaml_is_scalar(node) ? (int64_t)strlen(node->text) : 0;
    for (int i = 0; i < node->count; i++)
        bytes += count_bytes(node->items[i]);
    return bytes;
}

/* A copy, in which other variables are expanded. No block's argument hides those. */
static cv_yaml *value_of(expander *x, int index, bool holds_expressions)
{
    variable *own = &x->variables[index];
    const cv_yaml *name = x->vars->keys[index];
    if (own->is_open) {
        cv_yaml_refuse(name, x->err, "the variable %s is defined by itself", name->text);
        return NULL;
    }

    x->values += cv_yaml_count_values(x->vars->items[index]);
    x->bytes += count_bytes(x->vars->items[index]);
    if (!check_size(x, name))
        return NULL;
    cv_yaml *value = cv_yaml_copy(x->arena, x->vars->items[index], x->err);
    if (!value)
        return NULL;

    own->is_used = true;
    own->is_open = true;
    bool ok = expand(x, &value, (surroundings){.holds_expressions = holds_expressions});
    own->is_open = false;
    return ok ? value : NULL;
}

static bool print_operand(const expander *x, FILE *out, const cv_yaml *value);

static bool print_list_operand(const expander *x, FILE *out, const cv_yaml *list)
{
    fputc('[', out);
    for (int i = 0; i < list->count; i++) {
        if (i > 0)
            fputs(", ", out);
        if (!print_operand(x, out, list->items[i]))
            return false;
    }
    fputc(']', out);
    return true;
}

static bool print_operand(const expander *x, FILE *out, const cv_yaml *value)
{
    if (value->kind == CV_MAP)
        return cv_yaml_refuse(value, x->err, "this variable is a mapping, so it cannot stand within an expression");
    if (value->kind == CV_LIST)
        return print_list_operand(x, out, value);

    if (value->kind == CV_NULL)
        fputs("None", out);
    else if (value->kind == CV_BOOL)
        fputs(value->integer ? "True" : "False", out);
    else if (cv_token_at(value->text).length == strlen(value->text))
        fputs(value->text, out);
    else
        fprintf(out, "(%s)", value->text);
    return true;
}

static bool print_value(const expander *x, FILE *out, const cv_yaml *value, bool is_operand)
{
    if (is_operand)
        return print_operand(x, out, value);

    if (!cv_yaml_is_scalar(value))
        return cv_yaml_refuse(value, x->err, "this variable is %s, so it cannot be part of a path or a name",
                              cv_yaml_describe(value).text);
    fputs(value->text, out);
    return true;
}

/* A text that is being rewritten. */
typedef struct {
    cv_yaml *node;
    surroundings around;
    FILE *out;
    const char *end_of_quotes; /* in an expression, what is quoted is text again */
    const cv_yaml *folder;     /* the variable that the text starts with, if a slash follows it */
} rewriting;

static bool print_reference(expander *x, rewriting *text, const char *at, reference found)
{
    bool is_operand = text->around.holds_expressions && at >= text->end_of_quotes;
    const cv_yaml *value = value_of(x, found.variable, is_operand);
    if (!value)
        return false;
    if (at == text->node->text && at[found.length] == '/' && !is_operand)
        text->folder = value;
    return print_value(x, text->out, value, is_operand);
}

static bool print_expanded(expander *x, rewriting *text)
{
    const char *at = text->node->text;
    while (*at) {
        bool opens_quotes = at >= text->end_of_quotes && (*at == '\'' || *at == '"');
        if (opens_quotes)
            text->end_of_quotes = at + cv_token_at(at).length;

        reference found = take_reference(x, at, text->around);
        if (found.variable != NO_VARIABLE) {
            if (!print_reference(x, text, at, found))
                return false;
            at += found.length;
            continue;
        }

        size_t kept = cv_starts_with(at, "$$") ? 2 : 1; /* a path writes a literal ${ as $${ */
        fwrite(at, 1, kept, text->out);
        at += kept;
    }
    return true;
}

/* As `lr: 1e-$digits` shows, the new text may be a number. */
static bool adopt_text(const expander *x, const rewriting *text, const char *expanded)
{
    cv_yaml *node = text->node;
    if (cv_equal(expanded, node->text))
        return true;

    if (text->folder) {
        node->origin = text->folder->origin;
        node->line = text->folder->line;
        node->column = text->folder->column;
    }
    node->document = NULL; /* which no longer has this text, to find an error's column in */
    node->text = cv_arena_format(x->arena, x->err, "%s", expanded);
    if (!node->text)
        return false;

    cv_yaml_classify(node);
    return true;
}

static bool expand_text(expander *x, cv_yaml *node, surroundings around)
{
    char *expanded = NULL;
    size_t size = 0;
    rewriting text = {.node = node, .around = around, .end_of_quotes = node->text};
    text.out = open_memstream(&expanded, &size);
    if (!text.out)
        return cv_fail(x->err, "out of memory");

    bool ok = print_expanded(x, &text);
    if (fclose(text.out) != 0)
        ok = cv_fail(x->err, "out of memory");
    if (ok)
        ok = adopt_text(x, &text, expanded);

    free(expanded);
    return ok;
}

static bool is_one_of(const char *key, const char *const *keys)
{
    while (*keys && !cv_equal(key, *keys))
        keys++;
    return *keys != NULL;
}

static surroundings within_key(surroundings around, const char *key)
{
    static const char *const of_expressions[] = {
        "model", "loss", "phases", "metrics", "transforms", "target_transforms", "augment", NULL,
    };
    static const char *const of_texts[] = {
        "name", "from", "files", "weights", "path", "key", "train", "optimizer", "lr_scheduler", NULL,
    };

    if (is_one_of(key, of_expressions))
        around.holds_expressions = true;
    if (is_one_of(key, of_texts))
        around.holds_expressions = false;
    if (cv_equal(key, "blocks"))
        around.is_in_block = true;
    return around;
}

static bool expand(expander *x, cv_yaml **place, surroundings around)
{
    cv_yaml *node = *place;
    if (node->kind == CV_STRING && strchr(node->text, '$')) {
        reference found = take_reference(x, node->text, around);
        bool is_whole = found.variable != NO_VARIABLE && node->text[found.length] == '\0';
        if (!is_whole)
            return expand_text(x, node, around);

        *place = value_of(x, found.variable, around.holds_expressions);
        return *place != NULL;
    }

    for (int i = 0; i < node->count; i++) {
        surroundings within = node->kind == CV_MAP ? within_key(around, node->keys[i]->text) : around;
        if (!expand(x, &node->items[i], within))
            return false;
    }
    return true;
}

/* The whole spec */

static bool add_default(expander *x, cv_yaml *model, int index)
{
    cv_yaml *defaults = cv_yaml_get(model, "block_defaults");
    if (!defaults) {
        defaults = cv_yaml_create(x->arena, CV_MAP, x->vars, x->err);
        if (!cv_yaml_set(x->arena, model, "block_defaults", defaults, x->err))
            return false;
    }
    if (defaults->kind != CV_MAP)
        return true; /* it is refused with the other keys */

    return cv_yaml_set(x->arena, defaults, x->vars->keys[index]->text, value_of(x, index, true), x->err);
}

static bool check_names(const cv_yaml *vars, cv_error *err)
{
    if (vars->kind != CV_MAP)
        return cv_yaml_refuse(vars, err, "'vars' must be a mapping, such as {width: 8}, not %s",
                              cv_yaml_describe(vars).text);

    for (int i = 0; i < vars->count; i++)
        if (!cv_is_bare_name(vars->keys[i]->text))
            return cv_yaml_refuse(vars->keys[i], err,
                                  "'%s' cannot name a variable: use letters, digits and _, and start with no digit",
                                  vars->keys[i]->text);
    return true;
}

/* A file may define more than it uses. But an override that changes nothing would make a whole sweep one run. */
static bool check_use(const expander *x, int index)
{
    if (x->variables[index].is_used)
        return true;

    const char *name = x->vars->keys[index]->text;
    const cv_yaml *value = x->vars->items[index];
    cv_spelling spelling = {.word = name};
    for (int i = 0; i < x->vars->count; i++)
        if (x->variables[i].is_used)
            cv_spelling_offer(&spelling, x->vars->keys[i]->text);

    cv_error doubt = {0};
    cv_yaml_refuse(value, &doubt, "nothing in the spec uses $%s", name);
    if (spelling.best)
        cv_spelling_explain(&spelling, &doubt);

    bool is_from_override = value->origin && !value->origin->has_lines;
    if (is_from_override)
        return cv_refuse(x->err, "%s", doubt.message);
    if (spelling.best)
        cv_log("warning: %s", doubt.message);
    return true;
}

static bool expand_spec(expander *x, cv_yaml *root)
{
    if (!cv_spec_list_block_arguments(root, &x->arguments, x->err))
        return false;
    cv_yaml_remove(root, "vars");
    if (!expand(x, &root, (surroundings){0}))
        return false;

    cv_yaml *model = cv_yaml_get(root, "model");
    for (int i = 0; model && model->kind == CV_MAP && i < x->vars->count; i++)
        if (x->variables[i].is_default && !add_default(x, model, i))
            return false;

    for (int i = 0; i < x->vars->count; i++)
        if (!check_use(x, i))
            return false;
    return true;
}

bool cv_spec_expand_vars(cv_arena *arena, cv_yaml *root, cv_error *err)
{
    expander x = {.vars = cv_yaml_get(root, "vars"), .arena = arena, .err = err};
    if (!x.vars)
        return true;
    if (!check_names(x.vars, err))
        return false;
    x.variables = cv_arena_alloc(arena, x.vars->count, sizeof *x.variables, err);
    if (!x.variables)
        return false;

    bool ok = expand_spec(&x, root);
    cv_names_free(&x.arguments);
    return ok;
}
