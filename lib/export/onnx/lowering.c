#include "export/onnx/lowering.h"

#include <assert.h>

cv_onnx_value cv_onnx_operand(cv_onnx_translation *t, cv_value x)
{
    int id = cv_info(x)->id;
    if (!t->values[id].re) {
        assert(t->numbers[id] && x->dtype != CV_F64);
        cv_onnx_list lengths = cv_onnx_lengths(1, x->shape);
        t->values[id] = cv_onnx_constant_value(t->model, lengths, x->dtype == CV_C64, t->numbers[id]);
    }
    return t->values[id];
}

static cv_onnx_value repeat_rows(cv_onnx_translation *t, cv_value x, int64_t rows_per_sample)
{
    cv_onnx_model *m = t->model;
    cv_onnx_value value = cv_onnx_operand(t, x);
    if (t->has_all_rows[cv_info(x)->id])
        return value;

    /* The lengths are (batch size, 1, 1, ...) times (rows of a sample, its shape). */
    cv_onnx_list ones = {.count = x->shape.ndim};
    for (int axis = 0; axis < ones.count; axis++)
        ones.at[axis] = 1;
    cv_onnx_value factors = {t->batch_size};
    if (ones.count > 0)
        factors = cv_onnx_concat(m, factors, (cv_onnx_value){cv_onnx_integers(m, ones)}, 0);

    cv_onnx_tensor *of_a_sample = cv_onnx_integers(m, cv_onnx_lengths(rows_per_sample, x->shape));
    cv_onnx_tensor *lengths = cv_onnx_binary(m, "Mul", factors.re, of_a_sample);
    return cv_onnx_on_parts(m, value, (cv_onnx_node){"Expand", {NULL, lengths}});
}

cv_onnx_value cv_onnx_operand_in_rows(cv_onnx_translation *t, cv_value x)
{
    return repeat_rows(t, x, cv_info(x)->rows_per_sample);
}

cv_onnx_value cv_onnx_operand_for(cv_onnx_translation *t, cv_value x, cv_value result)
{
    if (!t->has_all_rows[cv_info(result)->id])
        return cv_onnx_operand(t, x);
    return repeat_rows(t, x, cv_info(result)->rows_per_sample);
}

cv_onnx_value cv_onnx_weight(cv_onnx_translation *t, cv_value x)
{
    assert(x->scope == CV_SHARED && x->shape.ndim > 0);
    cv_onnx_list lengths = cv_onnx_lengths(x->shape.dim[0], cv_shape_without(x->shape, 0));
    return cv_onnx_regroup(t->model, cv_onnx_operand(t, x), lengths);
}

cv_onnx_value cv_onnx_align(cv_onnx_model *m, cv_onnx_value x, cv_shape from, cv_shape to)
{
    if (from.ndim == to.ndim)
        return x;

    while (from.ndim < to.ndim)
        from = cv_shape_in_rows(1, from);
    return cv_onnx_reshape(m, x, from);
}

cv_onnx_value cv_onnx_broadcast(cv_onnx_model *m, cv_onnx_value x, cv_shape from, cv_shape to)
{
    x = cv_onnx_align(m, x, from, to);
    if (cv_shape_count(from) == cv_shape_count(to))
        return x;

    cv_onnx_tensor *lengths = cv_onnx_integers(m, cv_onnx_lengths(1, to));
    return cv_onnx_on_parts(m, x, (cv_onnx_node){"Expand", {NULL, lengths}});
}

void cv_onnx_give_all_rows(cv_onnx_translation *t, cv_value result)
{
    t->has_all_rows[cv_info(result)->id] = true;
}

const cv_node *cv_onnx_maker(cv_value x, const char *op)
{
    const cv_node *maker = cv_info(x)->maker;
    return maker && cv_equal(maker->op->name, op) ? maker : NULL;
}

cv_onnx_value cv_onnx_refuse(cv_onnx_translation *t, const char *reason)
{
    cv_onnx_model *m = t->model;
    if (!m->has_failed)
        cv_refuse(m->err, "ONNX cannot hold this, because %s", reason);
    m->has_failed = true;
    return (cv_onnx_value){&m->stand_in, &m->stand_in};
}
