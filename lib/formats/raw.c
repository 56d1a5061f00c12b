/* Bare numbers, as software radios record them. The type is given, or follows from the name. */
#include "formats/format.h"

static const char *type_of(const cv_input *input)
{
    static const char *const suffixes[][2] = {
        {".cf32", "cf32_le"}, {".fc32", "cf32_le"}, {".cfile", "cf32_le"}, {".cf64", "cf64_le"},
        {".cs16", "ci16_le"}, {".sc16", "ci16_le"}, {".ci16", "ci16_le"},  {".cs8", "ci8"},
        {".sc8", "ci8"},      {".ci8", "ci8"},      {".cu8", "cu8"},
    };
    for (int i = 0; !input->request.dtype && i < CV_COUNT(suffixes); i++)
        if (cv_ends_with(input->path, suffixes[i][0]))
            return suffixes[i][1];
    return input->request.dtype;
}

static bool raw_recognises(const cv_input *input)
{
    return type_of(input) != NULL;
}

static bool parse_type(const char *dtype, cv_plain_layout *layout)
{
    if (!dtype[0] || !strchr("cr", dtype[0]) || !dtype[1] || !strchr("fiu", dtype[1]))
        return false;
    char *end;
    long bits = strtol(dtype + 2, &end, 10);
    layout->is_complex = dtype[0] == 'c';
    layout->kind = dtype[1];
    layout->size = (int)(bits / 8);
    layout->is_big_endian = cv_equal(end, "_be");
    bool has_order = layout->is_big_endian || cv_equal(end, "_le");
    return bits == 8 ? layout->kind != 'f' && (has_order || !*end)
                     : (bits == 16 || bits == 32 || bits == 64) && has_order;
}

cv_array *cv_raw_open(const cv_input *input, const char *dtype, cv_shape sample, cv_plain_layout layout, cv_error *err)
{
    if (!parse_type(dtype, &layout))
        return cv_no_array(
            input, err,
            "unknown dtype '%s'; it is c or r, then f, i or u, the bits, and _le or _be, as in cf32_le, ci16_le or ru8",
            dtype);
    int64_t each = cv_shape_count(sample) * layout.size * (layout.is_complex ? 2 : 1),
            held = input->size - layout.offset - layout.trailing;
    if (held < 0 || held % each || sample.ndim == CV_MAX_AXES)
        return cv_no_array(input, err,
                           "%" PRId64 " bytes of data are no whole number of samples of %" PRId64
                           " bytes (%s of shape %s); it is cut short, or of another type",
                           held, each, dtype, cv_shape_text(sample).text);
    layout.shape = cv_shape_in_rows(held / each, sample);
    return cv_plain_open(input, &layout, err);
}

static cv_array *raw_open(const cv_input *input, cv_error *err)
{
    return cv_raw_open(input, type_of(input), input->request.sample, (cv_plain_layout){.offset = input->request.offset},
                       err);
}

const cv_format_def cv_format_raw = {"raw", .recognises = raw_recognises, .open = raw_open};
