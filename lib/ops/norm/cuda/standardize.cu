/* Whitening within a sample, and its adjoint: a block for each group of each sample. All its threads sum the group's
 * moments, one turns them into coefficients, and all apply those. */
#include "device/cuda/launch.cuh"
#include "ops/norm/group_formulas.h"
#include "ops/norm/standardize.h"

typedef cv_args_with<cv_groups> group_args;

/* Where a group begins. Groups are counted through all the rows. */
CV_DEVICE int64_t start_of_group(const group_args *a, int64_t group)
{
    int64_t row = group / a->op.groups;
    return row * a->in_count * a->parts + group % a->op.groups * a->op.width;
}

/* Where float t of a group lies, from the group's start. */
CV_DEVICE int64_t place_in_group(const cv_groups *op, int64_t t)
{
    int64_t pixel = t / op->width;
    return pixel * op->groups * op->width + t % op->width;
}

/* The moments of `left` against `x`, into the block's shared memory. CV_THREADS is even, so a thread meets only one
 * part of the complex numbers. */
CV_DEVICE void sum_group(const group_args *a, const float *left, const float *x, double *moments)
{
    double sums[CV_NORM_LINES] = {0};
    for (int64_t t = threadIdx.x; t < a->op.pixels * a->op.width; t += CV_THREADS) {
        int64_t at = place_in_group(&a->op, t);
        int64_t other_part = at ^ (a->parts - 1);
        sums[CV_COUNT_LINE] += 1;
        sums[CV_SUM_LINE] += left[at];
        sums[CV_SQUARE_LINE] += (double)left[at] * x[at];
        sums[CV_PRODUCT_LINE] += (double)left[at] * x[other_part];
    }

    for (int line = 0; line < CV_NORM_LINES; line++) {
        double sum = cv_block_sum(sums[line], a->parts);
        if ((int)threadIdx.x < a->parts)
            moments[line * a->parts + threadIdx.x] = sum;
    }
}

/* One float of the affine map of x that these coefficients give. */
CV_DEVICE float apply_in_group(int64_t parts, const float *coefficients, const float *x, int64_t at)
{
    const float *centre = coefficients + CV_CENTRE_LINE * parts;
    const float *diagonal = coefficients + CV_DIAGONAL_LINE * parts;
    const float *cross = coefficients + CV_CROSS_LINE * parts;
    const float *shift = coefficients + CV_SHIFT_LINE * parts;

    int64_t part = at % parts;
    float y = fmaf(diagonal[part], x[at] - centre[part], shift[part]);
    if (parts == 1)
        return y;
    return fmaf(cross[part], x[at ^ 1] - centre[part ^ 1], y);
}

static __global__ void standardize_kernel(const __grid_constant__ group_args a)
{
    __shared__ double moments[CV_GROUP_NUMBERS];
    __shared__ float of_x[CV_GROUP_NUMBERS];

    for (int64_t group = blockIdx.x; group < cv_rows_here(a.rows) * a.op.groups; group += gridDim.x) {
        int64_t start = start_of_group(&a, group);
        const float *x = cv_floats_here(a.in[0]) + start;
        float *y = cv_floats_here(a.out[0]) + start;

        sum_group(&a, x, x, moments);
        __syncthreads(); /* both parts' moments are written */
        if (threadIdx.x == 0)
            cv_group_whiten(a.parts == 2, a.op.eps, moments, of_x);
        __syncthreads(); /* the coefficients are written */

        for (int64_t t = threadIdx.x; t < a.op.pixels * a.op.width; t += CV_THREADS) {
            int64_t at = place_in_group(&a.op, t);
            y[at] = apply_in_group(a.parts, of_x, x, at) + 0.0f; /* -0 becomes 0 */
        }
    }
}

static __global__ void standardize_grad_kernel(const __grid_constant__ group_args a)
{
    __shared__ double moments[CV_GROUP_NUMBERS];
    __shared__ double cross_moments[CV_GROUP_NUMBERS];
    __shared__ float of_x[CV_GROUP_NUMBERS];
    __shared__ float of_dy[CV_GROUP_NUMBERS];

    for (int64_t group = blockIdx.x; group < cv_rows_here(a.rows) * a.op.groups; group += gridDim.x) {
        int64_t start = start_of_group(&a, group);
        const float *x = cv_floats_here(a.in[0]) + start;
        const float *dy = cv_floats_here(a.in[1]) + start;
        float *dx = cv_floats_here(a.out[0]) + start;

        sum_group(&a, x, x, moments);
        sum_group(&a, dy, x, cross_moments);
        __syncthreads(); /* both parts' moments are written */
        if (threadIdx.x == 0)
            cv_group_whiten_grad(a.parts == 2, a.op.eps, moments, cross_moments, of_x, of_dy);
        __syncthreads(); /* both sets of coefficients are written */

        for (int64_t t = threadIdx.x; t < a.op.pixels * a.op.width; t += CV_THREADS) {
            int64_t at = place_in_group(&a.op, t);
            dx[at] = apply_in_group(a.parts, of_x, x, at) + apply_in_group(a.parts, of_dy, dy, at);
        }
    }
}

static int64_t groups_in_a_slice(const cv_cuda_call *call)
{
    const cv_groups *op = (const cv_groups *)call->call->attributes;
    return call->max_rows * op->groups;
}

static void launch_standardize(const cv_cuda_call *call)
{
    cv_launch_call<standardize_kernel>("standardize", call, groups_in_a_slice(call));
}

static void launch_standardize_grad(const cv_cuda_call *call)
{
    cv_launch_call<standardize_grad_kernel>("standardize", call, groups_in_a_slice(call));
}

extern "C" const cv_cuda_launcher cv_standardize_launcher = {.launch = launch_standardize};
extern "C" const cv_cuda_launcher cv_standardize_grad_launcher = {.launch = launch_standardize_grad};
