/* What all arrays share: their shape, buffered reading, and arrays held in memory. */
#include "formats/format.h"

void *cv_array_create(const cv_input *input, size_t size, cv_error *err)
{
    cv_array *array = cv_alloc(1, size, err);
    if (array)
        *array = (cv_array){.path = input->path, .buffered = -1};
    return array;
}

bool cv_array_set_shape(cv_array *array, cv_shape shape, bool is_column_major, cv_error *err)
{
    cv_shape filled = shape;
    for (int i = 0; i < shape.ndim; i++)
        filled.dim[i] = shape.dim[i] < 0 ? INT64_MAX : cv_max(shape.dim[i], 1);
    if (cv_shape_count(filled) > CV_MAX_ELEMENTS)
        return cv_refuse(err, "%s is cut short or damaged: it claims the shape %s, over the limit of 2^40 elements",
                         array->path, cv_shape_text(shape).text);
    array->shape = shape;
    for (int64_t i = 0, stride = 1; i < shape.ndim; i++) {
        int64_t axis = is_column_major ? i : shape.ndim - 1 - i;
        array->strides[axis] = stride;
        stride *= filled.dim[axis];
    }
    return true;
}

static size_t element_bytes(const cv_array *array)
{
    return (array->is_complex ? 2 : 1) * sizeof(float);
}

float *cv_array_hold(cv_array *array, cv_error *err)
{
    array->piece = cv_max(1, cv_shape_count(array->shape));
    array->buffered = 0;
    array->is_direct = array->is_held = true;
    array->buffer = cv_alloc(array->piece, element_bytes(array), err);
    if (!array->buffer)
        cv_error_prefix(err, "%s", array->path);
    return array->buffer;
}

bool cv_array_set_text(cv_array *array, int64_t index, const char *text, size_t length, cv_error *err)
{
    for (length = strnlen(text, length); length && text[length - 1] == ' ';)
        length--;
    int number = cv_names_add(&array->texts, text, length, err);
    if (number < 0)
        cv_error_prefix(err, "%s", array->path);
    array->is_text = true;
    strcpy(array->element, "text"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
    array->buffer[index] = (float)number;
    return number >= 0;
}

bool cv_array_set_wide_text(cv_array *array, int64_t index, const void *units, int unit, int64_t count, int64_t stride,
                            cv_error *err)
{
    char *text = cv_alloc(count + 1, 4, err), *end = text;
    for (uint32_t i = 0, high = 0; text && i < count; i++) {
        uint32_t code = 0;
        memcpy(&code, (const char *)units + i * stride * unit, unit);
        if (high)
            code = 0x10000 + ((high & 0x3ff) << 10) + (code & 0x3ff);
        high = unit == 2 && code >> 10 == 0x36 ? code : 0;
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        for (int k = more; !high && k >= 0; k--)
            *end++ = (char)(k < more ? 0x80 | (code >> 6 * k & 0x3f) : (more ? 0xff80 >> more : 0) | code >> 6 * k);
    }
    bool ok = text && cv_array_set_text(array, index, text, end - text, err);
    free(text);
    return ok;
}

static bool read_from_file(cv_array *array, int64_t first, int64_t count, float *out, cv_error *err)
{
    array->has_unchecked_reads = true;
    return array->read(array, first, count, out, err);
}

bool cv_array_read(cv_array *array, int64_t first, int64_t count, float *out, cv_error *err)
{
    if (!array->piece)
        return read_from_file(array, first, count, out, err);
    size_t element = element_bytes(array);
    for (int64_t done = 0, part; done < count; done += part) {
        int64_t at = first + done, start = at / array->piece * array->piece;
        if (start != array->buffered) {
            int64_t total = cv_shape_count(array->shape);
            if (!array->buffer)
                array->buffer = cv_alloc(cv_min(array->piece, total), element, err);
            array->buffered = -1;
            if (!array->buffer ||
                !read_from_file(array, start, cv_min(array->piece, total - start), array->buffer, err))
                return false;
            array->buffered = start;
        }
        part = cv_min(count - done, start + array->piece - at);
        memcpy((char *)out + done * element, (char *)array->buffer + (at - start) * element, part * element);
    }
    return true;
}

bool cv_array_check(cv_array *array, cv_error *err)
{
    if (!array || !array->has_unchecked_reads)
        return true;
    if (array->watch.path && !cv_watch_check(&array->watch, err))
        return false;
    for (int i = 0; i < array->part_count; i++)
        if (!cv_array_check(array->parts[i], err))
            return false;

    array->has_unchecked_reads = false;
    return true;
}

static void close_files(cv_array *array)
{
    if (array->close)
        array->close(array);
    array->close = NULL;
    array->layout = NULL;
    while (array->part_count)
        cv_array_close(array->parts[--array->part_count]);
    cv_watch_stop(&array->watch);
}

cv_array *cv_array_detach(cv_array *array, cv_error *err)
{
    int64_t total = cv_shape_count(array->shape);
    bool ok = array->is_held ||
              (cv_array_hold(array, err) && (!total || read_from_file(array, 0, total, array->buffer, err)));
    if (!cv_array_check(array, err) || !ok)
        return cv_array_unless_failed(array, false);

    /* The format's own part of the struct is of no more use, and with thousands of files it adds up. */
    close_files(array);
    if (!array->annotations)
        cv_arena_free(&array->arena);
    cv_array *smaller = realloc(array, sizeof *array);
    return smaller ? smaller : array;
}

void cv_array_close(cv_array *array)
{
    if (!array)
        return;
    close_files(array);
    cv_names_free(&array->texts);
    cv_arena_free(&array->arena);
    free(array->buffer);
    free(array);
}

cv_array *cv_array_unless_failed(cv_array *array, bool ok)
{
    if (ok)
        return array;
    cv_array_close(array);
    return NULL;
}
