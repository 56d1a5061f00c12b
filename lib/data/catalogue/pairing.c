/* Two sources with as many files as each other pair file by file. Otherwise their files are taken end to end. */
#include "data/catalogue/pairing.h"

#include "base/common.h"
#include "base/os/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool cv_pairs_file_by_file(const cv_pair *pair)
{
    return pair->x->file_count == pair->other->file_count;
}

static bool have_same_windows(const cv_pair *pair)
{
    const cv_cut *a = &pair->x->cut;
    const cv_cut *b = &pair->other->cut;
    return a->way == CV_BY_WINDOW && b->way == CV_BY_WINDOW && a->extent[0] == b->extent[0] && a->hop[0] == b->hop[0];
}

/* The first pair of files that differ in their rows, or else the last pair. */
static size_t first_uneven_files(const cv_pair *pair)
{
    size_t pairs = cv_min(pair->x->file_count, pair->other->file_count);
    size_t at = 0;
    while (at + 1 < pairs && pair->x->files[at].rows == pair->other->files[at].rows)
        at++;
    return at;
}

static bool check_counts(const cv_pair *pair, cv_error *err)
{
    const cv_survey *x = pair->x;
    const cv_survey *other = pair->other;
    const cv_surveyed_file *of_x = &x->files[first_uneven_files(pair)];
    const cv_surveyed_file *of_other = &other->files[of_x - x->files];

    if (x->rows != other->rows)
        cv_yaml_refuse(pair->node, err, "x has %" PRId64 " rows but %s has %" PRId64, x->rows, pair->name, other->rows);
    else if (cv_pairs_file_by_file(pair) && of_x->rows != of_other->rows)
        cv_yaml_refuse(pair->node, err, "x and %s pair file by file, but their rows differ", pair->name);
    else
        return true;

    cv_error_append(err, ": %s has %" PRId64 " and %s has %" PRId64, of_x->path, of_x->rows, of_other->path,
                    of_other->rows);
    if (!cv_pairs_file_by_file(pair))
        cv_error_append(err, "; x has %zu files and %s has %zu", x->file_count, pair->name, other->file_count);
    cv_error_append(err, "; the arrays have the shapes %s and %s, and sample_axis says which axis counts samples",
                    cv_shape_text(x->array_shape).text, cv_shape_text(other->array_shape).text);

    bool has_csv = cv_ends_with(of_x->path, ".csv") || cv_ends_with(of_other->path, ".csv");
    if (has_csv && llabs(of_x->rows - of_other->rows) == 1)
        cv_error_append(err, "; if a CSV file starts with the column numbers that pandas writes, say `header: true`");
    return false;
}

static bool check_scenes(const cv_pair *pair, cv_error *err)
{
    const cv_survey *x = pair->x;
    const cv_survey *other = pair->other;
    if (x->scene_sizes.low == other->scene_sizes.low && x->rows == other->rows)
        return true;

    return cv_yaml_refuse(pair->node, err,
                          "x and %s must be scenes of one height and width, on their last axes, but %s has shape "
                          "%s and %s has %s; channel_axis moves the channels to the front",
                          pair->name, x->first.path, cv_shape_text(x->array_shape).text, other->first.path,
                          cv_shape_text(other->array_shape).text);
}

static bool check_recordings(const cv_pair *pair, const cv_surveyed_file *a, const cv_surveyed_file *b, cv_error *err)
{
    if (a->grid.length != b->grid.length)
        return cv_yaml_refuse(pair->node, err,
                              "x and %s pair file by file, but %s has %" PRId64 " samples and %s has %" PRId64,
                              pair->name, a->path, a->grid.length, b->path, b->grid.length);
    if (a->rate > 0 && b->rate > 0 && a->rate != b->rate)
        return cv_yaml_refuse(pair->node, err,
                              "x and %s pair file by file, but %s has %.10g samples a second and %s has %.10g; "
                              "resample one of them",
                              pair->name, a->path, a->rate, b->path, b->rate);
    if (a->rows != b->rows || a->last_start != b->last_start)
        return cv_yaml_refuse(pair->node, err,
                              "a window stays within one capture, so %s and %s must have the same captures", a->path,
                              b->path);
    return true;
}

/* The windows of files that lie end to end are those of one long recording only if no file but the last has a rest. */
static bool check_has_no_rests(const cv_pair *pair, const cv_survey *survey, cv_error *err)
{
    for (size_t i = 0; i + 1 < survey->file_count; i++) {
        const cv_surveyed_file *file = &survey->files[i];
        if (file->rows * survey->cut.hop[0] != file->grid.length)
            return cv_yaml_refuse(pair->node, err,
                                  "x has %zu files and %s has %zu, so after %s their windows would not start together; "
                                  "give each recording a file of its own in both",
                                  pair->x->file_count, pair->name, pair->other->file_count, file->path);
    }
    return true;
}

bool cv_pair_by_row(const cv_pair *pair, cv_error *err)
{
    const cv_survey *x = pair->x;
    const cv_survey *other = pair->other;
    if (cv_cut_is_of_scenes(&x->cut) && cv_cut_is_of_scenes(&other->cut) && !check_scenes(pair, err))
        return false;

    if (have_same_windows(pair) && cv_pairs_file_by_file(pair)) {
        for (size_t i = 0; i < x->file_count; i++)
            if (!check_recordings(pair, &x->files[i], &other->files[i], err))
                return false;
    }
    if (!check_counts(pair, err))
        return false;

    bool are_windows = x->cut.way == CV_BY_WINDOW && other->cut.way == CV_BY_WINDOW;
    if (!are_windows || cv_pairs_file_by_file(pair))
        return true;
    return check_has_no_rests(pair, x, err) && check_has_no_rests(pair, other, err);
}

bool cv_pair_by_file(const cv_pair *pair, cv_pairing *pairing)
{
    const cv_survey *other = pair->other;
    if (other->cut.way == CV_BY_FILE && other->file_count == 1) {
        *pairing = CV_SERVES_ALL;
        return true;
    }
    if (cv_cut_is_into_pieces(&other->cut) || other->rows != (int64_t)pair->x->file_count)
        return false;

    for (size_t i = 0; cv_pairs_file_by_file(pair) && i < other->file_count; i++)
        if (other->files[i].rows != 1)
            return false;
    *pairing = CV_PAIRED_BY_FILE;
    return true;
}

bool cv_pair_check_random_offsets(const cv_pair *pair, cv_pairing pairing, cv_error *err)
{
    if (!pair->x->cut.has_random_offset && pair->other->cut.has_random_offset)
        return cv_yaml_refuse(pair->node, err, "`hop: random` belongs to x, whose offsets %s then follows", pair->name);

    bool stays_put = pairing != CV_PAIRED_BY_ROW || pair->other->cut.gives_annotation;
    if (!pair->x->cut.has_random_offset || stays_put || (have_same_windows(pair) && cv_pairs_file_by_file(pair)))
        return true;
    return cv_yaml_refuse(pair->node, err,
                          "under `hop: random`, %s needs a row for each file, or recordings that pair with x's file by "
                          "file and have the same window",
                          pair->name);
}
