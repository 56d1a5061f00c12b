/* Follows a dotted key down a tree, making what is missing on the way, and puts a value there. */
#include "yaml/override.h"

#include "base/spelling.h"
#include "yaml/parse.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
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

/* An entry has a `name`, or is an expression with "NAME =" in front. It is "" if there is none. */
static cv_short_text name_of(const cv_yaml *entry)
{
    cv_short_text name = {""};
    if (cv_yaml_text(entry, "name")) {
        snprintf(name.text, sizeof name.text, "%s", cv_yaml_text(entry, "name"));
        return name;
    }

    const char *text = entry->text;
    if (entry->kind == CV_MAP)
        text = cv_yaml_text(entry, cv_yaml_get(entry, "type") ? "type" : CV_SHORT_FORM_KEY);
    if (!text)
        return name;

    int length = (int)strcspn(text, " =([<>!");
    const char *after = text + length + strspn(text + length, " ");
    if (after[0] == '=' && after[1] != '=')
        snprintf(name.text, sizeof name.text, "%.*s", length, text);
    return name;
}

static cv_yaml **place_of_name(cv_arena *arena, cv_yaml *list, const char *word, const cv_yaml *at, cv_error *err)
{
    cv_spelling spelling = {.word = word};
    for (int i = 0; i < list->count; i++) {
        const char *name = cv_arena_format(arena, err, "%s", name_of(list->items[i]).text);
        if (!name)
            return NULL;
        if (cv_equal(name, word))
            return &list->items[i];
        if (*name)
            cv_spelling_offer(&spelling, name);
    }

    cv_yaml_refuse(at, err,
                   "'%s' is not an index of this list, which has %d entries counted from 0, nor the name of one", word,
                   list->count);
    if (spelling.offered > 0)
        cv_spelling_explain(&spelling, err);
    return NULL;
}

/* An index one past the end appends. */
static cv_yaml **place_in_list(cv_arena *arena, cv_yaml *list, const char *word, const cv_yaml *at, cv_error *err)
{
    long index = is_index(word) ? strtol(word, NULL, 10) : -1;
    if (index < 0 || index > list->count)
        return place_of_name(arena, list, word, at, err);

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

/* A key may reach into a $variable that is a list or a mapping. It then changes a copy, in that one place. */
static bool unfold_variable(cv_arena *arena, const cv_yaml *root, cv_yaml **place, cv_error *err)
{
    const cv_yaml *node = *place;
    if (node->kind != CV_STRING || node->text[0] != '$')
        return true;
    const cv_yaml *value = cv_yaml_get(cv_yaml_get(root, "vars"), node->text + 1);
    if (!value || cv_yaml_is_scalar(value))
        return true;

    *place = cv_yaml_copy(arena, value, err);
    return *place != NULL;
}

/* Others may refer to an entry that is replaced by its name, so the new one has that name too. */
static cv_yaml *keep_name(cv_arena *arena, cv_yaml *entry, const char *name, cv_error *err)
{
    if (name_of(entry).text[0] || entry->kind == CV_LIST || entry->kind == CV_NULL)
        return entry;

    cv_yaml *named = as_container(arena, entry, name, entry, err);
    if (!named || !cv_yaml_set(arena, named, "name", cv_yaml_scalar(arena, name, entry, err), err))
        return NULL;
    return named;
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
    const char *entry_name = NULL; /* the last word, if that found an entry of a list by its name */
    for (int depth = 0; rest; depth++) {
        if (depth == CV_YAML_MAX_DEPTH)
            return cv_yaml_refuse(parsed, err, "nested deeper than the limit of %d levels", CV_YAML_MAX_DEPTH);
        if (!unfold_variable(arena, root, place, err))
            return false;

        const char *word = strsep(&rest, ".");
        entry_name = (*place)->kind == CV_LIST && !is_index(word) ? word : NULL;
        place = descend(arena, place, word, parsed, err);
        if (!place)
            return false;
    }

    *place = entry_name ? keep_name(arena, parsed, entry_name, err) : parsed;
    return *place != NULL;
}
