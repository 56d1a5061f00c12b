#include "yaml/path.h"
#include "yaml/yaml.h"

/* The value of "VAR" or "VAR:-default". */
static const char *look_up(char *reference, const cv_yaml *node, cv_error *err)
{
    char *fallback = strstr(reference, ":-");
    if (fallback)
        *fallback = '\0';
    const char *value = getenv(reference);
    if (fallback && (!value || !*value))
        return fallback + 2;
    if (!value)
        cv_yaml_refuse(node, err, "the environment variable %s is not set", reference);
    return value;
}

static const char *expand_variables(cv_arena *arena, const cv_yaml *node, cv_error *err)
{
    const char *done = "";
    char *rest = cv_arena_format(arena, err, "%s", node->text);
    if (!rest)
        return NULL;
    for (char *open; (open = strstr(rest, "${"));) {
        if (open > rest && open[-1] == '$') { /* $${ is a literal ${ */
            done = cv_arena_format(arena, err, "%s%.*s{", done, (int)(open - rest), rest);
            if (!done)
                return NULL;
            rest = open + 2;
            continue;
        }
        char *close = strchr(open, '}');
        if (!close) {
            cv_yaml_refuse(node, err, "'${' has no closing '}'");
            return NULL;
        }
        *open = *close = '\0';
        const char *value = look_up(open + 2, node, err);
        done = value ? cv_arena_format(arena, err, "%s%s%s", done, rest, value) : NULL;
        if (!done)
            return NULL;
        rest = close + 1;
    }
    return cv_arena_format(arena, err, "%s%s", done, rest);
}

bool cv_yaml_resolve_path(cv_arena *arena, cv_yaml *node, cv_error *err)
{
    enum { LONGEST_PATH = 4096 };
    if (node->path)
        return true;
    if (strlen(node->text) > LONGEST_PATH)
        return cv_yaml_refuse(node, err, "a path has at most %d bytes", LONGEST_PATH);
    const char *path = expand_variables(arena, node, err), *home = getenv("HOME");
    if (!path)
        return false;
    if (!*path)
        return cv_yaml_refuse(node, err, "the path is empty");
    if (path[0] == '~' && (path[1] == '/' || !path[1])) {
        if (!home)
            return cv_yaml_refuse(node, err, "cannot expand ~: HOME is not set");
        node->path = cv_arena_format(arena, err, "%s%s", home, path + 1);
    } else if (path[0] != '/' && node->origin && node->origin->folder) {
        node->path = cv_arena_format(arena, err, "%s/%s", node->origin->folder, path);
    } else {
        node->path = path;
    }
    return node->path != NULL;
}
