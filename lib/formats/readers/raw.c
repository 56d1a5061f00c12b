/* Bare numbers, as software radios record them. The type is given, or follows from the name. */
#include "formats/readers/raw.h"

#include "formats/format.h"
#include "formats/plain/plain.h"

#include <inttypes.h>
#include <stdlib.h>

/* NULL if neither the request nor the name has one. */
static const char *find_dtype(const cv_input *input)
{
    static const struct {
        const char *ending, *dtype;
    } known[] = {
        {".cf32", "cf32_le"}, {".fc32", "cf32_le"}, {".cfile", "cf32_le"}, {".cf64", "cf64_le"},
        {".cs16", "ci16_le"}, {".sc16", "ci16_le"}, {".ci16", "ci16_le"},  {".cs8", "ci8"},
        {".sc8", "ci8"},      {".ci8", "ci8"},      {".cu8", "cu8"},
    };
    if (input->request.dtype)
        return input->request.dtype;

    for (int i = 0; i < CV_COUNT(known); i++)
        if (cv_input_ends_with(input, known[i].ending))
            return known[i].dtype;
    return NULL;
}

static bool raw_recognises(const cv_input *input)
{
    return find_dtype(input) != NULL;
}

static bool parse_kind(char letter, cv_number_kind *kind)
{
    switch (letter) {
    case 'f':
        *kind = CV_NUMBER_FLOAT;
        return true;
    case 'i':
        *kind = CV_NUMBER_INT;
        return true;
    case 'u':
        *kind = CV_NUMBER_UINT;
        return true;
    default:
        return false;
    }
}

/* c or r, then f, i or u, the bits, and _le or _be. Single bytes need no order. */
static bool parse_dtype(const char *dtype, cv_number_type *type)
{
    if (dtype[0] != 'c' && dtype[0] != 'r')
        return false;
    type->is_complex = dtype[0] == 'c';
    if (!parse_kind(dtype[1], &type->kind))
        return false;

    char *order;
    long bits = strtol(dtype + 2, &order, 10);
    type->size = (int)(bits / 8);
    type->is_big_endian = cv_equal(order, "_be");

    bool has_order = type->is_big_endian || cv_equal(order, "_le");
    if (bits == 8)
        return type->kind != CV_NUMBER_FLOAT && (has_order || !*order);
    return (bits == 16 || bits == 32 || bits == 64) && has_order;
}

bool cv_raw_parse_dtype(const char *dtype, cv_number_type *type, cv_error *err)
{
    if (parse_dtype(dtype, type))
        return true;
    return cv_refuse(
        err,
        "unknown dtype '%s'; it is c or r, then f, i or u, the bits, and _le or _be, as in cf32_le, ci16_le or ru8",
        dtype);
}

cv_array *cv_raw_open(const cv_input *input, const cv_raw_layout *raw, cv_error *err)
{
    cv_plain_layout layout = {.offset = raw->offset, .trailing = raw->trailing};
    if (!cv_raw_parse_dtype(raw->dtype, &layout.type, err)) {
        cv_error_prefix(err, "%s", input->path);
        return NULL;
    }

    int64_t sample_bytes = cv_shape_count(raw->sample) * cv_number_bytes(layout.type);
    int64_t data_bytes = input->size - raw->offset - raw->trailing;
    if (data_bytes < 0 || data_bytes % sample_bytes != 0 || raw->sample.ndim == CV_MAX_AXES)
        return cv_no_array(input, err,
                           "%" PRId64 " bytes of data are no whole number of samples of %" PRId64
                           " bytes (%s of shape %s); it is cut short, or of another type",
                           data_bytes, sample_bytes, raw->dtype, cv_shape_text(raw->sample).text);

    layout.shape = cv_shape_in_rows(data_bytes / sample_bytes, raw->sample);
    cv_array *array = cv_plain_open(input, &layout, err);
    if (array)
        array->traits.is_recording = true;
    return array;
}

static cv_array *raw_open(const cv_input *input, cv_error *err)
{
    cv_raw_layout raw = {.dtype = find_dtype(input), .sample = input->request.sample, .offset = input->request.offset};
    return cv_raw_open(input, &raw, err);
}

const cv_format_def cv_format_raw = {
    .name = "raw",
    .evidence = CV_TOLD_BY_NAME,
    .recognises = raw_recognises,
    .open = raw_open,
    .takes_raw_options = true,
};
