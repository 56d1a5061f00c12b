/* Recording what moves or blends the entries along one axis, and the adjoints. */
#include "graph/internal.h"

cv_along cv_along_of(cv_value x, int axis, int64_t length)
{
    int64_t strides[CV_MAX_AXES] = {1}, size = x->shape.dim[axis];
    cv_type_strides(x, strides);
    return (cv_along){cv_shape_count(x->shape) / (size * strides[axis]), size, length,
                      strides[axis] * cv_dtype_parts(x->dtype)};
}

static cv_value record_along(cv_graph *g, cv_record record, int axis, int64_t length)
{
    cv_type type = *record.in[0];
    if (g->failed)
        return record.in[0];
    int64_t taps = record.op.along.taps;
    record.op.along = cv_along_of(record.in[0], axis, length);
    record.op.along.taps = taps;
    record.axis = axis;
    type.shape.dim[axis] = length;
    return cv_graph_record(g, record, type);
}

static void concat_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    const cv_along *op = &record->op.along;
    cv_graph_accumulate(g, record->in[0], cv_op_narrow(g, dy, record->axis, 0, op->in));
    cv_graph_accumulate(g, record->in[1], cv_op_narrow(g, dy, record->axis, op->in, op->out - op->in));
}

cv_value cv_op_concat(cv_graph *g, cv_value a, cv_value b, int axis)
{
    if (a->shape.ndim != b->shape.ndim ||
        !cv_shape_equal(cv_shape_without(a->shape, axis), cv_shape_without(b->shape, axis)))
        return cv_graph_refuse(g, "the shapes %s and %s may differ only along axis %d", cv_shape_text(a->shape).text,
                               cv_shape_text(b->shape).text, axis);
    if (a->dtype != b->dtype) {
        a = cv_op_promote(g, a);
        b = cv_op_promote(g, b);
    }
    cv_value (*lay_out)(cv_graph *, cv_value) =
        a->channels_last || b->channels_last ? cv_op_channels_last : cv_op_row_major;
    a = lay_out(g, a);
    b = lay_out(g, b);
    return record_along(g, (cv_record){.op.kind = CV_OP_CONCAT, .in = {a, b}, .adjoint = concat_adjoint}, axis,
                        a->shape.dim[axis] + b->shape.dim[axis]);
}

/* The adjoint resamples too, by the transposed table. */
static void resample_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    const cv_along *op = &record->op.along;
    const cv_tap *table = cv_entry_of(record->in[1])->constant;
    int64_t *uses = cv_graph_alloc(g, op->in, sizeof(int64_t)), taps = 1;
    for (int64_t i = 0; uses && i < op->out * op->taps; i++)
        if (table[i].index >= 0)
            taps = cv_max(taps, ++uses[table[i].index]);
    cv_tap *transposed = cv_graph_alloc(g, op->in * taps, sizeof(cv_tap));
    if (!uses || !transposed)
        return;
    for (int64_t i = 0; i < op->in * taps; i++)
        transposed[i].index = -1;
    for (int64_t i = op->out * op->taps - 1; i >= 0; i--)
        if (table[i].index >= 0)
            transposed[table[i].index * taps + --uses[table[i].index]] =
                (cv_tap){(int32_t)(i / op->taps), table[i].weight};
    cv_graph_accumulate(g, record->in[0], cv_op_resample(g, dy, record->axis, op->in, taps, transposed));
}

cv_value cv_op_resample(cv_graph *g, cv_value x, int axis, int64_t length, int64_t taps, const cv_tap *table)
{
    cv_value constant =
        cv_graph_add_constant(g, CV_F32, (cv_shape){3, {length, taps, sizeof(cv_tap) / sizeof(float)}}, table);
    return record_along(g,
                        (cv_record){.op = {.kind = CV_OP_RESAMPLE, .along.taps = taps},
                                    .in = {x, constant},
                                    .adjoint = resample_adjoint},
                        axis, length);
}

cv_value cv_op_cycle(cv_graph *g, cv_value x, int axis, int64_t length, int64_t start, int64_t step)
{
    cv_tap *table = cv_graph_alloc(g, length, sizeof(cv_tap));
    for (int64_t i = 0, n = x->shape.dim[axis]; table && i < length; i++)
        table[i] = (cv_tap){(int32_t)(((start + step * i) % n + n) % n), 1};
    return cv_op_resample(g, x, axis, length, 1, table);
}

cv_value cv_op_shift(cv_graph *g, cv_value x, int axis, cv_value amount)
{
    return record_along(g, (cv_record){.op.kind = CV_OP_SHIFT, .in = {x, amount}}, axis, x->shape.dim[axis]);
}
