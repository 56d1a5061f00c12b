#include "backend/cpu/kernels/kernels.h"

const cv_kernel_set CV_FOR_ISA(cv_kernel_set) = {
    .kernels =
        {
            [CV_OP_MAP] = &CV_FOR_ISA(cv_map_kernel),
            [CV_OP_COPY] = &CV_FOR_ISA(cv_copy_kernel),
            [CV_OP_REDUCE] = &CV_FOR_ISA(cv_reduce_kernel),
            [CV_OP_GEMM] = &CV_FOR_ISA(cv_gemm_kernel),
            [CV_OP_CONV] = &CV_FOR_ISA(cv_winograd_kernel),
            [CV_OP_CONV_INPUT_GRAD] = &CV_FOR_ISA(cv_winograd_kernel),
            [CV_OP_CONV_WEIGHT_GRAD] = &CV_FOR_ISA(cv_winograd_weight_kernel),
            [CV_OP_POOL] = &CV_FOR_ISA(cv_pool_kernel),
            [CV_OP_POOL_GRAD] = &CV_FOR_ISA(cv_pool_kernel),
            [CV_OP_MOMENTS] = &CV_FOR_ISA(cv_moments_kernel),
            [CV_OP_CROSS_MOMENTS] = &CV_FOR_ISA(cv_cross_moments_kernel),
            [CV_OP_AFFINE] = &CV_FOR_ISA(cv_affine_kernel),
            [CV_OP_MATMUL] = &CV_FOR_ISA(cv_matmul_kernel),
            [CV_OP_MIX] = &CV_FOR_ISA(cv_mix_kernel),
            [CV_OP_RESAMPLE] = &CV_FOR_ISA(cv_resample_kernel),
            [CV_OP_SHIFT] = &CV_FOR_ISA(cv_shift_kernel),
            [CV_OP_CONCAT] = &CV_FOR_ISA(cv_concat_kernel),
            [CV_OP_RANDOM] = &CV_FOR_ISA(cv_random_kernel),
            [CV_OP_STANDARDIZE] = &CV_FOR_ISA(cv_standardize_kernel),
            [CV_OP_STANDARDIZE_GRAD] = &CV_FOR_ISA(cv_standardize_kernel),
            [CV_OP_MAX_POOL] = &CV_FOR_ISA(cv_max_pool_kernel),
            [CV_OP_MAX_POOL_GRAD] = &CV_FOR_ISA(cv_max_pool_grad_kernel),
            [CV_OP_LOG_SOFTMAX] = &CV_FOR_ISA(cv_log_softmax_kernel),
            [CV_OP_ARGMAX] = &CV_FOR_ISA(cv_argmax_kernel),
        },
    .add = CV_FOR_ISA(cv_add_buffers),
    .sum_squares = CV_FOR_ISA(cv_sum_squares),
    .update = CV_FOR_ISA(cv_update_weights),
};
