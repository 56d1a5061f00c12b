/* Checks mappings against argument tables. */
#include "yaml/path.h"
#include "yaml/yaml.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

typedef struct {
    cv_arena *arena;
    const cv_arg *top; /* searched for the right home of a misplaced key */
    cv_error *err;
} resolver;

static bool refuse_value(const resolver *r, const cv_arg *arg, const cv_yaml *node, const char *expected)
{
    cv_yaml_refuse(node, r->err, "'%s' must be %s", arg->name, expected);
    if (arg->words)
        cv_error_append(r->err, "%s{%s}", *expected ? " or one of " : "one of ", arg->words);
    cv_error_append(r->err, ", not %s", cv_yaml_describe(node).text);
    return false;
}

static bool check_range(const resolver *r, const cv_arg *arg, const cv_yaml *node)
{
    double value = node->real;
    switch (arg->range) {
    case CV_POSITIVE:
        return value > 0 || refuse_value(r, arg, node, "above 0");
    case CV_NOT_NEGATIVE:
        return value >= 0 || refuse_value(r, arg, node, "0 or more");
    case CV_ZERO_TO_ONE:
        return (value >= 0 && value <= 1) || refuse_value(r, arg, node, "from 0 to 1");
    case CV_ZERO_TO_BELOW_ONE:
        return (value >= 0 && value < 1) || refuse_value(r, arg, node, "from 0 to below 1");
    default:
        return true;
    }
}

static bool check_int(const resolver *r, const cv_arg *arg, cv_yaml *node)
{
    if (node->kind == CV_REAL && fabs(node->real) < 0x1p53 && node->real == floor(node->real)) {
        node->kind = CV_INT; /* 1e4 */
        node->integer = (int64_t)node->real;
    }
    bool is_huge = node->kind == CV_REAL && fabs(node->real) >= 0x1p53;
    if (node->kind != CV_INT && !is_huge)
        return refuse_value(r, arg, node, "a whole number");
    if (!check_range(r, arg, node))
        return false;
    int64_t limit = arg->limit ? arg->limit : INT32_MAX;
    if (!is_huge && node->integer <= limit && node->integer >= -limit)
        return true;
    return cv_yaml_refuse(node, r->err, "'%s' is limited to %" PRId64 ", so cannot be %s", arg->name, limit,
                          cv_yaml_describe(node).text);
}

static bool check_bool(const resolver *r, const cv_arg *arg, cv_yaml *node)
{
    static const char *const older_spellings[] = {"no", "yes", "off", "on"};
    for (int i = 0; node->kind == CV_STRING && i < CV_COUNT(older_spellings); i++)
        if (strcasecmp(node->text, older_spellings[i]) == 0) {
            node->kind = CV_BOOL;
            node->integer = i % 2;
        }
    return node->kind == CV_BOOL || refuse_value(r, arg, node, "true or false");
}

/* Checks one value and puts it in its one spelling. */
static bool check_item(const resolver *r, const cv_arg *arg, cv_yaml *node)
{
    if (node->kind == CV_STRING && cv_arg_word_index(arg, node->text) >= 0)
        return true;
    switch (arg->type) {
    case CV_ARG_BOOL:
        return check_bool(r, arg, node);
    case CV_ARG_INT:
        return check_int(r, arg, node);
    case CV_ARG_REAL:
        if ((node->kind != CV_INT && node->kind != CV_REAL) || !isfinite(node->real))
            return refuse_value(r, arg, node, "a number");
        node->kind = CV_REAL;
        return check_range(r, arg, node);
    case CV_ARG_TEXT:
    case CV_ARG_PATH:
        if (node->kind == CV_NULL || node->kind >= CV_LIST)
            return refuse_value(r, arg, node, arg->type == CV_ARG_PATH ? "a path" : "text");
        node->kind = CV_STRING;
        return arg->type == CV_ARG_TEXT || cv_yaml_resolve_path(r->arena, node, r->err);
    case CV_ARG_WORD:
        return refuse_value(r, arg, node, "");
    case CV_ARG_LIST:
        return node->kind == CV_LIST || refuse_value(r, arg, node, "a list");
    case CV_ARG_MAP:
        return node->kind == CV_MAP || refuse_value(r, arg, node, "a mapping");
    default:
        return true;
    }
}

static bool refuse_key(const resolver *r, const cv_yaml *key, const cv_arg *table, const char *owner)
{
    cv_yaml_refuse(key, r->err, "unknown key '%s' in %s", key->text, owner);
    const char *home = cv_args_find(r->top, key->text) ? "the top level" : NULL;
    for (const cv_arg *section = r->top; !home && section && section->name; section++)
        if (cv_args_find(section->members, key->text))
            home = section->name;
    cv_spelling spelling = {.word = key->text};
    for (const cv_arg *arg = table; arg && arg->name; arg++)
        cv_spelling_offer(&spelling, arg->name);
    if (home)
        cv_error_append(r->err, "; it belongs in %s", home);
    else if (!spelling.offered)
        cv_error_append(r->err, ", which takes no arguments");
    else
        cv_spelling_explain(&spelling, r->err);
    return false;
}

static cv_yaml *resolve_map(const resolver *r, const cv_yaml *node, const cv_arg *table, const char *owner);

static cv_yaml *resolve_value(const resolver *r, const cv_arg *arg, const cv_yaml *given)
{
    if (arg->type == CV_ARG_SECTION)
        return resolve_map(r, given, arg->members, arg->name);
    cv_yaml *value = cv_yaml_copy(r->arena, given, r->err);
    if (!value)
        return NULL;
    for (int i = 0; i < (arg->many ? cv_yaml_length(value) : 1); i++)
        if (!check_item(r, arg, arg->many ? cv_yaml_item(value, i) : value))
            return NULL;
    return value;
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

static bool check_keys(const resolver *r, const cv_yaml *node, const cv_arg *table, const char *owner)
{
    const cv_yaml *not_a_map = node->kind == CV_MAP ? cv_yaml_get(node, CV_SHORT_FORM_KEY) : node;
    if (not_a_map)
        return cv_yaml_refuse(not_a_map, r->err, "%s must be a mapping of keys to values, not %s", owner,
                              cv_yaml_describe(not_a_map).text);
    for (int i = 0; i < node->count; i++)
        if (!cv_args_find(table, node->keys[i]->text))
            return refuse_key(r, node->keys[i], table, owner);
    return true;
}

static cv_yaml *resolve_map(const resolver *r, const cv_yaml *node, const cv_arg *table, const char *owner)
{
    cv_yaml *map = cv_yaml_create(r->arena, CV_MAP, node, r->err);
    if (!map || (node && !check_keys(r, node, table, owner)))
        return NULL;
    for (const cv_arg *arg = table; arg && arg->name; arg++) {
        const cv_yaml *given = cv_yaml_get(node, arg->name);
        if (!given && arg->required) {
            cv_yaml_refuse(map, r->err, "%s needs the key '%s'", owner, arg->name);
            return NULL;
        }
        if (!given && !arg->fallback)
            continue;
        if (!given)
            given = parse_fallback(r, arg, map);
        if (!given || !cv_yaml_set(r->arena, map, arg->name, resolve_value(r, arg, given), r->err))
            return NULL;
    }
    map->table = table;
    return map;
}

cv_yaml *cv_args_resolve(cv_arena *arena, const cv_yaml *node, const cv_arg *table, const char *owner, cv_error *err)
{
    return resolve_map(&(resolver){arena, table, err}, node, table, owner);
}
