#include "layers/layers.h"

static cv_loss stand_in(cv_value refused)
{
    return (cv_loss){.terms = refused, .weights = refused};
}

/* Axes of length 1 may differ, since the elements still pair off one to one. Nothing is broadcast. */
static cv_value fit_target(cv_graph *g, cv_value target, cv_shape shape, cv_value output)
{
    if (cv_shape_equal(cv_shape_squeezed(target->shape), cv_shape_squeezed(shape)))
        return cv_op_reshape(g, target, shape);
    return cv_graph_refuse(g, "the output has shape %s, so y must have %s, but it has %s",
                           cv_shape_text(output->shape).text, cv_shape_text(shape).text,
                           cv_shape_text(target->shape).text);
}

static const cv_arg mse_args[] = {
    {"target", CV_ARG_REAL, .help = "A constant to use in place of y."},
    {0},
};

static cv_loss mse_record(cv_graph *g, const cv_node *args, cv_value output, cv_value target)
{
    cv_value error;
    if (cv_node_get(args, "target"))
        error = cv_op_plus(g, output, -cv_node_real(args, "target"));
    else if (target)
        error = cv_op_binary(g, CV_MAP_SUB, output, fit_target(g, target, output->shape, output));
    else
        return stand_in(cv_graph_refuse(g, "needs y in the data, or a constant such as `target: 0`"));
    cv_loss loss = {.terms = cv_op_unary(g, CV_MAP_ABS2, error), .error = error};
    loss.weights = cv_op_fill(g, (cv_shape){0}, (double)cv_shape_count(output->shape));
    return loss;
}

static const cv_arg cross_entropy_args[] = {
    {"label_smoothing", CV_ARG_REAL, CV_ZERO_TO_ONE, .fallback = "0", .help = "The share spread over all classes."},
    {"weight", CV_ARG_REAL, CV_NOT_NEGATIVE, .many = true, .help = "One weight for each class."},
    {"ignore_index", CV_ARG_INT, .limit = 1 << 24, .fallback = "-100",
     .help = "A label that counts for nothing, in metrics too."},
    {0},
};

/* Shaped to broadcast against the output. */
static cv_value class_weights(cv_graph *g, const cv_node *given, cv_value output)
{
    int64_t classes = output->shape.dim[0];
    if (given && cv_node_length(given) != classes)
        return cv_graph_refuse(g, "weight has %d entries, but the output has %" PRId64 " classes",
                               cv_node_length(given), classes);
    cv_error err;
    float *values = cv_alloc(classes, sizeof(float), &err);
    if (!values) return cv_graph_refuse(g, "%s", err.message);
    for (int i = 0; i < classes; i++) values[i] = given ? (float)cv_node_item(given, i)->real : 1;
    cv_value weights = cv_graph_add_constant(g, values, classes);
    free(values);
    return cv_op_per_channel(g, weights, output->shape.rank);
}

/* terms = -log softmax(output)[k] w[k] ((1 - smoothing) [k = y] + smoothing / K), and weights = w[y]. */
static cv_loss cross_entropy_record(cv_graph *g, const cv_node *args, cv_value output, cv_value target)
{
    if (output->dtype == CV_C64)
        return stand_in(cv_graph_refuse(
            g, "needs real scores, but the model's output is complex; end it with abs, real or to_real"));
    if (!target || target->dtype == CV_C64)
        return stand_in(
            cv_graph_refuse(g, "needs class labels as y, but y is %s", target ? "complex" : "missing from the data"));
    if (output->shape.rank == 0 || output->shape.dim[0] > 1 << 24)
        return stand_in(cv_graph_refuse(g, "needs one score for each class along axis 0, but the output has shape %s",
                                        cv_shape_text(output->shape).text));
    cv_loss loss = {.classes = output->shape.dim[0]};
    cv_shape pixels = output->shape;
    pixels.dim[0] = 1;
    loss.labels = cv_op_reshape(g, fit_target(g, target, cv_shape_without(pixels, 0), output), pixels);
    cv_value ignored =
        cv_op_binary(g, CV_MAP_EQUAL, loss.labels, cv_op_fill(g, pixels, (double)cv_node_int(args, "ignore_index")));
    loss.counted = cv_op_plus(g, cv_op_times(g, ignored, -1), 1);

    cv_value classes = cv_op_per_channel(g, cv_graph_add_constant(g, NULL, loss.classes), output->shape.rank);
    cv_value weights =
        cv_op_binary(g, CV_MAP_SCALE, class_weights(g, cv_node_get(args, "weight"), output), loss.counted);
    cv_value shares = cv_op_binary(g, CV_MAP_SCALE, weights, cv_op_binary(g, CV_MAP_EQUAL, loss.labels, classes));
    loss.weights = shares;
    double smoothing = cv_node_real(args, "label_smoothing");
    shares = cv_op_times(g, shares, smoothing - 1);
    if (smoothing > 0)
        shares = cv_op_binary(g, CV_MAP_SUB, shares, cv_op_times(g, weights, smoothing / (double)loss.classes));
    loss.terms = cv_op_binary(g, CV_MAP_SCALE, cv_op_log_softmax(g, output), shares);
    return loss;
}

const cv_loss_def cv_loss_mse = {{"mse", "mse_loss", "The mean of |output - y|^2, real or complex.", mse_args},
                                 mse_record};
const cv_loss_def cv_loss_cross_entropy = {
    {"cross_entropy", "cross_entropy_loss", "On real scores (K) or (K, ...) and class labels, as in PyTorch.",
     cross_entropy_args},
    cross_entropy_record,
};
