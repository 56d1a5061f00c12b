#include "ops/conv/pass.h"
#include "ops/list.h"
#include "ops/matmul/products.h"

static bool is_gemm(const cv_call *call)
{
    return call->op->primitive == CV_OP_GEMM;
}

/* The convolution's primitive that does the same. */
static int primitive_of(const cv_call *call)
{
    const cv_gemm *gemm = call->attributes;
    if (!is_gemm(call))
        return call->op->primitive;
    if (gemm->transpose_a)
        return CV_OP_CONV_WEIGHT_GRAD;
    return gemm->transpose_b ? CV_OP_CONV : CV_OP_CONV_INPUT_GRAD;
}

static cv_window linear_window(int64_t lines, int64_t inputs, int64_t outputs)
{
    cv_window window = cv_window_of_one_tap((cv_shape){.ndim = 2, .dim = {inputs, lines}});
    window.out_channels = outputs;
    return window;
}

static cv_window window_of(const cv_call *call)
{
    const cv_gemm *gemm = call->attributes;
    if (!is_gemm(call))
        return *(const cv_window *)call->attributes;

    switch (primitive_of(call)) {
    case CV_OP_CONV:
        return linear_window(gemm->m, gemm->k, gemm->n);
    case CV_OP_CONV_INPUT_GRAD:
        return linear_window(gemm->m, gemm->n, gemm->k);
    default:
        return linear_window(gemm->k, gemm->n, gemm->m);
    }
}

cv_conv_pass cv_conv_pass_of(const cv_call *call)
{
    const int primitive = primitive_of(call);
    const cv_window window = window_of(call);

    cv_conv_pass pass = {
        .window = window,
        .parts = cv_dtype_parts(call->in[0].type.dtype),
        .taps = cv_volume(window.kernel),
        .inputs = window.in_channels / window.groups,
        .outputs = window.out_channels / window.groups,
        .convolves = primitive != CV_OP_CONV_WEIGHT_GRAD,
        .gives_weight_gradient = primitive == CV_OP_CONV_WEIGHT_GRAD || primitive == CV_OP_CONV_GRADS,
    };
    bool is_adjoint = primitive == CV_OP_CONV_INPUT_GRAD || primitive == CV_OP_CONV_GRADS;
    return is_adjoint ? cv_conv_adjoint_of(pass) : pass;
}

cv_conv_pass cv_conv_adjoint_of(cv_conv_pass forward)
{
    cv_conv_pass adjoint = forward;
    adjoint.is_adjoint = true;
    adjoint.inputs = forward.outputs;
    adjoint.outputs = forward.inputs;
    return adjoint;
}

cv_conv_operands cv_conv_operands_of(const cv_call *call, const cv_tile *tile)
{
    if (primitive_of(call) == CV_OP_CONV_WEIGHT_GRAD) {
        int x = is_gemm(call) ? 1 : 0;
        return (cv_conv_operands){.x = tile->in[x], .dy = tile->in[1 - x], .weight_gradient = tile->out[0]};
    }

    cv_conv_operands operands = {.input = tile->in[0], .weight = tile->in[1], .output = tile->out[0]};
    if (primitive_of(call) == CV_OP_CONV_GRADS) {
        operands.dy = tile->in[0];
        operands.x = tile->in[2];
        operands.weight_gradient = tile->out[1];
    } else {
        operands.bias = tile->in[2];
    }
    return operands;
}
