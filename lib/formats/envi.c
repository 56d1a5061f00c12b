/* ENVI: a raster of bare numbers, and a text header beside it. It is read as (bands, lines, samples). */
#include "formats/format.h"

#include <errno.h>
#include <strings.h>

enum { LARGEST_HEADER = 16 << 20 };

static bool is_header(const cv_input *input)
{
    return memcmp(input->magic, "ENVI", 4) == 0 && cv_ends_with(input->path, ".hdr");
}

/* NAME.EXT has NAME.EXT.hdr or NAME.hdr. A file whose name tells another format is not the raster of such a header. */
static bool find_header(const cv_input *input, cv_path *path)
{
    const char *suffix = strrchr(cv_path_name(input->path), '.');
    bool is_other =
        cv_format_csv.recognises(input) || cv_ends_with(input->path, ".yaml") || cv_ends_with(input->path, ".mat");
    for (int cuts = 0; !is_other && cuts <= (suffix != NULL); cuts++) {
        cv_input header;
        cv_error ignored;
        *path = cv_input_sibling(input, cuts ? strlen(suffix) : 0, ".hdr");
        bool found = cv_input_open(&header, path->text, &input->request, &ignored) && is_header(&header);
        cv_input_close(&header);
        if (found)
            return true;
    }
    return false;
}

static cv_path find_raster(const cv_input *header)
{
    static const char *const suffixes[] = {"", ".img", ".dat", ".bin", ".raw", ".bsq", ".bil", ".bip", ".slc"};
    for (int i = CV_COUNT(suffixes) - 1;; i--) {
        cv_path path = cv_input_sibling(header, strlen(".hdr"), suffixes[i]);
        if (!i || cv_file_exists(path.text))
            return path;
    }
}

static bool envi_recognises(const cv_input *input)
{
    cv_path path;
    return is_header(input) || find_header(input, &path);
}

/* The text after `key =` at the start of a line, or NULL. Values in braces may span lines, and are passed over. */
static const char *value_of(const char *header, const char *key)
{
    for (const char *at = header; *at; at += strspn(at, "\r\n \t")) {
        const char *after = strncasecmp(at, key, strlen(key)) == 0 ? at + strlen(key) : "";
        after += strspn(after, " \t");
        if (*after == '=')
            return after + 1 + strspn(after + 1, " \t");
        at += strcspn(at, *at == ';' ? "\r\n" : "{\r\n");
        if (*at == '{')
            at += strcspn(at, "}");
    }
    return NULL;
}

/* -1 if it is no count. */
static int64_t count_of(const char *header, const char *key, int64_t fallback)
{
    const char *text = value_of(header, key);
    if (!text)
        return fallback;
    char *end;
    errno = 0;
    int64_t count = strtoll(text, &end, 10);
    return end == text || errno || count < 0 || count > CV_MAX_ELEMENTS || !strchr(" \t\r\n", *end) ? -1 : count;
}

static cv_array *open_raster(const cv_input *data, const char *header, cv_error *err)
{
    static const cv_plain_layout types[] = {
        [1] = {'u', 1},       [2] = {'i', 2},  [3] = {'i', 4},  [4] = {'f', 4},  [5] = {'f', 8},  [6] = {'f', 4, true},
        [9] = {'f', 8, true}, [12] = {'u', 2}, [13] = {'u', 4}, [14] = {'i', 8}, [15] = {'u', 8},
    };
    int64_t type = count_of(header, "data type", -1), order = count_of(header, "byte order", 0),
            offset = count_of(header, "header offset", 0);
    int64_t bands = count_of(header, "bands", 1), lines = count_of(header, "lines", -1),
            samples = count_of(header, "samples", -1);
    const char *interleave = bands == 1 ? "bsq" : value_of(header, "interleave");
    if (bands < 1 || lines < 1 || samples < 1 || offset < 0 || order < 0 || order > 1)
        return cv_no_array(data, err,
                           "its ENVI header lacks samples or lines, or has a size, offset or byte order that is none");
    if (type < 0 || type >= CV_COUNT(types) || !types[type].size)
        return cv_no_array(data, err, "its ENVI header has no data type that is known");
    bool by_line = interleave && strncasecmp(interleave, "bil", 3) == 0,
         by_pixel = interleave && strncasecmp(interleave, "bip", 3) == 0;
    if (!by_line && !by_pixel && (!interleave || strncasecmp(interleave, "bsq", 3) != 0))
        return cv_no_array(data, err, "its ENVI header needs an interleave of bsq, bil or bip");
    cv_plain_layout layout = types[type];
    layout.shape = (cv_shape){3, {bands, lines, samples}};
    layout.is_big_endian = order == 1;
    layout.offset = offset;
    cv_array *array = cv_plain_open(data, &layout, err);
    if (array && (by_line || by_pixel))
        memcpy(array->strides, (int64_t[]){by_line ? samples : 1, bands * samples, by_line ? 1 : bands},
               3 * sizeof(int64_t));
    return array;
}

static cv_array *envi_open(const cv_input *input, cv_error *err)
{
    cv_path path;
    cv_input other;
    bool has_header = is_header(input);
    if (has_header)
        path = find_raster(input);
    else
        find_header(input, &path);
    const cv_input *header = has_header ? input : &other;
    char *text = cv_input_open(&other, path.text, &input->request, err)
                     ? cv_input_text(header, 0, header->size, LARGEST_HEADER, err)
                     : NULL;
    cv_array *array = text ? open_raster(has_header ? &other : input, text, err) : NULL;
    if (array)
        array->path = input->path;
    if (!array && !strstr(err->message, input->path))
        cv_error_prefix(err, "%s", cv_path_name(input->path));
    free(text);
    cv_input_close(&other);
    return array;
}

const cv_format_def cv_format_envi = {"ENVI", .recognises = envi_recognises, .open = envi_open};
