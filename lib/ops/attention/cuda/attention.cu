/* Attention: a thread for each token of each head. */
#include "device/cuda/launch.cuh"
#include "ops/attention/formulas.h"

struct attention_args : cv_args_with<cv_attention> {
    cv_place chains; /* twice a head's width for each thread's item */
};

static __global__ void attention_kernel(const __grid_constant__ attention_args a)
{
    const cv_attention *op = &a.op;
    CV_EACH (item, cv_rows_here(a.rows) * op->heads * op->tokens) {
        const cv_head head = cv_head_at(op, item / op->tokens, cv_floats_here(a.in[0]), cv_floats_here(a.out[0]),
                                        cv_floats_here(a.out[1]));
        cv_attend(op, &head, item % op->tokens, cv_floats_here(a.chains) + 2 * op->width * item);
    }
}

static __global__ void attention_grad_kernel(const __grid_constant__ attention_args a)
{
    const cv_attention *op = &a.op;
    const float *const in[] = {cv_floats_here(a.in[0]), cv_floats_here(a.in[1]), cv_floats_here(a.in[2]),
                               cv_floats_here(a.in[3])};

    CV_EACH (item, cv_rows_here(a.rows) * op->heads * op->tokens) {
        const cv_head head = cv_head_with_gradients(op, item / op->tokens, in, cv_floats_here(a.out[0]));
        cv_attend_grad(op, &head, item % op->tokens, cv_floats_here(a.chains) + 2 * op->width * item);
    }
}

static size_t scratch_bytes(const cv_call *call, int64_t max_rows)
{
    const cv_attention *op = (const cv_attention *)call->attributes;
    return max_rows * op->heads * op->tokens * 2 * op->width * sizeof(float);
}

template <auto kernel> static void launch(const cv_cuda_call *call)
{
    const cv_attention *op = (const cv_attention *)call->call->attributes;
    const int64_t blocks = cv_blocks_for(call->max_rows * op->heads * op->tokens);
    cv_launch<kernel>("attention", call->gpu, blocks, call->slices, {{call->operands, *op}, call->scratch});
}

extern "C" const cv_cuda_launcher cv_attention_launcher = {
    .launch = launch<attention_kernel>,
    .scratch_bytes = scratch_bytes,
};

extern "C" const cv_cuda_launcher cv_attention_grad_launcher = {
    .launch = launch<attention_grad_kernel>,
    .scratch_bytes = scratch_bytes,
};
