/* Expands a glob: first its braces, and then one folder at a time. The C library's glob() has no **, and passes over
 * some folders that it cannot read. A name that exists as written is never taken for a pattern. */
#include "data/source/glob.h"

#include "base/log.h"
#include "base/names.h"
#include "base/os/file.h"
#include "base/text.h"
#include "formats/open.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define WILDCARDS "*?[\\"

enum { MOST_FILES = 1 << 24, MOST_ALTERNATIVES = 1 << 16 };

typedef struct {
    cv_paths *matches;
    cv_names visited; /* each folder, with how much of the pattern was left, so that links cannot lead in circles */
    int alternatives;
    const char *unmatched; /* the first alternative that has matched nothing */
    cv_arena *arena;
    cv_error *err;
} search;

bool cv_paths_add(cv_paths *list, const char *path, cv_arena *arena, cv_error *err)
{
    if (list->count == MOST_FILES)
        return cv_refuse(err, "a source is limited to %d files", MOST_FILES);

    const char **paths = cv_arena_grow(arena, list->paths, list->count, sizeof *paths, err);
    if (!paths)
        return false;

    paths[list->count++] = path;
    list->paths = paths;
    return true;
}

/* What Spark, Python and the desktops leave among the data. */
static bool is_marker(const char *name)
{
    static const char *const markers[] = {
        "_SUCCESS",        "_metadata", "_common_metadata", "_temporary", "_committed_*", "_started_*",
        "_spark_metadata", "__MACOSX",  "__pycache__",      "Thumbs.db",  "desktop.ini",
    };
    for (int i = 0; i < CV_COUNT(markers); i++)
        if (name[0] == markers[i][0] && fnmatch(markers[i], name, 0) == 0)
            return true;
    return false;
}

static bool name_matches(const char *pattern, const char *name)
{
    if (cv_equal(name, ".") || cv_equal(name, "..") || is_marker(name))
        return false;
    return fnmatch(pattern, name, FNM_PERIOD) == 0;
}

/* Walking. `path` is what has been matched so far, which is "" for the current folder, and `rest` what has not. */

static bool walk(search *s, const char *path, const char *rest);

static const char *joined(const search *s, const char *folder, const char *name)
{
    bool needs_slash = *folder && !cv_ends_with(folder, "/");
    return cv_arena_format(s->arena, s->err, "%s%s%s", folder, needs_slash ? "/" : "", name);
}

static bool refuse_folder(const search *s, const char *folder)
{
    return cv_refuse(s->err, "cannot read the folder %s: %s", folder, strerror(errno));
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* Goes on from each entry of the folder that matches. They are sorted, so that of two links to a folder the same one is
 * always taken. */
static bool walk_entries(search *s, const char *folder, const char *pattern, bool only_folders, const char *rest)
{
    struct dirent **entries = NULL;
    int count = scandir(*folder ? folder : ".", &entries, NULL, compare_entries);
    if (count < 0)
        return errno == ENOENT || errno == ENOTDIR || refuse_folder(s, folder);

    bool ok = true;
    for (int i = 0; i < count; i++) {
        bool is_passed_over = only_folders && entries[i]->d_type == DT_REG;
        if (ok && !is_passed_over && name_matches(pattern, entries[i]->d_name)) {
            const char *path = joined(s, folder, entries[i]->d_name);
            ok = path && ((only_folders && !cv_folder_exists(path)) || walk(s, path, rest));
        }
        free(entries[i]);
    }
    free(entries);
    return ok;
}

/* `*is_new` is false if the search has been in this folder before with the same `rest`. */
static bool visit(search *s, const char *folder, const char *rest, bool *is_new)
{
    struct stat status;
    if (stat(*folder ? folder : ".", &status) != 0)
        return refuse_folder(s, folder);

    cv_short_text place;
    snprintf(place.text, sizeof place.text, "%ju %ju %zu", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
             strlen(rest));
    int known = s->visited.count;
    int number = cv_names_add(&s->visited, place.text, strlen(place.text), s->err);
    *is_new = number == known;
    return number >= 0;
}

static bool take(search *s, const char *path)
{
    if (!cv_folder_exists(path) || cv_folder_is_array(path))
        return cv_paths_add(s->matches, path, s->arena, s->err);

    bool is_new = false;
    if (!visit(s, path, "", &is_new))
        return false;
    return !is_new || walk_entries(s, path, "*", false, "");
}

/* `stars` is the pattern from its ** on, which stands for any number of folders. */
static bool walk_every_depth(search *s, const char *folder, const char *stars, const char *rest)
{
    if (*folder && !cv_folder_exists(folder))
        return true;

    bool is_new = false;
    if (!visit(s, folder, stars, &is_new))
        return false;
    if (!is_new)
        return true;

    if (!walk(s, folder, *rest ? rest : "*"))
        return false;
    return !*rest || walk_entries(s, folder, "*", true, stars);
}

static bool walk(search *s, const char *path, const char *rest)
{
    if (!*rest)
        return take(s, path);

    int length = (int)strcspn(rest, "/");
    const char *after = rest + length + strspn(rest + length, "/");
    const char *name = cv_arena_format(s->arena, s->err, "%.*s", length, rest);
    const char *as_written = name ? joined(s, path, name) : NULL;
    if (!as_written)
        return false;

    struct stat status;
    if (lstat(as_written, &status) == 0)
        return walk(s, as_written, after);
    if (errno == EACCES)
        return refuse_folder(s, path);

    if (cv_equal(name, "**"))
        return walk_every_depth(s, path, rest, after);
    if (strpbrk(name, WILDCARDS))
        return walk_entries(s, path, name, rest[length] == '/', after);
    return true;
}

/* Braces */

/* From within braces to the comma or the brace that ends the alternative, or to the end of the text. */
static const char *end_of_alternative(const char *at)
{
    int depth = 0;
    for (; *at; at++) {
        if (depth == 0 && (*at == ',' || *at == '}'))
            break;
        depth += (*at == '{') - (*at == '}');
    }
    return at;
}

/* The brace that closes `open`; NULL if there is none, or no comma before it. */
static const char *closing_brace(const char *open)
{
    const char *end = end_of_alternative(open + 1);
    if (*end != ',')
        return NULL;

    while (*end == ',')
        end = end_of_alternative(end + 1);
    return *end ? end : NULL;
}

/* Whether the file or folder that has this brace in its name exists as written. */
static bool is_part_of_a_name(const char *pattern, const char *brace)
{
    cv_path path;
    snprintf(path.text, sizeof path.text, "%.*s", (int)(brace - pattern + strcspn(brace, "/")), pattern);
    return cv_file_exists(path.text);
}

static bool match_alternative(search *s, const char *pattern)
{
    if (++s->alternatives > MOST_ALTERNATIVES)
        return cv_refuse(s->err, "the braces of a glob are limited to %d alternatives", MOST_ALTERNATIVES);

    cv_names_free(&s->visited);
    size_t before = s->matches->count;

    bool ok;
    if (strpbrk(pattern, WILDCARDS))
        ok = walk(s, *pattern == '/' ? "/" : "", pattern + strspn(pattern, "/"));
    else
        ok = take(s, pattern);

    if (s->matches->count == before && !s->unmatched)
        s->unmatched = pattern;
    return ok;
}

static bool expand_braces(search *s, const char *pattern)
{
    const char *open = strchr(pattern, '{');
    while (open && (!closing_brace(open) || is_part_of_a_name(pattern, open)))
        open = strchr(open + 1, '{');
    if (!open)
        return match_alternative(s, pattern);

    const char *close = closing_brace(open);
    const char *before = open;
    while (before < close) {
        const char *end = end_of_alternative(before + 1);
        const char *one = cv_arena_format(s->arena, s->err, "%.*s%.*s%s", (int)(open - pattern), pattern,
                                          (int)(end - before - 1), before + 1, close + 1);
        if (!one || !expand_braces(s, one))
            return false;
        before = end;
    }
    return true;
}

static int compare_paths(const void *a, const void *b)
{
    return cv_natural_compare(*(char *const *)a, *(char *const *)b);
}

bool cv_glob(const char *pattern, cv_paths *matches, cv_arena *arena, cv_error *err)
{
    *matches = (cv_paths){0};
    if (strlen(pattern) >= PATH_MAX)
        return cv_refuse(err, "a path is limited to %d bytes", PATH_MAX - 1);

    search s = {.matches = matches, .arena = arena, .err = err};
    bool ok = expand_braces(&s, pattern);
    cv_names_free(&s.visited);
    if (!ok)
        return false;

    if (matches->count == 0 && cv_folder_exists(pattern))
        return cv_refuse(err, "the folder %s has no files", pattern);
    if (matches->count == 0)
        return cv_refuse(err, "no file matches %s", pattern);
    if (s.unmatched)
        cv_log("note: no file matches %s, though others match %s", s.unmatched, pattern);

    qsort(matches->paths, matches->count, sizeof *matches->paths, compare_paths);
    return true;
}
