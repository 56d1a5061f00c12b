/* Looking up rows, and adding up their gradients. */
#include "device/cuda/kernels/launch.cuh"
#include "ops/lookup/lookup.h"

struct lookup_args : cv_args_with<cv_lookup> {
    cv_divisor width;
    cv_place sums; /* of the gradient, in double */
};

/* A thread for each float written. */
CV_KERNEL void lookup_kernel(const __grid_constant__ lookup_args a)
{
    const float *labels = cv_floats_here(a.in[0]);
    const float *table = (const float *)a.in[1].data;
    float *y = cv_floats_here(a.out[0]);

    CV_EACH (i, cv_rows_here(a.rows) * (int)a.op.labels * a.width.value) {
        int label = i;
        const int column = cv_take_digit(&label, a.width);
        y[i] = cv_lookup_entry(&a.op, table, cv_lookup_row(&a.op, labels[label]), column);
    }
}

/* A thread for each column of the table goes through the labels in order, so no two threads add to one sum. */
CV_KERNEL void lookup_grad_kernel(const __grid_constant__ lookup_args a)
{
    const int width = a.width.value;
    const int count = cv_rows_here(a.rows) * (int)a.op.labels;
    const float *labels = cv_floats_here(a.in[0]);
    const float *dy = cv_floats_here(a.in[1]);
    double *sums = cv_doubles_here(a.sums);
    float *gradient = cv_floats_here(a.out[0]);

    CV_EACH (column, width) {
        for (int i = 0; i < count; i++) {
            const int row = (int)cv_lookup_row(&a.op, labels[i]);
            if (row == CV_NO_ROW)
                continue;

            sums[row * width + column] += dy[i * width + column];
            gradient[row * width + column] = (float)sums[row * width + column];
        }
    }
}

static lookup_args lookup_args_of(const cv_cuda_call *call)
{
    const cv_lookup *op = cv_attributes_of<cv_lookup>(call);
    return {{call->operands, *op}, cv_divisor_of(op->width), call->scratch};
}

static void launch_lookup(const cv_cuda_call *call)
{
    const lookup_args args = lookup_args_of(call);
    cv_launch<lookup_kernel>("lookup", call, cv_blocks_for(call->max_rows * args.op.labels * args.op.width), args);
}

static bool plan_lookup_grad(cv_cuda_call *call, cv_error *err)
{
    const cv_lookup *op = cv_attributes_of<cv_lookup>(call);
    call->scratch_bytes = op->rows * op->width * sizeof(double);
    return true;
}

static void launch_lookup_grad(const cv_cuda_call *call)
{
    const lookup_args args = lookup_args_of(call);
    cv_cuda_clear(call->gpu, args.sums, call->slices, call->scratch_bytes);
    cv_cuda_clear(call->gpu, args.out[0], call->slices, cv_type_bytes(&call->call->out[0].type));
    cv_launch<lookup_grad_kernel>("lookup", call, cv_blocks_for(args.op.width), args);
}

extern "C" const cv_cuda_launcher cv_lookup_launcher = {.launch = launch_lookup};
extern "C" const cv_cuda_launcher cv_lookup_grad_launcher = {.plan = plan_lookup_grad, .launch = launch_lookup_grad};
