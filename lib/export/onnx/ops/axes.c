/* The ops that sum, blend or compare the entries along axes. */
#include "export/onnx/lowering.h"
#include "ops/cumsum/cumsum.h"
#include "ops/resample/resample.h"

/* Sums */

/* The axes stay, with length 1. */
static cv_onnx_value sum_over(cv_onnx_model *m, cv_onnx_value x, cv_onnx_list axes)
{
    if (axes.count == 0)
        return x;
    return cv_onnx_on_parts(m, x, (cv_onnx_node){"ReduceSum", {NULL, cv_onnx_integers(m, axes)}});
}

/* The whole batch is one slice, so a partial sum goes over all the rows. */
static cv_onnx_value lower_sum(cv_onnx_translation *t, const cv_node *node)
{
    const unsigned *summed = node->attributes;
    cv_value x = node->in[0];

    cv_onnx_list axes = {0};
    bool is_over_rows = node->out[0]->scope == CV_PARTIAL;
    if (is_over_rows)
        axes.at[axes.count++] = 0;
    for (int axis = 0; axis < x->shape.ndim; axis++)
        if (*summed >> axis & 1)
            axes.at[axes.count++] = 1 + axis;

    if (!is_over_rows)
        return sum_over(t->model, cv_onnx_operand(t, x), axes);
    cv_onnx_value total = sum_over(t->model, cv_onnx_operand_in_rows(t, x), axes);
    return cv_onnx_reshape(t->model, total, node->out[0]->shape);
}

static cv_onnx_value lower_sum_slices(cv_onnx_translation *t, const cv_node *node)
{
    return cv_onnx_operand(t, node->in[0]);
}

static cv_onnx_value lower_cumsum(cv_onnx_translation *t, const cv_node *node)
{
    const cv_cumsum *cumsum = node->attributes;
    cv_onnx_value x = cv_onnx_operand(t, node->in[0]);

    cv_onnx_tensor *axis = cv_onnx_scalar(t->model, CV_ONNX_INT64, 1 + cumsum->axis);
    cv_onnx_node sum = {"CumSum", {NULL, axis}, {{"reverse", .integer = cumsum->is_reversed}}};
    return cv_onnx_on_parts(t->model, x, sum);
}

/* Resampling */

/* A resampling table as two matrices (out, taps). A tap that a row lacks reads a zero, put after the end of the line.
 */
typedef struct {
    int32_t *indices;
    float *weights;
    bool lacks_taps, has_weights;
} tap_matrices;

static tap_matrices split_table(cv_onnx_model *m, const cv_along *along, const cv_tap *table, int64_t length)
{
    tap_matrices split = {0};
    split.indices = cv_onnx_alloc(m, along->out * along->taps, sizeof *split.indices);
    split.weights = cv_onnx_alloc(m, along->out * along->taps, sizeof *split.weights);
    if (!split.indices || !split.weights)
        return split;

    for (int64_t row = 0; row < along->out; row++) {
        bool has_ended = false;
        for (int64_t i = row * along->taps; i < (row + 1) * along->taps; i++) {
            has_ended |= table[i].index == CV_NO_TAP;
            split.indices[i] = has_ended ? (int32_t)length : table[i].index;
            split.weights[i] = has_ended ? 1 : table[i].weight;

            split.lacks_taps |= has_ended;
            split.has_weights |= split.weights[i] != 1;
        }
    }
    return split;
}

static cv_onnx_value lower_resample(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_model *m = t->model;
    const cv_along *along = node->attributes;
    cv_onnx_lines lines = cv_onnx_lines_along(node->in[0]->shape, along->axis);
    tap_matrices table = split_table(m, along, cv_info(node->in[1])->constant, lines.length);

    cv_onnx_value x = cv_onnx_operand(t, node->in[0]);
    if (table.lacks_taps)
        x = cv_onnx_pad(m, x, lines, 0, 1);
    else
        x = cv_onnx_reshape(m, x, cv_onnx_shape_of_lines(lines));

    /* (rows, outer, out, taps, inner) */
    cv_onnx_list lengths = {2, {along->out, along->taps}};
    cv_onnx_value y = cv_onnx_gather(m, x, 2, cv_onnx_constant(m, CV_ONNX_INT32, lengths, table.indices));
    if (table.has_weights) {
        lengths.at[lengths.count++] = 1;
        y = cv_onnx_combine(m, "Mul", y, (cv_onnx_value){cv_onnx_constant(m, CV_ONNX_FLOAT, lengths, table.weights)});
    }
    if (along->taps > 1)
        y = sum_over(m, y, (cv_onnx_list){1, {3}});
    return cv_onnx_reshape(m, y, node->out[0]->shape);
}

/* Comparing */

static cv_onnx_value lower_largest(cv_onnx_translation *t, const cv_node *node)
{
    const cv_along *along = node->attributes;
    cv_onnx_list axes = {1, {1 + along->axis}};
    cv_onnx_node largest = {"ReduceMax", .attributes = {{"axes", CV_ONNX_LIST, .list = &axes}}};
    return cv_onnx_on_parts(t->model, cv_onnx_operand(t, node->in[0]), largest);
}

static cv_onnx_value lower_log_softmax(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_node log_softmax = {"LogSoftmax", .attributes = {{"axis", .integer = 1}}};
    return cv_onnx_on_parts(t->model, cv_onnx_operand(t, node->in[0]), log_softmax);
}

const cv_onnx_lowering cv_onnx_axis_lowerings[] = {
    {"sum", lower_sum},
    {"sum_slices", lower_sum_slices},
    {"cumsum", lower_cumsum},
    {"resample", lower_resample},
    {"largest", lower_largest},
    {"log_softmax", lower_log_softmax},
    {0},
};
