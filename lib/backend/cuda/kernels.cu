/* One translation unit for all kernels, so that the emulator's build and nvcc's take the same file. */
#include "backend/cuda/elementwise.cuh"
#include "backend/cuda/step.cuh"
#include "backend/cuda/sums.cuh"
#include "backend/cuda/windows.cuh"

const void *cv_cuda_kernel(cv_kernel_id id)
{
    switch (id) {
    case CV_KERNEL_CHAIN: return CV_ADDRESS(chain_kernel);
    case CV_KERNEL_COPY: return CV_ADDRESS(copy_kernel);
    case CV_KERNEL_SCATTER: return CV_ADDRESS(scatter_kernel);
    case CV_KERNEL_REDUCE: return CV_ADDRESS(reduce_kernel);
    case CV_KERNEL_MOMENTS: return CV_ADDRESS(moments_kernel);
    case CV_KERNEL_CHANNELS: return CV_ADDRESS(channels_kernel);
    case CV_KERNEL_POOL: return CV_ADDRESS(pool_kernel);
    case CV_KERNEL_POOL_GRAD: return CV_ADDRESS(pool_grad_kernel);
    case CV_KERNEL_MAX_POOL: return CV_ADDRESS(max_pool_kernel);
    case CV_KERNEL_MAX_POOL_GRAD: return CV_ADDRESS(max_pool_grad_kernel);
    case CV_KERNEL_MIX: return CV_ADDRESS(mix_kernel);
    case CV_KERNEL_ALONG: return CV_ADDRESS(along_kernel);
    case CV_KERNEL_RANDOM: return CV_ADDRESS(random_kernel);
    case CV_KERNEL_STANDARDIZE: return CV_ADDRESS(standardize_kernel);
    case CV_KERNEL_CLASSES: return CV_ADDRESS(classes_kernel);
    case CV_KERNEL_CONJUGATE: return CV_ADDRESS(conjugate_kernel);
    case CV_KERNEL_EXPAND: return CV_ADDRESS(expand_kernel);
    case CV_KERNEL_FOLD: return CV_ADDRESS(fold_kernel);
    case CV_KERNEL_BIAS: return CV_ADDRESS(bias_kernel);
    case CV_KERNEL_ADD: return CV_ADDRESS(add_kernel);
    case CV_KERNEL_SQUARES: return CV_ADDRESS(squares_kernel);
    case CV_KERNEL_DECIDE: return CV_ADDRESS(decide_kernel);
    case CV_KERNEL_UPDATE: return CV_ADDRESS(update_kernel);
    default: return NULL;
    }
}
