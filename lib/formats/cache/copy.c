/* Writes and opens the copies of arrays. Only this program reads them, so the header is a struct as it lies in memory.
 */
#include "formats/cache/copy.h"

#include "base/os/file.h"
#include "formats/cache/cache.h"
#include "formats/plain/plain.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    HEADER_VERSION = 2, /* goes up when the header changes, so that older copies are never looked at */
    BLOCK_ELEMENTS = 1 << 16,
};

typedef struct {
    cv_shape shape;
    cv_storage_order order;
    bool is_complex;
    char element[sizeof((cv_array *)NULL)->element];
    cv_traits traits;
} copy_header;

/* Tells the copies of one file apart. For the caller to free. */
static char *name_variant(const cv_request *request, cv_error *err)
{
    const char *key = request->key ? request->key : "";
    const char *attribute = request->attribute ? request->attribute : "";
    return cv_format(err, "array %d.%zu, header %d, skip %" PRId64 ", key of %zu bytes %s, attribute %s",
                     HEADER_VERSION, sizeof(copy_header), (int)request->header, request->skip, strlen(key), key,
                     attribute);
}

static bool write_header(const cv_array *array, cv_sink *sink, cv_error *err)
{
    int ndim = array->shape.ndim;
    bool is_column_major = ndim > 0 && array->strides[ndim - 1] > 1;

    copy_header header;
    memset(&header, 0, sizeof header); /* its padding too */
    header.shape = array->shape;
    header.order = is_column_major ? CV_FIRST_AXIS_FASTEST : CV_LAST_AXIS_FASTEST;
    header.is_complex = array->is_complex;
    header.traits = array->traits;
    memcpy(header.element, array->element, sizeof header.element);
    return sink->write(sink, &header, sizeof header, 0, err);
}

static bool write_elements(cv_array *array, float *block, cv_sink *sink, cv_error *err)
{
    int64_t total = cv_shape_count(array->shape);
    for (int64_t at = 0; at < total; at += BLOCK_ELEMENTS) {
        int64_t count = cv_min(BLOCK_ELEMENTS, total - at);
        if (!cv_array_read(array, at, count, block, err))
            return false;
        if (!sink->write(sink, block, count * cv_array_element_bytes(array), (double)at / (double)total, err))
            return false;
    }
    return true;
}

static bool decode_array(const cv_input *input, void *context, cv_sink *sink, cv_error *err)
{
    cv_array *array = context;
    if (!write_header(array, sink, err))
        return false;
    float *block = cv_alloc(BLOCK_ELEMENTS, cv_array_element_bytes(array), err);
    if (!block)
        return false;

    bool is_written = write_elements(array, block, sink, err);
    bool is_unchanged = cv_array_check(array, err);
    free(block);
    return is_written && is_unchanged;
}

bool cv_copy_find(cv_input *input)
{
    cv_error ignored;
    char *variant = name_variant(&input->request, &ignored);
    if (!variant)
        return false;

    bool is_found = cv_cache_find(input, variant);
    free(variant);
    return is_found;
}

bool cv_copy_make(cv_input *input, cv_array *array, cv_error *err)
{
    char *variant = name_variant(&input->request, err);
    if (!variant)
        return false;

    bool is_made = cv_cache_decode(input, variant, (cv_decoder){.run = decode_array, .context = array}, err);
    free(variant);
    return is_made;
}

cv_array *cv_copy_open(const cv_input *copy, cv_error *err)
{
    copy_header header;
    if (!cv_fd_read_at(copy->fd, &header, sizeof header, 0))
        return cv_no_array(copy, err, "its copy in the cache cannot be read");

    cv_plain_layout layout = {
        .type = {.kind = CV_NUMBER_FLOAT, .size = sizeof(float), .is_complex = header.is_complex},
        .shape = header.shape,
        .order = header.order,
        .offset = sizeof header,
    };
    cv_array *array = cv_plain_open(copy, &layout, err);
    if (!array)
        return NULL;

    array->traits = header.traits;
    memcpy(array->element, header.element, sizeof array->element);
    return array;
}
