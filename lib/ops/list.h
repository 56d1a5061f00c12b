/* Every primitive. All that a row names is in the folder of its family:
 *
 *   X(its number, its op, its definition, its first fast path, its first CUDA launcher)
 *
 * The definition is in the family's plain/, and fixes the bits. Where the compiler makes fast code of it, there is no
 * fast path in cpu/. A fused primitive has no definition: its bits are those of the ones that it stands for. One that a
 * GPU cannot run has cv_no_launcher. docs/adding-a-primitive.md goes through a new one. */
#ifndef CV_OPS_LIST_H
#define CV_OPS_LIST_H

/* clang-format off */
#define CV_PRIMITIVES(X) \
    X(CV_OP_COPY, cv_copy_op, cv_copy_definition, cv_transpose_kernel, cv_repeat_launcher) \
    X(CV_OP_REDUCE, cv_reduce_op, cv_reduce_definition, cv_transpose_kernel, cv_reduce_launcher) \
    X(CV_OP_GEMM, cv_gemm_op, cv_conv_definition, cv_direct_gradient_kernel, cv_gemm_launcher) \
    X(CV_OP_CONV, cv_conv_op, cv_conv_definition, cv_winograd_kernel, cv_conv_launcher) \
    X(CV_OP_CONV_INPUT_GRAD, cv_conv_input_grad_op, cv_conv_definition, cv_winograd_kernel, cv_conv_launcher) \
    X(CV_OP_CONV_WEIGHT_GRAD, cv_conv_weight_grad_op, cv_conv_definition, cv_winograd_kernel, cv_conv_launcher) \
    X(CV_OP_POOL, cv_pool_op, cv_pool_definition, cv_pool_kernel, cv_pool_launcher) \
    X(CV_OP_POOL_GRAD, cv_pool_grad_op, cv_pool_definition, cv_pool_kernel, cv_pool_launcher) \
    X(CV_OP_MAX_POOL, cv_max_pool_op, cv_max_pool_definition, cv_no_kernel, cv_max_pool_launcher) \
    X(CV_OP_MAX_POOL_GRAD, cv_max_pool_grad_op, cv_max_pool_grad_definition, cv_no_kernel, cv_max_pool_grad_launcher) \
    X(CV_OP_MATMUL, cv_matmul_op, cv_matmul_definition, cv_matmul_kernel, cv_matmul_launcher) \
    X(CV_OP_MIX, cv_mix_op, cv_mix_definition, cv_mix_kernel, cv_own_matmul_launcher) \
    X(CV_OP_ATTENTION, cv_attention_op, cv_attention_definition, cv_attention_kernel, cv_attention_launcher) \
    X(CV_OP_ATTENTION_GRAD, cv_attention_grad_op, cv_attention_grad_definition, cv_attention_grad_kernel, cv_attention_grad_launcher) \
    X(CV_OP_RESAMPLE, cv_resample_op, cv_resample_definition, cv_resample_kernel, cv_resample_launcher) \
    X(CV_OP_SHIFT, cv_shift_op, cv_shift_definition, cv_no_kernel, cv_shift_launcher) \
    X(CV_OP_CONCAT, cv_concat_op, cv_concat_definition, cv_no_kernel, cv_concat_launcher) \
    X(CV_OP_ROLL, cv_roll_op, cv_roll_definition, cv_no_kernel, cv_roll_launcher) \
    X(CV_OP_CUMSUM, cv_cumsum_op, cv_cumsum_definition, cv_no_kernel, cv_cumsum_launcher) \
    X(CV_OP_LARGEST, cv_largest_op, cv_largest_definition, cv_no_kernel, cv_largest_launcher) \
    X(CV_OP_LOOKUP, cv_lookup_op, cv_lookup_definition, cv_no_kernel, cv_lookup_launcher) \
    X(CV_OP_LOOKUP_GRAD, cv_lookup_grad_op, cv_lookup_grad_definition, cv_no_kernel, cv_lookup_grad_launcher) \
    X(CV_OP_RANDOM, cv_random_op, cv_random_definition, cv_no_kernel, cv_random_launcher) \
    X(CV_OP_STANDARDIZE, cv_standardize_op, cv_standardize_definition, cv_no_kernel, cv_standardize_launcher) \
    X(CV_OP_STANDARDIZE_GRAD, cv_standardize_grad_op, cv_standardize_definition, cv_no_kernel, cv_standardize_launcher) \
    X(CV_OP_FFT, cv_fft_op, cv_fft_definition, cv_fft_kernel, cv_fft_launcher) \
    X(CV_OP_LOG_SOFTMAX, cv_log_softmax_op, cv_log_softmax_definition, cv_no_kernel, cv_log_softmax_launcher) \
    X(CV_OP_ARGMAX, cv_argmax_op, cv_argmax_definition, cv_no_kernel, cv_argmax_launcher) \
    X(CV_OP_COUNT_TURNS, cv_count_op, cv_count_definition, cv_no_kernel, cv_loop_launcher) \
    X(CV_OP_TAKE, cv_take_op, cv_take_definition, cv_no_kernel, cv_loop_launcher) \
    X(CV_OP_PUT, cv_put_op, cv_put_definition, cv_no_kernel, cv_loop_launcher) \
    X(CV_OP_ACCUMULATE, cv_accumulate_op, cv_accumulate_definition, cv_no_kernel, cv_loop_launcher) \
    X(CV_OP_RECURRENCE, cv_recurrence_op, cv_recurrence_definition, cv_recurrence_kernel, cv_recurrence_launcher) \
    X(CV_OP_RECURRENCE_GRAD, cv_recurrence_grad_op, cv_recurrence_definition, cv_recurrence_kernel, cv_recurrence_grad_launcher) \
    X(CV_OP_MOMENTS, cv_moments_op, cv_moments_definition, cv_moments_kernel, cv_moments_launcher) \
    X(CV_OP_CROSS_MOMENTS, cv_cross_moments_op, cv_moments_definition, cv_cross_moments_kernel, cv_cross_moments_launcher) \
    X(CV_OP_AFFINE, cv_affine_op, cv_affine_definition, cv_affine_kernel, cv_chain_launcher) \
    X(CV_OP_MAP, cv_map_op, cv_map_definition, cv_map_kernel, cv_map_launcher) \
    X(CV_OP_CHANNEL, cv_channel_op, cv_channel_definition, cv_no_kernel, cv_channel_launcher) \
    X(CV_OP_ACTIVATE, cv_activate_op, cv_no_kernel, cv_activate_kernel, cv_activate_launcher) \
    X(CV_OP_ACTIVATE_GRAD, cv_activate_grad_op, cv_no_kernel, cv_activate_kernel, cv_activate_grad_launcher) \
    X(CV_OP_AFFINE_PAIR, cv_affine_pair_op, cv_no_kernel, cv_affine_pair_kernel, cv_affine_pair_launcher) \
    X(CV_OP_CONV_GRADS, cv_conv_grads_op, cv_no_kernel, cv_winograd_kernel, cv_no_launcher)
/* clang-format on */

#define CV_PRIMITIVE_NUMBER(number, ...) number,
typedef enum { CV_OP_NONE, CV_PRIMITIVES(CV_PRIMITIVE_NUMBER) CV_OP_COUNT } cv_op_kind;

#endif
