/* Expanding a glob, without taking the name of a real file or folder for a pattern. */
#include "data/source/glob.h"

#include "base/os/file.h"
#include "base/text.h"

#include <glob.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static int compare_paths(const void *a, const void *b)
{
    return cv_natural_compare(*(char *const *)a, *(char *const *)b);
}

/* Cuts `path` down to the longest run of folders at its front that exists as written, and returns that length. */
static size_t cut_to_existing_folders(char *path)
{
    for (char *slash = strrchr(path, '/'); slash; slash = strrchr(path, '/')) {
        *slash = '\0';
        if (cv_file_exists(path))
            break;
    }
    return cv_file_exists(path) ? strlen(path) : 0;
}

/* The folders in front that exist as written are literal, even if their names hold * or [. */
static const char *escape_existing_folders(const char *path, cv_arena *arena, cv_error *err)
{
    char *folders = cv_arena_format(arena, err, "%s", path);
    char *pattern = cv_arena_alloc(arena, strlen(path) + 1, 2, err);
    if (!folders || !pattern)
        return NULL;

    size_t literal_length = cut_to_existing_folders(folders);
    char *next = pattern;
    for (size_t i = 0; path[i]; i++) {
        if (i < literal_length && strchr("*?[\\", path[i]))
            *next++ = '\\';
        *next++ = path[i];
    }
    return pattern;
}

/* Paths reach the ranks in JSON, which holds only UTF-8. */
static bool fits_in_json(const char *text)
{
    json_t *string = json_string(text);
    bool fits = string != NULL;
    json_decref(string);
    return fits;
}

static bool add_match(cv_matches *matches, const char *path, cv_arena *arena, cv_error *err)
{
    if (!fits_in_json(path))
        return cv_refuse(err, "the path %s is not valid UTF-8", path);

    const char **paths = cv_arena_grow(arena, matches->paths, matches->count, sizeof *paths, err);
    const char *copy = cv_arena_format(arena, err, "%s", path);
    if (!paths || !copy)
        return false;

    paths[matches->count++] = copy;
    matches->paths = paths;
    return true;
}

static bool add_sorted_matches(cv_matches *matches, glob_t *found, cv_arena *arena, cv_error *err)
{
    qsort(found->gl_pathv, found->gl_pathc, sizeof(char *), compare_paths);
    for (size_t i = 0; i < found->gl_pathc; i++) {
        if (!add_match(matches, found->gl_pathv[i], arena, err))
            return false;
    }
    return true;
}

bool cv_glob(const cv_yaml *pattern, cv_matches *matches, cv_arena *arena, cv_error *err)
{
    *matches = (cv_matches){0};

    /* A variable may hold wildcards, so $ counts as one. */
    bool has_wildcards = strpbrk(pattern->text, "*?[$") != NULL;
    if (!has_wildcards || cv_file_exists(pattern->path))
        return add_match(matches, pattern->path, arena, err);

    const char *escaped = escape_existing_folders(pattern->path, arena, err);
    if (!escaped)
        return false;

    bool ok = false;
    glob_t found = {0};
    if (glob(escaped, GLOB_NOSORT, NULL, &found) == 0)
        ok = add_sorted_matches(matches, &found, arena, err);
    else
        cv_refuse(err, "no file matches %s", pattern->path);
    globfree(&found);
    return ok;
}
