/* A kernel can be in a series if its body is in a header, and works on a grid of any width. These are the ones that
 * often have little to do: in a loss, between the passes of a normalisation, and in a loop. */
#include "device/cuda/kernels/builtins.cuh"
#include "kernels/cuda/series.h"
#include "ops/copy/cuda/reduce.cuh"
#include "ops/loop/cuda/loop.cuh"
#include "ops/map/cuda/chain.cuh"
#include "ops/norm/cuda/channel.cuh"
#include "ops/softmax/cuda/softmax.cuh"

/* X(its place, the kernel, its body, its argument) */
/* clang-format off */
#define KERNELS_IN_SERIES(X) \
    X(MOVES, cv_cuda_moves_kernel, cv_run_moves, cv_moves_args) \
    X(CLEAR, cv_cuda_clear_kernel, cv_run_clear, cv_clear_args) \
    X(TREE, cv_cuda_tree_kernel, cv_run_tree, cv_tree_sum) \
    X(CHANNEL, cv_channel_cuda_kernel, cv_run_channel, cv_channel_args) \
    X(CHAIN, cv_chain_cuda_kernel, cv_run_chain, cv_chain_args) \
    X(COPY, cv_copy_cuda_kernel, cv_run_copy, cv_copy_args) \
    X(REDUCE, cv_reduce_cuda_kernel, cv_run_reduce, cv_reduce_args) \
    X(LOG_SOFTMAX, cv_log_softmax_cuda_kernel, cv_run_log_softmax, cv_line_args) \
    X(ARGMAX, cv_argmax_cuda_kernel, cv_run_argmax, cv_line_args) \
    X(LOOP, cv_loop_cuda_kernel, cv_run_loop, cv_loop_args)
/* clang-format on */

#define PLACE(place, ...) place,
#define KERNEL_ROW(place, kernel, ...) &(kernel),
#define BODY_CASE(place, kernel, body, argument) \
    case place:                                  \
        body(*(const argument *)args);           \
        break;

enum { KERNELS_IN_SERIES(PLACE) };

CV_KERNEL void series_kernel(const __grid_constant__ cv_series series)
{
    for (int word = 0; word < series.used;) {
        const cv_series_entry entry = *(const cv_series_entry *)&series.words[word];
        const void *args = &series.words[word + 1];
        switch (entry.kernel) {
            KERNELS_IN_SERIES(BODY_CASE)
        default:
            break;
        }

        __syncthreads(); /* the next kernel may read what this one wrote */
        word += 1 + entry.words;
    }
}

const cv_cuda_kernel cv_cuda_series_kernel = {.address = CV_ADDRESS(series_kernel), .name = "series of small calls"};
const cv_cuda_kernel *const cv_cuda_kernels_in_series[] = {KERNELS_IN_SERIES(KERNEL_ROW) NULL};
