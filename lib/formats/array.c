/* What all arrays share: their shape, buffered reading, and being held in memory. */
#include "formats/array.h"

#include "base/encoding.h"
#include "base/os/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NOTHING_BUFFERED = -1 };

void *cv_array_create(const cv_input *input, size_t size, cv_error *err)
{
    cv_array *array = cv_alloc(1, size, err);
    if (!array)
        return NULL;

    array->path = input->path;
    array->buffered = NOTHING_BUFFERED;
    return array;
}

void cv_array_warn(cv_array *array, const char *format, ...)
{
    char addition[sizeof array->traits.warning];
    va_list args;
    va_start(args, format);
    vsnprintf(addition, sizeof addition, format, args);
    va_end(args);

    char *warning = array->traits.warning;
    if (strstr(warning, addition))
        return;
    size_t used = strlen(warning);
    if (snprintf(warning + used, sizeof addition - used, "%s%s", used ? "; " : "", addition) < 0)
        warning[used] = '\0';
}

/* There may be thousands, so their watches hold no descriptors. */
bool cv_array_add_source(cv_array *array, const char *path, cv_error *err)
{
    cv_input source;
    bool is_open = cv_input_open(&source, path, &(cv_request){0}, err);
    cv_input_close(&source);
    if (!is_open)
        return false;

    cv_watch watch = {.path = cv_arena_format(&array->arena, err, "%s", path), .fd = -1, .stamp = source.stamp};
    if (!watch.path)
        return false;
    cv_watch *sources = cv_arena_grow(&array->arena, array->sources, array->source_count, sizeof watch, err);
    if (!sources)
        return false;

    sources[array->source_count++] = watch;
    array->sources = sources;
    return true;
}

/* Each is hashed with its file's name, so that two files that are swapped make a difference. */
cv_stamp cv_array_stamp_sources(const cv_array *array)
{
    cv_stamp sum = {0};
    for (int i = 0; i < array->source_count; i++) {
        const cv_watch *source = &array->sources[i];
        cv_hash name = cv_hash_add_text((cv_hash){0}, cv_path_name(source->path));
        sum.version += cv_hash_add(name, &source->stamp.version, sizeof sum.version).low;
        sum.status += cv_hash_add(name, &source->stamp.status, sizeof sum.status).low;
    }
    return sum;
}

bool cv_array_set_shape(cv_array *array, cv_shape shape, cv_storage_order order, cv_error *err)
{
    /* An empty axis counts as 1, so that it hides no huge one. A negative length is a huge one that has wrapped. */
    cv_shape extent = shape;
    for (int axis = 0; axis < shape.ndim; axis++)
        extent.dim[axis] = shape.dim[axis] < 0 ? INT64_MAX : cv_max(shape.dim[axis], 1);
    if (cv_shape_count(extent) > CV_MAX_ELEMENTS)
        return cv_refuse(err, "%s is cut short or damaged: it claims the shape %s, over the limit of 2^40 elements",
                         array->path, cv_shape_text(shape).text);

    array->shape = shape;
    int64_t stride = 1;
    for (int i = 0; i < shape.ndim; i++) {
        int axis = order == CV_FIRST_AXIS_FASTEST ? i : shape.ndim - 1 - i;
        array->strides[axis] = stride;
        stride *= extent.dim[axis];
    }
    return true;
}

/* A held array is one piece, which is always in the buffer. */
float *cv_array_hold(cv_array *array, cv_error *err)
{
    array->piece = cv_max(1, cv_shape_count(array->shape));
    array->buffered = 0;
    array->is_direct = true;
    array->is_held = true;

    array->buffer = cv_alloc(array->piece, cv_array_element_bytes(array), err);
    if (!array->buffer)
        cv_error_prefix(err, "%s", array->path);
    return array->buffer;
}

bool cv_array_set_text(cv_array *array, int64_t index, const char *text, size_t length, cv_error *err)
{
    length = strnlen(text, length);
    while (length > 0 && text[length - 1] == ' ')
        length--;

    int number = cv_names_add(&array->texts, text, length, err);
    if (number < 0) {
        cv_error_prefix(err, "%s", array->path);
        return false;
    }

    array->is_text = true;
    memcpy(array->element, "text", sizeof "text");
    array->buffer[index] = (float)number;
    return true;
}

static const char *encoding_of(cv_wide_text text)
{
    if (text.unit_bytes == 1)
        return "ISO-8859-1";
    if (text.unit_bytes == 2)
        return text.is_big_endian ? "UTF-16BE" : "UTF-16LE";
    return text.is_big_endian ? "UCS-4BE" : "UCS-4LE";
}

/* Puts the units side by side, up to the first NUL. Returns the number of bytes. */
static size_t gather_units(cv_wide_text text, char *units)
{
    size_t size = 0;
    for (int64_t i = 0; i < text.count; i++) {
        const char *unit = (const char *)text.units + i * text.stride * text.unit_bytes;
        if (memcmp(unit, "\0\0\0", text.unit_bytes) == 0)
            break;

        memcpy(units + size, unit, text.unit_bytes);
        size += text.unit_bytes;
    }
    return size;
}

bool cv_array_set_wide_text(cv_array *array, int64_t index, cv_wide_text text, cv_error *err)
{
    char *units = cv_alloc(text.count, text.unit_bytes, err);
    if (!units)
        return false;

    char *utf8 = cv_text_convert(encoding_of(text), units, gather_units(text, units), err);
    free(units);
    if (!utf8) {
        cv_error_prefix(err, "%s", array->path);
        return false;
    }

    bool ok = cv_array_set_text(array, index, utf8, strlen(utf8), err);
    free(utf8);
    return ok;
}

static bool read_from_file(cv_array *array, int64_t first, int64_t count, float *out, cv_error *err)
{
    array->has_unchecked_reads = true;
    return array->read(array, first, count, out, err);
}

static bool load_piece(cv_array *array, int64_t start, cv_error *err)
{
    int64_t total = cv_shape_count(array->shape);
    if (!array->buffer)
        array->buffer = cv_alloc(cv_min(array->piece, total), cv_array_element_bytes(array), err);
    if (!array->buffer)
        return false;

    array->buffered = NOTHING_BUFFERED;
    if (!read_from_file(array, start, cv_min(array->piece, total - start), array->buffer, err))
        return false;
    array->buffered = start;
    return true;
}

bool cv_array_read(cv_array *array, int64_t first, int64_t count, float *out, cv_error *err)
{
    if (!array->piece)
        return read_from_file(array, first, count, out, err);

    int64_t floats = cv_array_floats_per_element(array);
    int64_t end = first + count;
    int64_t at = first;
    while (at < end) {
        int64_t start = at / array->piece * array->piece;
        if (start != array->buffered && !load_piece(array, start, err))
            return false;

        int64_t length = cv_min(end, start + array->piece) - at;
        memcpy(out + (at - first) * floats, array->buffer + (at - start) * floats, length * floats * sizeof(float));
        at += length;
    }
    return true;
}

bool cv_array_check(cv_array *array, cv_error *err)
{
    if (!array || !array->has_unchecked_reads)
        return true;

    if (array->watch.path && !cv_watch_check(&array->watch, err))
        return false;
    for (int i = 0; i < array->source_count; i++)
        if (!cv_watch_check(&array->sources[i], err))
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

    for (int i = 0; i < array->part_count; i++)
        cv_array_close(array->parts[i]);
    array->part_count = 0;

    cv_watch_stop(&array->watch);
    array->source_count = 0;
}

static bool read_into_memory(cv_array *array, cv_error *err)
{
    if (array->is_held)
        return true;
    if (!cv_array_hold(array, err))
        return false;

    int64_t total = cv_shape_count(array->shape);
    if (total == 0)
        return true;
    return read_from_file(array, 0, total, array->buffer, err);
}

cv_array *cv_array_detach(cv_array *array, cv_error *err)
{
    bool is_read = read_into_memory(array, err);
    bool is_unchanged = cv_array_check(array, err);
    if (!is_read || !is_unchanged) {
        cv_array_close(array);
        return NULL;
    }

    /* The format's own part of the struct is of no more use, and with thousands of files it adds up. */
    close_files(array);
    if (!array->annotations && !array->captures)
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
