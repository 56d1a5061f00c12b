/* Kernels in which a block sums. Thread t takes result t % CV_COLUMNS and every CV_DEPTH-th term from t / CV_COLUMNS.
 */
#include "device/cuda/device.cuh"
#include "ops/norm/group_formulas.h"

/* The dense index, and the offset in the view, of entry `index` among the axes that are summed, or among the others. */
CV_DEVICE int64_t locate_along(const cv_view *view, bool summed, int64_t index, int64_t *offset)
{
    int64_t dense = 0, step = 1;
    for (int axis = view->ndim - 1; axis >= 0; step *= view->size[axis--]) {
        if ((view->stride[axis] == 0) != summed)
            continue;
        dense += index % view->size[axis] * step;
        *offset += index % view->size[axis] * view->stride[axis];
        index /= view->size[axis];
    }
    return dense;
}

/* Writes only the elements that the view reaches. */
static __global__ void reduce_kernel(const __grid_constant__ cv_call_args a)
{
    const cv_view *view = &a.op.view;
    int64_t terms = 1, rows = rows_here(a.rows);
    for (int axis = 0; axis < view->ndim; axis++)
        terms *= view->stride[axis] ? 1 : view->size[axis];
    int64_t each = a.in_count / terms * a.parts, results = a.out_is_partial ? each : rows * each;
    int64_t length = a.out_is_partial ? rows * terms : terms;
    for (int64_t first = (int64_t)blockIdx.x * CV_COLUMNS; first < results; first += (int64_t)gridDim.x * CV_COLUMNS) {
        int64_t result = first + threadIdx.x % CV_COLUMNS, row = result / each, part = result % a.parts,
                to = view->offset;
        int64_t start = row * a.in_count + locate_along(view, false, result % each / a.parts, &to);
        double sum = 0;
        for (int64_t t = threadIdx.x / CV_COLUMNS; result < results && t < length; t += CV_DEPTH)
            sum += floats_here(
                a.in[0])[(start + t / terms * a.in_count + locate_along(view, true, t % terms, &to)) * a.parts + part];
        sum = block_sum(sum, CV_COLUMNS);
        if (threadIdx.x >= CV_COLUMNS || result >= results)
            continue;
        to = (row * a.out_count + to) * a.parts + part;
        if (a.out_is_double)
            ((double *)floats_here(a.out[0]))[to] = sum;
        else
            floats_here(a.out[0])[to] = (float)sum;
    }
}

/* Moments, or cross moments. */
static __global__ void moments_kernel(const __grid_constant__ cv_call_args a)
{
    bool is_cross = a.op.kind == CV_OP_CROSS_MOMENTS;
    int64_t length = a.op.lines.length, pixels = rows_here(a.rows) * a.op.lines.lines;
    const float *x = floats_here(a.in[0]), *left = floats_here(a.in[is_cross]), *centre = (const float *)a.in[2].data;
    for (int64_t first = (int64_t)blockIdx.x * CV_COLUMNS; first < length; first += (int64_t)gridDim.x * CV_COLUMNS) {
        int64_t j = first + threadIdx.x % CV_COLUMNS;
        double sums[4] = {(double)pixels, 0, 0, 0};
        for (int64_t pixel = threadIdx.x / CV_COLUMNS; j < length && pixel < pixels; pixel += CV_DEPTH) {
            double u = left[pixel * length + j];
            sums[CV_SUM_LINE] += u;
            sums[CV_SQUARE_LINE] += u * (x[pixel * length + j] - (is_cross ? centre[j] : 0));
            if (a.parts == 2)
                sums[CV_PRODUCT_LINE] += u * (x[pixel * length + (j ^ 1)] - (is_cross ? centre[j ^ 1] : 0));
        }
        for (int line = CV_SUM_LINE; line < 4; line++)
            sums[line] = block_sum(sums[line], CV_COLUMNS);
        for (int line = 0; threadIdx.x < CV_COLUMNS && j < length && line < 4; line++)
            ((double *)floats_here(a.out[0]))[line * length + j] = sums[line];
    }
}

/* Where float t of a group lies, from the group's start. */
CV_DEVICE int64_t place_in_group(const cv_groups *op, int64_t t)
{
    return t / op->width * op->groups * op->width + t % op->width;
}

/* The moments of `left` against `x`, into the block's shared memory. */
CV_DEVICE void sum_group(const cv_groups *op, int parts, const float *left, const float *x, double *moments)
{
    double sums[4] = {0, 0, 0, 0};
    for (int64_t t = threadIdx.x; t < op->pixels * op->width; t += CV_THREADS) {
        int64_t at = place_in_group(op, t);
        sums[CV_COUNT_LINE] += 1;
        sums[CV_SUM_LINE] += left[at];
        sums[CV_SQUARE_LINE] += (double)left[at] * x[at];
        sums[CV_PRODUCT_LINE] += (double)left[at] * x[at ^ (parts - 1)];
    }
    for (int line = 0; line < 4; line++) {
        double sum = block_sum(sums[line], parts);
        if ((int)threadIdx.x < parts)
            moments[line * parts + threadIdx.x] = sum;
    }
}

CV_DEVICE float apply_in_group(int parts, const float *c, const float *x, int64_t at)
{
    int64_t own = at % parts, twin = parts - 1 - own;
    float y = fmaf(c[CV_DIAGONAL_LINE * (int64_t)parts + own], x[at] - c[own], c[CV_SHIFT_LINE * (int64_t)parts + own]);
    return parts == 1 ? y : fmaf(c[CV_CROSS_LINE * (int64_t)parts + own], x[at ^ 1] - c[twin], y);
}

/* Whitening, or its adjoint: a block for each group of each sample. */
static __global__ void standardize_kernel(const __grid_constant__ cv_call_args a)
{
    __shared__ double moments[CV_GROUP_NUMBERS], cross[CV_GROUP_NUMBERS];
    __shared__ float of_x[CV_GROUP_NUMBERS], of_dy[CV_GROUP_NUMBERS];
    const cv_groups *op = &a.op.groups;
    bool is_adjoint = a.op.kind == CV_OP_STANDARDIZE_GRAD;
    for (int64_t group = blockIdx.x; group < rows_here(a.rows) * op->groups; group += gridDim.x) {
        int64_t start = group / op->groups * a.in_count * a.parts + group % op->groups * op->width;
        const float *x = floats_here(a.in[0]) + start, *dy = floats_here(a.in[is_adjoint]) + start;
        sum_group(op, a.parts, x, x, moments);
        if (is_adjoint)
            sum_group(op, a.parts, dy, x, cross);
        __syncthreads(); /* both parts' moments are written */
        if (threadIdx.x == 0 && is_adjoint)
            cv_group_whiten_grad(a.parts == 2, op->eps, moments, cross, of_x, of_dy);
        if (threadIdx.x == 0 && !is_adjoint)
            cv_group_whiten(a.parts == 2, op->eps, moments, of_x);
        __syncthreads(); /* the coefficients are written */
        for (int64_t t = threadIdx.x; t < op->pixels * op->width; t += CV_THREADS) {
            int64_t at = place_in_group(op, t);
            floats_here(a.out[0])[start + at] =
                apply_in_group(a.parts, of_x, x, at) + (is_adjoint ? apply_in_group(a.parts, of_dy, dy, at) : 0);
        }
    }
}
