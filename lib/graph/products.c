/* Recording matrix products, the FFT and softmax, and their adjoints. */
#include "graph/internal.h"

static cv_value record_product(cv_graph *g, cv_op_kind kind, cv_gemm gemm, cv_value a, cv_value b, cv_type type,
                               cv_adjoint *adjoint)
{
    return cv_graph_record(g, (cv_record){.op = {.kind = kind, .gemm = gemm}, .in = {a, b}, .adjoint = adjoint}, type);
}

/* y = x W^T, so dW = dy^T conj(x) and dx = dy conj(W). */
static void linear_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_value x = record->in[0], weight = record->in[1];
    cv_gemm forward = record->op.gemm;
    if (cv_needs_gradient(weight)) {
        cv_gemm gemm = {forward.n, forward.k, forward.m, .transpose_a = true, .conjugate_b = true};
        cv_graph_accumulate(
            g, weight,
            record_product(g, CV_OP_GEMM, gemm, dy, cv_graph_recall(g, x), cv_type_in(CV_PARTIAL, weight), NULL));
    }
    if (cv_needs_gradient(x)) {
        cv_gemm gemm = {forward.m, forward.k, forward.n, .conjugate_b = true};
        cv_graph_accumulate(g, x, record_product(g, CV_OP_GEMM, gemm, dy, weight, *x, NULL));
    }
}

cv_value cv_op_linear(cv_graph *g, cv_value x, cv_value weight)
{
    x = cv_op_row_major(g, x);
    if (g->failed)
        return x;
    int64_t outputs = weight->shape.dim[0], inputs = weight->shape.dim[1];
    cv_type type = *x;
    type.shape.dim[type.shape.ndim - 1] = outputs;
    cv_gemm gemm = {cv_shape_count(x->shape) / inputs, outputs, inputs, .transpose_b = true};
    return record_product(g, CV_OP_GEMM, gemm, x, weight, type, linear_adjoint);
}

/* C = A B, so dB = A^H dC and dA = dC B^H. */
static void matmul_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_value a = record->in[0], b = record->in[1];
    cv_gemm forward = record->op.gemm,
            back = {forward.k, forward.n, forward.m, .transpose_a = true, .conjugate_a = true, .count = forward.count};
    if (cv_needs_gradient(b))
        cv_graph_accumulate(g, b, record_product(g, CV_OP_MATMUL, back, a, dy, *b, NULL));
    if (!cv_needs_gradient(a))
        return;
    if (b->dtype == CV_C64)
        b = cv_op_unary(g, CV_MAP_CONJ, b);
    cv_graph_accumulate(g, a, cv_op_matmul(g, dy, cv_op_permute(g, b, (int[]){0, 2, 1})));
}

cv_value cv_op_matmul(cv_graph *g, cv_value a, cv_value b)
{
    a = cv_op_row_major(g, a);
    b = cv_op_row_major(g, b);
    cv_gemm gemm = {a->shape.dim[1], b->shape.dim[2], a->shape.dim[2], .count = a->shape.dim[0]};
    return record_product(g, CV_OP_MATMUL, gemm, a, b,
                          (cv_type){a->dtype, CV_ROWS, false, {3, {gemm.count, gemm.m, gemm.n}}}, matmul_adjoint);
}

cv_value cv_op_transform(cv_graph *g, cv_value x, int axis, cv_value matrix)
{
    if (g->failed)
        return x;
    cv_type type = *x;
    cv_along along = cv_along_of(x, axis, type.shape.dim[axis] = matrix->shape.dim[0]);
    cv_gemm gemm = {along.out, along.inner / cv_dtype_parts(x->dtype), along.in, .count = along.outer};
    return record_product(g, CV_OP_MATMUL, gemm, matrix, x, type, matmul_adjoint);
}

/* y = x W, so dW = x^H dy and dx = dy W^H. */
static void mix_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_value x = record->in[0], weight = record->in[1];
    cv_gemm forward = record->op.gemm;
    cv_gemm to_weight = {forward.k, forward.n, 1, .transpose_a = true, .conjugate_a = true, .count = forward.count};
    cv_gemm to_x = {1, forward.k, forward.n, .transpose_b = true, .conjugate_b = true, .count = forward.count};
    cv_graph_accumulate(g, weight,
                        record_product(g, CV_OP_MIX, to_weight, x, dy, cv_type_in(CV_PARTIAL, weight), NULL));
    cv_graph_accumulate(g, x, record_product(g, CV_OP_MIX, to_x, dy, weight, *x, NULL));
}

cv_value cv_op_mix(cv_graph *g, cv_value x, cv_value weight)
{
    x = cv_op_row_major(g, x);
    cv_gemm gemm = {1, weight->shape.dim[1], weight->shape.dim[0],
                    .count = cv_shape_count(cv_shape_without(x->shape, 0))};
    cv_type type = *x;
    type.shape.dim[0] = gemm.n;
    return record_product(g, CV_OP_MIX, gemm, x, weight, type, mix_adjoint);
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
