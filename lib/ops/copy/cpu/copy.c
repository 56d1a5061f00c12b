/* Copying through a view, and its adjoint, summing through one.
 *
 * A view pairs each element of a dense sample with one of a strided sample. Both kernels go through the dense sample
 * in order, one line of the view's last axis at a time. */
#include "device/cpu/kernel.h"
#include "device/cpu/simd/simd.h"
#include "ops/copy/view.h"

#include <string.h>

enum {
    REAL_BYTES = sizeof(float),
    COMPLEX_BYTES = 2 * sizeof(float),
};

typedef struct {
    int64_t index[CV_MAX_AXES];
    int64_t offset; /* of the line in the strided sample, in elements */
} line_cursor;

/* Counts on like an odometer. Returns false after the last line. */
CV_INLINE bool next_line(const cv_view *view, line_cursor *cursor)
{
    for (int axis = view->ndim - 2; axis >= 0; axis--) {
        cursor->index[axis]++;
        cursor->offset += view->stride[axis];
        if (cursor->index[axis] < view->size[axis])
            return true;

        cursor->index[axis] = 0;
        cursor->offset -= view->stride[axis] * view->size[axis];
    }
    return false;
}

/* In this function and the next, `element_bytes` must be a constant, so that copying an element is one move. */
CV_INLINE void gather_sample(const cv_view *view, const char *restrict strided, char *restrict dense,
                             int64_t element_bytes)
{
    const int64_t length = view->size[view->ndim - 1];
    const int64_t stride = view->stride[view->ndim - 1];

    line_cursor cursor = {.offset = view->offset};
    do {
        const char *line = strided + cursor.offset * element_bytes;
        if (stride == 1) {
            memcpy(dense, line, length * element_bytes);
        } else if (stride == 0) {
            for (int64_t i = 0; i < length; i++)
                memcpy(dense + i * element_bytes, line, element_bytes);
        } else {
            for (int64_t i = 0; i < length; i++)
                memcpy(dense + i * element_bytes, line + i * stride * element_bytes, element_bytes);
        }
        dense += length * element_bytes;
    } while (next_line(view, &cursor));
}

CV_INLINE void scatter_sample(const cv_view *view, const char *restrict dense, char *restrict strided,
                              int64_t element_bytes)
{
    const int64_t length = view->size[view->ndim - 1];
    const int64_t stride = view->stride[view->ndim - 1];

    line_cursor cursor = {.offset = view->offset};
    do {
        char *line = strided + cursor.offset * element_bytes;
        if (stride == 1) {
            memcpy(line, dense, length * element_bytes);
        } else {
            for (int64_t i = 0; i < length; i++)
                memcpy(line + i * stride * element_bytes, dense + i * element_bytes, element_bytes);
        }
        dense += length * element_bytes;
    } while (next_line(view, &cursor));
}

static void copy_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_view *view = planned->call->attributes;
    const cv_type *in = &planned->call->in[0].type;
    const size_t in_stride = in->scope == CV_ROWS ? cv_type_bytes(in) : 0; /* a shared input serves every sample */
    const size_t out_stride = cv_type_bytes(&planned->call->out[0].type);

    for (int64_t row = 0; row < tile->rows; row++) {
        const char *from = (const char *)tile->in[0] + row * in_stride;
        char *to = (char *)tile->out[0] + row * out_stride;
        if (in->dtype == CV_F32)
            gather_sample(view, from, to, REAL_BYTES);
        else
            gather_sample(view, from, to, COMPLEX_BYTES);
    }
}

/* The sum of up to a vector of columns, down `lines` lines that are `length` floats apart. */
CV_INLINE cv_vec sum_strip(const float *from, int64_t lines, int64_t length, int64_t remaining_columns)
{
    cv_vec sum = {0};

    /* Four lines at a time, so that few additions wait for each other. */
    if (remaining_columns >= CV_LANES) {
        for (; lines >= 4; lines -= 4) {
            cv_vec first_pair = cv_load(from) + cv_load(from + length);
            cv_vec second_pair = cv_load(from + 2 * length) + cv_load(from + 3 * length);
            sum += first_pair + second_pair;
            from += 4 * length;
        }
    }

    for (; lines > 0; lines--) {
        sum += cv_load_up_to(from, remaining_columns);
        from += length;
    }
    return sum;
}

/* Adds up `lines` lines of `length` floats, as a bias gradient does. Short runs are summed in float, where the
 * error cannot grow, and the runs in double. */
static void sum_columns(double *restrict sums, const float *restrict from, int64_t lines, int64_t length)
{
    enum { RUN_LINES = 32 };

    for (int64_t start = 0; start < lines; start += RUN_LINES) {
        int64_t run_lines = cv_min(RUN_LINES, lines - start);
        for (int64_t j = 0; j < length; j += CV_LANES) {
            cv_vec run = sum_strip(from + start * length + j, run_lines, length, length - j);

            if (length - j >= CV_LANES) {
                *(cv_dvec *)(sums + j) += cv_widen(run, 0);
                *(cv_dvec *)(sums + j + CV_DOUBLE_LANES) += cv_widen(run, 1);
            } else {
                for (int64_t lane = 0; lane < length - j; lane++)
                    sums[j + lane] += run[lane];
            }
        }
    }
}

/* Adds a whole line to one element. The interleaved sums vectorise, and are the same on every instruction set. */
CV_INLINE void sum_line(double *restrict element, const float *restrict from, int64_t floats, int64_t parts)
{
    enum { WAYS = 8 };
    const int64_t whole = floats / WAYS * WAYS;

    double interleaved[WAYS] = {0};
    for (int64_t i = 0; i < whole; i += WAYS) {
        for (int way = 0; way < WAYS; way++)
            interleaved[way] += from[i + way];
    }
    for (int64_t i = whole; i < floats; i++)
        interleaved[i - whole] += from[i];

    for (int way = 0; way < WAYS; way++)
        element[way % parts] += interleaved[way];
}

CV_INLINE void reduce_sample(const cv_view *view, double *restrict sums, const float *restrict from, int64_t parts)
{
    const int64_t length = view->size[view->ndim - 1];
    const int64_t stride = view->stride[view->ndim - 1];
    const int64_t line_floats = length * parts;

    bool all_lines_go_to_one = view->ndim == 2 && view->stride[0] == 0 && stride == 1;
    if (all_lines_go_to_one) {
        sum_columns(sums + view->offset * parts, from, view->size[0], line_floats);
        return;
    }

    line_cursor cursor = {.offset = view->offset};
    do {
        double *line = sums + cursor.offset * parts;
        if (stride == 1) {
            for (int64_t i = 0; i < line_floats; i++)
                line[i] += from[i];
        } else if (stride == 0) {
            sum_line(line, from, line_floats, parts);
        } else {
            for (int64_t i = 0; i < length; i++) {
                for (int part = 0; part < parts; part++)
                    line[i * stride * parts + part] += from[i * parts + part];
            }
        }
        from += line_floats;
    } while (next_line(view, &cursor));
}

/* The real numbers in a sample. */
static int64_t number_count(const cv_type *type)
{
    return cv_shape_count(type->shape) * cv_dtype_parts(type->dtype);
}

static void add_sample(const cv_call *call, const cv_tile *tile, int64_t row, double *sums)
{
    const cv_type *in = &call->in[0].type;
    const float *from = (const float *)tile->in[0] + row * number_count(in);
    if (in->dtype == CV_F32)
        reduce_sample(call->attributes, sums, from, 1);
    else
        reduce_sample(call->attributes, sums, from, 2);
}

static void store_sums(const double *sums, int64_t count, cv_dtype dtype, void *to)
{
    if (dtype == CV_F64) {
        memcpy(to, sums, count * sizeof(double));
        return;
    }

    float *floats = to;
    for (int64_t i = 0; i < count; i++)
        floats[i] = (float)sums[i];
}

/* Whether no element of the result has more than one term, as in the adjoint of a slice or a transpose. */
static bool only_scatters(const cv_call *call)
{
    const cv_view *view = call->attributes;
    for (int axis = 0; axis < view->ndim; axis++) {
        if (view->stride[axis] == 0)
            return false;
    }
    return call->out[0].type.scope != CV_PARTIAL;
}

static void scatter_samples(const cv_call *call, const cv_tile *tile)
{
    const size_t in_bytes = cv_type_bytes(&call->in[0].type);
    const size_t out_bytes = cv_type_bytes(&call->out[0].type);

    bool leaves_gaps = in_bytes < out_bytes;
    if (leaves_gaps)
        memset(tile->out[0], 0, tile->rows * out_bytes);

    for (int64_t row = 0; row < tile->rows; row++) {
        const char *from = (const char *)tile->in[0] + row * in_bytes;
        char *to = (char *)tile->out[0] + row * out_bytes;
        if (call->in[0].type.dtype == CV_F32)
            scatter_sample(call->attributes, from, to, REAL_BYTES);
        else
            scatter_sample(call->attributes, from, to, COMPLEX_BYTES);
    }
}

static void reduce_each_sample(const cv_call *call, const cv_tile *tile)
{
    const cv_type *out = &call->out[0].type;
    const int64_t count = number_count(out);
    const size_t out_bytes = cv_type_bytes(out);
    double *sums = tile->scratch;

    for (int64_t row = 0; row < tile->rows; row++) {
        memset(sums, 0, count * sizeof(double));
        add_sample(call, tile, row, sums);
        store_sums(sums, count, out->dtype, (char *)tile->out[0] + row * out_bytes);
    }
}

/* The sums are carried from a slice's first tile to its last. */
static void reduce_across_samples(const cv_call *call, const cv_tile *tile)
{
    const cv_type *out = &call->out[0].type;
    const int64_t count = number_count(out);
    double *sums = tile->carry;

    if (tile->first)
        memset(sums, 0, count * sizeof(double));
    for (int64_t row = 0; row < tile->rows; row++)
        add_sample(call, tile, row, sums);
    if (tile->last)
        store_sums(sums, count, out->dtype, tile->out[0]);
}

static bool reduce_plan(cv_planned_call *planned, cv_error *err)
{
    if (only_scatters(planned->call))
        return true;

    const cv_type *out = &planned->call->out[0].type;
    size_t sums_bytes = number_count(out) * sizeof(double);
    if (out->scope == CV_PARTIAL)
        planned->carry_bytes = sums_bytes;
    else
        planned->scratch_bytes = sums_bytes;
    return true;
}

static void reduce_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_call *call = planned->call;
    if (only_scatters(call))
        scatter_samples(call, tile);
    else if (call->out[0].type.scope == CV_PARTIAL)
        reduce_across_samples(call, tile);
    else
        reduce_each_sample(call, tile);
}

const cv_kernel CV_FOR_ISA(cv_copy_kernel) = {.run = copy_run};
const cv_kernel CV_FOR_ISA(cv_reduce_kernel) = {.plan = reduce_plan, .run = reduce_run};
