/* Decides how an array is read: as it is, from memory, as bare numbers without its library, or from a decoded copy in
 * the disk cache. */
#include "formats/access.h"

#include "formats/cache/copy.h"
#include "formats/plain/plain.h"

/* In elements. */
enum {
    SMALL_ARRAY = 1 << 16,   /* is held in memory */
    LARGEST_PIECE = 1 << 24, /* that is buffered for reading in order */
};

static cv_array *reopen_from_cache(cv_array *array, cv_input *input, cv_error *err)
{
    bool is_cached = cv_copy_make(input, array, err);
    cv_array_close(array);

    if (!is_cached)
        return NULL;
    return cv_copy_open(input, err);
}

static cv_array *reopen_without_library(cv_array *array, const cv_input *input, cv_error *err)
{
    cv_array *plain = cv_plain_open(input, array->layout, err);
    if (plain) {
        plain->format = array->format;
        plain->traits = array->traits;
    }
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
    return cv_copy_find(input);
}
