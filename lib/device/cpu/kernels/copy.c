/* Copying through a view, and its adjoint, summing through one. */
#include "device/cpu/kernels/kernels.h"
#include "device/cpu/kernels/simd.h"

/* Walks the lines of a view, which are its last axis. */
typedef struct {
    int64_t index[CV_MAX_AXES], offset;
} cursor;

CV_INLINE bool next_line(const cv_view *view, cursor *at)
{
    for (int axis = view->ndim - 2; axis >= 0; axis--) {
        at->offset += view->stride[axis];
        if (++at->index[axis] < view->size[axis])
            return true;
        at->offset -= view->stride[axis] * view->size[axis];
        at->index[axis] = 0;
    }
    return false;
}

/* From the view to the dense sample, or the other way if `scatters`. */
CV_INLINE void copy_sample(const cv_view *view, char *restrict dense, char *restrict viewed, int64_t element,
                           bool scatters)
{
    int64_t length = view->size[view->ndim - 1], stride = view->stride[view->ndim - 1];
    cursor at = {.offset = view->offset};
    do {
        char *line = viewed + at.offset * element;
        if (stride == 1)
            memcpy(scatters ? line : dense, scatters ? dense : line, length * element);
        else if (scatters)
            for (int64_t i = 0; i < length; i++)
                memcpy(line + i * stride * element, dense + i * element, element);
        else if (stride == 0)
            for (int64_t i = 0; i < length; i++)
                memcpy(dense + i * element, line, element);
        else
            for (int64_t i = 0; i < length; i++)
                memcpy(dense + i * element, line + i * stride * element, element);
        dense += length * element;
    } while (next_line(view, &at));
}

static void copy_run(cv_step *step, const cv_tile *tile)
{
    const cv_type *in = &step->call->in[0].type, *out = &step->call->out[0].type;
    size_t in_bytes = in->scope == CV_ROWS ? cv_type_bytes(in) : 0, out_bytes = cv_type_bytes(out);
    for (int64_t row = 0; row < tile->rows; row++) {
        char *to = (char *)tile->out[0] + row * out_bytes;
        char *from = (char *)tile->in[0] + row * in_bytes;
        if (in->dtype == CV_F32)
            copy_sample(&step->call->op.view, to, from, 4, false);
        else
            copy_sample(&step->call->op.view, to, from, 8, false);
    }
}

/* Adds up `lines` lines of `length` floats, as a bias gradient does. Short runs are summed in float, where the
 * error cannot grow, and the runs in double. */
static void sum_columns(double *restrict sums, const float *restrict from, int64_t lines, int64_t length)
{
    enum { RUN = 32 };
    for (int64_t start = 0; start < lines; start += RUN)
        for (int64_t j = 0; j < length; j += CV_LANES) {
            const float *at = from + start * length + j;
            cv_vec run = {0};
            int64_t left = cv_min(RUN, lines - start);
            for (; left >= 4 && length - j >= CV_LANES; left -= 4, at += 4 * length)
                run += (cv_load(at) + cv_load(at + length)) + (cv_load(at + 2 * length) + cv_load(at + 3 * length));
            for (; left > 0; left--, at += length)
                run += cv_load_up_to(at, length - j);
            if (length - j >= CV_LANES) {
                *(cv_dvec *)(sums + j) += cv_widen(run, 0);
                *(cv_dvec *)(sums + j + CV_LANES / 2) += cv_widen(run, 1);
            } else {
                for (int64_t lane = 0; lane < length - j; lane++)
                    sums[j + lane] += run[lane];
            }
        }
}

CV_INLINE void reduce_sample(const cv_view *view, double *restrict sums, const float *restrict from, int64_t parts)
{
    int64_t length = view->size[view->ndim - 1], stride = view->stride[view->ndim - 1];
    if (view->ndim == 2 && view->stride[0] == 0 && stride == 1) {
        sum_columns(sums + view->offset * parts, from, view->size[0], length * parts);
        return;
    }
    cursor at = {.offset = view->offset};
    do {
        double *line = sums + at.offset * parts;
        if (stride == 1) {
            for (int64_t i = 0; i < length * parts; i++)
                line[i] += from[i];
        } else if (stride == 0) {
            double lanes[8] = {0};
            int64_t whole = length * parts / 8 * 8;
            for (int64_t i = 0; i < whole; i += 8)
                for (int lane = 0; lane < 8; lane++)
                    lanes[lane] += from[i + lane];
            for (int64_t i = whole; i < length * parts; i++)
                lanes[i - whole] += from[i];
            for (int lane = 0; lane < 8; lane++)
                line[lane % parts] += lanes[lane];
        } else {
            for (int64_t i = 0; i < length; i++)
                for (int p = 0; p < parts; p++)
                    line[i * stride * parts + p] += from[i * parts + p];
        }
        from += length * parts;
    } while (next_line(view, &at));
}

static int64_t float_count(const cv_type *type)
{
    return cv_shape_count(type->shape) * cv_dtype_parts(type->dtype);
}

static bool sums_nothing(const cv_call *call)
{
    for (int axis = 0; axis < call->op.view.ndim; axis++)
        if (call->op.view.stride[axis] == 0)
            return false;
    return call->out[0].type.scope != CV_PARTIAL;
}

static void scatter(const cv_call *call, const cv_tile *tile)
{
    size_t in_bytes = cv_type_bytes(&call->in[0].type), out_bytes = cv_type_bytes(&call->out[0].type);
    if (in_bytes < out_bytes)
        memset(tile->out[0], 0, tile->rows * out_bytes);
    for (int64_t row = 0; row < tile->rows; row++) {
        char *from = (char *)tile->in[0] + row * in_bytes, *to = (char *)tile->out[0] + row * out_bytes;
        if (call->in[0].type.dtype == CV_F32)
            copy_sample(&call->op.view, from, to, 4, true);
        else
            copy_sample(&call->op.view, from, to, 8, true);
    }
}

static bool reduce_plan(cv_step *step, cv_error *err)
{
    const cv_type *out = &step->call->out[0].type;
    if (sums_nothing(step->call))
        return true;
    *(out->scope == CV_PARTIAL ? &step->carry_bytes : &step->scratch_bytes) = float_count(out) * sizeof(double);
    return true;
}

static void reduce_run(cv_step *step, const cv_tile *tile)
{
    const cv_type *in = &step->call->in[0].type, *out = &step->call->out[0].type;
    if (sums_nothing(step->call)) {
        scatter(step->call, tile);
        return;
    }
    bool across_rows = out->scope == CV_PARTIAL;
    int64_t in_count = float_count(in), count = float_count(out);
    double *sums = across_rows ? tile->carry : tile->scratch;
    for (int64_t row = 0; row < tile->rows; row++) {
        if (!across_rows || (tile->first && row == 0))
            memset(sums, 0, count * sizeof(double));
        const float *from = (const float *)tile->in[0] + row * in_count;
        if (in->dtype == CV_F32)
            reduce_sample(&step->call->op.view, sums, from, 1);
        else
            reduce_sample(&step->call->op.view, sums, from, 2);
        if (across_rows && !(tile->last && row == tile->rows - 1))
            continue;
        void *to = (char *)tile->out[0] + (across_rows ? 0 : row * cv_type_bytes(out));
        if (out->dtype == CV_F64)
            memcpy(to, sums, count * sizeof(double));
        else
            for (int64_t i = 0; i < count; i++)
                ((float *)to)[i] = (float)sums[i];
    }
}

const cv_kernel CV_FOR_ISA(cv_copy_kernel) = {.run = copy_run};
const cv_kernel CV_FOR_ISA(cv_reduce_kernel) = {.plan = reduce_plan, .run = reduce_run};
