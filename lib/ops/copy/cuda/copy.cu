/* Copying through a view, and its adjoint. */
#include "device/cuda/launch.cuh"
#include "ops/copy/cuda/copy.h"

/* `index` counts the dense side's elements. */
CV_DEVICE int64_t offset_in_view(const cv_view *view, int64_t index)
{
    int64_t offset = view->offset;
    for (int axis = view->ndim - 1; axis >= 0; axis--) {
        offset += index % view->size[axis] * view->stride[axis];
        index /= view->size[axis];
    }
    return offset;
}

/* A thread for each element written. */
static __global__ void copy_kernel(const __grid_constant__ cv_args_with<cv_view> a)
{
    const bool is_complex = a.parts == 2;
    const float *x = cv_floats_here(a.in[0]);
    float *y = cv_floats_here(a.out[0]);

    CV_EACH (i, cv_rows_here(a.rows) * a.out_count) {
        int64_t row = a.in_is_shared ? 0 : i / a.out_count;
        int64_t from = row * a.in_count + offset_in_view(&a.op, i % a.out_count);
        cv_store_element(y, i, is_complex, cv_load_element(x, from, is_complex));
    }
}

void cv_cuda_copy_view(const cv_cuda_call *call, const cv_view *view, cv_place from, cv_place to)
{
    cv_args_with<cv_view> args = {call->operands, *view};
    args.in[0] = from;
    args.out[0] = to;
    cv_launch<copy_kernel>("copy", call->gpu, cv_blocks_for_output(call), call->slices, args);
}

static void launch_copy(const cv_cuda_call *call)
{
    cv_launch_call<copy_kernel>("copy", call, cv_blocks_for_output(call));
}

/* A reduce that sums nothing: a thread for each element read. */
static __global__ void scatter_kernel(const __grid_constant__ cv_args_with<cv_view> a)
{
    const bool is_complex = a.parts == 2;
    const float *x = cv_floats_here(a.in[0]);
    float *y = cv_floats_here(a.out[0]);

    CV_EACH (i, cv_rows_here(a.rows) * a.in_count) {
        int64_t row = i / a.in_count;
        int64_t to = row * a.out_count + offset_in_view(&a.op, i % a.in_count);
        cv_store_element(y, to, is_complex, cv_load_element(x, i, is_complex));
    }
}

/* The axes whose stride is 0 are summed, and the others are kept. This many elements of a row go into one sum. */
static __host__ __device__ int64_t terms_in_a_row(const cv_view *view)
{
    int64_t terms = 1;
    for (int axis = 0; axis < view->ndim; axis++)
        if (view->stride[axis] == 0)
            terms *= view->size[axis];
    return terms;
}

typedef enum { KEPT_AXES, SUMMED_AXES } axis_group;

typedef struct {
    int64_t dense, in_view;
} offsets;

/* How far entry `index` lies from the first, when only one group of axes is counted through. */
CV_DEVICE offsets locate(const cv_view *view, axis_group group, int64_t index)
{
    offsets found = {.dense = 0, .in_view = 0};
    int64_t dense_stride = 1;

    for (int axis = view->ndim - 1; axis >= 0; axis--) {
        bool is_summed = view->stride[axis] == 0;
        if (is_summed == (group == SUMMED_AXES)) {
            int64_t position = index % view->size[axis];
            found.dense += position * dense_stride;
            found.in_view += position * view->stride[axis];
            index /= view->size[axis];
        }
        dense_stride *= view->size[axis];
    }
    return found;
}

/* This thread's share of the sum whose first term is at `x`. The terms of a partial result go on through the rows. */
CV_DEVICE double share_of_sum(const cv_args_with<cv_view> *a, const float *x, int64_t row_terms)
{
    const int64_t terms = a->out_is_partial ? cv_rows_here(a->rows) * row_terms : row_terms;

    double sum = 0;
    for (int64_t t = threadIdx.x / CV_COLUMNS; t < terms; t += CV_DEPTH) {
        int64_t element = t / row_terms * a->in_count + locate(&a->op, SUMMED_AXES, t % row_terms).dense;
        sum += x[element * a->parts];
    }
    return sum;
}

/* A block takes CV_COLUMNS sums, each of one part. It writes only the elements that the view reaches. */
static __global__ void reduce_kernel(const __grid_constant__ cv_args_with<cv_view> a)
{
    const float *x = cv_floats_here(a.in[0]);
    const int64_t row_terms = terms_in_a_row(&a.op);
    const int64_t row_sums = a.in_count / row_terms * a.parts;
    const int64_t sums = a.out_is_partial ? row_sums : cv_rows_here(a.rows) * row_sums;

    for (int64_t first = (int64_t)blockIdx.x * CV_COLUMNS; first < sums; first += (int64_t)gridDim.x * CV_COLUMNS) {
        int64_t index = first + threadIdx.x % CV_COLUMNS;
        int64_t row = index / row_sums;
        int64_t part = index % a.parts;
        offsets kept = locate(&a.op, KEPT_AXES, index % row_sums / a.parts);

        /* Threads past the last sum must still reach the barriers. */
        double share = 0;
        if (index < sums)
            share = share_of_sum(&a, x + (row * a.in_count + kept.dense) * a.parts + part, row_terms);
        double sum = cv_block_sum(share, CV_COLUMNS);
        if (threadIdx.x >= CV_COLUMNS || index >= sums)
            continue;

        int64_t to = (row * a.out_count + a.op.offset + kept.in_view) * a.parts + part;
        if (a.out_is_double)
            cv_doubles_here(a.out[0])[to] = sum;
        else
            cv_floats_here(a.out[0])[to] = (float)sum;
    }
}

static void clear_output(const cv_cuda_call *call, int64_t rows)
{
    size_t bytes = rows * cv_type_bytes(&call->call->out[0].type);
    for (int slice = 0; slice < call->slices; slice++)
        cv_cuda_clear(call->gpu, cv_place_of(call->operands.out[0], slice), bytes);
}

static void launch_reduce(const cv_cuda_call *call)
{
    const cv_cuda_operands *operands = &call->operands;
    const int64_t row_terms = terms_in_a_row((const cv_view *)call->call->attributes);
    const int64_t reached = operands->in_count / row_terms;
    const int64_t rows = operands->out_is_partial ? 1 : call->max_rows;

    if (reached < operands->out_count)
        clear_output(call, rows);

    bool sums_nothing = row_terms == 1 && !operands->out_is_partial;
    if (sums_nothing)
        cv_launch_call<scatter_kernel>("scatter", call, cv_blocks_for(rows * reached));
    else
        cv_launch_call<reduce_kernel>("reduce", call, cv_ceil_div(rows * reached * operands->parts, CV_COLUMNS));
}

extern "C" const cv_cuda_launcher cv_copy_launcher = {.launch = launch_copy};
extern "C" const cv_cuda_launcher cv_reduce_launcher = {.launch = launch_reduce};
