/* Recording matrix products, sliding windows, the FFT and softmax, and their adjoints. */
#include "graph/internal.h"

static cv_value record_gemm(cv_graph *g, cv_gemm gemm, cv_value a, cv_value b, cv_type type, cv_adjoint *adjoint)
{
    return cv_graph_record(g, (cv_record){.op = {.kind = CV_OP_GEMM, .gemm = gemm}, .in = {a, b}, .adjoint = adjoint},
                           type);
}

/* y = x W^T, so dW = dy^T conj(x) and dx = dy conj(W). */
static void linear_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_value x = record->in[0], weight = record->in[1];
    cv_gemm forward = record->op.gemm;
    if (cv_needs_gradient(weight)) {
        cv_gemm gemm = {forward.n, forward.k, forward.m, .transpose_a = true, .conjugate_b = true};
        cv_graph_accumulate(g, weight,
                            record_gemm(g, gemm, dy, cv_graph_recall(g, x), cv_type_in(CV_PARTIAL, weight), NULL));
    }
    if (cv_needs_gradient(x)) {
        cv_gemm gemm = {forward.m, forward.k, forward.n, .conjugate_b = true};
        cv_graph_accumulate(g, x, record_gemm(g, gemm, dy, weight, *x, NULL));
    }
}

cv_value cv_op_linear(cv_graph *g, cv_value x, cv_value weight)
{
    x = cv_op_row_major(g, x);
    if (g->failed) return x;
    int64_t outputs = weight->shape.dim[0], inputs = weight->shape.dim[1];
    cv_type type = *x;
    type.shape.dim[type.shape.rank - 1] = outputs;
    cv_gemm gemm = {cv_shape_count(x->shape) / inputs, outputs, inputs, .transpose_b = true};
    return record_gemm(g, gemm, x, weight, type, linear_adjoint);
}

static cv_value record_window(cv_graph *g, cv_op_kind kind, const cv_record *forward, cv_value a, cv_value b,
                              cv_type type)
{
    return cv_graph_record(g, (cv_record){.op = {.kind = kind, .window = forward->op.window}, .in = {a, b}}, type);
}

static void conv_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_value x = record->in[0], weight = record->in[1], bias = record->in[2];
    if (cv_needs_gradient(bias)) cv_graph_accumulate(g, bias, cv_op_sum_pixels(g, dy));
    if (cv_needs_gradient(weight))
        cv_graph_accumulate(g, weight,
                            record_window(g, CV_OP_CONV_WEIGHT_GRAD, record, cv_graph_recall(g, x), dy,
                                          cv_type_in(CV_PARTIAL, weight)));
    if (cv_needs_gradient(x))
        cv_graph_accumulate(g, x, record_window(g, CV_OP_CONV_INPUT_GRAD, record, dy, weight, *x));
}

static cv_type window_result(cv_value x, const cv_window *window)
{
    cv_type type = {x->dtype, CV_ROWS, true, {1 + window->rank, {window->out_channels}}};
    for (int i = 0; i < window->rank; i++) type.shape.dim[1 + i] = window->out[3 - window->rank + i];
    return type;
}

cv_value cv_op_conv(cv_graph *g, cv_value x, cv_value weight, cv_value bias, const cv_window *window)
{
    cv_record record = {.op = {.kind = CV_OP_CONV, .window = *window},
                        .in = {cv_op_channels_last(g, x), weight, bias},
                        .adjoint = conv_adjoint};
    return cv_graph_record(g, record, window_result(x, window));
}

static void pool_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_graph_accumulate(g, record->in[0], record_window(g, CV_OP_POOL_GRAD, record, dy, NULL, *record->in[0]));
}

cv_value cv_op_avg_pool(cv_graph *g, cv_value x, const cv_window *window)
{
    cv_record record = {
        .op = {.kind = CV_OP_POOL, .window = *window}, .in = {cv_op_channels_last(g, x)}, .adjoint = pool_adjoint};
    return cv_graph_record(g, record, window_result(x, window));
}

/* Unnormalised, each direction is the adjoint of the other. */
static void fft_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_graph_accumulate(g, record->in[0], cv_op_fft(g, dy, (cv_fft){record->op.fft.axes, !record->op.fft.inverse}));
}

cv_value cv_op_fft(cv_graph *g, cv_value x, cv_fft fft)
{
    x = cv_op_promote(g, x);
    return cv_graph_record(g, (cv_record){.op = {.kind = CV_OP_FFT, .fft = fft}, .in = {x}, .adjoint = fft_adjoint},
                           *x);
}

/* dx = dy - softmax(x) sum(dy) */
static void log_softmax_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_value shares = cv_op_unary(g, CV_MAP_EXP, record->out[0]);
    cv_value spread = cv_op_binary(g, CV_MAP_SCALE, shares, cv_op_sum(g, dy, 1));
    cv_graph_accumulate(g, record->in[0], cv_op_binary(g, CV_MAP_SUB, dy, spread));
}

static cv_value record_on_classes(cv_graph *g, cv_op_kind kind, cv_value x, int64_t results, cv_adjoint *adjoint)
{
    x = cv_op_channels_last(g, x);
    cv_lines lines = {cv_shape_count(cv_shape_without(x->shape, 0)), x->shape.dim[0]};
    cv_type type = *x;
    type.shape.dim[0] = results;
    return cv_graph_record(g, (cv_record){.op = {.kind = kind, .lines = lines}, .in = {x}, .adjoint = adjoint}, type);
}

cv_value cv_op_log_softmax(cv_graph *g, cv_value x)
{
    return record_on_classes(g, CV_OP_LOG_SOFTMAX, x, x->shape.dim[0], log_softmax_adjoint);
}

cv_value cv_op_argmax(cv_graph *g, cv_value x)
{
    return record_on_classes(g, CV_OP_ARGMAX, x, 1, NULL);
}
