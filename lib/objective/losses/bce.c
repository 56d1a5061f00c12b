/* Binary cross-entropy on logits x. As -log sigmoid(x) = softplus(-x), no exponential can overflow:
 *
 *   terms = pos_weight y softplus(-x) + (1 - y) softplus(x) */
#include "objective/loss.h"
#include "ops/ops.h"

static const cv_arg bce_args[] = {
    {"pos_weight", CV_ARG_REAL, CV_NOT_NEGATIVE, .many = true,
     .help = "The weight of the positives: one number, or one for each channel."},
    CV_SCALE_ARG,
    {0},
};

static cv_value weigh_positives(cv_graph *g, const cv_yaml *args, cv_value terms, cv_value output)
{
    const cv_yaml *pos_weight = cv_args_get(args, "pos_weight");
    if (!pos_weight)
        return terms;
    if (cv_yaml_length(pos_weight) == 1)
        return cv_op_times(g, terms, cv_yaml_item(pos_weight, 0)->real);
    return cv_op_mul(g, terms, cv_loss_class_weights(g, args, "pos_weight", output));
}

/* For metrics, each element is a choice between two classes, with the scores 0 and x. */
static void describe_as_classes(cv_graph *g, cv_loss *loss, cv_value output, cv_value yes, cv_value no)
{
    cv_shape row = {.ndim = 2, .dim = {1, cv_shape_count(output->shape)}};
    loss->classes = 2;
    loss->scores = cv_op_pad(g, cv_op_reshape(g, output, row), 0, 1, 0);

    cv_value no_row = cv_op_reshape(g, no, row);
    cv_value yes_row = cv_op_reshape(g, yes, row);
    loss->labels = cv_op_argmax(g, cv_op_concat(g, no_row, yes_row, 0));
    loss->counted = cv_op_fill(g, row, 1);
}

static cv_loss bce_record(cv_graph *g, const cv_yaml *args, cv_value output, cv_value y)
{
    cv_loss loss = {0};
    if (!cv_loss_expect_real(g, output, y))
        return loss;

    cv_value yes = cv_loss_fit_target(g, y, output->shape, output);
    cv_value no = cv_op_plus(g, cv_op_times(g, yes, -1), 1);

    cv_value cost_if_yes = cv_op_unary(g, CV_MAP_SOFTPLUS, cv_op_times(g, output, -1));
    cv_value of_positives = weigh_positives(g, args, cv_op_mul(g, cost_if_yes, yes), output);
    cv_value cost_if_no = cv_op_unary(g, CV_MAP_SOFTPLUS, output);
    cv_value of_negatives = cv_op_mul(g, cost_if_no, no);
    loss.terms = cv_op_add(g, of_positives, of_negatives);

    describe_as_classes(g, &loss, output, yes, no);
    cv_loss_weigh_evenly(g, &loss);
    return loss;
}

const cv_loss_def cv_loss_bce_with_logits = {
    .kind = {.name = "bce_with_logits",
             .aliases = "bce_with_logits_loss",
             .help = "The mean of -y log sigmoid(output) - (1 - y) log sigmoid(-output). Class metrics take each "
                     "element as a choice of two.",
             .args = bce_args},
    .record = bce_record,
};
