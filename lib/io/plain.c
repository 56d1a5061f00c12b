/* Arrays stored as bare numbers. Rows are read on demand. A decoded copy in the cache is mapped instead, so that
 * ranks share its pages, and so is a column-major file, whose rows are scattered. */
#include "io/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    cv_array base;
    cv_plain_layout layout;
    int fd;
    const unsigned char *map;
    size_t map_bytes;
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
    for (int i = 0; i < size; i++) value.bytes[i] = from[is_big_endian ? size - 1 - i : i];
    if (kind == 'b') return value.integer ? 1.0f : 0.0f;
    if (kind == 'u') return (float)value.integer;
    if (kind == 'i') return (float)((int64_t)(value.integer << (64 - 8 * size)) >> (64 - 8 * size));
    return size == 2   ? cv_half_to_float((uint16_t)value.integer)
           : size == 4 ? value.single
           : size == 8 ? (float)value.twice
                       : (float)value.extended;
}

static int part_size(const cv_plain_layout *layout)
{
    return layout->kind == 'c' ? layout->size / 2 : layout->size;
}

/* `count` is of real numbers. */
static void convert(const cv_plain_layout *layout, const unsigned char *restrict from, int64_t count,
                    float *restrict to)
{
    int size = part_size(layout);
    bool is_native_float = (layout->kind == 'f' || layout->kind == 'c') && !layout->is_big_endian;
    if (layout->kind == 'u' && size == 1)
        for (int64_t i = 0; i < count; i++) to[i] = from[i];
    else if (is_native_float && size == 4)
        memcpy(to, from, count * sizeof(float));
    else if (is_native_float && size == 8)
        for (int64_t i = 0; i < count; i++) to[i] = number_at(from + 8 * i, 'f', 8, false);
    else
        for (int64_t i = 0; i < count; i++)
            to[i] = number_at(from + i * size, layout->kind, size, layout->is_big_endian);
}

static void read_scattered_row(const plain *p, int64_t row, float *out)
{
    const cv_shape *shape = &p->base.shape;
    int parts = p->base.is_complex ? 2 : 1;
    for (int64_t element = 0, count = cv_shape_count(*shape); element < count; element++) {
        int64_t rest = element, at = 0;
        for (int axis = shape->rank - 1; axis >= 0; rest /= shape->dim[axis--])
            at = at * shape->dim[axis] + rest % shape->dim[axis];
        convert(&p->layout, p->map + p->layout.offset + (at * p->base.rows + row) * p->layout.size, parts,
                out + element * parts);
    }
}

static bool plain_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    const plain *p = (const plain *)self;
    int64_t row_floats = cv_array_row_floats(self), size = part_size(&p->layout);
    int64_t start = p->layout.offset + first * row_floats * size, total = count * row_floats;
    if (p->layout.is_column_major) {
        for (int64_t row = 0; row < count; row++) read_scattered_row(p, first + row, out + row * row_floats);
    } else if (p->map) {
        convert(&p->layout, p->map + start, total, out);
    } else {
        unsigned char piece[1 << 16];
        for (int64_t done = 0, most = (int64_t)sizeof piece / size; done < total; done += most) {
            if (!cv_fd_read_at(p->fd, piece, cv_min(most, total - done) * size, start + done * size))
                return cv_fail(err, "cannot read row %" PRId64 " of %s: %s", first, self->path,
                               errno == ENODATA ? "the file has become shorter" : strerror(errno));
            convert(&p->layout, piece, cv_min(most, total - done), out + done);
        }
    }
    return true;
}

static void plain_close(cv_array *self)
{
    plain *p = (plain *)self;
    if (p->map) munmap((void *)p->map, p->map_bytes);
    if (p->fd >= 0) close(p->fd);
    free(p);
}

static bool check_size(const cv_input *input, const cv_plain_layout *layout, cv_error *err)
{
    cv_brief shape = cv_shape_text(layout->shape);
    if (layout->shape.rank == 0) return cv_refuse(err, "%s holds a single number, not rows of samples", input->path);
    if (cv_shape_count(cv_shape_without(layout->shape, 0)) == 0 && layout->shape.dim[0])
        return cv_refuse(err, "%s has the shape %s, so its rows are empty", input->path, shape.text);
    int64_t count = cv_shape_count(layout->shape), held = input->size - layout->offset;
    if (count > CV_MAX_ELEMENTS || count * layout->size > held)
        return cv_refuse(err, "%s is cut short: its header gives the shape %s, but only %" PRId64 " bytes follow",
                         input->path, shape.text, held);
    if (count * layout->size < held)
        return cv_refuse(err, "%s has %" PRId64 " bytes more than the shape %s in its header accounts for", input->path,
                         held - count * layout->size, shape.text);
    return true;
}

cv_array *cv_plain_open(const cv_input *input, const cv_plain_layout *layout, cv_error *err)
{
    plain *p = check_size(input, layout, err) ? cv_alloc(1, sizeof *p, err) : NULL;
    if (!p) return NULL;
    *p = (plain){.layout = *layout, .fd = -1, .map_bytes = input->size};
    p->base = (cv_array){.path = input->path,
                         .format = layout->format,
                         .rows = layout->shape.dim[0],
                         .shape = cv_shape_without(layout->shape, 0),
                         .is_complex = layout->kind == 'c',
                         .read = plain_read,
                         .close = plain_close};
    const char *kind = layout->kind == 'c'   ? "complex"
                       : layout->kind == 'f' ? "float"
                       : layout->kind == 'i' ? "int"
                                             : "uint";
    snprintf(p->base.element, sizeof p->base.element, "%s%d", kind, 8 * (layout->size & 63));
    if (input->is_decoded || layout->is_column_major) {
        void *map = mmap(NULL, p->map_bytes, PROT_READ, MAP_SHARED, input->fd, 0);
        if (map != MAP_FAILED) p->map = map;
    } else {
        p->fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
    }
    if (p->map || p->fd >= 0) return &p->base;
    cv_fail(err, "cannot open %s: %s", input->path, strerror(errno));
    free(p);
    return NULL;
}
