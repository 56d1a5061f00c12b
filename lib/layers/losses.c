#include "layers/layers.h"

#include <inttypes.h>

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

/* clang-format off */
#define SCALE_ARG {"scale", CV_ARG_REAL, .fallback = "1", .help = "Its factor in the loss that is minimised."}
/* clang-format on */

/* Every element weighs 1. */
static cv_loss mean_of(cv_graph *g, cv_loss loss)
{
    loss.sample_weight = cv_shape_count(loss.terms->shape);
    loss.weights = cv_op_fill(g, (cv_shape){0}, (double)loss.sample_weight);
    return loss;
}

static const cv_arg distance_args[] = {
    {"target", CV_ARG_REAL, .help = "A constant to use in place of y."},
    SCALE_ARG,
    {0},
};

static cv_loss distance(cv_graph *g, const cv_yaml *args, cv_value output, cv_value target, cv_map_function measure)
{
    if (cv_yaml_get(args, "target"))
        target = cv_op_fill(g, output->shape, cv_yaml_real(args, "target"));
    if (!target)
        return stand_in(cv_graph_refuse(g, "needs y in the data, or a constant such as `target: 0`"));
    cv_loss loss = {.target = fit_target(g, target, output->shape, output)};
    loss.error = cv_yaml_get(args, "target") ? cv_op_plus(g, output, -cv_yaml_real(args, "target"))
                                             : cv_op_binary(g, CV_MAP_SUB, output, loss.target);
    loss.terms = cv_op_unary(g, measure, loss.error);
    return mean_of(g, loss);
}

static cv_loss mse_record(cv_graph *g, const cv_yaml *args, cv_value output, cv_value target)
{
    return distance(g, args, output, target, CV_MAP_ABS2);
}

static cv_loss l1_record(cv_graph *g, const cv_yaml *args, cv_value output, cv_value target)
{
    return distance(g, args, output, target, CV_MAP_ABS);
}

static bool check_real(cv_graph *g, cv_value output, cv_value target)
{
    if (output->dtype == CV_C64)
        cv_graph_refuse(g, "needs real scores, but the model's output is complex; end it with abs, real or to_real");
    if (!target || target->dtype == CV_C64)
        cv_graph_refuse(g, "needs class labels as y, but y is %s", target ? "complex" : "missing from the data");
    return target && !cv_graph_failed(g);
}

/* Shaped to broadcast against the output; ones if none are given. */
static cv_value class_weights(cv_graph *g, const cv_yaml *args, const char *key, cv_value output)
{
    const cv_yaml *given = cv_yaml_get(args, key);
    int64_t classes = output->shape.dim[0];
    if (given && cv_yaml_length(given) != classes)
        return cv_graph_refuse(g, "%s has %d entries, but the output has %" PRId64 " classes", key,
                               cv_yaml_length(given), classes);
    float *values = cv_graph_alloc(g, classes, sizeof(float));
    for (int i = 0; values && i < classes; i++)
        values[i] = given ? (float)cv_yaml_item(given, i)->real : 1;
    return cv_op_per_channel(g, cv_graph_add_constant(g, CV_F32, (cv_shape){1, {classes}}, values), output->shape.ndim);
}

static const cv_arg bce_args[] = {
    {"pos_weight", CV_ARG_REAL, CV_NOT_NEGATIVE, .many = true,
     .help = "The weight of the positives: one number, or one for each channel."},
    SCALE_ARG,
    {0},
};

/* terms = pos_weight y softplus(-x) + (1 - y) softplus(x). For metrics, each element is a choice between two classes.
 */
static cv_loss bce_record(cv_graph *g, const cv_yaml *args, cv_value output, cv_value target)
{
    if (!check_real(g, output, target))
        return stand_in(output);
    const cv_yaml *weight = cv_yaml_get(args, "pos_weight");
    cv_value yes = fit_target(g, target, output->shape, output), no = cv_op_plus(g, cv_op_times(g, yes, -1), 1);
    cv_value missed = cv_op_mul(g, cv_op_unary(g, CV_MAP_SOFTPLUS, cv_op_times(g, output, -1)), yes);
    if (cv_yaml_length(weight) == 1)
        missed = cv_op_times(g, missed, cv_yaml_item(weight, 0)->real);
    else if (weight)
        missed = cv_op_mul(g, missed, class_weights(g, args, "pos_weight", output));
    cv_loss loss = {cv_op_binary(g, CV_MAP_ADD, missed, cv_op_mul(g, cv_op_unary(g, CV_MAP_SOFTPLUS, output), no)),
                    .classes = 2};
    cv_shape row = {2, {1, cv_shape_count(output->shape)}};
    loss.scores = cv_op_pad(g, cv_op_reshape(g, output, row), 0, 1, 0);
    no = cv_op_reshape(g, no, row);
    loss.labels = cv_op_argmax(g, cv_op_concat(g, no, cv_op_reshape(g, yes, row), 0));
    loss.counted = cv_op_fill(g, row, 1);
    return mean_of(g, loss);
}

static const cv_arg cross_entropy_args[] = {
    {"label_smoothing", CV_ARG_REAL, CV_ZERO_TO_ONE, .fallback = "0", .help = "The share spread over all classes."},
    {"weight", CV_ARG_REAL, CV_NOT_NEGATIVE, .many = true, .help = "One weight for each class."},
    {"ignore_index", CV_ARG_INT, .limit = 1 << 24, .fallback = "-100",
     .help = "A label that counts for nothing, in metrics too."},
    SCALE_ARG,
    {0},
};

cv_value cv_class_indicators(cv_graph *g, cv_value labels, int64_t classes)
{
    float *numbers = cv_graph_alloc(g, classes, sizeof(float));
    for (int64_t k = 0; numbers && k < classes; k++)
        numbers[k] = (float)k;
    cv_value all =
        cv_op_per_channel(g, cv_graph_add_constant(g, CV_F32, (cv_shape){1, {classes}}, numbers), labels->shape.ndim);
    cv_shape spread = labels->shape;
    spread.dim[0] = classes;
    return cv_op_binary(g, CV_MAP_EQUAL, cv_op_broadcast(g, labels, spread, CV_CHANNELS_LAST), all);
}

/* terms = -log softmax(output)[k] w[k] ((1 - smoothing) [k = y] + smoothing / K), and weights = w[y]. A y of the
 * output's own shape holds [k = y] itself, as one-hot rows or as probabilities. */
static cv_loss cross_entropy_record(cv_graph *g, const cv_yaml *args, cv_value output, cv_value target)
{
    if (!check_real(g, output, target))
        return stand_in(output);
    if (output->shape.ndim == 0 || output->shape.dim[0] > 1 << 24)
        return stand_in(cv_graph_refuse(g, "needs one score for each class along axis 0, but the output has shape %s",
                                        cv_shape_text(output->shape).text));
    cv_loss loss = {.classes = output->shape.dim[0], .scores = output};
    cv_shape pixels = output->shape;
    pixels.dim[0] = 1;
    loss.reads_labels = loss.classes == 1 || !cv_shape_equal(target->shape, output->shape);
    loss.reads_shares = !loss.reads_labels;
    loss.labels = loss.reads_labels
                      ? cv_op_reshape(g, fit_target(g, target, cv_shape_without(pixels, 0), output), pixels)
                      : cv_op_argmax(g, target);
    cv_value ignored =
        cv_op_binary(g, CV_MAP_EQUAL, loss.labels, cv_op_fill(g, pixels, (double)cv_yaml_int(args, "ignore_index")));
    loss.counted = cv_op_plus(g, cv_op_times(g, ignored, -1), 1);
    cv_value weights = cv_op_channels_last(g, class_weights(g, args, "weight", output));
    weights = cv_op_mul(g, weights, cv_op_channels_last(g, loss.counted));
    cv_value shares =
        cv_op_mul(g, weights, loss.reads_labels ? cv_class_indicators(g, loss.labels, loss.classes) : target);
    loss.weights = shares;
    double smoothing = cv_yaml_real(args, "label_smoothing");
    shares = cv_op_times(g, shares, smoothing - 1);
    if (smoothing > 0)
        shares = cv_op_binary(g, CV_MAP_SUB, shares, cv_op_times(g, weights, smoothing / (double)loss.classes));
    loss.terms = cv_op_binary(g, CV_MAP_SCALE, cv_op_log_softmax(g, output), shares);
    return loss;
}

const cv_loss_def cv_loss_mse = {{"mse", "mse_loss", "The mean of |output - y|^2, real or complex.", distance_args},
                                 mse_record};
const cv_loss_def cv_loss_l1 = {{"l1", "l1_loss", "The mean of |output - y|, real or complex.", distance_args},
                                l1_record};
const cv_loss_def cv_loss_bce_with_logits = {{"bce_with_logits", "bce_with_logits_loss",
                                              "The mean of -y log sigmoid(output) - (1 - y) log sigmoid(-output). "
                                              "Class metrics take each element as a choice of two.",
                                              bce_args},
                                             bce_record};
const cv_loss_def cv_loss_cross_entropy = {{"cross_entropy", "cross_entropy_loss",
                                            "The mean of -log softmax(output)[y], on real scores (K) or (K, ...). y "
                                            "holds labels, or has the output's shape and is one-hot.",
                                            cross_entropy_args},
                                           cross_entropy_record};
