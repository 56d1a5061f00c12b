/* The norm of the gradient, in the CPU's order: each chunk of device/chunks.h by the ways of math/ways.h, a span's
 * chunks in order, and the spans from the last to the first. The grid's x is the chunk, and its y the span. */
#include "device/chunks.h"
#include "device/cuda/kernels/builtins.h"
#include "device/cuda/kernels/sums.cuh"
#include "device/decide.h"

enum { TILE_FLOATS = 8192 };

/* One warp has the chains. The whole block fetches their terms, since one warp alone would wait for each load. */
CV_DEVICE double sum_squares(const float *values, int count)
{
    __shared__ float tile[TILE_FLOATS];
    double chain = 0;

    for (int begin = 0; begin < count; begin += TILE_FLOATS) {
        const int floats = cv_least(TILE_FLOATS, count - begin);
        __syncthreads(); /* the last tile is squared */
        CV_EACH_IN_BLOCK (i, floats)
            tile[i] = values[begin + i];

        __syncthreads(); /* this one is fetched */
        for (int i = cv_thread(); cv_thread() < CV_WAYS && i < floats; i += CV_WAYS)
            chain += cv_term_of(tile[i], true);
    }
    return cv_join_ways(chain, CV_WAYS, 1);
}

/* Backwards, so that the span at which the sum stops being finite is the last such span. */
CV_DEVICE void decide(const cv_norm_args &a)
{
    __shared__ double of_spans[CV_THREADS];
    double squares = 0;
    int culprit = -1;

    for (int last = a.call->span_count - 1; last >= 0; last -= CV_THREADS) {
        const int span = last - cv_thread();
        __syncthreads(); /* the later spans are added */
        if (span >= 0)
            of_spans[threadIdx.x] = cv_add_chunks(a.squares + (size_t)span * gridDim.x, 1, (int)gridDim.x);

        __syncthreads(); /* these have their sums */
        for (int i = 0; threadIdx.x == 0 && i < cv_least(CV_THREADS, last + 1); i++) {
            squares += of_spans[i];
            if (culprit < 0 && !cv_is_finite(squares))
                culprit = last - i;
        }
    }

    if (threadIdx.x == 0)
        cv_step_decide(a.call, squares, culprit);
}

CV_KERNEL void norm_kernel(const __grid_constant__ cv_norm_args a)
{
    const bool has_spans = a.call->span_count > 0;
    const cv_span span = has_spans ? a.call->spans[blockIdx.y] : cv_span{};
    const int64_t chunk_floats = cv_chunk_floats(span.count);
    const int64_t begin = blockIdx.x * chunk_floats;
    const int64_t count = span.count - begin < chunk_floats ? span.count - begin : chunk_floats;

    const double sum = count > 0 ? sum_squares(a.call->gradients + span.offset + begin, (int)count) : 0;
    if (threadIdx.x == 0)
        a.squares[blockIdx.y * gridDim.x + blockIdx.x] = sum;

    if (cv_is_last_to_finish(a.counter, (int)(gridDim.x * gridDim.y)))
        decide(a);
}

const cv_cuda_kernel cv_cuda_norm_kernel = {.address = CV_ADDRESS(norm_kernel), .name = "gradient norm"};
