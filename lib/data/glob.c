#include "data/internal.h"

#include <glob.h>

static int compare_paths(const void *a, const void *b)
{
    return cv_natural_compare(*(char *const *)a, *(char *const *)b);
}

/* The folders in front that exist as written are literal, even if their names hold * or [. */
static char *escape_existing_folders(const char *path, cv_error *err)
{
    char *folder = cv_format(err, "%s", path), *pattern = folder ? cv_alloc(2, strlen(path) + 1, err) : NULL;
    if (pattern) {
        for (char *slash; (slash = strrchr(folder, '/')) && (*slash = '\0', !cv_file_exists(folder));)
            continue;
        size_t literal = cv_file_exists(folder) ? strlen(folder) : 0, used = 0;
        for (size_t i = 0; path[i]; i++) {
            if (i < literal && strchr("*?[\\", path[i]))
                pattern[used++] = '\\';
            pattern[used++] = path[i];
        }
    }
    free(folder);
    return pattern;
}

static bool append(json_t *paths, const char *path, cv_error *err)
{
    return json_array_append_new(paths, json_string(path)) == 0 ||
           cv_refuse(err, "the path %s is not valid UTF-8", path);
}

bool cv_glob(const cv_yaml *pattern, json_t *paths, cv_error *err)
{
    if (cv_file_exists(pattern->path) || !strpbrk(pattern->text, "*?[$"))
        return append(paths, pattern->path, err);
    char *escaped = escape_existing_folders(pattern->path, err);
    if (!escaped)
        return false;
    glob_t found = {0};
    bool ok = glob(escaped, GLOB_NOSORT, NULL, &found) == 0 || cv_refuse(err, "no file matches %s", pattern->path);
    if (ok)
        qsort(found.gl_pathv, found.gl_pathc, sizeof(char *), compare_paths);
    for (size_t i = 0; ok && i < found.gl_pathc; i++)
        ok = append(paths, found.gl_pathv[i], err);
    globfree(&found);
    free(escaped);
    return ok;
}
