/* A PolSARpro folder of a coherency (T) or covariance (C) matrix: a raster for each part of each entry. The channels
 * are the upper triangle, row by row. The size is in each raster's ENVI header, or else in config.txt. */
#include "formats/format.h"

#include <stdio.h>

enum { LARGEST_SIDE = 6, MOST_CHANNELS = LARGEST_SIDE * (LARGEST_SIDE + 1) / 2 };

typedef struct {
    cv_array base;
    cv_array *parts[2 * MOST_CHANNELS]; /* real and imaginary in turn; the diagonal has no second */
} scene;

static cv_path raster_path(const cv_input *folder, char letter, int row, int column, const char *part)
{
    char name[48];
    snprintf(name, sizeof name, "/%c%d%d%s.bin", letter, row, column, part);
    return cv_input_sibling(folder, 0, name);
}

static char letter_of(const cv_input *folder)
{
    return cv_file_exists(raster_path(folder, 'T', 1, 1, "").text) ? 'T' : 'C';
}

static bool polsar_recognises(const cv_input *folder)
{
    return cv_file_exists(raster_path(folder, letter_of(folder), 1, 1, "").text);
}

static bool read_config(const cv_input *folder, cv_shape *shape, cv_error *err)
{
    static const char *const keys[] = {"Nrow", "Ncol"};
    cv_path path = cv_input_sibling(folder, 0, "/config.txt");
    char *text = cv_file_read(path.text, 1 << 16, NULL, err);
    *shape = (cv_shape){3, {1}};
    for (int i = 0; text && i < 2; i++)
        shape->dim[1 + i] = strstr(text, keys[i]) ? strtoll(strstr(text, keys[i]) + 4, NULL, 10) : 0;
    bool ok = text && ((shape->dim[1] > 0 && shape->dim[2] > 0) || cv_refuse(err, "%s lacks Nrow or Ncol", path.text));
    free(text);
    return ok;
}

static cv_array *open_raster(scene *s, const cv_input *folder, cv_path path, cv_error *err)
{
    const char *kept = cv_arena_format(&s->base.arena, err, "%s", path.text);
    cv_input input = {.fd = -1};
    cv_plain_layout layout = {'f', 4};
    cv_array *raster = NULL;
    if (kept && cv_input_open(&input, kept, &folder->request, err))
        raster = cv_format_envi.recognises(&input)         ? cv_format_envi.open(&input, err)
                 : read_config(folder, &layout.shape, err) ? cv_plain_open(&input, &layout, err)
                                                           : NULL;
    cv_input_close(&input);
    const cv_array *first = s->parts[0] ? s->parts[0] : raster;
    if (!raster || (raster->shape.dim[0] == 1 && !raster->is_complex && cv_shape_equal(raster->shape, first->shape)))
        return raster;
    cv_refuse(err, "%s is not one real band of the size of the others", kept);
    return cv_array_unless_failed(raster, false);
}

static bool polsar_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    enum { STEP = 1024 };
    float values[STEP];
    for (int64_t at = first, pixels = self->strides[0], length; at < first + count; at += length, out += 2 * length) {
        length = cv_min(STEP, cv_min(first + count - at, pixels - at % pixels));
        for (int part = 0; part < 2; part++) {
            cv_array *raster = self->parts[2 * (at / pixels) + part];
            if (raster && !cv_array_read(raster, at % pixels, length, values, err))
                return false;
            for (int64_t i = 0; i < length; i++)
                out[2 * i + part] = raster ? values[i] : 0;
        }
    }
    return true;
}

/* Any raster of a column shows that the matrix has it, so that a missing file is an error and not a smaller matrix. */
static int side_of(const cv_input *folder, char letter)
{
    int side = LARGEST_SIDE;
    while (side > 2 && !cv_file_exists(raster_path(folder, letter, side, side, "").text) &&
           !cv_file_exists(raster_path(folder, letter, 1, side, "_real").text))
        side--;
    return side;
}

static cv_array *polsar_open(const cv_input *folder, cv_error *err)
{
    scene *s = cv_array_create(folder, sizeof *s, err);
    if (!s)
        return NULL;
    cv_array *array = &s->base;
    array->is_complex = array->is_direct = true;
    array->read = polsar_read;
    array->parts = s->parts;
    array->part_count = CV_COUNT(s->parts);
    snprintf(array->element, sizeof array->element, "complex float32");

    static const char *const suffixes[] = {"_real", "_imag"};
    char letter = letter_of(folder);
    int channels = 0;
    for (int row = 1, side = side_of(folder, letter); row <= side; row++)
        for (int column = row; column <= side; column++, channels++)
            for (int part = 0; part < 1 + (row != column); part++) {
                const char *suffix = row == column ? "" : suffixes[part];
                cv_path path = raster_path(folder, letter, row, column, suffix);
                s->parts[2 * channels + part] = open_raster(s, folder, path, err);
                if (!s->parts[2 * channels + part])
                    return cv_array_unless_failed(array, false);
            }
    cv_shape shape = s->parts[0]->shape;
    shape.dim[0] = channels;
    return cv_array_unless_failed(array, cv_array_set_shape(array, shape, false, err));
}

const cv_format_def cv_format_polsar = {"PolSARpro", .recognises = polsar_recognises, .open = polsar_open};
