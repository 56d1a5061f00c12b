/* One translation unit for all kernels, so that the emulator's build and nvcc's take the same file. */
#include "device/cuda/elementwise.cuh"
#include "device/cuda/step.cuh"
#include "device/cuda/sums.cuh"
#include "device/cuda/windows.cuh"

/* Keeps a stream busy. A sleep may be shorter than asked for, by any amount, so there are many. */
static __global__ void pause_kernel(const unsigned nanoseconds)
{
    const unsigned nap = 1000;
    for (unsigned slept = 0; slept < nanoseconds; slept += nap)
        __nanosleep(nap);
}

typedef struct {
    const void *address;
    const char *name;
} kernel_entry;

static kernel_entry entry_of(cv_kernel_id id)
{
    switch (id) {
    case CV_KERNEL_CHAIN:
        return {CV_ADDRESS(chain_kernel), "chain"};
    case CV_KERNEL_COPY:
        return {CV_ADDRESS(copy_kernel), "copy"};
    case CV_KERNEL_SCATTER:
        return {CV_ADDRESS(scatter_kernel), "scatter"};
    case CV_KERNEL_REDUCE:
        return {CV_ADDRESS(reduce_kernel), "reduce"};
    case CV_KERNEL_MOMENTS:
        return {CV_ADDRESS(moments_kernel), "moments"};
    case CV_KERNEL_CHANNELS:
        return {CV_ADDRESS(channels_kernel), "channels"};
    case CV_KERNEL_POOL:
        return {CV_ADDRESS(pool_kernel), "pool"};
    case CV_KERNEL_POOL_GRAD:
        return {CV_ADDRESS(pool_grad_kernel), "pool_grad"};
    case CV_KERNEL_MAX_POOL:
        return {CV_ADDRESS(max_pool_kernel), "max_pool"};
    case CV_KERNEL_MAX_POOL_GRAD:
        return {CV_ADDRESS(max_pool_grad_kernel), "max_pool_grad"};
    case CV_KERNEL_MIX:
        return {CV_ADDRESS(mix_kernel), "mix"};
    case CV_KERNEL_ALONG:
        return {CV_ADDRESS(along_kernel), "along"};
    case CV_KERNEL_RANDOM:
        return {CV_ADDRESS(random_kernel), "random"};
    case CV_KERNEL_STANDARDIZE:
        return {CV_ADDRESS(standardize_kernel), "standardize"};
    case CV_KERNEL_CLASSES:
        return {CV_ADDRESS(classes_kernel), "classes"};
    case CV_KERNEL_CONJUGATE:
        return {CV_ADDRESS(conjugate_kernel), "conjugate"};
    case CV_KERNEL_EXPAND:
        return {CV_ADDRESS(expand_kernel), "expand"};
    case CV_KERNEL_FOLD:
        return {CV_ADDRESS(fold_kernel), "fold"};
    case CV_KERNEL_BIAS:
        return {CV_ADDRESS(bias_kernel), "bias"};
    case CV_KERNEL_ADD:
        return {CV_ADDRESS(add_kernel), "add"};
    case CV_KERNEL_SQUARES:
        return {CV_ADDRESS(squares_kernel), "squares"};
    case CV_KERNEL_DECIDE:
        return {CV_ADDRESS(decide_kernel), "decide"};
    case CV_KERNEL_UPDATE:
        return {CV_ADDRESS(update_kernel), "update"};
    case CV_KERNEL_PAUSE:
        return {CV_ADDRESS(pause_kernel), "pause"};
    default:
        return {NULL, NULL};
    }
}

const void *cv_cuda_kernel(cv_kernel_id id)
{
    return entry_of(id).address;
}

const char *cv_cuda_kernel_name(cv_kernel_id id)
{
    return entry_of(id).name;
}

/* nvcc lists them in ascending order, as in 750. */
int cv_cuda_oldest_architecture(void)
{
    const int architectures[] = {__CUDA_ARCH_LIST__};
    return architectures[0] / 10;
}
