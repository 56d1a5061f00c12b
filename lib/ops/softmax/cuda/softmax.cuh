/* Log-softmax and argmax, along each line. */
#ifndef CV_OPS_SOFTMAX_CUDA_SOFTMAX_CUH
#define CV_OPS_SOFTMAX_CUDA_SOFTMAX_CUH

#include "device/cuda/kernels/sums.cuh"
#include "math/elementary.h"

typedef struct {
    cv_row_counts rows;
    cv_place x, y;
    int lines, length; /* of a row */
    int ways;
} cv_line_args;

extern "C" const cv_cuda_kernel cv_log_softmax_cuda_kernel, cv_argmax_cuda_kernel;

CV_DEVICE float cv_larger_of(float x, float largest)
{
    return x > largest ? x : largest;
}

/* y = x - largest - log(sum of exp(x - largest)), in which no exponential can overflow. A line has `ways` threads. */
CV_DEVICE void cv_run_log_softmax(const cv_line_args &a)
{
    const int lines = cv_rows_here(a.rows) * a.lines;
    const int in_block = CV_THREADS / a.ways;
    const int way = cv_thread() % a.ways;
    const float *x = cv_floats_here(a.x);

    CV_EACH_BLOCK (tile, (lines + in_block - 1) / in_block) {
        const int line = cv_least(lines, tile * in_block + cv_thread() / a.ways);
        const int first = line * a.length + way;
        const int end = line < lines ? (line + 1) * a.length : 0;

        float largest = -INFINITY;
        for (int i = first; i < end; i += CV_WAYS)
            largest = cv_larger_of(x[i], largest);
        for (int gap = a.ways / 2; gap >= 1; gap /= 2)
            largest = cv_larger_of(__shfl_xor_sync(CV_WHOLE_WARP, largest, gap), largest);

        double sum = 0;
        for (int i = first; i < end; i += CV_WAYS)
            sum += cv_exp(x[i] - largest);
        const float log_sum = cv_log1p((float)(cv_join_ways(sum, a.ways, 1) - 1));

        for (int i = first; i < end; i += CV_WAYS)
            cv_floats_here(a.y)[i] = x[i] - largest - log_sum;
    }
}

/* A thread for each line. */
CV_DEVICE void cv_run_argmax(const cv_line_args &a)
{
    CV_EACH (line, cv_rows_here(a.rows) * a.lines) {
        const float *x = cv_floats_here(a.x) + line * a.length;
        int best = 0;
        for (int i = 1; i < a.length; i++)
            if (x[i] > x[best])
                best = i;
        cv_floats_here(a.y)[line] = (float)best;
    }
}

#endif
