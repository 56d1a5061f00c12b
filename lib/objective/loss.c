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

bool cv_loss_expect_real(cv_graph *g, cv_value output, cv_value y)
{
    if (output->dtype == CV_C64)
        cv_graph_refuse(g, "needs real scores, but the model's output is complex; end it with abs, real or to_real");
    else if (!y)
        cv_graph_refuse(g, "needs class labels as y, but y is missing from the data");
    else if (y->dtype == CV_C64)
        cv_graph_refuse(g, "needs class labels as y, but y is complex");
    return y && !cv_graph_failed(g);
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
