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
        },
    .add = CV_FOR_ISA(cv_add_buffers),
    .sum_squares = CV_FOR_ISA(cv_sum_squares),
    .update = CV_FOR_ISA(cv_update_weights),
};
