/* Opening each file of a source in turn, and reading enough of it to tell it from other data. */
#include "data/source/survey.h"

#include "base/common.h"
#include "data/source/box.h"
#include "data/source/glob.h"
#include "data/source/source.h"

#include <stdlib.h>
#include <string.h>

/* Rows are hashed in pieces of about this size. The hash depends on it. */
enum { PIECE_FLOATS = 1 << 14 };

/* All of a file's rows while the source is still small, and after that one piece of each file. */
static int64_t choose_rows_to_hash(cv_survey *survey, const cv_cutter *cutter, int64_t rows_per_piece)
{
    int64_t rows = cutter->rows;
    if (rows > survey->floats_to_hash / cutter->floats)
        rows = cv_min(rows, rows_per_piece);

    if (rows < cutter->rows)
        survey->floats_to_hash = 0;
    else
        survey->floats_to_hash = cv_max(0, survey->floats_to_hash - rows * cutter->floats);
    return rows;
}

static bool hash_rows(cv_survey *survey, cv_cutter *cutter, cv_error *err)
{
    int64_t rows_per_piece = cv_max(1, PIECE_FLOATS / cutter->floats);
    int64_t rows = choose_rows_to_hash(survey, cutter, rows_per_piece);
    float *piece = cv_alloc(rows_per_piece * cutter->floats, sizeof(float), err);
    if (!piece)
        return false;

    /* A scene's first patches are mostly padding, so those in its middle are taken. They need not be finite, since a
     * scene may have NaNs where it has no labels. */
    bool is_of_patches = cutter->cut.way == CV_BY_PATCH;
    int64_t first = is_of_patches ? (cutter->rows - rows) / 2 : 0;

    bool ok = true;
    for (int64_t done = 0; done < rows; done += rows_per_piece) {
        int64_t count = cv_min(rows_per_piece, rows - done);
        if (is_of_patches)
            ok = cv_cutter_read(cutter, first + done, count, piece, err);
        else
            ok = cv_cutter_read_finite(cutter, first + done, count, piece, err);
        if (!ok)
            break;
        survey->hash = cv_hash_add(survey->hash, piece, count * cutter->floats * sizeof(float));
    }

    free(piece);
    return ok;
}

static const char *kind_name(bool is_text, bool is_complex)
{
    if (is_text)
        return "text";
    return is_complex ? "complex" : "real";
}

/* In a column that was meant to hold numbers, the first text that is no number is the one to mend. */
static const char *telling_text(const cv_names *texts)
{
    for (int i = 0; i < texts->count; i++) {
        const char *text = texts->items[i];
        if (strspn(text, "0123456789+-.,eE") < strlen(text))
            return text;
    }
    return texts->count > 0 ? texts->items[0] : "";
}

static bool check_like_the_first(const cv_survey *survey, const cv_cutter *cutter, cv_error *err)
{
    const cv_array *array = cutter->array;
    if (cutter->is_text && !survey->takes_text)
        return cv_refuse(err, "%s holds texts, such as '%.40s', which can only be labels or groups", array->path,
                         telling_text(&array->texts));

    bool has_same_shape = cv_shape_equal(cutter->shape, survey->shape);
    if (has_same_shape && cutter->is_complex == survey->is_complex && cutter->is_text == survey->is_text)
        return true;

    cv_refuse(err, "%s has %s samples of shape %s, but %s has %s ones of shape %s", array->path,
              kind_name(cutter->is_text, cutter->is_complex), cv_shape_text(cutter->shape).text, survey->first_path,
              kind_name(survey->is_text, survey->is_complex), cv_shape_text(survey->shape).text);
    if (!has_same_shape)
        cv_error_append(err, "; `size` crops or pads them to one");
    return false;
}

static bool note_sizes(cv_survey *survey, const char *path, const cv_cutter *cutter, cv_error *err)
{
    cv_surveyed_file *files = cv_arena_grow(&survey->arena, survey->files, survey->file_count, sizeof *files, err);
    if (!files)
        return false;
    files[survey->file_count++] = (cv_surveyed_file){
        .path = path,
        .rows = cutter->rows,
        .version = cutter->array->version,
    };
    survey->files = files;

    if (survey->rows == 0) {
        survey->first_path = path;
        survey->array_shape = cutter->array->shape;
        survey->shape = cutter->shape;
        survey->is_complex = cutter->is_complex;
        survey->is_text = cutter->is_text;
        survey->width = cutter->width;
    }
    survey->rows += cutter->rows;

    survey->hash = cv_hash_add(survey->hash, &cutter->rows, sizeof cutter->rows);
    for (int axis = 0; axis < cutter->array->shape.ndim; axis++) {
        int64_t positions = cutter->axes[axis].positions;
        if (positions > 1)
            survey->scene_sizes = cv_hash_add(survey->scene_sizes, &positions, sizeof positions);
    }
    return true;
}

static bool note_texts(cv_survey *survey, const cv_names *texts, cv_error *err)
{
    for (int i = 0; i < texts->count; i++) {
        const char *text = texts->items[i];
        survey->hash = cv_hash_add_text(survey->hash, text);
        if (cv_names_add(&survey->texts, text, strlen(text), err) < 0)
            return false;
    }
    return true;
}

static bool survey_open_file(cv_survey *survey, const char *path, cv_cutter *cutter, cv_error *err)
{
    if (!note_sizes(survey, path, cutter, err))
        return false;

    if (cutter->rows > 0) {
        if (!check_like_the_first(survey, cutter, err))
            return false;
        if (!hash_rows(survey, cutter, err))
            return false;
    }

    if (cutter->is_text)
        return note_texts(survey, &cutter->array->texts, err);
    return true;
}

static bool survey_pattern(cv_survey *survey, const cv_yaml *pattern, cv_error *err)
{
    cv_matches matches;
    if (!cv_glob(pattern, &matches, &survey->arena, err))
        return false;

    for (size_t i = 0; i < matches.count; i++) {
        cv_cutter *cutter = cv_cutter_open(matches.paths[i], &survey->cut, survey->access, err);
        if (!cutter)
            return false;

        bool ok = survey_open_file(survey, matches.paths[i], cutter, err);
        cv_cutter_close(cutter);
        if (!ok)
            return false;
    }
    return true;
}

static bool refuse_no_samples(const cv_survey *survey, const cv_yaml *files, cv_error *err)
{
    if (!survey->first_path)
        return cv_yaml_refuse(files, err, "there are no samples in an empty list of files");

    const char *reason = "";
    if (survey->cut.follows_annotations)
        reason = ": no annotation has a core:label";
    else if (cv_cut_is_into_pieces(&survey->cut))
        reason = ": it is smaller than one window or tile";
    return cv_yaml_refuse(files, err, "there are no samples in %s, of shape %s%s", survey->first_path,
                          cv_shape_text(survey->array_shape).text, reason);
}

bool cv_survey_files(cv_survey *survey, const cv_yaml *files, cv_error *err)
{
    survey->floats_to_hash = CV_SMALL_SOURCE_FLOATS;
    for (int i = 0; i < cv_yaml_length(files); i++) {
        const cv_yaml *pattern = cv_yaml_item(files, i);
        if (!survey_pattern(survey, pattern, err)) {
            cv_yaml_locate(pattern, err);
            return false;
        }
    }

    if (survey->rows == 0)
        return refuse_no_samples(survey, files, err);
    return true;
}

void cv_survey_free(cv_survey *survey)
{
    cv_names_free(&survey->texts);
    cv_arena_free(&survey->arena);
    *survey = (cv_survey){0};
}
