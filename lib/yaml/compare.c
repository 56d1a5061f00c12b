/* Walks two trees side by side, keeping the dotted key of the place that it has reached. */
#include "yaml/compare.h"

#include <stdio.h>
#include <string.h>

static bool is_number(const cv_yaml *node)
{
    return node->kind == CV_INT || node->kind == CV_REAL;
}

static bool holds_paths(const cv_yaml *node)
{
    if (!node)
        return false;
    if (node->kind == CV_LIST && node->count > 0)
        return node->items[0]->path != NULL;
    return node->path != NULL;
}

/* Leaves the children of a list or a mapping aside. */
static bool are_alike(const cv_yaml *a, const cv_yaml *b)
{
    if (a->kind != b->kind)
        return is_number(a) && is_number(b) && a->real == b->real;

    switch (a->kind) {
    case CV_BOOL:
    case CV_INT:
        return a->integer == b->integer;
    case CV_REAL:
        return a->real == b->real;
    case CV_STRING:
        return cv_equal(a->text, b->text);
    case CV_LIST:
        return a->count == b->count;
    default:
        return true;
    }
}

static bool differs(const cv_yaml *a, const cv_yaml *b, cv_difference *difference);

static bool child_differs(const char *key, const cv_yaml *a, const cv_yaml *b, cv_difference *difference)
{
    size_t parent_length = strlen(difference->key);
    const char *dot = parent_length > 0 ? "." : "";
    snprintf(difference->key + parent_length, sizeof difference->key - parent_length, "%s%s", dot, key);
    if (differs(a, b, difference))
        return true;

    difference->key[parent_length] = '\0';
    return false;
}

static bool lists_differ(const cv_yaml *a, const cv_yaml *b, cv_difference *difference)
{
    for (int i = 0; i < a->count; i++) {
        char index[16];
        snprintf(index, sizeof index, "%d", i);
        if (child_differs(index, a->items[i], b->items[i], difference))
            return true;
    }
    return false;
}

static bool mappings_differ(const cv_yaml *a, const cv_yaml *b, cv_difference *difference)
{
    for (int i = 0; i < a->count; i++) {
        const char *key = a->keys[i]->text;
        if (child_differs(key, cv_yaml_get(a, key), cv_yaml_get(b, key), difference))
            return true;
    }

    for (int i = 0; i < b->count; i++) {
        const char *key = b->keys[i]->text;
        bool is_only_in_b = cv_yaml_find(a, key) < 0;
        if (is_only_in_b && child_differs(key, NULL, cv_yaml_get(b, key), difference))
            return true;
    }
    return false;
}

static bool differs(const cv_yaml *a, const cv_yaml *b, cv_difference *difference)
{
    if (holds_paths(a) || holds_paths(b))
        return false;

    difference->a = a;
    difference->b = b;
    if (!a || !b)
        return a != b;
    if (!are_alike(a, b))
        return true;

    if (a->kind == CV_LIST)
        return lists_differ(a, b, difference);
    if (a->kind == CV_MAP)
        return mappings_differ(a, b, difference);
    return false;
}

bool cv_yaml_differs(const cv_yaml *a, const cv_yaml *b, cv_difference *difference)
{
    difference->key[0] = '\0';
    return differs(a, b, difference);
}
