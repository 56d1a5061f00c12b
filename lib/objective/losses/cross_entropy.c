/* Cross-entropy over K classes, with weights w and label smoothing s, as PyTorch has it:
 *
 *   terms[k] = -log softmax(output)[k] w[k] ((1 - s) [k = y] + s / K)
 *   weights  = w[y]
 *
 * A y of the output's own shape holds [k = y] itself, as one-hot rows or as probabilities. */
#include "objective/loss.h"
#include "ops/ops.h"

/* Labels are floats, which hold every whole number up to this. */
enum { MAX_LABEL = 1 << 24 };

static const cv_arg cross_entropy_args[] = {
    {"label_smoothing", CV_ARG_REAL, CV_ZERO_TO_ONE, .fallback = "0", .help = "The share spread over all classes."},
    {"weight", CV_ARG_REAL, CV_NOT_NEGATIVE, .many = true, .help = "One weight for each class."},
    {"ignore_index", CV_ARG_INT, .limit = MAX_LABEL, .fallback = "-100",
     .help = "A label that counts for nothing, in metrics too."},
    CV_SCALE_ARG,
    {0},
};

static void record_labels(cv_graph *g, const cv_yaml *args, cv_value output, cv_value y, cv_loss *loss)
{
    cv_shape shape = output->shape;
    shape.dim[0] = 1;

    if (loss->classes > 1 && cv_shape_equal(y->shape, output->shape)) {
        loss->y_holds = CV_Y_HOLDS_SHARES;
        loss->labels = cv_op_argmax(g, y);
    } else {
        loss->y_holds = CV_Y_HOLDS_LABELS;
        loss->labels = cv_op_reshape(g, cv_loss_fit_target(g, y, cv_shape_without(shape, 0), output), shape);
    }

    cv_value ignored_label = cv_op_fill(g, shape, (double)cv_args_int(args, "ignore_index"));
    cv_value is_ignored = cv_op_binary(g, CV_MAP_EQUAL, loss->labels, ignored_label);
    loss->counted = cv_op_plus(g, cv_op_times(g, is_ignored, -1), 1);
}

static cv_loss cross_entropy_record(cv_graph *g, const cv_yaml *args, cv_value output, cv_value y)
{
    cv_loss loss = {.classes = output->shape.dim[0], .scores = output};
    if (!cv_loss_expect_real(g, output, y))
        return loss;
    if (output->shape.ndim == 0 || loss.classes > MAX_LABEL) {
        cv_graph_refuse(g, "needs one score for each class along axis 0, but the output has shape %s",
                        cv_shape_text(output->shape).text);
        return loss;
    }
    record_labels(g, args, output, y, &loss);

    /* w[k], and 0 where the label is ignored. Channels-last is how log_softmax has its classes. */
    cv_value class_weights = cv_op_channels_last(g, cv_loss_class_weights(g, args, "weight", output));
    cv_value counted_weights = cv_op_mul(g, class_weights, cv_op_channels_last(g, loss.counted));

    cv_value shares = loss.y_holds == CV_Y_HOLDS_LABELS ? cv_class_indicators(g, loss.labels, loss.classes) : y;
    loss.weights = cv_op_mul(g, counted_weights, shares);

    double smoothing = cv_args_real(args, "label_smoothing");
    cv_value factors = cv_op_times(g, loss.weights, smoothing - 1);
    if (smoothing > 0)
        factors = cv_op_sub(g, factors, cv_op_times(g, counted_weights, smoothing / (double)loss.classes));

    loss.terms = cv_op_mul(g, cv_op_log_softmax(g, output), factors);
    return loss;
}

const cv_loss_def cv_loss_cross_entropy = {
    .kind = {.name = "cross_entropy",
             .aliases = "cross_entropy_loss",
             .help = "The mean of -log softmax(output)[y], on real scores (K) or (K, ...). y holds labels, or has the "
                     "output's shape and is one-hot.",
             .args = cross_entropy_args},
    .record = cross_entropy_record,
};
