/* Cross-entropy over K classes, with weights w and label smoothing s, as PyTorch has it:
 *
 *   terms[k] = -log softmax(output)[k] w[k] ((1 - s) [k = y] + s / K)
 *   weights  = w[y]
 *
 * A y of the output's own shape holds [k = y] itself, as one-hot rows or as probabilities. */
#include "objective/loss.h"
#include "ops/ops.h"

static const cv_arg cross_entropy_args[] = {
    {"label_smoothing", CV_ARG_REAL, CV_ZERO_TO_ONE, .fallback = "0", .help = "The share spread over all classes."},
    {"weight", CV_ARG_REAL, CV_NOT_NEGATIVE, .many = true, .words = "balanced",
     .help = "One weight for each class. `balanced` measures labels / (classes x count) on the training split."},
    CV_IGNORE_INDEX_ARG,
    CV_LOSS_ARGS,
    {0},
};

static cv_value shares_of(cv_graph *g, const cv_loss *loss, cv_value y)
{
    return loss->y_holds == CV_Y_HOLDS_LABELS ? cv_class_indicators(g, loss->labels, loss->classes) : y;
}

/* They are a tensor, so that a checkpoint has them without the training data. */
static cv_value balanced_weights(cv_graph *g, const cv_loss *loss, const cv_operands *operands)
{
    cv_tensor tensor = {
        .name = cv_arena_format(&g->arena, g->err, "%s.weight", operands->tensor_prefix),
        .dtype = CV_F32,
        .shape = {.ndim = 1, .dim = {loss->classes}},
        .init = CV_INIT_BALANCE,
    };
    if (!tensor.name)
        return cv_graph_give_up(g);

    cv_value weights = cv_store_declare(operands->store, g, &tensor);
    cv_graph_name(g, tensor.name, cv_op_mul(g, shares_of(g, loss, operands->target), loss->counted));
    return cv_op_per_channel(g, weights, operands->output->shape.ndim);
}

static cv_value class_weights_of(cv_graph *g, const cv_yaml *args, const cv_loss *loss, const cv_operands *operands)
{
    if (cv_args_is(args, "weight", "balanced"))
        return balanced_weights(g, loss, operands);
    return cv_loss_class_weights(g, args, "weight", operands->output);
}

static cv_loss cross_entropy_record(cv_graph *g, const cv_yaml *args, const cv_operands *operands)
{
    cv_value output = operands->output;
    cv_value y = operands->target;
    cv_loss loss = {0};
    if (!cv_loss_compare_classes(g, &loss, operands, cv_args_int(args, "ignore_index")))
        return loss;

    /* w[k], and 0 where the label is ignored. Channels-last is how log_softmax has its classes. */
    cv_value class_weights = cv_op_channels_last(g, class_weights_of(g, args, &loss, operands));
    cv_value counted_weights = cv_op_mul(g, class_weights, cv_op_channels_last(g, loss.counted));

    loss.weights = cv_op_mul(g, counted_weights, shares_of(g, &loss, y));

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
    .takes_labels = true,
    .record = cross_entropy_record,
};
