#include "yaml/compare.h"

#include <stdio.h>
#include <string.h>

static bool is_number(const cv_yaml *node)
{
    return node->kind == CV_INT || node->kind == CV_REAL;
}

static bool is_path(const cv_yaml *node)
{
    return node && (node->path || (node->kind == CV_LIST && node->count && node->items[0]->path));
}

static bool same_at_the_top(const cv_yaml *a, const cv_yaml *b)
{
    if (!a || !b)
        return a == b;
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
    size_t used = strlen(difference->key);
    snprintf(difference->key + used, sizeof difference->key - used, "%s%s", used ? "." : "", key);
    if (differs(a, b, difference))
        return true;
    difference->key[used] = '\0';
    return false;
}

static bool differs(const cv_yaml *a, const cv_yaml *b, cv_difference *difference)
{
    if (is_path(a) || is_path(b))
        return false;
    difference->a = a;
    difference->b = b;
    if (!same_at_the_top(a, b))
        return true;
    for (int i = 0; a && a->kind == CV_LIST && i < a->count; i++) {
        char index[16];
        snprintf(index, sizeof index, "%d", i);
        if (child_differs(index, a->items[i], b->items[i], difference))
            return true;
    }
    for (int i = 0; a && a->kind == CV_MAP && i < a->count + b->count; i++) {
        const char *key = (i < a->count ? a->keys[i] : b->keys[i - a->count])->text;
        if (i >= a->count && cv_yaml_find(a, key) >= 0)
            continue;
        if (child_differs(key, cv_yaml_get(a, key), cv_yaml_get(b, key), difference))
            return true;
    }
    return false;
}

bool cv_yaml_differs(const cv_yaml *a, const cv_yaml *b, cv_difference *difference)
{
    difference->key[0] = '\0';
    return differs(a, b, difference);
}
