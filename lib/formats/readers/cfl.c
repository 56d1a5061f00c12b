/* BART's pair of files: complex64 with the first axis fastest in NAME.cfl, and the sizes in NAME.hdr, like this:
 *
 *   # Dimensions
 *   128 128 1 8 1 1 */
#include "formats/cache/compression.h"
#include "formats/format.h"
#include "formats/plain/plain.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_HEADER = 1 << 20 };

static bool cfl_recognises(const cv_input *input)
{
    bool is_header = cv_input_ends_with(input, ".hdr") && cv_input_starts_with(input, "# ");
    return is_header || cv_input_ends_with(input, ".cfl");
}

/* Trailing 1s are dropped, and there may be any number of them. */
static bool parse_sizes(const char *header, cv_shape *shape)
{
    const char *at = strstr(header, "# Dimensions");
    if (!at)
        return false;
    at += strcspn(at, "\n");
    at += strspn(at, "\r\n");

    for (int axis = 0;; axis++) {
        at += strspn(at, " \t");
        if (*at == '\0' || *at == '\r' || *at == '\n')
            return shape->ndim > 0;

        char *end;
        errno = 0;
        int64_t size = strtoll(at, &end, 10);
        if (end == at || errno || size < 1)
            return false;
        at = end;

        if (axis < CV_MAX_AXES)
            shape->dim[axis] = size;
        else if (size > 1)
            return false;
        if (size > 1 || axis == 0)
            shape->ndim = axis + 1;
    }
}

static bool read_shape(const cv_input *header, cv_shape *shape, cv_error *err)
{
    char *text = cv_input_text(header, 0, header->size, LARGEST_HEADER, err);
    if (!text)
        return false;

    bool has_sizes = parse_sizes(text, shape);
    free(text);
    if (!has_sizes)
        return cv_input_refuse(header, err, "it needs a line of up to %d sizes after '# Dimensions'", CV_MAX_AXES);
    return true;
}

/* One of the pair, which may be the input itself. The file borrows `path`. */
static bool open_file(const cv_input *input, const char *ending, cv_path *path, cv_input *file, cv_error *err)
{
    if (cv_input_ends_with(input, ending)) {
        *file = cv_input_duplicate(input);
        return true;
    }

    cv_path_find(cv_path_stem(input->path).text, (const char *[]){ending, NULL}, path);
    return cv_input_open_decompressed(file, path->text, &input->request, err);
}

static cv_array *cfl_open(const cv_input *input, cv_error *err)
{
    cv_path header_path, data_path;
    cv_plain_layout layout = {
        .type = {.kind = CV_NUMBER_FLOAT, .size = sizeof(float), .is_complex = true},
        .order = CV_FIRST_AXIS_FASTEST,
    };

    cv_input header = {.fd = -1};
    cv_input data = {.fd = -1};
    cv_array *array = NULL;
    if (!open_file(input, ".hdr", &header_path, &header, err))
        goto done;
    if (!read_shape(&header, &layout.shape, err))
        goto done;
    if (!open_file(input, ".cfl", &data_path, &data, err))
        goto done;
    array = cv_plain_open(&data, &layout, err);

done:
    if (array)
        array->path = input->path; /* `data_path` ends with this call */
    else
        cv_input_add_context(input, err);
    cv_input_close(&header);
    cv_input_close(&data);
    return array;
}

static bool cfl_find_numbers(const char *path, cv_path *numbers)
{
    if (!cv_ends_with(cv_path_inner(path).text, ".hdr"))
        return false;
    return cv_path_find(cv_path_stem(path).text, (const char *[]){".cfl", NULL}, numbers);
}

const cv_format_def cv_format_cfl = {
    .name = "cfl",
    .listed_as = "cfl",
    .endings = {".cfl"},
    .evidence = CV_TOLD_BY_NAME,
    .recognises = cfl_recognises,
    .open = cfl_open,
    .find_numbers = cfl_find_numbers,
};
