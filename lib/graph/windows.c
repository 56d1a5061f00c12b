/* Recording sliding windows, and their adjoints. */
#include "graph/internal.h"

static cv_value record_window(cv_graph *g, cv_op_kind kind, const cv_record *forward, cv_value a, cv_value b,
                              cv_type type)
{
    return cv_graph_record(g, (cv_record){.op = {.kind = kind, .window = forward->op.window}, .in = {a, b}}, type);
}

static void conv_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_value x = record->in[0], weight = record->in[1], bias = record->in[2];
    if (cv_needs_gradient(bias))
        cv_graph_accumulate(g, bias, cv_op_sum_pixels(g, dy));
    if (cv_needs_gradient(weight))
        cv_graph_accumulate(g, weight,
                            record_window(g, CV_OP_CONV_WEIGHT_GRAD, record, cv_graph_recall(g, x), dy,
                                          cv_type_in(CV_PARTIAL, weight)));
    if (cv_needs_gradient(x))
        cv_graph_accumulate(g, x, record_window(g, CV_OP_CONV_INPUT_GRAD, record, dy, weight, *x));
}

static cv_type window_result(cv_value x, const cv_window *window)
{
    cv_type type = {x->dtype, CV_ROWS, true, {1 + window->ndim, {window->out_channels}}};
    for (int i = 0; i < window->ndim; i++)
        type.shape.dim[1 + i] = window->out[3 - window->ndim + i];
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

/* With u = conj(weight), y is the adjoint of the convolution by u, so the roles of x and dy are exchanged. */
static void conv_transpose_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_value x = record->in[0], u = record->in[1];
    if (cv_needs_gradient(u))
        cv_graph_accumulate(
            g, u,
            record_window(g, CV_OP_CONV_WEIGHT_GRAD, record, dy, cv_graph_recall(g, x), cv_type_in(CV_PARTIAL, u)));
    if (cv_needs_gradient(x))
        cv_graph_accumulate(g, x, record_window(g, CV_OP_CONV, record, dy, u, *x));
}

cv_value cv_op_conv_transpose(cv_graph *g, cv_value x, cv_value weight, const cv_window *window)
{
    cv_window back = {window->ndim, .out_channels = window->in_channels};
    memcpy(back.out, window->in, sizeof back.out);
    x = cv_op_channels_last(g, x);
    if (weight->dtype == CV_C64)
        weight = cv_op_unary(g, CV_MAP_CONJ, weight);
    cv_record record = {
        .op = {.kind = CV_OP_CONV_INPUT_GRAD, .window = *window}, .in = {x, weight}, .adjoint = conv_transpose_adjoint};
    return cv_graph_record(g, record, window_result(x, &back));
}

static void max_pool_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_graph_accumulate(g, record->in[0],
                        record_window(g, CV_OP_MAX_POOL_GRAD, record, dy, record->out[1], *record->in[0]));
}

cv_value cv_op_max_pool(cv_graph *g, cv_value x, const cv_window *window)
{
    if (cv_volume(window->kernel) > 1 << 24)
        return cv_graph_refuse(g, "a window is limited to 2^24 elements");
    cv_record record = {.op = {.kind = CV_OP_MAX_POOL, .window = *window},
                        .in = {cv_op_channels_last(g, x)},
                        .adjoint = max_pool_adjoint};
    cv_type types[] = {window_result(x, window), window_result(x, window)};
    types[1].dtype = CV_F32;
    return cv_graph_record_many(g, record, types, 2)->out[0];
}
