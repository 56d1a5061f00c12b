/* A PolSARpro folder of a coherency (T) or covariance (C) matrix. The matrix is Hermitian, so only its upper triangle
 * is stored, with a raster for each part of each entry: T11.bin, T12_real.bin, T12_imag.bin, ..., T33.bin. Those
 * entries, row by row, are the channels. The size is in each raster's ENVI header, or else in config.txt.
 *
 * A folder of the scattering matrix (S2) has four complex rasters instead: s11.bin, s12.bin, s21.bin and s22.bin. */
#include "base/os/file.h"
#include "formats/format.h"
#include "formats/plain/plain.h"
#include "formats/readers/envi.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_SIDE = 2,
    LARGEST_SIDE = 6,
    MOST_CHANNELS = LARGEST_SIDE * (LARGEST_SIDE + 1) / 2,
    LARGEST_CONFIG = 1 << 16,
    BLOCK_PIXELS = 1024,
    SCATTERING = 's', /* the letter of that matrix */
};

typedef struct {
    cv_array base;
    /* Real and imaginary in turn. The second is NULL on the diagonal, and after a complex raster. */
    cv_array *rasters[2 * MOST_CHANNELS];
} scene;

/* An entry of the matrix, counted from 1. */
typedef struct {
    char letter;
    int row, column;
} entry;

static cv_path raster_path(const cv_input *folder, entry e, const char *part)
{
    char name[48];
    snprintf(name, sizeof name, "/%c%d%d%s.bin", e.letter, e.row, e.column, part);
    return cv_input_sibling(folder, 0, name);
}

static bool has_raster(const cv_input *folder, entry e, const char *part)
{
    return cv_file_exists(raster_path(folder, e, part).text);
}

/* NUL if the folder has no matrix. */
static char find_letter(const cv_input *folder)
{
    static const char letters[] = {'T', 'C', SCATTERING};
    for (int i = 0; i < CV_COUNT(letters); i++)
        if (has_raster(folder, (entry){letters[i], 1, 1}, ""))
            return letters[i];
    return '\0';
}

static bool polsar_recognises(const cv_input *folder)
{
    return find_letter(folder) != '\0';
}

/* Either end of a column shows that the matrix has it, so that a missing file is an error and not a smaller matrix. */
static int find_side(const cv_input *folder, char letter)
{
    if (letter == SCATTERING)
        return SMALLEST_SIDE;

    for (int side = LARGEST_SIDE; side > SMALLEST_SIDE; side--)
        if (has_raster(folder, (entry){letter, side, side}, "") ||
            has_raster(folder, (entry){letter, 1, side}, "_real"))
            return side;
    return SMALLEST_SIDE;
}

/* 0 if the key is not there. */
static int64_t number_after(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    if (!at)
        return 0;
    return strtoll(at + strlen(key), NULL, 10);
}

static bool read_config(const cv_input *folder, cv_shape *shape, cv_error *err)
{
    cv_path path = cv_input_sibling(folder, 0, "/config.txt");
    char *text = cv_file_read(path.text, LARGEST_CONFIG, NULL, err);
    if (!text)
        return false;

    int64_t rows = number_after(text, "Nrow");
    int64_t columns = number_after(text, "Ncol");
    free(text);
    if (rows <= 0 || columns <= 0)
        return cv_refuse(err, "%s lacks Nrow or Ncol", path.text);

    *shape = (cv_shape){3, {1, rows, columns}};
    return true;
}

static cv_array *open_raster(const cv_input *file, const cv_input *folder, bool is_complex, cv_error *err)
{
    if (cv_envi_recognises(file))
        return cv_envi_open(file, err);

    cv_plain_layout layout = {.type = {.kind = CV_NUMBER_FLOAT, .size = sizeof(float), .is_complex = is_complex}};
    if (!read_config(folder, &layout.shape, err))
        return NULL;
    return cv_plain_open(file, &layout, err);
}

static bool add_raster(scene *s, int index, const cv_input *folder, entry e, const char *part, cv_error *err)
{
    /* The raster borrows its path. */
    const char *path = cv_arena_format(&s->base.arena, err, "%s", raster_path(folder, e, part).text);
    if (!path)
        return false;

    bool is_complex = e.letter == SCATTERING;
    cv_input file;
    cv_array *raster = NULL;
    if (cv_input_open(&file, path, &folder->request, err))
        raster = open_raster(&file, folder, is_complex, err);
    cv_input_close(&file);
    if (!raster)
        return false;
    s->rasters[index] = raster;

    bool is_one_band = raster->shape.dim[0] == 1 && raster->is_complex == is_complex;
    if (!is_one_band || !cv_shape_equal(raster->shape, s->rasters[0]->shape))
        return cv_refuse(err, "%s is not one %s band of the size of the others", path, is_complex ? "complex" : "real");

    if (*raster->traits.warning)
        cv_array_warn(&s->base, "%s", raster->traits.warning);
    return true;
}

static bool add_channel(scene *s, int channel, const cv_input *folder, entry e, cv_error *err)
{
    if (e.row == e.column || e.letter == SCATTERING)
        return add_raster(s, 2 * channel, folder, e, "", err);

    if (!add_raster(s, 2 * channel, folder, e, "_real", err))
        return false;
    return add_raster(s, 2 * channel + 1, folder, e, "_imag", err);
}

static bool add_channels(scene *s, const cv_input *folder, cv_error *err)
{
    char letter = find_letter(folder);
    int side = find_side(folder, letter);

    int channels = 0;
    for (int row = 1; row <= side; row++) {
        int first_column = letter == SCATTERING ? 1 : row;
        for (int column = first_column; column <= side; column++) {
            if (!add_channel(s, channels, folder, (entry){letter, row, column}, err))
                return false;
            channels++;
        }
    }

    cv_array_set_number_type(&s->base, (cv_number_type){CV_NUMBER_FLOAT, sizeof(float), .is_complex = true});
    cv_shape shape = s->rasters[0]->shape;
    shape.dim[0] = channels;
    return cv_array_set_shape(&s->base, shape, CV_LAST_AXIS_FASTEST, err);
}

/* Fills every second float of `out`, with zeros if there is no raster. */
static bool read_part(cv_array *raster, int64_t first, int64_t count, float *out, cv_error *err)
{
    float values[BLOCK_PIXELS];
    if (!raster)
        memset(values, 0, count * sizeof(float));
    else if (!cv_array_read(raster, first, count, values, err))
        return false;

    for (int64_t i = 0; i < count; i++)
        out[2 * i] = values[i];
    return true;
}

static bool read_channel(cv_array *const *rasters, int64_t first, int64_t count, float *out, cv_error *err)
{
    if (rasters[0]->is_complex)
        return cv_array_read(rasters[0], first, count, out, err);

    if (!read_part(rasters[0], first, count, out, err))
        return false;
    return read_part(rasters[1], first, count, out + 1, err);
}

static bool polsar_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    int64_t pixels = self->strides[0];
    int64_t done = 0;
    while (done < count) {
        int64_t channel = (first + done) / pixels;
        int64_t pixel = (first + done) % pixels;
        int64_t length = cv_min(BLOCK_PIXELS, cv_min(count - done, pixels - pixel));

        if (!read_channel(self->parts + 2 * channel, pixel, length, out + 2 * done, err))
            return false;
        done += length;
    }
    return true;
}

static cv_array *polsar_open(const cv_input *folder, cv_error *err)
{
    scene *s = cv_array_create(folder, sizeof *s, err);
    if (!s)
        return NULL;

    cv_array *array = &s->base;
    array->is_complex = true;
    array->is_direct = true;
    array->read = polsar_read;
    array->parts = s->rasters;
    array->part_count = CV_COUNT(s->rasters);

    if (!add_channels(s, folder, err)) {
        cv_array_close(array);
        return NULL;
    }
    return array;
}

const cv_format_def cv_format_polsar = {
    .name = "PolSARpro",
    .evidence = CV_TOLD_BY_NAME,
    .recognises = polsar_recognises,
    .open = polsar_open,
    .is_folder = true,
};
