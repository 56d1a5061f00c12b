#include "yaml/yaml.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>

cv_yaml *cv_yaml_create(cv_arena *arena, cv_yaml_kind kind, const cv_yaml *at, cv_error *err)
{
    cv_yaml *node = cv_arena_alloc(arena, 1, sizeof *node, err);
    if (node && at)
        *node = (cv_yaml){.origin = at->origin, .line = at->line, .column = at->column};
    if (node)
        node->kind = kind;
    return node;
}

void cv_yaml_classify(cv_yaml *node)
{
    const char *text = node->text;
    char *end;
    node->kind = CV_STRING;
    if (!*text || cv_equal(text, "~") || strcasecmp(text, "null") == 0) {
        node->kind = CV_NULL;
    } else if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0) {
        node->kind = CV_BOOL;
        node->integer = strcasecmp(text, "true") == 0;
    } else if (!text[strspn(text, "0123456789+-.eE")]) {
        node->real = strtod(text, &end);
        if (*end)
            return;
        errno = 0;
        node->integer = strtoll(text, &end, 10);
        node->kind = *end || errno ? CV_REAL : CV_INT;
    }
}

cv_yaml *cv_yaml_scalar(cv_arena *arena, const char *text, const cv_yaml *at, cv_error *err)
{
    cv_yaml *node = text ? cv_yaml_create(arena, CV_STRING, at, err) : NULL;
    if (!node)
        return NULL;
    node->text = text;
    cv_yaml_classify(node);
    return node;
}

cv_yaml *cv_yaml_copy(cv_arena *arena, const cv_yaml *node, cv_error *err)
{
    cv_yaml *copy = cv_yaml_create(arena, node->kind, node, err);
    if (!copy)
        return NULL;
    if (node->kind < CV_LIST)
        *copy = *node;
    copy->table = node->table;
    for (int i = 0; i < node->count; i++) {
        cv_yaml *key = node->kind == CV_MAP ? node->keys[i] : NULL;
        if (!cv_yaml_append(arena, copy, key, cv_yaml_copy(arena, node->items[i], err), err))
            return NULL;
    }
    return copy;
}

static bool push(cv_arena *arena, cv_yaml ***nodes, int count, cv_yaml *node, cv_error *err)
{
    cv_yaml **grown = cv_arena_grow(arena, *nodes, count, sizeof(cv_yaml *), err);
    if (!grown)
        return false;
    grown[count] = node;
    *nodes = grown;
    return true;
}

bool cv_yaml_append(cv_arena *arena, cv_yaml *parent, cv_yaml *key, cv_yaml *value, cv_error *err)
{
    if (!value || !push(arena, &parent->items, parent->count, value, err))
        return false;
    if (key && !push(arena, &parent->keys, parent->count, key, err))
        return false;
    parent->count++;
    return true;
}

bool cv_yaml_set(cv_arena *arena, cv_yaml *map, const char *key, cv_yaml *value, cv_error *err)
{
    if (!value)
        return false;
    int index = cv_yaml_find(map, key);
    if (index >= 0) {
        map->items[index] = value;
        return true;
    }
    cv_yaml *name = cv_yaml_create(arena, CV_STRING, value, err);
    if (!name)
        return false;
    name->text = key;
    return cv_yaml_append(arena, map, name, value, err);
}

void cv_yaml_remove(cv_yaml *map, const char *key)
{
    int index = cv_yaml_find(map, key);
    if (index < 0)
        return;
    for (map->count--; index < map->count; index++) {
        map->items[index] = map->items[index + 1];
        map->keys[index] = map->keys[index + 1];
    }
}

int cv_yaml_find(const cv_yaml *map, const char *key)
{
    for (int i = 0; map && map->keys && i < map->count; i++)
        if (cv_equal(map->keys[i]->text, key))
            return i;
    return -1;
}

cv_yaml *cv_yaml_get(const cv_yaml *map, const char *key)
{
    int index = cv_yaml_find(map, key);
    return index >= 0 && map->items && map->items[index]->kind != CV_NULL ? map->items[index] : NULL;
}

int64_t cv_yaml_int(const cv_yaml *map, const char *key)
{
    const cv_yaml *node = cv_yaml_get(map, key);
    return node ? node->integer : 0;
}

double cv_yaml_real(const cv_yaml *map, const char *key)
{
    const cv_yaml *node = cv_yaml_get(map, key);
    return node ? node->real : 0;
}

const char *cv_yaml_text(const cv_yaml *map, const char *key)
{
    const cv_yaml *node = cv_yaml_get(map, key);
    return node ? node->text : NULL;
}

bool cv_yaml_is(const cv_yaml *map, const char *key, const char *text)
{
    return cv_equal(cv_yaml_text(map, key), text);
}

int cv_yaml_length(const cv_yaml *node)
{
    return !node ? 0 : node->kind == CV_LIST ? node->count : 1;
}

cv_yaml *cv_yaml_item(const cv_yaml *node, int index)
{
    return node->kind == CV_LIST ? node->items[index] : (cv_yaml *)node;
}

cv_yaml *cv_yaml_long_form(cv_arena *arena, const cv_yaml *node, const char *key, cv_error *err)
{
    cv_yaml *copy = cv_yaml_copy(arena, node, err);
    if (!copy)
        return NULL;
    bool is_long = copy->kind == CV_MAP;
    cv_yaml *map = is_long ? copy : cv_yaml_create(arena, CV_MAP, node, err);
    if (!map)
        return NULL;
    cv_yaml *short_form = is_long ? cv_yaml_get(map, CV_SHORT_FORM_KEY) : copy;
    cv_yaml_remove(map, CV_SHORT_FORM_KEY);
    if (short_form && !cv_yaml_get(map, key) && !cv_yaml_set(arena, map, key, short_form, err))
        return NULL;
    return map;
}

cv_short_text cv_yaml_describe(const cv_yaml *node)
{
    cv_short_text brief = {"nothing"};
    if (!node || node->kind == CV_NULL)
        return brief;
    if (node->kind == CV_LIST)
        snprintf(brief.text, sizeof brief.text, "a list of %d", node->count);
    else if (node->kind == CV_MAP)
        snprintf(brief.text, sizeof brief.text, "a mapping");
    else
        snprintf(brief.text, sizeof brief.text, node->kind == CV_STRING ? "'%.120s'" : "%.120s", node->text);
    return brief;
}

void cv_yaml_locate(const cv_yaml *node, cv_error *err)
{
    if (!node || !node->origin)
        return;
    if (node->origin->has_lines)
        cv_error_prefix(err, "%s:%d:%d", node->origin->name, node->line, node->column);
    else
        cv_error_prefix(err, "%s", node->origin->name);
}
