/* ENVI: a raster of bare numbers, and beside it a header with a line `key = value` for each of its properties. */
#include "formats/readers/envi.h"

#include "formats/cache/compression.h"
#include "formats/format.h"
#include "formats/plain/plain.h"
#include "formats/readers/csv.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LARGEST_HEADER = 16 << 20, NO_COUNT = -1 };
enum { BAND_AXIS, LINE_AXIS, SAMPLE_AXIS };

/* The order of the axes in the file, from the slowest. */
typedef enum {
    BY_BAND,  /* bsq: bands, lines, samples */
    BY_LINE,  /* bil: lines, bands, samples */
    BY_PIXEL, /* bip: lines, samples, bands */
} interleave;

static bool is_header(const cv_input *input)
{
    return cv_input_starts_with(input, "ENVI") && cv_input_ends_with(input, ".hdr");
}

static bool has_header_at(const char *stem, const cv_request *request, cv_path *path)
{
    if (!cv_path_find(stem, (const char *[]){".hdr", NULL}, path))
        return false;

    cv_input candidate;
    cv_error ignored;
    bool is_found = false;
    if (cv_input_open_decompressed(&candidate, path->text, request, &ignored))
        is_found = is_header(&candidate);

    cv_input_close(&candidate);
    return is_found;
}

/* Labels and specs are often named after their scene, and must not be taken for its raster. */
static bool is_companion(const cv_input *input)
{
    return cv_csv_recognises(input) || cv_input_ends_with(input, ".yaml") || cv_input_ends_with(input, ".mat");
}

/* NAME.EXT has NAME.EXT.hdr or NAME.hdr, and so has NAME.EXT.gz unless it has a header of its own. */
static bool find_header(const cv_input *raster, cv_path *path)
{
    *path = cv_path_of("");
    if (is_companion(raster))
        return false;
    if (has_header_at(raster->path, &raster->request, path))
        return true;

    bool has_inner_name = !cv_equal(raster->name.text, raster->path);
    if (has_inner_name && has_header_at(raster->name.text, &raster->request, path))
        return true;
    return has_header_at(cv_path_stem(raster->path).text, &raster->request, path);
}

static bool find_raster(const char *header, cv_path *raster)
{
    static const char *const endings[] = {".slc", ".bip", ".bil", ".bsq", ".raw", ".bin", ".dat", ".img", "", NULL};
    if (!cv_ends_with(cv_path_inner(header).text, ".hdr"))
        return false;

    cv_path stem = cv_path_stem(header);
    if (cv_path_find(stem.text, endings, raster))
        return true;
    *raster = stem;
    return false;
}

bool cv_envi_recognises(const cv_input *input)
{
    cv_path path;
    return is_header(input) || find_header(input, &path);
}

/* A value in braces may span lines, and is passed over whole. A comment, which starts with a semicolon, has none. */
static const char *next_line(const char *line)
{
    const char *at = line + strcspn(line, *line == ';' ? "\r\n" : "{\r\n");
    if (*at == '{')
        at += strcspn(at, "}");
    return at + strspn(at, "\r\n \t");
}

/* The text after `key =` at the start of a line, or NULL. */
static const char *value_of(const char *header, const char *key)
{
    for (const char *line = header; *line; line = next_line(line)) {
        if (strncasecmp(line, key, strlen(key)) != 0)
            continue;

        const char *at = line + strlen(key);
        at += strspn(at, " \t");
        if (*at == '=')
            return at + 1 + strspn(at + 1, " \t");
    }
    return NULL;
}

/* NO_COUNT if the key is there and holds anything else. */
static int64_t count_of(const char *header, const char *key, int64_t fallback)
{
    const char *text = value_of(header, key);
    if (!text)
        return fallback;

    char *end;
    errno = 0;
    int64_t count = strtoll(text, &end, 10);
    bool is_whole_word = end != text && (*end == '\0' || strchr(" \t\r\n", *end));
    if (!is_whole_word || errno || count < 0 || count > CV_MAX_ELEMENTS)
        return NO_COUNT;
    return count;
}

static bool parse_layout(const cv_input *raster, const char *header, cv_plain_layout *layout, cv_error *err)
{
    static const cv_number_type types[] = {
        [1] = {CV_NUMBER_UINT, 1},
        [2] = {CV_NUMBER_INT, 2},
        [3] = {CV_NUMBER_INT, 4},
        [4] = {CV_NUMBER_FLOAT, 4},
        [5] = {CV_NUMBER_FLOAT, 8},
        [6] = {CV_NUMBER_FLOAT, 4, .is_complex = true},
        [9] = {CV_NUMBER_FLOAT, 8, .is_complex = true},
        [12] = {CV_NUMBER_UINT, 2},
        [13] = {CV_NUMBER_UINT, 4},
        [14] = {CV_NUMBER_INT, 8},
        [15] = {CV_NUMBER_UINT, 8},
    };

    int64_t bands = count_of(header, "bands", 1);
    int64_t lines = count_of(header, "lines", NO_COUNT);
    int64_t samples = count_of(header, "samples", NO_COUNT);
    int64_t offset = count_of(header, "header offset", 0);
    int64_t byte_order = count_of(header, "byte order", 0);
    if (bands < 1 || lines < 1 || samples < 1 || offset < 0 || byte_order < 0 || byte_order > 1)
        return cv_input_refuse(
            raster, err, "its ENVI header lacks samples or lines, or has a size, offset or byte order that is none");

    int64_t code = count_of(header, "data type", NO_COUNT);
    if (code < 0 || code >= CV_COUNT(types) || types[code].size == 0)
        return cv_input_refuse(raster, err, "its ENVI header has no data type that is known");

    *layout = (cv_plain_layout){.type = types[code], .shape = {3, {bands, lines, samples}}, .offset = offset};
    layout->type.is_big_endian = byte_order == 1;
    return true;
}

static bool parse_interleave(const char *header, interleave *found)
{
    static const char *const names[] = {[BY_BAND] = "bsq", [BY_LINE] = "bil", [BY_PIXEL] = "bip"};
    const char *text = value_of(header, "interleave");
    if (!text)
        return false;

    for (int i = 0; i < CV_COUNT(names); i++) {
        if (strncasecmp(text, names[i], strlen(names[i])) == 0) {
            *found = (interleave)i;
            return true;
        }
    }
    return false;
}

/* A plain array starts with the strides of BY_BAND. */
static void set_strides(cv_array *array, interleave order)
{
    if (order == BY_BAND)
        return;

    int64_t bands = array->shape.dim[BAND_AXIS];
    int64_t samples = array->shape.dim[SAMPLE_AXIS];
    array->strides[LINE_AXIS] = bands * samples;
    array->strides[BAND_AXIS] = order == BY_LINE ? samples : 1;
    array->strides[SAMPLE_AXIS] = order == BY_LINE ? 1 : bands;
}

/* Whether a value, or any in a list of them in braces, is other than `neutral`. */
static bool differs_from(const char *value, double neutral)
{
    bool is_list = *value == '{';
    const char *at = is_list ? value + 1 : value;
    for (;;) {
        char *end;
        double number = strtod(at, &end);
        if (end == at)
            return false;
        if (number != neutral && !isnan(number))
            return true;
        if (!is_list)
            return false;
        at = end + strspn(end, ", \t\r\n");
    }
}

static void warn_of_packing(cv_array *array, const char *header)
{
    static const struct {
        const char *key;
        double neutral;
    } packings[] = {
        {"data gain values", 1},
        {"data offset values", 0},
        {"data reflectance gain values", 1},
        {"data reflectance offset values", 0},
        {"reflectance scale factor", 1},
    };
    for (int i = 0; i < CV_COUNT(packings); i++) {
        const char *value = value_of(header, packings[i].key);
        if (value && differs_from(value, packings[i].neutral))
            cv_array_warn(array, "its values are read as stored, without its `%s`", packings[i].key);
    }

    const char *ignored = value_of(header, "data ignore value");
    if (ignored && differs_from(ignored, NAN))
        cv_array_warn(array, "its `data ignore value`, %g, is read like any other number", strtod(ignored, NULL));
}

static cv_array *open_raster(const cv_input *raster, const char *header, cv_error *err)
{
    cv_plain_layout layout;
    if (!parse_layout(raster, header, &layout, err))
        return NULL;

    interleave order = BY_BAND;
    if (layout.shape.dim[BAND_AXIS] > 1 && !parse_interleave(header, &order))
        return cv_no_array(raster, err, "its ENVI header needs an interleave of bsq, bil or bip");

    cv_array *array = cv_plain_open(raster, &layout, err);
    if (!array)
        return NULL;

    set_strides(array, order);
    warn_of_packing(array, header);
    return array;
}

static cv_array *open_pair(const cv_input *header, const cv_input *raster, cv_error *err)
{
    char *text = cv_input_text(header, 0, header->size, LARGEST_HEADER, err);
    if (!text)
        return NULL;

    cv_array *array = open_raster(raster, text, err);
    free(text);
    return array;
}

cv_array *cv_envi_open(const cv_input *input, cv_error *err)
{
    cv_path other_path;
    cv_input other;
    const cv_input *header = input;
    const cv_input *raster = input;
    if (is_header(input)) {
        find_raster(input->path, &other_path);
        raster = &other;
    } else {
        find_header(input, &other_path);
        header = &other;
    }

    cv_array *array = NULL;
    if (cv_input_open_decompressed(&other, other_path.text, &input->request, err))
        array = open_pair(header, raster, err);
    cv_input_close(&other);

    if (array)
        array->path = input->path; /* `other_path` ends with this call */
    else
        cv_input_add_context(input, err);
    return array;
}

const cv_format_def cv_format_envi = {
    .name = "ENVI",
    .listed_as = "ENVI",
    .evidence = CV_TOLD_BY_NAME,
    .recognises = cv_envi_recognises,
    .open = cv_envi_open,
    .find_numbers = find_raster,
};
