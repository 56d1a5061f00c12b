/* The ops that only move, repeat or choose elements. */
#include "ops/copy/shapes.h"
#include "export/onnx/lowering.h"
#include "ops/lookup/lookup.h"
#include "ops/resample/along.h"
#include "ops/resample/roll.h"

/* A reshape to the other type takes the same floats, in which the parts alternate. */
static cv_onnx_value lower_reshape(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_model *m = t->model;
    cv_value from = node->in[0];
    cv_value to = node->out[0];
    cv_onnx_value x = cv_onnx_operand(t, from);

    if (from->dtype == CV_C64 && to->dtype == CV_F32)
        x = cv_onnx_join_parts(m, x, 1 + from->shape.ndim);
    if (from->dtype == CV_F32 && to->dtype == CV_C64) {
        x = cv_onnx_reshape(m, x, (cv_shape){2, {cv_shape_count(to->shape), 2}});
        x = cv_onnx_split_parts(m, x, 2);
    }
    return cv_onnx_reshape(m, x, to->shape);
}

static cv_onnx_value lower_broadcast(cv_onnx_translation *t, const cv_node *node)
{
    cv_value x = node->in[0];
    return cv_onnx_broadcast(t->model, cv_onnx_operand(t, x), x->shape, node->out[0]->shape);
}

static cv_onnx_value lower_permute(cv_onnx_translation *t, const cv_node *node)
{
    const cv_permutation *permutation = node->attributes;
    cv_value x = node->in[0];

    cv_onnx_list order = {.count = 1 + x->shape.ndim};
    for (int axis = 0; axis < x->shape.ndim; axis++)
        order.at[1 + axis] = 1 + permutation->order[axis];
    return cv_onnx_transpose(t->model, cv_onnx_operand(t, x), order);
}

static cv_onnx_value lower_narrow(cv_onnx_translation *t, const cv_node *node)
{
    const cv_axis_stretch *stretch = node->attributes;
    cv_onnx_value x = cv_onnx_operand(t, node->in[0]);

    /* This would drop the first state of a scan's history, which loops.c never puts there. */
    if (cv_onnx_maker(node->in[0], "put"))
        return x;

    /* An end of -1 would be the last entry. */
    int64_t end = stretch->start + node->out[0]->shape.dim[stretch->axis] * stretch->step;
    if (end < 0)
        end = INT64_MIN;
    return cv_onnx_slice(t->model, x, 1 + stretch->axis, stretch->start, end, stretch->step);
}

static cv_onnx_value lower_pad(cv_onnx_translation *t, const cv_node *node)
{
    const cv_axis_stretch *stretch = node->attributes;
    cv_shape padded = node->out[0]->shape;
    cv_onnx_lines lines = cv_onnx_lines_along(node->in[0]->shape, stretch->axis);
    int64_t after = padded.dim[stretch->axis] - lines.length - stretch->start;

    cv_onnx_value y = cv_onnx_pad(t->model, cv_onnx_operand(t, node->in[0]), lines, stretch->start, after);
    return cv_onnx_reshape(t->model, y, padded);
}

static cv_onnx_value lower_concat(cv_onnx_translation *t, const cv_node *node)
{
    const cv_along *along = node->attributes;
    cv_onnx_value a = cv_onnx_operand_for(t, node->in[0], node->out[0]);
    cv_onnx_value b = cv_onnx_operand_for(t, node->in[1], node->out[0]);
    return cv_onnx_concat(t->model, a, b, 1 + along->axis);
}

static cv_onnx_value lower_roll(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_model *m = t->model;
    const cv_roll *roll = node->attributes;
    cv_onnx_value x = cv_onnx_operand(t, node->in[0]);

    for (int axis = 0; axis < roll->ndim; axis++) {
        if (roll->shift[axis] == 0)
            continue;
        int64_t cut = roll->size[axis] - roll->shift[axis];
        cv_onnx_value wrapped = cv_onnx_slice(m, x, 1 + axis, cut, roll->size[axis], 1);
        cv_onnx_value moved = cv_onnx_slice(m, x, 1 + axis, 0, cut, 1);
        x = cv_onnx_concat(m, wrapped, moved, 1 + axis);
    }
    return cv_onnx_times(m, x, roll->scale);
}

/* Gather would take a negative label from the end, and Cast would round a fraction. Such a label becomes one past the
 * last row, which fails the run, as it does in cvtrain. */
static cv_onnx_tensor *rows_of_labels(cv_onnx_model *m, cv_onnx_tensor *labels, int64_t rows)
{
    cv_onnx_tensor *nearest = cv_onnx_binary_with(m, "Max", cv_onnx_unary(m, "Floor", labels), 0);
    nearest = cv_onnx_binary_with(m, "Min", nearest, (double)rows);
    cv_onnx_tensor *is_good = cv_onnx_binary(m, "Equal", labels, nearest);

    cv_onnx_tensor *past_the_last = cv_onnx_scalar(m, CV_ONNX_FLOAT, (double)rows);
    return cv_onnx_cast(m, cv_onnx_where(m, is_good, labels, past_the_last), CV_ONNX_INT64);
}

static cv_onnx_value one_hot(cv_onnx_model *m, cv_onnx_tensor *rows, int64_t classes)
{
    float *counting = cv_onnx_alloc(m, classes, sizeof *counting);
    for (int64_t i = 0; counting && i < classes; i++)
        counting[i] = (float)i;
    cv_onnx_tensor *as_row = cv_onnx_constant(m, CV_ONNX_FLOAT, (cv_onnx_list){1, {classes}}, counting);
    cv_onnx_tensor *as_column = cv_onnx_constant(m, CV_ONNX_FLOAT, (cv_onnx_list){2, {classes, 1}}, counting);

    cv_onnx_value chosen = cv_onnx_gather(m, (cv_onnx_value){as_column}, 0, rows);
    cv_onnx_tensor *is_chosen = cv_onnx_binary(m, "Equal", chosen.re, as_row);
    return (cv_onnx_value){cv_onnx_cast(m, is_chosen, CV_ONNX_FLOAT)};
}

static cv_onnx_value lower_lookup(cv_onnx_translation *t, const cv_node *node)
{
    const cv_lookup *lookup = node->attributes;
    cv_onnx_tensor *rows = rows_of_labels(t->model, cv_onnx_operand(t, node->in[0]).re, lookup->rows);
    if (!node->in[1])
        return one_hot(t->model, rows, lookup->rows);
    return cv_onnx_gather(t->model, cv_onnx_weight(t, node->in[1]), 0, rows);
}

const cv_onnx_lowering cv_onnx_shape_lowerings[] = {
    {"reshape", lower_reshape},
    {"broadcast", lower_broadcast},
    {"permute", lower_permute},
    {"narrow", lower_narrow},
    {"pad", lower_pad},
    {"concat", lower_concat},
    {"roll", lower_roll},
    {"lookup", lower_lookup},
    {0},
};
