/* Arrays stored as bare numbers. They are read on demand, or mapped if the reads are many and short. */
#include "formats/format.h"
#include "formats/mapping.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    cv_array base;
    cv_plain_layout layout;
    cv_mapping mapping;
} plain;

float cv_half_to_float(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float magnitude =
        exponent == 31 ? NAN : ldexpf((float)(exponent ? 1024 + fraction : fraction), (int)cv_max(exponent, 1) - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

static float number_at(const unsigned char *from, char kind, int size, bool is_big_endian)
{
    union {
        unsigned char bytes[16];
        uint64_t integer;
        float single;
        double twice;
        long double extended;
    } value = {{0}};
    for (int i = 0; i < size; i++)
        value.bytes[i] = from[is_big_endian ? size - 1 - i : i];
    if (kind == 'b')
        return value.integer ? 1.0f : 0.0f;
    if (kind == 'u')
        return (float)value.integer;
    if (kind == 'i')
        return (float)((int64_t)(value.integer << (64 - 8 * size)) >> (64 - 8 * size));
    return size == 2   ? cv_half_to_float((uint16_t)value.integer)
           : size == 4 ? value.single
           : size == 8 ? (float)value.twice
                       : (float)value.extended;
}

void cv_plain_convert(const cv_plain_layout *layout, const unsigned char *restrict from, int64_t count,
                      float *restrict to)
{
    int size = layout->size;
    bool is_native_float = layout->kind == 'f' && !layout->is_big_endian;
    if (layout->kind == 'u' && size == 1)
        for (int64_t i = 0; i < count; i++)
            to[i] = from[i];
    else if (layout->kind == 'i' && size == 2 && !layout->is_big_endian)
        for (int64_t i = 0; i < count; i++)
            to[i] = (int16_t)(from[2 * i] | from[2 * i + 1] << 8);
    else if (is_native_float && size == 4)
        memcpy(to, from, count * sizeof(float));
    else if (is_native_float && size == 8)
        for (int64_t i = 0; i < count; i++)
            to[i] = number_at(from + 8 * i, 'f', 8, false);
    else
        for (int64_t i = 0; i < count; i++)
            to[i] = number_at(from + i * size, layout->kind, size, layout->is_big_endian);
}

static bool plain_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    plain *p = (plain *)self;
    int64_t parts = self->is_complex ? 2 : 1, size = p->layout.size, start = p->layout.offset + first * parts * size,
            total = count * parts;
    if (p->mapping.data) {
        cv_mapping_begin_read(&p->mapping);
        cv_plain_convert(&p->layout, p->mapping.data + start, total, out);
        return cv_mapping_end_read(&p->mapping) || cv_fail(err, "cannot read %s: part of it is gone", self->path);
    }

    unsigned char piece[1 << 16];
    for (int64_t done = 0, most = (int64_t)sizeof piece / size; done < total; done += most) {
        if (!cv_fd_read_at(self->watch.fd, piece, cv_min(most, total - done) * size, start + done * size))
            return cv_fail(err, "cannot read %s: %s", self->path,
                           errno == ENODATA ? "the file has become shorter" : strerror(errno));
        cv_plain_convert(&p->layout, piece, cv_min(most, total - done), out + done);
    }
    return true;
}

static void plain_close(cv_array *self)
{
    cv_mapping_close(&((plain *)self)->mapping);
}

static bool check_size(const cv_input *input, const cv_plain_layout *layout, cv_error *err)
{
    cv_short_text shape = cv_shape_text(layout->shape);
    int64_t bytes = cv_shape_count(layout->shape) * layout->size * (layout->is_complex ? 2 : 1),
            held = input->size - layout->offset - layout->trailing;
    if (bytes > held)
        return cv_refuse(err, "%s is cut short: its header gives the shape %s, but only %" PRId64 " bytes follow",
                         input->path, shape.text, cv_max(held, 0));
    return bytes == held || cv_refuse(err, "%s has %" PRId64 " bytes more than the shape %s in its header accounts for",
                                      input->path, held - bytes, shape.text);
}

cv_array *cv_plain_open(const cv_input *input, const cv_plain_layout *layout, cv_error *err)
{
    plain *p = cv_array_create(input, sizeof *p, err);
    if (!p)
        return NULL;
    cv_array *array = &p->base;
    p->layout = *layout;
    array->is_complex = layout->is_complex;
    array->is_direct = true;
    array->read = plain_read;
    array->close = plain_close;
    const char *kind = layout->kind == 'f' ? "float" : layout->kind == 'i' ? "int" : "uint";
    snprintf(array->element, sizeof array->element, "%s%s%d", layout->is_complex ? "complex " : "", kind,
             8 * (layout->size & 31));

    bool fits_the_file =
        cv_array_set_shape(array, layout->shape, layout->is_column_major, err) && check_size(input, layout, err);
    if (!fits_the_file || !cv_watch_start(&array->watch, input, err))
        return cv_array_unless_failed(array, false);

    cv_access access = input->request.access;
    if (access == CV_READ_SCATTERED || access == CV_READ_WHOLE)
        cv_mapping_open(&p->mapping, input->fd, input->size);
    if (access == CV_READ_IN_ORDER)
        array->piece = 1 << 13;
    return array;
}
