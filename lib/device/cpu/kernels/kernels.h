/* The files of this folder are compiled once for each instruction set, with CV_ISA set to its name. */
#ifndef CV_KERNELS_H
#define CV_KERNELS_H

#include "device/cpu/cpu.h"

#define CV_JOIN(name, isa) name##_##isa
#define CV_SUFFIXED(name, isa) CV_JOIN(name, isa)
#define CV_FOR_ISA(name) CV_SUFFIXED(name, CV_ISA)

extern const cv_kernel CV_FOR_ISA(cv_map_kernel), CV_FOR_ISA(cv_copy_kernel), CV_FOR_ISA(cv_reduce_kernel),
    CV_FOR_ISA(cv_gemm_kernel), CV_FOR_ISA(cv_whole_batch_gemm_kernel), CV_FOR_ISA(cv_few_channel_conv_kernel),
    CV_FOR_ISA(cv_few_channel_weight_grad_kernel), CV_FOR_ISA(cv_winograd_kernel), CV_FOR_ISA(cv_pool_kernel),
    CV_FOR_ISA(cv_moments_kernel), CV_FOR_ISA(cv_cross_moments_kernel), CV_FOR_ISA(cv_affine_kernel),
    CV_FOR_ISA(cv_affine_pair_kernel), CV_FOR_ISA(cv_activate_kernel), CV_FOR_ISA(cv_matmul_kernel),
    CV_FOR_ISA(cv_mix_kernel), CV_FOR_ISA(cv_resample_kernel), CV_FOR_ISA(cv_shift_kernel),
    CV_FOR_ISA(cv_concat_kernel), CV_FOR_ISA(cv_random_kernel), CV_FOR_ISA(cv_standardize_kernel),
    CV_FOR_ISA(cv_max_pool_kernel), CV_FOR_ISA(cv_max_pool_grad_kernel), CV_FOR_ISA(cv_log_softmax_kernel),
    CV_FOR_ISA(cv_argmax_kernel);

void CV_FOR_ISA(cv_add_buffers)(void *to, const void *from, size_t bytes, cv_dtype dtype);
double CV_FOR_ISA(cv_sum_squares)(const float *values, int64_t count);
bool CV_FOR_ISA(cv_update_weights)(int rule, const cv_update *update, const cv_update_target *target);

#endif
