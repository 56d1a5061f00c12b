/* Log-softmax and argmax: a thread for each line. */
#include "device/cuda/launch.cuh"
#include "math/elementary.h"
#include "ops/lines.h"

CV_DEVICE int64_t index_of_first_largest(const float *x, int64_t length)
{
    int64_t best = 0;
    for (int64_t i = 1; i < length; i++)
        if (x[i] > x[best])
            best = i;
    return best;
}

/* y = x - largest - log(sum of exp(x - largest)), in which no exponential can overflow. */
CV_DEVICE void log_softmax_line(const float *x, float *y, int64_t length)
{
    const float largest = x[index_of_first_largest(x, length)];

    double sum = 0;
    for (int64_t i = 0; i < length; i++)
        sum += cv_exp(x[i] - largest);
    const float log_sum = cv_log1p((float)(sum - 1));

    for (int64_t i = 0; i < length; i++)
        y[i] = x[i] - largest - log_sum;
}

static __global__ void log_softmax_kernel(const __grid_constant__ cv_args_with<cv_lines> a)
{
    const float *x = cv_floats_here(a.in[0]);
    float *y = cv_floats_here(a.out[0]);

    CV_EACH (line, cv_rows_here(a.rows) * a.op.lines)
        log_softmax_line(x + line * a.op.length, y + line * a.op.length, a.op.length);
}

static __global__ void argmax_kernel(const __grid_constant__ cv_args_with<cv_lines> a)
{
    const float *x = cv_floats_here(a.in[0]);
    float *y = cv_floats_here(a.out[0]);

    CV_EACH (line, cv_rows_here(a.rows) * a.op.lines)
        y[line] = (float)index_of_first_largest(x + line * a.op.length, a.op.length);
}

template <auto kernel> static void launch_on_lines(const cv_cuda_call *call)
{
    const cv_lines *op = (const cv_lines *)call->call->attributes;
    cv_launch_call<kernel>("classes", call, cv_blocks_for(call->max_rows * op->lines));
}

extern "C" const cv_cuda_launcher cv_log_softmax_launcher = {.launch = launch_on_lines<log_softmax_kernel>};
extern "C" const cv_cuda_launcher cv_argmax_launcher = {.launch = launch_on_lines<argmax_kernel>};
