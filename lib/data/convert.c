/* A source by itself: read whole, or written out as .npy. */
#include "data/internal.h"

float *cv_source_read_whole(const cv_yaml *source, cv_source *described, cv_error *err)
{
    cv_cut cut = cv_cut_of(source);
    const char *path = cv_yaml_item(cv_yaml_get(source, "files"), 0)->path;
    bool is_uncut = cut.way <= CV_BY_FILE && !cut.sample_axis.is_given;
    cut.way = CV_BY_FILE;
    cv_cutter *c = is_uncut || cv_refuse(err, "%s is taken whole, so no option can cut it into samples", path)
                       ? cv_cutter_open(path, &cut, CV_READ_WHOLE, err)
                       : NULL;
    float *values = c && (!c->is_text || cv_refuse(err, "%s holds texts, not numbers", path))
                        ? cv_alloc(c->floats, sizeof(float), err)
                        : NULL;
    if (values && cv_cutter_read(c, 0, 1, values, err) && cv_cutter_check(c, 0, 1, values, err)) {
        *described = (cv_source){true, c->is_complex, .shape = c->shape, .floats = c->floats};
    } else {
        free(values);
        values = NULL;
    }
    cv_cutter_close(c);
    return values;
}

static bool copy_file(const char *path, const cv_cut *cut, uint64_t version, cv_output *out, cv_error *err)
{
    enum { PIECE_FLOATS = 1 << 20 };
    cv_cutter *c = cv_cutter_reopen(path, cut, CV_READ_IN_ORDER, version, err);
    int64_t step = c ? cv_max(1, PIECE_FLOATS / cv_max(c->floats, 1)) : 0;
    float *piece = c ? cv_alloc(step * c->floats, sizeof(float), err) : NULL;
    bool ok = piece != NULL;
    for (int64_t row = 0; ok && row < c->rows; row += step) {
        int64_t count = cv_min(step, c->rows - row);
        ok = cv_cutter_read(c, row, count, piece, err) && cv_cutter_check(c, row, count, piece, err) &&
             cv_output_write(out, piece, count * c->floats * sizeof(float), err);
    }
    free(piece);
    cv_cutter_close(c);
    return ok;
}

bool cv_source_convert(const cv_yaml *source, const char *path, cv_source *written, cv_error *err)
{
    cv_survey s = {cv_cut_of(source), CV_READ_IN_ORDER};
    cv_output out = {0};
    bool ok = cv_survey_files(&s, cv_yaml_get(source, "files"), err) &&
              (s.shape.ndim < CV_MAX_AXES || cv_refuse(err, "the result would have more than %d axes", CV_MAX_AXES));
    for (size_t i = 0; ok && i < json_array_size(s.paths); i++)
        ok = !cv_file_is_same(path, json_string_value(json_array_get(s.paths, i))) ||
             cv_refuse(err, "%s is the file to read; write to another", path);
    *written = (cv_source){true, s.is_complex, .shape = ok ? cv_shape_in_rows(s.total, s.shape) : s.shape};
    cv_npy_header header = cv_npy_header_of(written->shape, s.is_complex, false);
    s.cut.request.trusts_cache = true;
    ok = ok && cv_output_open(&out, path, err) && cv_output_write(&out, header.bytes, header.size, err);
    for (size_t i = 0; ok && i < json_array_size(s.paths); i++) {
        uint64_t version = json_integer_value(json_array_get(s.versions, i));
        ok = copy_file(json_string_value(json_array_get(s.paths, i)), &s.cut, version, &out, err);
    }
    cv_survey_free(&s);
    return cv_output_close(&out, ok, err);
}
