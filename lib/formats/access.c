/* Decides how an array is read: as it is, from memory, as bare numbers without its library, or from a decoded copy in
 * the disk cache. */
#include "formats/access.h"

#include "formats/cache/cache.h"
#include "formats/plain/plain.h"
#include "formats/readers/npy.h"

#include <stdlib.h>

/* In elements. */
enum {
    SMALL_ARRAY = 1 << 16,   /* is held in memory */
    LARGEST_PIECE = 1 << 24, /* that is buffered for reading in order */
    COPY_BLOCK = 1 << 16,
};

/* Tells the cached copies of one file apart. For the caller to free. */
static char *name_variant(const cv_request *request, cv_error *err)
{
    static const char *const headers[] = {
        [CV_HEADER_UNKNOWN] = "",
        [CV_HAS_HEADER] = " with a header",
        [CV_HAS_NO_HEADER] = " with no header",
    };
    return cv_format(err, "numbers%s of %s", headers[request->header], request->key ? request->key : "");
}

static bool write_npy(cv_array *array, float *block, cv_sink *sink, cv_error *err)
{
    bool is_column_major = array->strides[array->shape.ndim - 1] > 1;
    cv_npy_header header = cv_npy_header_of(array->shape, array->is_complex, is_column_major);
    if (!sink->write(sink, header.bytes, header.size, 0, err))
        return false;

    int64_t total = cv_shape_count(array->shape);
    for (int64_t at = 0; at < total; at += COPY_BLOCK) {
        int64_t count = cv_min(COPY_BLOCK, total - at);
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
    float *block = cv_alloc(COPY_BLOCK, cv_array_element_bytes(array), err);
    if (!block)
        return false;

    bool is_written = write_npy(array, block, sink, err);
    bool is_unchanged = cv_array_check(array, err);
    free(block);
    return is_written && is_unchanged;
}

static cv_array *reopen_from_cache(cv_array *array, cv_input *input, cv_error *err)
{
    bool is_cached = false;
    char *variant = name_variant(&input->request, err);
    if (variant)
        is_cached = cv_cache_decode(input, variant, (cv_decoder){.run = decode_array, .context = array}, err);
    free(variant);
    cv_array_close(array);

    if (!is_cached)
        return NULL;
    return cv_npy_open(input, err);
}

static cv_array *reopen_without_library(cv_array *array, const cv_input *input, cv_error *err)
{
    cv_array *plain = cv_plain_open(input, array->layout, err);
    if (plain)
        plain->format = array->format;
    cv_array_close(array);
    return plain;
}

/* For an array that is not direct. */
static bool is_quick_enough(const cv_array *array, cv_access access)
{
    if (access == CV_READ_IN_ORDER)
        return array->piece <= LARGEST_PIECE;
    if (access == CV_READ_AT_RANDOM)
        return array->piece == 0;
    return false;
}

cv_array *cv_access_adapt(cv_array *array, cv_input *input, cv_error *err)
{
    cv_access access = input->request.access;
    int64_t total = cv_shape_count(array->shape);

    /* A copy in the cache would lose an array's texts. */
    bool may_hold = !input->request.spares_memory || array->is_text || total == 0;
    if (array->is_held && may_hold)
        return cv_array_detach(array, err);
    if (array->is_held)
        return reopen_from_cache(array, input, err);

    if (array->is_direct || access == CV_READ_PREVIEW)
        return array;
    if (total <= SMALL_ARRAY && may_hold)
        return cv_array_detach(array, err);
    if (array->layout)
        return reopen_without_library(array, input, err);

    if (access == CV_READ_WHOLE) {
        array->piece = total;
        return array;
    }
    if (is_quick_enough(array, access))
        return array;
    return reopen_from_cache(array, input, err);
}

bool cv_access_find_copy(cv_input *input)
{
    cv_access access = input->request.access;
    if (access != CV_READ_AT_RANDOM && access != CV_READ_SCATTERED)
        return false;

    cv_error ignored;
    char *variant = name_variant(&input->request, &ignored);
    if (!variant)
        return false;

    bool is_found = cv_cache_find(input, variant);
    free(variant);
    return is_found;
}
