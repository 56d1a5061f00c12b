/* Opening each file of a source in turn, and reading enough of it to tell it from other data. */
#include "data/source/survey.h"

#include "base/common.h"
#include "base/log.h"
#include "data/source/box.h"
#include "data/source/files.h"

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

static bool check_samples(const cv_survey *survey, const cv_cutter *cutter, cv_error *err)
{
    const cv_array *array = cutter->array;
    if (cutter->is_text && !survey->takes_text)
        return cv_refuse(err, "%s holds texts, such as '%.40s', which can only be labels or groups", array->path,
                         telling_text(&array->texts));
    return cv_check_agreement(&survey->first, cutter, survey->shape_rule, err);
}

/* Returns the number of the shape, or -1. */
static int note_shape(cv_survey *survey, cv_shape shape, cv_error *err)
{
    cv_hash hash = cv_hash_add((cv_hash){0}, shape.dim, shape.ndim * sizeof shape.dim[0]);
    cv_short_text name = cv_hash_text(hash);
    int number = cv_names_add(&survey->shape_names, name.text, strlen(name.text), err);

    if (number == survey->shape_count) {
        survey->shapes = cv_arena_grow(&survey->arena, survey->shapes, number, sizeof shape, err);
        if (!survey->shapes)
            return -1;
        survey->shapes[survey->shape_count++] = shape;
    }
    if (number > 0)
        survey->hash = cv_hash_add(survey->hash, &hash, sizeof hash);
    return number;
}

static bool note_stretches(cv_survey *survey, const cv_cutter *cutter, cv_surveyed_file *file, cv_error *err)
{
    const cv_stretches *stretches = &cutter->stretches;
    for (int64_t i = 0; i < stretches->count; i++) {
        int64_t count = survey->stretch_count++;
        survey->stretch_rows = cv_arena_grow(&survey->arena, survey->stretch_rows, count, sizeof(int64_t), err);
        survey->stretch_starts = cv_arena_grow(&survey->arena, survey->stretch_starts, count, sizeof(int64_t), err);
        if (!survey->stretch_rows || !survey->stretch_starts)
            return false;

        survey->stretch_rows[count] = survey->rows + stretches->first_rows[i];
        survey->stretch_starts[count] = stretches->items[i].start;
        int64_t later_windows = stretches->rows - 1 - stretches->first_rows[i];
        file->last_start = stretches->items[i].start + later_windows * cutter->cut.hop[0];
    }
    return true;
}

static void hash_sizes(cv_survey *survey, const cv_cutter *cutter)
{
    survey->hash = cv_hash_add(survey->hash, &cutter->rows, sizeof cutter->rows);
    for (int axis = 0; axis < cutter->array->shape.ndim; axis++) {
        int64_t positions = cutter->axes[axis].positions;
        if (positions > 1)
            survey->scene_sizes = cv_hash_add(survey->scene_sizes, &positions, sizeof positions);
    }
}

static bool note_file(cv_survey *survey, const char *path, const cv_cutter *cutter, cv_error *err)
{
    cv_surveyed_file *file = &survey->files[survey->file_count++];
    *file = (cv_surveyed_file){
        .path = path,
        .rows = cutter->rows,
        .version = cutter->array->version,
        .grid = cutter->grid,
        .rate = cutter->array->traits.rate,
    };

    if (survey->rows == 0) {
        survey->first = cv_first_file_of(path, cutter);
        survey->array_shape = cutter->array->shape;
    }
    hash_sizes(survey, cutter);
    if (!note_stretches(survey, cutter, file, err))
        return false;
    survey->rows += cutter->rows;

    if (cutter->rows > 0)
        file->shape = note_shape(survey, cutter->shape, err);
    return file->shape >= 0;
}

/* Counts a warning, and is true if it is the first of its kind. */
static bool is_first_warning(cv_survey_warnings *warnings)
{
    return warnings->count++ == 0;
}

/* A warning that cannot be allocated is only lost. */
static void note_warnings(cv_survey *survey, const char *path, const cv_cutter *cutter)
{
    const cv_array *array = cutter->array;
    cv_arena *arena = &survey->arena;
    cv_error ignored;

    if (*array->traits.warning && is_first_warning(&survey->of_values))
        survey->of_values.first = cv_arena_format(arena, &ignored, "%s: %s", path, array->traits.warning);

    bool is_too_short = cutter->rows == 0 && cv_cut_is_into_pieces(&cutter->cut) && !cutter->cut.follows_annotations;
    if (is_too_short && is_first_warning(&survey->of_short_files))
        survey->of_short_files.first =
            cv_arena_format(arena, &ignored, "%s is smaller than one window or tile, and gives no sample", path);

    /* Those that take texts are labels and groups. */
    bool differs = cutter->rows > 0 && cv_full_scales_differ(&survey->first.traits, &array->traits);
    if (differs && !survey->takes_text && !cutter->cut.is_full_scale && is_first_warning(&survey->of_encodings))
        survey->of_encodings.first = cv_arena_format(
            arena, &ignored, "%s holds %s, but %s holds %s; their values stay as stored, unless there is `scale: full`",
            path, array->element, survey->first.path, survey->first.element);
}

void cv_survey_log_warnings(const cv_survey *survey)
{
    const cv_survey_warnings *const kinds[] = {&survey->of_values, &survey->of_short_files, &survey->of_encodings};
    for (int i = 0; i < CV_COUNT(kinds); i++) {
        if (!kinds[i]->first)
            continue;

        if (kinds[i]->count > 1)
            cv_log("warning: %s (%zu files have such a warning)", kinds[i]->first, kinds[i]->count);
        else
            cv_log("warning: %s", kinds[i]->first);
    }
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
    if (!note_file(survey, path, cutter, err))
        return false;
    note_warnings(survey, path, cutter);

    if (cutter->rows > 0) {
        if (!check_samples(survey, cutter, err))
            return false;
        if (!hash_rows(survey, cutter, err))
            return false;
    }

    if (cutter->is_text)
        return note_texts(survey, &cutter->array->texts, err);
    return true;
}

static bool survey_file(cv_survey *survey, const char *path, cv_error *err)
{
    cv_cutter *cutter = cv_cutter_open(path, &survey->cut, survey->access, err);
    if (!cutter)
        return false;

    bool ok = survey_open_file(survey, path, cutter, err);
    cv_cutter_close(cutter);
    return ok;
}

static bool refuse_no_samples(const cv_survey *survey, const cv_yaml *files, cv_error *err)
{
    if (!survey->first.path)
        return cv_yaml_refuse(files, err, "there are no samples in an empty list of files");

    const char *reason = "";
    if (survey->cut.follows_annotations)
        reason = ": no annotation has a core:label";
    else if (cv_cut_is_into_pieces(&survey->cut))
        reason = ": it is smaller than one window or tile";
    return cv_yaml_refuse(files, err, "there are no samples in %s, of shape %s%s", survey->first.path,
                          cv_shape_text(survey->array_shape).text, reason);
}

bool cv_survey_files(cv_survey *survey, const cv_yaml *files, cv_error *err)
{
    cv_paths found;
    if (!cv_source_find_files(files, &found, &survey->arena, err))
        return false;
    survey->files = cv_arena_alloc(&survey->arena, found.count, sizeof *survey->files, err);
    if (!survey->files)
        return false;

    survey->floats_to_hash = CV_SMALL_SOURCE_FLOATS;
    for (size_t i = 0; i < found.count; i++) {
        if (!survey_file(survey, found.paths[i], err)) {
            cv_yaml_locate(files, err);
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
    cv_names_free(&survey->shape_names);
    cv_arena_free(&survey->arena);
    *survey = (cv_survey){0};
}
