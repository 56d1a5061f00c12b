#include "predict/output/destination.h"

#include "base/os/file.h"
#include "formats/paths.h"

#include <stdlib.h>

#define STEM "{stem}"

bool cv_path_is_a_stream(const char *path)
{
    return cv_equal(path, "-");
}

bool cv_path_has_stem(const char *path)
{
    return strstr(path, STEM) != NULL;
}

cv_portion cv_destination_portion(const cv_destination *destination, int64_t sample)
{
    const cv_split *split = destination->split;
    if (!destination->joins && !cv_path_has_stem(destination->path))
        return (cv_portion){.file = -1, .samples = split->samples};

    const cv_source *x = &split->sources[CV_X];
    int file = cv_source_file_holding(x, cv_split_row(split, sample));
    int64_t first = cv_split_samples_before(split, x->first_rows[file]);
    int64_t end = cv_split_samples_before(split, x->first_rows[file + 1]);
    return (cv_portion){.file = file, .first_sample = first, .samples = end - first};
}

bool cv_destination_has_file_of_labels(const cv_destination *destination)
{
    const char *path = destination->path;
    return destination->has_labels && !cv_path_is_a_stream(path) && !cv_ends_with(path, ".csv");
}

/* A folder that is one array has no ending to lose. */
static cv_path stem_of(const char *input)
{
    cv_path whole = cv_folder_exists(input) ? cv_path_of(input) : cv_path_stem(input);
    for (size_t end = strlen(whole.text); end > 1 && whole.text[end - 1] == '/'; end--)
        whole.text[end - 1] = '\0';
    return cv_path_of(cv_path_name(whole.text));
}

char *cv_destination_path(const cv_destination *destination, cv_portion portion, cv_error *err)
{
    const char *rest = destination->path;
    char *path = cv_format(err, "%s", "");
    for (const char *mark = strstr(rest, STEM); path && mark; mark = strstr(rest, STEM)) {
        cv_path stem = stem_of(destination->split->sources[CV_X].paths[portion.file]);
        char *longer = cv_format(err, "%s%.*s%s", path, (int)(mark - rest), rest, stem.text);
        free(path);
        path = longer;
        rest = mark + strlen(STEM);
    }

    char *whole = path ? cv_format(err, "%s%s", path, rest) : NULL;
    free(path);
    return whole;
}

char *cv_path_of_labels(const char *path, cv_error *err)
{
    const char *ending = strrchr(path, '.');
    return cv_format(err, "%.*s.labels%s", (int)(ending - path), path, ending);
}

/* Checking */

typedef struct {
    const cv_destination *destination;
    cv_guard *guard;
    cv_names paths; /* so far */
    cv_error *err;
} checker;

/* Takes over the path, which is NULL if it could not be made. */
static bool check_path(checker *c, char *path, cv_portion portion)
{
    int known = c->paths.count;
    int number = path ? cv_names_add(&c->paths, path, strlen(path), c->err) : -1;

    bool ok = number == known && cv_guard_check(c->guard, path, c->err);
    if (number >= 0 && number < known) {
        const char *input = c->destination->split->sources[CV_X].paths[portion.file];
        cv_refuse(c->err, "%s and an earlier input would both be written to %s; ", input, path);
        cv_error_append(c->err, cv_path_has_stem(c->destination->path) ? "predict each folder by itself"
                                                                       : "put " STEM " in the output's name");
    }
    free(path);
    return ok;
}

static bool check_portion(checker *c, cv_portion portion)
{
    if (!check_path(c, cv_destination_path(c->destination, portion, c->err), portion))
        return false;
    if (!cv_destination_has_file_of_labels(c->destination))
        return true;
    return check_path(c, cv_path_of_labels(c->paths.items[c->paths.count - 1], c->err), portion);
}

bool cv_destination_check_paths(const cv_destination *destination, cv_guard *guard, cv_error *err)
{
    if (cv_path_is_a_stream(destination->path))
        return true;

    checker c = {.destination = destination, .guard = guard, .err = err};
    bool ok = true;
    for (int64_t sample = 0; ok && sample < destination->split->samples;) {
        cv_portion portion = cv_destination_portion(destination, sample);
        ok = check_portion(&c, portion);
        sample += portion.samples;
    }

    cv_names_free(&c.paths);
    return ok;
}
