/* Follows a dotted key down a tree, making what is missing on the way, and puts a value there. */
#include "yaml/override.h"

#include "yaml/parse.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Messages quote the argument, and its relative paths start at the current folder. */
static const cv_origin *make_origin(cv_arena *arena, const char *key, const char *value, cv_error *err)
{
    char folder[PATH_MAX];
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
    return origin;
}

static cv_yaml *parse_value(cv_arena *arena, const char *key, const char *value, cv_error *err)
{
    const cv_origin *origin = make_origin(arena, key, value, err);
    if (!origin)
        return NULL;
    if (!*value) {
        cv_refuse(err, "%s= has no value; write null for the default", key);
        return NULL;
    }

    /* On its own, a leading * cannot be an alias, so it is a glob. */
    if (value[0] == '*') {
        const char *glob = cv_arena_format(arena, err, "%s", value);
        return cv_yaml_scalar(arena, glob, &(cv_yaml){.origin = origin}, err);
    }
    return cv_yaml_parse(arena, value, strlen(value), origin, err);
}

static bool is_index(const char *word)
{
    return strspn(word, "0123456789") == strlen(word);
}

/* The list or mapping in which to look for `word`. A null gives way to an empty one, and any other scalar is taken for
 * a short form: optimizer.lr=1 makes `optimizer: adam` a mapping. */
static cv_yaml *as_container(cv_arena *arena, cv_yaml *node, const char *word, const cv_yaml *at, cv_error *err)
{
    if (!cv_yaml_is_scalar(node))
        return node;
    if (node->kind == CV_NULL)
        return cv_yaml_create(arena, is_index(word) ? CV_LIST : CV_MAP, at, err);

    cv_yaml *map = cv_yaml_create(arena, CV_MAP, node, err);
    if (!map)
        return NULL;
    if (!cv_yaml_set(arena, map, CV_SHORT_FORM_KEY, node, err))
        return NULL;
    return map;
}

static cv_yaml **place_in_map(cv_arena *arena, cv_yaml *map, const char *key, const cv_yaml *at, cv_error *err)
{
    if (cv_yaml_find(map, key) < 0) {
        cv_yaml *null = cv_yaml_scalar(arena, "", at, err);
        if (!cv_yaml_set(arena, map, key, null, err))
            return NULL;
    }
    return &map->items[cv_yaml_find(map, key)];
}

/* An index one past the end appends. */
static cv_yaml **place_in_list(cv_arena *arena, cv_yaml *list, const char *word, const cv_yaml *at, cv_error *err)
{
    long index = is_index(word) ? strtol(word, NULL, 10) : -1;
    if (index < 0 || index > list->count) {
        cv_yaml_refuse(at, err, "'%s' is not an index of this list, which has %d entries counted from 0", word,
                       list->count);
        return NULL;
    }

    if (index == list->count) {
        cv_yaml *null = cv_yaml_scalar(arena, "", at, err);
        if (!cv_yaml_append(arena, list, NULL, null, err))
            return NULL;
    }
    return &list->items[index];
}

/* The place within `*parent` that `word` names. New nodes report the position of `at`. */
static cv_yaml **descend(cv_arena *arena, cv_yaml **parent, const char *word, const cv_yaml *at, cv_error *err)
{
    if (!*word) {
        cv_yaml_refuse(at, err, "the key has an empty part");
        return NULL;
    }

    cv_yaml *container = as_container(arena, *parent, word, at, err);
    if (!container)
        return NULL;
    *parent = container;

    if (container->kind == CV_MAP)
        return place_in_map(arena, container, word, at, err);
    return place_in_list(arena, container, word, at, err);
}

bool cv_yaml_override(cv_arena *arena, cv_yaml *root, const char *key, const char *value, cv_error *err)
{
    cv_yaml *parsed = parse_value(arena, key, value, err);
    if (!parsed)
        return false;
    char *rest = cv_arena_format(arena, err, "%s", key);
    if (!rest)
        return false;

    cv_yaml **place = &root;
    for (int depth = 0; rest; depth++) {
        if (depth == CV_YAML_MAX_DEPTH)
            return cv_yaml_refuse(parsed, err, "nested deeper than the limit of %d levels", CV_YAML_MAX_DEPTH);

        const char *word = strsep(&rest, ".");
        place = descend(arena, place, word, parsed, err);
        if (!place)
            return false;
    }

    *place = parsed;
    return true;
}
