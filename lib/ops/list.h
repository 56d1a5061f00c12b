/* Every primitive: a row gives its number and its definition, which is in the folder of its family. */
#ifndef CV_OPS_LIST_H
#define CV_OPS_LIST_H

#define CV_PRIMITIVES(X)                              \
    X(CV_OP_COPY, cv_copy_op)                         \
    X(CV_OP_REDUCE, cv_reduce_op)                     \
    X(CV_OP_GEMM, cv_gemm_op)                         \
    X(CV_OP_CONV, cv_conv_op)                         \
    X(CV_OP_CONV_INPUT_GRAD, cv_conv_input_grad_op)   \
    X(CV_OP_CONV_WEIGHT_GRAD, cv_conv_weight_grad_op) \
    X(CV_OP_POOL, cv_pool_op)                         \
    X(CV_OP_POOL_GRAD, cv_pool_grad_op)               \
    X(CV_OP_MAX_POOL, cv_max_pool_op)                 \
    X(CV_OP_MAX_POOL_GRAD, cv_max_pool_grad_op)       \
    X(CV_OP_MATMUL, cv_matmul_op)                     \
    X(CV_OP_MIX, cv_mix_op)                           \
    X(CV_OP_RESAMPLE, cv_resample_op)                 \
    X(CV_OP_SHIFT, cv_shift_op)                       \
    X(CV_OP_CONCAT, cv_concat_op)                     \
    X(CV_OP_RANDOM, cv_random_op)                     \
    X(CV_OP_STANDARDIZE, cv_standardize_op)           \
    X(CV_OP_STANDARDIZE_GRAD, cv_standardize_grad_op) \
    X(CV_OP_FFT, cv_fft_op)                           \
    X(CV_OP_LOG_SOFTMAX, cv_log_softmax_op)           \
    X(CV_OP_ARGMAX, cv_argmax_op)                     \
    X(CV_OP_MOMENTS, cv_moments_op)                   \
    X(CV_OP_CROSS_MOMENTS, cv_cross_moments_op)       \
    X(CV_OP_AFFINE, cv_affine_op)                     \
    X(CV_OP_MAP, cv_map_op)                           \
    X(CV_OP_CHANNEL, cv_channel_op)                   \
    X(CV_OP_ACTIVATE, cv_activate_op)                 \
    X(CV_OP_ACTIVATE_GRAD, cv_activate_grad_op)       \
    X(CV_OP_AFFINE_PAIR, cv_affine_pair_op)           \
    X(CV_OP_CONV_GRADS, cv_conv_grads_op)

#define CV_PRIMITIVE_NUMBER(number, ...) number,
typedef enum { CV_OP_NONE, CV_PRIMITIVES(CV_PRIMITIVE_NUMBER) CV_OP_COUNT } cv_op_kind;

#endif
