/* BART's pair of files: complex64 with the first axis fastest in NAME.cfl, and the sizes in NAME.hdr. */
#include "formats/format.h"

#include <errno.h>

enum { SUFFIX = 4, LARGEST_HEADER = 1 << 20 };

static bool cfl_recognises(const cv_input *input)
{
    return cv_ends_with(input->path, ".cfl") ||
           (cv_ends_with(input->path, ".hdr") && memcmp(input->magic, "# ", 2) == 0);
}

/* Trailing 1s are dropped. */
static bool parse_sizes(const char *header, cv_shape *shape)
{
    const char *at = strstr(header, "# Dimensions");
    if (!at)
        return false;
    at += strcspn(at, "\n");
    at += strspn(at, "\r\n");
    for (int axis = 0; *(at += strspn(at, " \t")) && !strchr("\r\n", *at); axis++) {
        char *end;
        errno = 0;
        int64_t size = strtoll(at, &end, 10);
        if (end == at || errno || size < 1 || (axis >= CV_MAX_AXES && size > 1))
            return false;
        if (axis < CV_MAX_AXES)
            shape->dim[axis] = size;
        if (size > 1 || axis == 0)
            shape->ndim = axis + 1;
        at = end;
    }
    return shape->ndim > 0;
}

static cv_array *cfl_open(const cv_input *input, cv_error *err)
{
    cv_path header_path = cv_input_sibling(input, SUFFIX, ".hdr"), data_path = cv_input_sibling(input, SUFFIX, ".cfl");
    cv_input header, data = {.fd = -1};
    cv_plain_layout layout = {'f', 4, .is_complex = true, .is_column_major = true};
    cv_array *array = NULL;
    char *text = cv_input_open(&header, header_path.text, &input->request, err)
                     ? cv_input_text(&header, 0, header.size, LARGEST_HEADER, err)
                     : NULL;
    bool has_sizes =
        text && (parse_sizes(text, &layout.shape) ||
                 cv_input_refuse(&header, err, "it needs a line of up to %d sizes after '# Dimensions'", CV_MAX_AXES));
    if (has_sizes && cv_input_open(&data, data_path.text, &input->request, err))
        array = cv_plain_open(&data, &layout, err);
    if (array)
        array->path = input->path;
    if (!array && !strstr(err->message, input->path))
        cv_error_prefix(err, "%s", cv_path_name(input->path));
    free(text);
    cv_input_close(&header);
    cv_input_close(&data);
    return array;
}

const cv_format_def cv_format_cfl = {"cfl", .recognises = cfl_recognises, .open = cfl_open};
