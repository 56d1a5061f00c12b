#include "objective/loss.h"
#include "ops/ops.h"

#include <inttypes.h>

cv_value cv_loss_fit_target(cv_graph *g, cv_value y, cv_shape shape, cv_value output)
{
    if (!cv_shape_equal(cv_shape_squeezed(y->shape), cv_shape_squeezed(shape)))
        return cv_graph_refuse(g, "the output has shape %s, so y must have %s, but it has %s",
                               cv_shape_text(output->shape).text, cv_shape_text(shape).text,
                               cv_shape_text(y->shape).text);
    return cv_op_reshape(g, y, shape);
}

void cv_loss_weigh_evenly(cv_graph *g, cv_loss *loss)
{
    loss->sample_weight = cv_shape_count(loss->terms->shape);
    loss->weights = cv_op_fill(g, (cv_shape){0}, (double)loss->sample_weight);
}

bool cv_loss_compare_values(cv_graph *g, cv_loss *loss, const cv_operands *operands)
{
    cv_value output = operands->output;
    if (!operands->target) {
        cv_graph_refuse(g, "needs y in the data, or a target such as `target: input` or `target: 0`");
        return false;
    }

    loss->target = cv_loss_fit_target(g, operands->target, output->shape, output);
    loss->error = cv_op_sub(g, output, loss->target);
    return !cv_graph_failed(g);
}

static bool expect_real(cv_graph *g, cv_value output, cv_value y)
{
    if (output->dtype == CV_C64)
        cv_graph_refuse(g, "needs real scores, but the model's output is complex; end it with abs, real or to_real");
    else if (!y)
        cv_graph_refuse(g, "needs class labels as y, but y is missing from the data");
    else if (y->dtype == CV_C64)
        cv_graph_refuse(g, "needs class labels as y, but y is complex");
    return y && !cv_graph_failed(g);
}

bool cv_loss_compare_classes(cv_graph *g, cv_loss *loss, const cv_operands *operands, int64_t ignored_label)
{
    cv_value output = operands->output;
    cv_value y = operands->target;
    if (!expect_real(g, output, y))
        return false;
    if (output->shape.ndim == 0 || output->shape.dim[0] > CV_MAX_LABEL) {
        cv_graph_refuse(g, "needs one score for each class along axis 0, but the output has shape %s",
                        cv_shape_text(output->shape).text);
        return false;
    }

    loss->classes = output->shape.dim[0];
    loss->scores = output;
    loss->ignored_label = ignored_label;

    cv_shape shape = output->shape;
    shape.dim[0] = 1;
    if (loss->classes > 1 && cv_shape_equal(y->shape, output->shape)) {
        loss->y_holds = CV_Y_HOLDS_SHARES;
        loss->labels = cv_op_argmax(g, y);
    } else {
        loss->y_holds = CV_Y_HOLDS_LABELS;
        loss->labels = cv_op_reshape(g, cv_loss_fit_target(g, y, cv_shape_without(shape, 0), output), shape);
    }

    cv_value ignored = cv_op_fill(g, shape, (double)ignored_label);
    cv_value is_ignored = cv_op_binary(g, CV_MAP_EQUAL, loss->labels, ignored);
    loss->counted = cv_op_plus(g, cv_op_times(g, is_ignored, -1), 1);
    return !cv_graph_failed(g);
}

bool cv_loss_compare_choices(cv_graph *g, cv_loss *loss, const cv_operands *operands)
{
    cv_value output = operands->output;
    if (!expect_real(g, output, operands->target))
        return false;
    loss->target = cv_loss_fit_target(g, operands->target, output->shape, output);

    cv_shape row = {.ndim = 2, .dim = {1, cv_shape_count(output->shape)}};
    loss->classes = 2;
    loss->scores = cv_op_pad(g, cv_op_reshape(g, output, row), 0, 1, 0);
    loss->ignored_label = -1;

    cv_value yes = cv_op_reshape(g, loss->target, row);
    cv_value no = cv_op_plus(g, cv_op_times(g, yes, -1), 1);
    loss->labels = cv_op_argmax(g, cv_op_concat(g, no, yes, 0));
    loss->counted = cv_op_fill(g, row, 1);
    return !cv_graph_failed(g);
}

/* `values` has a number for each class. */
static cv_value per_class(cv_graph *g, const float *values, int64_t classes, int ndim)
{
    cv_value vector = cv_graph_add_constant(g, CV_F32, (cv_shape){.ndim = 1, .dim = {classes}}, values);
    return cv_op_per_channel(g, vector, ndim);
}

cv_value cv_loss_class_weights(cv_graph *g, const cv_yaml *args, const char *key, cv_value output)
{
    const cv_yaml *given = cv_args_get(args, key);
    int64_t classes = output->shape.dim[0];
    if (given && cv_yaml_length(given) != classes)
        return cv_graph_refuse(g, "%s has %d entries, but the output has %" PRId64 " classes", key,
                               cv_yaml_length(given), classes);

    for (int k = 0; k < cv_yaml_length(given); k++)
        if (cv_yaml_item(given, k)->kind == CV_STRING)
            return cv_graph_refuse(g, "%s: '%s' cannot stand in a list", key, cv_yaml_item(given, k)->text);

    float *weights = cv_graph_alloc(g, classes, sizeof(float));
    for (int k = 0; weights && k < classes; k++)
        weights[k] = given ? (float)cv_yaml_item(given, k)->real : 1;
    return per_class(g, weights, classes, output->shape.ndim);
}

cv_value cv_class_indicators(cv_graph *g, cv_value labels, int64_t classes)
{
    float *numbers = cv_graph_alloc(g, classes, sizeof(float));
    for (int64_t k = 0; numbers && k < classes; k++)
        numbers[k] = (float)k;
    cv_value all_classes = per_class(g, numbers, classes, labels->shape.ndim);

    cv_shape shape = labels->shape;
    shape.dim[0] = classes;
    cv_value repeated = cv_op_broadcast(g, labels, shape, CV_CHANNELS_LAST);
    return cv_op_binary(g, CV_MAP_EQUAL, repeated, all_classes);
}
