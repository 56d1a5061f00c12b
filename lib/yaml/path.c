/* Expands a path as a shell would: ~, ${VAR} and ${VAR:-default}. $${ stands for a literal ${. */
#include "yaml/path.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_PATH = 4096 };

/* The value of "VAR" or "VAR:-default". Cuts `reference` down to the name. */
static const char *look_up(char *reference, const cv_yaml *node, cv_error *err)
{
    const char *fallback = NULL;
    char *separator = strstr(reference, ":-");
    if (separator) {
        *separator = '\0';
        fallback = separator + strlen(":-");
    }

    const char *value = getenv(reference);
    if (fallback && (!value || !*value))
        return fallback;
    if (!value)
        cv_yaml_refuse(node, err, "the environment variable %s is not set", reference);
    return value;
}

/* What the reference at `open` stands for. Sets `rest` to the text after it. */
static const char *take_reference(char *open, char **rest, const cv_yaml *node, cv_error *err)
{
    char *close = strchr(open, '}');
    if (!close) {
        cv_yaml_refuse(node, err, "'${' has no closing '}'");
        return NULL;
    }

    *close = '\0';
    *rest = close + 1;
    return look_up(open + strlen("${"), node, err);
}

static const char *expand_variables(cv_arena *arena, const cv_yaml *node, cv_error *err)
{
    char *rest = cv_arena_format(arena, err, "%s", node->text);
    if (!rest)
        return NULL;

    const char *expanded = "";
    for (char *open = strstr(rest, "${"); open; open = strstr(rest, "${")) {
        const char *literal = rest;
        int literal_length = (int)(open - rest);

        const char *value;
        bool is_escaped = literal_length > 0 && open[-1] == '$';
        if (is_escaped) {
            value = "{"; /* the literal text ends in the $ */
            rest = open + strlen("${");
        } else {
            value = take_reference(open, &rest, node, err);
            if (!value)
                return NULL;
        }

        expanded = cv_arena_format(arena, err, "%s%.*s%s", expanded, literal_length, literal, value);
        if (!expanded)
            return NULL;
    }
    return cv_arena_format(arena, err, "%s%s", expanded, rest);
}

static const char *make_absolute(cv_arena *arena, const char *path, const cv_yaml *node, cv_error *err)
{
    if (cv_equal(path, "~") || cv_starts_with(path, "~/")) {
        const char *home = getenv("HOME");
        if (!home) {
            cv_yaml_refuse(node, err, "cannot expand ~: HOME is not set");
            return NULL;
        }
        return cv_arena_format(arena, err, "%s%s", home, path + 1);
    }

    if (path[0] != '/' && node->origin && node->origin->folder)
        return cv_arena_format(arena, err, "%s/%s", node->origin->folder, path);
    return path;
}

bool cv_yaml_resolve_path(cv_arena *arena, cv_yaml *node, cv_error *err)
{
    if (node->origin && node->origin->keeps_paths_as_written) {
        node->path = node->text;
        return true;
    }
    if (node->path)
        return true;
    if (strlen(node->text) > LONGEST_PATH)
        return cv_yaml_refuse(node, err, "a path has at most %d bytes", LONGEST_PATH);

    const char *path = expand_variables(arena, node, err);
    if (!path)
        return false;
    if (!*path)
        return cv_yaml_refuse(node, err, "the path is empty");

    node->path = make_absolute(arena, path, node, err);
    return node->path != NULL;
}
