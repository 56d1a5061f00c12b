/* Checks mappings against argument tables. */
#include "yaml/args.h"

#include "base/spelling.h"
#include "yaml/parse.h"
#include "yaml/path.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* From here on, a double cannot tell one whole number from the next. */
static const double FIRST_INEXACT_INTEGER = 0x1p53;

typedef struct {
    cv_arena *arena;
    const cv_arg *top; /* searched for the right home of a misplaced key */
    cv_error *err;
} resolver;

/* `expected` is empty for a key that takes nothing but its words. */
static bool refuse_value(const resolver *r, const cv_arg *arg, const cv_yaml *node, const char *expected)
{
    cv_yaml_refuse(node, r->err, "'%s' must be %s", arg->name, expected);
    if (arg->words)
        cv_error_append(r->err, "%sone of {%s}", *expected ? " or " : "", arg->words);
    cv_error_append(r->err, ", not %s", cv_yaml_describe(node).text);
    return false;
}

static bool is_in_range(double value, cv_arg_range range)
{
    switch (range) {
    case CV_POSITIVE:
        return value > 0;
    case CV_NOT_NEGATIVE:
        return value >= 0;
    case CV_ZERO_TO_ONE:
        return value >= 0 && value <= 1;
    case CV_ZERO_TO_BELOW_ONE:
        return value >= 0 && value < 1;
    case CV_ANY_NUMBER:
        break;
    }
    return true;
}

static bool check_range(const resolver *r, const cv_arg *arg, const cv_yaml *node)
{
    static const char *const descriptions[] = {
        [CV_POSITIVE] = "above 0",
        [CV_NOT_NEGATIVE] = "0 or more",
        [CV_ZERO_TO_ONE] = "from 0 to 1",
        [CV_ZERO_TO_BELOW_ONE] = "from 0 to below 1",
    };
    if (!is_in_range(node->real, arg->range))
        return refuse_value(r, arg, node, descriptions[arg->range]);
    return true;
}

static bool check_int(const resolver *r, const cv_arg *arg, cv_yaml *node)
{
    bool is_huge = node->kind == CV_REAL && fabs(node->real) >= FIRST_INEXACT_INTEGER;
    bool is_whole_real = node->kind == CV_REAL && !is_huge && node->real == floor(node->real); /* such as 1e4 */
    if (is_whole_real) {
        node->kind = CV_INT;
        node->integer = (int64_t)node->real;
    }

    if (node->kind != CV_INT && !is_huge)
        return refuse_value(r, arg, node, "a whole number");
    if (!check_range(r, arg, node))
        return false;

    int64_t limit = arg->limit ? arg->limit : INT32_MAX;
    if (is_huge || node->integer > limit || node->integer < -limit)
        return cv_yaml_refuse(node, r->err, "'%s' is limited to %" PRId64 ", so cannot be %s", arg->name, limit,
                              cv_yaml_describe(node).text);
    return true;
}

static bool check_real(const resolver *r, const cv_arg *arg, cv_yaml *node)
{
    bool is_number = node->kind == CV_INT || node->kind == CV_REAL;
    if (!is_number || !isfinite(node->real))
        return refuse_value(r, arg, node, "a number");

    node->kind = CV_REAL;
    return check_range(r, arg, node);
}

static bool check_bool(const resolver *r, const cv_arg *arg, cv_yaml *node)
{
    static const struct {
        const char *word;
        bool value;
    } yaml_1_1_words[] = {{"no", false}, {"yes", true}, {"off", false}, {"on", true}};

    for (int i = 0; i < CV_COUNT(yaml_1_1_words); i++) {
        if (node->kind == CV_STRING && strcasecmp(node->text, yaml_1_1_words[i].word) == 0) {
            node->kind = CV_BOOL;
            node->integer = yaml_1_1_words[i].value;
        }
    }

    if (node->kind != CV_BOOL)
        return refuse_value(r, arg, node, "true or false");
    return true;
}

/* Any scalar but null will do, so that a file may be called 2024. */
static bool check_text(const resolver *r, const cv_arg *arg, cv_yaml *node, const char *expected)
{
    if (node->kind == CV_NULL || !cv_yaml_is_scalar(node))
        return refuse_value(r, arg, node, expected);

    node->kind = CV_STRING;
    return true;
}

static bool check_path(const resolver *r, const cv_arg *arg, cv_yaml *node)
{
    if (!check_text(r, arg, node, "a path"))
        return false;
    return cv_yaml_resolve_path(r->arena, node, r->err);
}

static bool check_kind(const resolver *r, const cv_arg *arg, const cv_yaml *node, cv_yaml_kind kind,
                       const char *expected)
{
    if (node->kind != kind)
        return refuse_value(r, arg, node, expected);
    return true;
}

/* Checks one value, and gives it the kind that its row asks for. */
static bool check_item(const resolver *r, const cv_arg *arg, cv_yaml *node)
{
    bool is_listed_word = node->kind == CV_STRING && cv_arg_word_index(arg, node->text) >= 0;
    if (is_listed_word)
        return true;

    switch (arg->type) {
    case CV_ARG_BOOL:
        return check_bool(r, arg, node);
    case CV_ARG_INT:
        return check_int(r, arg, node);
    case CV_ARG_REAL:
        return check_real(r, arg, node);
    case CV_ARG_TEXT:
        return check_text(r, arg, node, "text");
    case CV_ARG_PATH:
        return check_path(r, arg, node);
    case CV_ARG_WORD:
        return refuse_value(r, arg, node, "");
    case CV_ARG_LIST:
        return check_kind(r, arg, node, CV_LIST, "a list");
    case CV_ARG_MAP:
        return check_kind(r, arg, node, CV_MAP, "a mapping");
    case CV_ARG_SECTION:
    case CV_ARG_ANY:
        break;
    }
    return true;
}

static bool check_value(const resolver *r, const cv_arg *arg, cv_yaml *value)
{
    if (!arg->many)
        return check_item(r, arg, value);

    for (int i = 0; i < cv_yaml_length(value); i++)
        if (!check_item(r, arg, cv_yaml_item(value, i)))
            return false;
    return true;
}

/* The part of the outermost table that has this key, or NULL. */
static const char *find_home(const resolver *r, const char *key)
{
    if (cv_args_find(r->top, key))
        return "the top level";

    for (const cv_arg *section = r->top; section && section->name; section++)
        if (cv_args_find(section->members, key))
            return section->name;
    return NULL;
}

static bool refuse_key(const resolver *r, const cv_yaml *key, const cv_arg *table, const char *owner)
{
    cv_spelling spelling = {.word = key->text};
    for (const cv_arg *arg = table; arg && arg->name; arg++)
        cv_spelling_offer(&spelling, arg->name);
    const char *home = find_home(r, key->text);

    cv_yaml_refuse(key, r->err, "unknown key '%s' in %s", key->text, owner);
    if (home)
        cv_error_append(r->err, "; it belongs in %s", home);
    else if (spelling.offered == 0)
        cv_error_append(r->err, ", which takes no arguments");
    else
        cv_spelling_explain(&spelling, r->err);
    return false;
}

static bool check_keys(const resolver *r, const cv_yaml *node, const cv_arg *table, const char *owner)
{
    /* An override that reaches into a scalar wraps it in a mapping, but it is a scalar all the same. */
    const cv_yaml *not_a_map = node;
    if (node->kind == CV_MAP)
        not_a_map = cv_yaml_get(node, CV_SHORT_FORM_KEY);
    if (not_a_map)
        return cv_yaml_refuse(not_a_map, r->err, "%s must be a mapping of keys to values, not %s", owner,
                              cv_yaml_describe(not_a_map).text);

    for (int i = 0; i < node->count; i++)
        if (!cv_args_find(table, node->keys[i]->text))
            return refuse_key(r, node->keys[i], table, owner);
    return true;
}

/* A fallback reports the position of the mapping that left it out. */
static const cv_yaml *parse_fallback(const resolver *r, const cv_arg *arg, const cv_yaml *map)
{
    cv_yaml *value = cv_yaml_parse(r->arena, arg->fallback, strlen(arg->fallback), map->origin, r->err);
    if (!value)
        return NULL;

    value->line = map->line;
    value->column = map->column;
    return value;
}

static cv_yaml *resolve_map(const resolver *r, const cv_yaml *node, const cv_arg *table, const char *owner);

static cv_yaml *resolve_value(const resolver *r, const cv_arg *arg, const cv_yaml *given)
{
    if (arg->type == CV_ARG_SECTION)
        return resolve_map(r, given, arg->members, arg->name);

    cv_yaml *value = cv_yaml_copy(r->arena, given, r->err);
    if (!value)
        return NULL;
    if (!check_value(r, arg, value))
        return NULL;
    return value;
}

/* `*given` gets the value of a row's key in either spelling, or NULL if the key was left out. */
static bool find_given(const resolver *r, const cv_yaml *node, const cv_arg *arg, const cv_yaml **given)
{
    const cv_yaml *by_name = cv_yaml_get(node, arg->name);
    const cv_yaml *by_alias = arg->alias ? cv_yaml_get(node, arg->alias) : NULL;
    if (by_name && by_alias)
        return cv_yaml_refuse(by_alias, r->err, "'%s' and '%s' are two spellings of one key; give only one", arg->alias,
                              arg->name);

    *given = by_name ? by_name : by_alias;
    return true;
}

/* Puts one row's value into `resolved`. `given` is NULL if the key was left out. */
static bool resolve_key(const resolver *r, const cv_arg *arg, const cv_yaml *given, cv_yaml *resolved,
                        const char *owner)
{
    if (!given) {
        if (arg->required)
            return cv_yaml_refuse(resolved, r->err, "%s needs the key '%s'", owner, arg->name);
        if (!arg->fallback)
            return true;

        given = parse_fallback(r, arg, resolved);
        if (!given)
            return false;
    }

    cv_yaml *value = resolve_value(r, arg, given);
    return cv_yaml_set(r->arena, resolved, arg->name, value, r->err);
}

static cv_yaml *resolve_map(const resolver *r, const cv_yaml *node, const cv_arg *table, const char *owner)
{
    if (node && !check_keys(r, node, table, owner))
        return NULL;

    cv_yaml *resolved = cv_yaml_create(r->arena, CV_MAP, node, r->err);
    if (!resolved)
        return NULL;
    resolved->table = table;

    for (const cv_arg *arg = table; arg && arg->name; arg++) {
        const cv_yaml *given = NULL;
        if (!find_given(r, node, arg, &given))
            return NULL;
        if (!resolve_key(r, arg, given, resolved, owner))
            return NULL;
    }
    return resolved;
}

cv_yaml *cv_args_resolve(cv_arena *arena, const cv_yaml *node, const cv_arg *table, const char *owner, cv_error *err)
{
    resolver r = {.arena = arena, .top = table, .err = err};
    return resolve_map(&r, node, table, owner);
}
