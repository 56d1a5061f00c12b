#include "ops/resample/resample.h"
#include "ir/ir.h"
#include "ops/copy/broadcast.h"
#include "ops/copy/shapes.h"
#include "ops/flops.h"
#include "ops/list.h"
#include "ops/map/map.h"

/* Resampling */

cv_value cv_op_resample(cv_graph *g, cv_value x, int axis, int64_t length, int64_t taps, const cv_tap *table)
{
    cv_shape table_shape = {.ndim = 3, .dim = {length, taps, sizeof(cv_tap) / sizeof(float)}};
    cv_value constant = cv_graph_add_constant(g, CV_F32, table_shape, table);

    cv_along along = {.axis = axis, .out = length, .taps = taps};
    return cv_record_along(g, (cv_node){.op = &cv_resample_op, .attributes = &along, .in = {x, constant}});
}

cv_value cv_op_cycle(cv_graph *g, cv_value x, int axis, int64_t length, int64_t start, int64_t stride)
{
    cv_tap *table = cv_graph_alloc(g, length, sizeof(cv_tap));
    if (!table)
        return x;

    int64_t period = x->shape.dim[axis];
    for (int64_t i = 0; i < length; i++) {
        int64_t index = (start + stride * i) % period;
        if (index < 0)
            index += period;
        table[i] = (cv_tap){.index = (int32_t)index, .weight = 1};
    }
    return cv_op_resample(g, x, axis, length, 1, table);
}

/* The table of the transposed matrix, with each row in ascending order. Its rows have `*taps` entries. */
static const cv_tap *transpose_table(cv_graph *g, const cv_along *along, const cv_tap *table, int64_t *taps)
{
    int64_t entries = along->out * along->taps;
    int64_t *row_lengths = cv_graph_alloc(g, along->in, sizeof(int64_t));
    if (!row_lengths)
        return NULL;

    *taps = 1;
    for (int64_t i = 0; i < entries; i++) {
        if (table[i].index < 0)
            continue;
        row_lengths[table[i].index]++;
        *taps = cv_max(*taps, row_lengths[table[i].index]);
    }

    cv_tap *transposed = cv_graph_alloc(g, along->in * *taps, sizeof(cv_tap));
    if (!transposed)
        return NULL;
    for (int64_t i = 0; i < along->in * *taps; i++)
        transposed[i].index = -1;

    /* Each row is filled from its end. */
    for (int64_t i = entries - 1; i >= 0; i--) {
        int32_t row = table[i].index;
        if (row < 0)
            continue;
        row_lengths[row]--;
        transposed[row * *taps + row_lengths[row]] = (cv_tap){(int32_t)(i / along->taps), table[i].weight};
    }
    return transposed;
}

/* Resampling multiplies by a sparse real matrix, so its adjoint resamples by the transpose. */
static void resample_adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    const cv_along *along = node->attributes;
    int64_t taps = 0;
    const cv_tap *transposed = transpose_table(g, along, cv_info(node->in[1])->constant, &taps);
    if (transposed)
        cv_graph_add_gradient(g, node->in[0], cv_op_resample(g, dy, along->axis, along->in, taps, transposed));
}

static double resample_flops(const cv_node *node)
{
    const cv_along *along = node->attributes;
    return 2 * cv_result_numbers(node) * (double)along->taps;
}

const cv_op_def cv_resample_op = {
    .name = "resample",
    .primitive = CV_OP_RESAMPLE,
    .attribute_size = sizeof(cv_along),
    .lay_out = cv_lay_out_along,
    .adjoint = resample_adjoint,
    .flops = resample_flops,
};

/* Shifting */

cv_value cv_op_shift(cv_graph *g, cv_value x, int axis, cv_value amount)
{
    cv_along along = {.axis = axis, .out = x->shape.dim[axis]};
    x = cv_op_for_each_sample(g, x);
    amount = cv_op_for_each_sample(g, amount);
    return cv_record_along(g, (cv_node){.op = &cv_shift_op, .attributes = &along, .in = {x, amount}});
}

/* The gradient rolls back. The amount is a whole number, so it has none. */
static void shift_adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    const cv_along *along = node->attributes;
    cv_value back = cv_op_times(g, node->in[1], -1);
    cv_graph_add_gradient(g, node->in[0], cv_op_shift(g, dy, along->axis, back));
}

const cv_op_def cv_shift_op = {
    .name = "shift",
    .primitive = CV_OP_SHIFT,
    .attribute_size = sizeof(cv_along),
    .lay_out = cv_lay_out_along,
    .adjoint = shift_adjoint,
};

/* Joining */

cv_value cv_op_concat(cv_graph *g, cv_value a, cv_value b, int axis)
{
    bool agree_elsewhere = a->shape.ndim == b->shape.ndim &&
                           cv_shape_equal(cv_shape_without(a->shape, axis), cv_shape_without(b->shape, axis));
    if (!agree_elsewhere)
        return cv_graph_refuse(g, "the shapes %s and %s may differ only along axis %d", cv_shape_text(a->shape).text,
                               cv_shape_text(b->shape).text, axis);

    if (a->dtype != b->dtype) {
        a = cv_op_promote(g, a);
        b = cv_op_promote(g, b);
    }
    if (a->scope != b->scope) {
        a = cv_op_for_each_sample(g, a);
        b = cv_op_for_each_sample(g, b);
    }

    cv_along along = {.axis = axis, .out = a->shape.dim[axis] + b->shape.dim[axis]};
    return cv_record_along(g, (cv_node){.op = &cv_concat_op, .attributes = &along, .in = {a, b}});
}

/* If either input is channels-last, both become so. */
static cv_value lay_out_concat(cv_graph *g, const cv_node *node)
{
    cv_node alike = *node;
    if (node->in[0]->channels_last || node->in[1]->channels_last) {
        alike.in[0] = cv_op_channels_last(g, node->in[0]);
        alike.in[1] = cv_op_channels_last(g, node->in[1]);
    }
    return cv_lay_out_along(g, &alike);
}

static void concat_adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    const cv_along *along = node->attributes;
    cv_graph_add_gradient(g, node->in[0], cv_op_narrow(g, dy, along->axis, 0, along->in));
    cv_graph_add_gradient(g, node->in[1], cv_op_narrow(g, dy, along->axis, along->in, along->out - along->in));
}

const cv_op_def cv_concat_op = {
    .name = "concat",
    .primitive = CV_OP_CONCAT,
    .attribute_size = sizeof(cv_along),
    .lay_out = lay_out_concat,
    .adjoint = concat_adjoint,
};
