/* Reading a cutter's samples: a box of the array is read as it is stored, and then put in the sample's order. */
#include "data/internal.h"

#include <math.h>

/* The axes are in the order of storage, slowest first. Those of length 1 are left out. */
typedef struct {
    int ndim;
    int64_t count[CV_MAX_AXES], stride[CV_MAX_AXES], out_stride[CV_MAX_AXES];
    int64_t start, out_start, elements;
    bool is_padded;
} box;

/* Of `extent` entries from `start`, those from `low` up to `high` are read. */
static void add_axis(box *b, const cv_axis_cut *cut, int64_t stride, int64_t low, int64_t high)
{
    int64_t from = cv_max(cut->start, low), count = cv_max(0, cv_min(cut->start + cut->extent, high) - from);
    b->start += from * stride;
    b->out_start += (from - cut->start) * cut->out_stride;
    b->elements *= count;
    b->is_padded = b->is_padded || count < cut->extent;
    if (count == 1)
        return;
    int at = b->ndim++;
    for (; at > 0 && b->stride[at - 1] < stride; at--) {
        b->count[at] = b->count[at - 1];
        b->stride[at] = b->stride[at - 1];
        b->out_stride[at] = b->out_stride[at - 1];
    }
    b->count[at] = count;
    b->stride[at] = stride;
    b->out_stride[at] = cut->out_stride;
}

static const cv_annotation *annotation_of(const cv_cutter *c, int64_t *row)
{
    int64_t index = cv_last_at_most(c->first_rows, c->array->annotation_count, *row);
    *row -= c->first_rows[index];
    return &c->array->annotations[index];
}

static box box_of(const cv_cutter *c, int64_t row, int64_t rows)
{
    const cv_array *array = c->array;
    const cv_annotation *annotation = c->first_rows ? annotation_of(c, &row) : NULL;
    box b = {.elements = 1};
    for (int axis = array->shape.ndim - 1; axis >= 0; axis--) {
        cv_axis_cut cut = c->axes[axis];
        int64_t low = 0, high = array->shape.dim[axis];
        if (annotation && axis == c->along) {
            low = annotation->start;
            high = low + annotation->count;
            cut.start = low + (c->cut.way == CV_BY_WINDOW ? row * cut.hop : (annotation->count - cut.extent) / 2);
        } else if (cut.positions > 1) {
            cut.start += row % cut.positions * cut.hop;
            row /= cut.positions;
        }
        if (rows > 1 && axis == c->along) {
            cut.extent = rows;
            cut.out_stride = c->floats;
        }
        add_axis(&b, &cut, array->strides[axis], low, high);
    }
    return b;
}

/* Moves `index` on through the first `rank` axes, and `*offset` with it. */
static void advance(const box *b, int rank, const int64_t *strides, int64_t *index, int64_t *offset)
{
    for (int axis = rank - 1; axis >= 0; axis--) {
        *offset += strides[axis];
        if (++index[axis] < b->count[axis])
            return;
        *offset -= strides[axis] * b->count[axis];
        index[axis] = 0;
    }
}

static bool read_stretches(cv_array *array, const box *b, float *to, cv_error *err)
{
    int64_t length = 1, index[CV_MAX_AXES] = {0}, at = b->start;
    int outer = b->ndim;
    while (outer > 0 && b->stride[outer - 1] == length)
        length *= b->count[--outer];
    for (int64_t done = 0; done < b->elements; done += length, advance(b, outer, b->stride, index, &at))
        if (!cv_array_read(array, at, length, to + done * (array->is_complex ? 2 : 1), err))
            return false;
    return true;
}

static void put_in_place(const box *b, int64_t parts, const float *from, float *out)
{
    int64_t length = b->ndim ? b->count[b->ndim - 1] : 1, step = b->ndim ? b->out_stride[b->ndim - 1] : 0,
            index[CV_MAX_AXES] = {0}, at = b->out_start;
    for (int64_t done = 0; done < b->elements; done += length, advance(b, b->ndim - 1, b->out_stride, index, &at))
        for (int64_t i = 0; i < length; i++, from += parts) {
            out[at + i * step] = from[0];
            out[at + i * step + parts - 1] = from[parts - 1];
        }
}

static bool read_box(cv_cutter *c, int64_t row, int64_t rows, float *out, cv_error *err)
{
    box b = box_of(c, row, rows);
    int64_t parts = c->array->is_complex ? 2 : 1, dense = parts;
    bool is_in_order = !b.is_padded;
    for (int axis = b.ndim - 1; axis >= 0; dense *= b.count[axis--])
        is_in_order = is_in_order && b.out_stride[axis] == dense;
    if (is_in_order)
        return read_stretches(c->array, &b, out, err);
    if (c->scratch_floats < rows * c->floats) {
        free(c->scratch);
        c->scratch = cv_alloc(rows * c->floats, sizeof(float), err);
        c->scratch_floats = c->scratch ? rows * c->floats : 0;
    }
    if (!c->scratch || !read_stretches(c->array, &b, c->scratch, err))
        return false;
    if (b.is_padded)
        memset(out, 0, rows * c->floats * sizeof(float));
    put_in_place(&b, parts, c->scratch, out);
    return true;
}

static bool read_rows(cv_cutter *c, int64_t first, int64_t count, float *out, cv_error *err)
{
    int64_t step = c->cut.way == CV_BY_ROW && !c->first_rows ? count : 1;
    for (int64_t done = 0, row; done < count; done += step) {
        row = first + done;
        if (c->first_rows && c->cut.gives_annotation)
            out[done] = (float)annotation_of(c, &row)->label;
        else if (!read_box(c, row, step, out + done * c->floats, err))
            return false;
    }
    for (int64_t i = 0; c->cut.label_offset != 0 && i < count * c->floats; i += c->is_complex ? 2 : 1)
        out[i] -= c->cut.label_offset;
    return true;
}

bool cv_cutter_read(cv_cutter *c, int64_t first, int64_t count, float *out, cv_error *err)
{
    bool ok = read_rows(c, first, count, out, err);
    return cv_array_check(c->array, err) && ok;
}

bool cv_cutter_check(const cv_cutter *c, int64_t first, int64_t count, const float *values, cv_error *err)
{
    static const char *const nouns[] = {"row", "sample", "window", "tile", "the patch at pixel", "pixel"};
    for (int64_t row = first; row < first + count; row++, values += c->floats) {
        int is_bad = 0;
        for (int64_t i = 0; i < c->floats; i++)
            is_bad |= !(fabsf(values[i]) < INFINITY);
        if (is_bad)
            return cv_refuse(err, "%s: %s %" PRId64 " holds a NaN, an infinity or a number too large for float32",
                             c->array->path, nouns[c->cut.way], row);
    }
    return true;
}
