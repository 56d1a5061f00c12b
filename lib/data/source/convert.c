/* Reading a source whole, and writing one out as .npy. */
#include "data/source/convert.h"

#include "base/common.h"
#include "base/memory.h"
#include "base/os/output.h"
#include "data/source/box.h"
#include "data/source/options.h"
#include "data/source/survey.h"

#include <stdlib.h>

static float *read_only_sample(cv_cutter *cutter, const char *path, cv_error *err)
{
    if (cutter->is_text) {
        cv_refuse(err, "%s holds texts, not numbers", path);
        return NULL;
    }

    float *values = cv_alloc(cutter->floats, sizeof(float), err);
    if (!values)
        return NULL;
    if (!cv_cutter_read_finite(cutter, 0, 1, values, err)) {
        free(values);
        return NULL;
    }
    return values;
}

float *cv_source_read_whole(const cv_yaml *source, cv_source *described, cv_error *err)
{
    cv_source_options options = cv_source_options_of(source);
    const char *path = cv_yaml_item(options.files, 0)->path;
    if (cv_cut_is_into_pieces(&options.cut) || options.cut.sample_axis.is_given) {
        cv_refuse(err, "%s is taken whole, so no option can cut it into samples", path);
        return NULL;
    }

    options.cut.way = CV_BY_FILE;
    cv_cutter *cutter = cv_cutter_open(path, &options.cut, CV_READ_WHOLE, err);
    if (!cutter)
        return NULL;

    float *values = read_only_sample(cutter, path, err);
    *described = (cv_source){
        .exists = true,
        .is_complex = cutter->is_complex,
        .shape = cutter->shape,
        .floats = cutter->floats,
    };
    cv_cutter_close(cutter);
    return values;
}

static bool copy_rows(cv_cutter *cutter, cv_output *out, cv_error *err)
{
    enum { PIECE_FLOATS = 1 << 20 };
    int64_t rows_per_piece = cv_max(1, PIECE_FLOATS / cv_max(cutter->floats, 1));
    float *piece = cv_alloc(rows_per_piece * cutter->floats, sizeof(float), err);
    if (!piece)
        return false;

    bool ok = false;
    for (int64_t row = 0; row < cutter->rows; row += rows_per_piece) {
        int64_t count = cv_min(rows_per_piece, cutter->rows - row);
        if (!cv_cutter_read_finite(cutter, row, count, piece, err))
            goto done;
        if (!cv_output_write(out, piece, count * cutter->floats * sizeof(float), err))
            goto done;
    }
    ok = true;

done:
    free(piece);
    return ok;
}

static bool write_npy(const cv_survey *survey, cv_shape shape, const char *path, cv_output *out, cv_error *err)
{
    cv_npy_header header = cv_npy_header_of(shape, survey->first.is_complex, false);
    if (!cv_output_open(out, path, err))
        return false;
    if (!cv_output_write(out, header.bytes, header.size, err))
        return false;

    cv_cut cut = survey->cut;
    cut.request.trusts_cache = true; /* the survey has just checked it */
    for (size_t i = 0; i < survey->file_count; i++) {
        const cv_surveyed_file *file = &survey->files[i];
        cv_cutter *cutter = cv_cutter_reopen(file->path, &cut, CV_READ_IN_ORDER, file->version, err);
        if (!cutter)
            return false;

        bool is_copied = copy_rows(cutter, out, err);
        cv_cutter_close(cutter);
        if (!is_copied)
            return false;
    }
    return true;
}

bool cv_source_convert(const cv_yaml *source, const char *path, cv_source *written, cv_error *err)
{
    cv_source_options options = cv_source_options_of(source);
    cv_survey survey = {.cut = options.cut, .access = CV_READ_IN_ORDER};
    cv_output out = {0};
    bool is_whole = false;

    if (!cv_survey_files(&survey, options.files, err))
        goto done;
    if (survey.first.shape.ndim >= CV_MAX_AXES) {
        cv_refuse(err, "the result would have more than %d axes", CV_MAX_AXES);
        goto done;
    }
    cv_survey_log_warnings(&survey);

    *written = (cv_source){
        .exists = true,
        .is_complex = survey.first.is_complex,
        .shape = cv_shape_in_rows(survey.rows, survey.first.shape),
    };
    is_whole = write_npy(&survey, written->shape, path, &out, err);

done:
    cv_survey_free(&survey);
    return cv_output_close(&out, is_whole, err);
}
