#include "ops/fft/fft.h"
#include "ir/ir.h"
#include "math/elementary.h"
#include "ops/list.h"
#include "ops/map/map.h"

cv_value cv_op_fft(cv_graph *g, cv_value x, cv_fft fft)
{
    x = cv_op_promote(g, x);
    return cv_graph_record(g, (cv_node){.op = &cv_fft_op, .attributes = &fft, .in = {x}}, *x);
}

/* The kernels take either layout. */
static cv_value lay_out(cv_graph *g, const cv_node *node)
{
    return cv_graph_append(g, *node, *node->in[0]);
}

/* Unnormalised, each direction is the adjoint of the other. */
static void adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    const cv_fft *forward = node->attributes;
    cv_fft back = {.axes = forward->axes, .inverse = !forward->inverse};
    cv_graph_add_gradient(g, node->in[0], cv_op_fft(g, dy, back));
}

/* By convention, 5 n log2 n for a transform of n points. */
static double flops(const cv_node *node)
{
    const cv_fft *fft = node->attributes;
    cv_shape shape = node->out[0]->shape;

    double points = 1;
    for (int axis = 0; axis < shape.ndim; axis++)
        if (fft->axes >> axis & 1)
            points *= (double)shape.dim[axis];
    return 5 * (double)cv_shape_count(shape) * cv_double_log(points) / cv_double_log(2);
}

const cv_op_def cv_fft_op = {
    .name = "fft",
    .primitive = CV_OP_FFT,
    .attribute_size = sizeof(cv_fft),
    .lay_out = lay_out,
    .adjoint = adjoint,
    .flops = flops,
};
