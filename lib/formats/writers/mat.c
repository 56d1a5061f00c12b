/* matio writes only an array that is whole in memory, so the few words around the numbers are put together here. After
 * a header of 128 bytes comes one element, a matrix. An element is a type and a size, of four bytes each, and then its
 * contents, padded to a multiple of eight:
 *
 *   matrix: | flags and class | sizes of the axes | name | real parts | imaginary parts, if any |
 */
#include "formats/writers/mat.h"

#include "formats/writers/plain.h"

#include <stdio.h>
#include <unistd.h>

enum { TEXT_BYTES = 116, VERSION_AT = 124, HEADER_BYTES = 128, TAG_BYTES = 8, ALIGNMENT = 8, LONGEST_NAME = 63 };
enum { TYPE_INT8 = 1, TYPE_INT32 = 5, TYPE_UINT32 = 6, TYPE_SINGLE = 7, TYPE_MATRIX = 14 };
enum { CLASS_SINGLE = 7, FLAG_COMPLEX = 0x800 };

typedef struct {
    char bytes[512];
    int64_t size;
} prelude;

static void add_tag(prelude *p, uint32_t type, int64_t bytes)
{
    const uint32_t tag[] = {type, (uint32_t)bytes};
    memcpy(p->bytes + p->size, tag, sizeof tag);
    p->size += sizeof tag;
}

static void add_element(prelude *p, uint32_t type, const void *contents, size_t bytes)
{
    add_tag(p, type, (int64_t)bytes);
    memcpy(p->bytes + p->size, contents, bytes);
    p->size += cv_round_up((int64_t)bytes, ALIGNMENT);
}

/* A matrix has two axes at least, so a list becomes a column. */
static void add_sizes(prelude *p, cv_shape shape)
{
    int32_t sizes[CV_MAX_AXES] = {1, 1};
    for (int axis = 0; axis < shape.ndim; axis++)
        sizes[axis] = (int32_t)shape.dim[axis];
    add_element(p, TYPE_INT32, sizes, cv_max(2, shape.ndim) * sizeof sizes[0]);
}

/* The matrix's elements that come before the numbers. */
static prelude describe_matrix(const cv_array_plan *plan, int64_t part_bytes)
{
    prelude p = {0};
    const uint32_t flags[] = {CLASS_SINGLE | (plan->is_complex ? FLAG_COMPLEX : 0), 0};
    add_element(&p, TYPE_UINT32, flags, sizeof flags);
    add_sizes(&p, cv_plan_shape(plan));
    add_element(&p, TYPE_INT8, plan->key, strnlen(plan->key, LONGEST_NAME));
    add_tag(&p, TYPE_SINGLE, part_bytes);
    return p;
}

static prelude make_header(int64_t matrix_bytes)
{
    prelude p = {.size = HEADER_BYTES};
    snprintf(p.bytes, sizeof p.bytes, "%-*s", TEXT_BYTES, "MATLAB 5.0 MAT-file, written by cvtrain");

    /* The second, as two bytes, tells a reader their order. */
    const uint16_t version_and_order[] = {0x0100, 'M' << 8 | 'I'};
    memcpy(p.bytes + VERSION_AT, version_and_order, sizeof version_and_order);

    add_tag(&p, TYPE_MATRIX, matrix_bytes);
    return p;
}

static bool write_at(const cv_output *file, const prelude *p, int64_t offset, cv_error *err)
{
    lseek(file->fd, offset, SEEK_SET);
    return cv_output_write(file, p->bytes, p->size, err);
}

cv_writer *cv_mat_writer_open(const cv_output *file, const cv_array_plan *plan, cv_error *err)
{
    int64_t part_bytes = cv_shape_count(cv_plan_shape(plan)) * (int64_t)sizeof(float);
    int64_t padded_bytes = cv_round_up(part_bytes, ALIGNMENT);
    prelude matrix = describe_matrix(plan, part_bytes);
    int64_t matrix_bytes = matrix.size + padded_bytes + (plan->is_complex ? TAG_BYTES + padded_bytes : 0);
    if (matrix_bytes > INT32_MAX) {
        cv_refuse(err, "%s would have %s, but a MAT file holds at most 2 GB; write .h5, which MATLAB's h5read reads",
                  file->path, cv_bytes_text((double)matrix_bytes).text);
        return NULL;
    }

    prelude header = make_header(matrix_bytes);
    if (!write_at(file, &header, 0, err) || !write_at(file, &matrix, header.size, err))
        return NULL;
    cv_placing placing = {.start = header.size + matrix.size, .order = CV_FIRST_AXIS_FASTEST};

    if (plan->is_complex) {
        prelude tag = {0};
        add_tag(&tag, TYPE_SINGLE, part_bytes);
        if (!write_at(file, &tag, placing.start + padded_bytes, err))
            return NULL;
        placing.imaginary_start = placing.start + padded_bytes + TAG_BYTES;
    }

    if (ftruncate(file->fd, header.size + matrix_bytes) != 0) {
        cv_output_fail(file, err);
        return NULL;
    }
    return cv_plain_writer_open(file, plan, placing, err);
}
