#include "device/average.h"
#include "device/cuda/kernels/builtins.cuh"
#include "device/cuda/kernels/builtins.h"

CV_KERNEL void moves_kernel(const __grid_constant__ cv_moves_args a)
{
    cv_run_moves(a);
}

CV_KERNEL void unpack_kernel(const cv_upload_header *header)
{
    cv_move_all(header->moves, header->count);
}

CV_KERNEL void clear_kernel(const __grid_constant__ cv_clear_args a)
{
    cv_run_clear(a);
}

CV_KERNEL void tree_kernel(const __grid_constant__ cv_tree_sum a)
{
    cv_run_tree(a);
}

CV_KERNEL void average_kernel(const __grid_constant__ cv_average_args a)
{
    CV_EACH (i, a.count)
        a.averages[i] = cv_moved_average(a.averages[i], a.weights[i], a.decay);
}

/* A sleep may be shorter than asked for, by any amount, so there are many. */
CV_KERNEL void pause_kernel(const unsigned nanoseconds)
{
    const unsigned one_sleep = 1000;
    for (unsigned slept = 0; slept < nanoseconds; slept += one_sleep)
        __nanosleep(one_sleep);
}

const cv_cuda_kernel cv_cuda_moves_kernel = {.address = CV_ADDRESS(moves_kernel), .name = "moves"};
const cv_cuda_kernel cv_cuda_unpack_kernel = {.address = CV_ADDRESS(unpack_kernel), .name = "unpack"};
const cv_cuda_kernel cv_cuda_clear_kernel = {.address = CV_ADDRESS(clear_kernel), .name = "clear"};
const cv_cuda_kernel cv_cuda_tree_kernel = {.address = CV_ADDRESS(tree_kernel), .name = "tree"};
const cv_cuda_kernel cv_cuda_average_kernel = {.address = CV_ADDRESS(average_kernel), .name = "average"};
const cv_cuda_kernel cv_cuda_pause_kernel = {.address = CV_ADDRESS(pause_kernel), .name = "pause"};

/* nvcc lists them in ascending order, as in 750. */
int cv_cuda_oldest_architecture(void)
{
    const int architectures[] = {__CUDA_ARCH_LIST__};
    return architectures[0] / 10;
}
