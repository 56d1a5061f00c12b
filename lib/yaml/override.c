#include "yaml/yaml.h"

#include <errno.h>
#include <unistd.h>

static cv_yaml *parse_value(cv_arena *arena, const char *key, const char *value, cv_error *err)
{
    char folder[4096];
    if (!getcwd(folder, sizeof folder)) {
        cv_refuse(err, "cannot find the current folder: %s", strerror(errno));
        return NULL;
    }
    cv_origin *origin = cv_arena_alloc(arena, 1, sizeof *origin, err);
    if (!origin)
        return NULL;
    origin->name = cv_arena_format(arena, err, "%s=%.200s", key, value);
    origin->folder = cv_arena_format(arena, err, "%s", folder);
    if (!origin->name || !origin->folder)
        return NULL;
    if (!*value) {
        cv_refuse(err, "%s= has no value; write null for the default", key);
        return NULL;
    }
    /* On its own, a leading * cannot be an alias, so it is a glob. */
    if (value[0] == '*')
        return cv_yaml_scalar(arena, cv_arena_format(arena, err, "%s", value), &(cv_yaml){.origin = origin}, err);
    return cv_yaml_parse(arena, value, strlen(value), origin, err);
}

/* The place in `*parent` that `word` names, made if need be. An index one past the end appends to a list. */
static cv_yaml **step_into(cv_arena *arena, cv_yaml **parent, const char *word, const cv_yaml *at, cv_error *err)
{
    cv_yaml *node = *parent;
    bool is_index = *word && !word[strspn(word, "0123456789")];
    if (!*word) {
        cv_yaml_refuse(at, err, "the key has an empty part");
        return NULL;
    }
    if (node->kind == CV_NULL) {
        node = *parent = cv_yaml_create(arena, is_index ? CV_LIST : CV_MAP, at, err);
    } else if (node->kind < CV_LIST) {
        cv_yaml *short_form = node;
        node = *parent = cv_yaml_create(arena, CV_MAP, short_form, err);
        if (node && !cv_yaml_set(arena, node, CV_SHORT_FORM_KEY, short_form, err))
            return NULL;
    }
    if (!node)
        return NULL;
    if (node->kind == CV_MAP) {
        if (cv_yaml_find(node, word) < 0 && !cv_yaml_set(arena, node, word, cv_yaml_scalar(arena, "", at, err), err))
            return NULL;
        return &node->items[cv_yaml_find(node, word)];
    }
    long index = is_index ? strtol(word, NULL, 10) : -1;
    if (index < 0 || index > node->count) {
        cv_yaml_refuse(at, err, "'%s' is not an index of this list, which has %d entries counted from 0", word,
                       node->count);
        return NULL;
    }
    if (index == node->count && !cv_yaml_append(arena, node, NULL, cv_yaml_scalar(arena, "", at, err), err))
        return NULL;
    return &node->items[index];
}

bool cv_yaml_override(cv_arena *arena, cv_yaml *root, const char *key, const char *value, cv_error *err)
{
    cv_yaml *parsed = parse_value(arena, key, value, err), **place = &root;
    char *rest = parsed ? cv_arena_format(arena, err, "%s", key) : NULL;
    if (!rest)
        return false;
    for (int depth = 0; rest; depth++) {
        if (depth == CV_YAML_MAX_DEPTH)
            return cv_yaml_refuse(parsed, err, "nested deeper than the limit of %d levels", CV_YAML_MAX_DEPTH);
        place = step_into(arena, place, strsep(&rest, "."), parsed, err);
        if (!place)
            return false;
    }
    *place = parsed;
    return true;
}
