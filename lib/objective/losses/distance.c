/* The losses that are a mean distance between the output and y. */
#include "objective/loss.h"
#include "ops/ops.h"

static const cv_arg distance_args[] = {
    {"target", CV_ARG_REAL, .help = "A constant to use in place of y."},
    CV_SCALE_ARG,
    {0},
};

static cv_loss record_distance(cv_graph *g, const cv_yaml *args, cv_value output, cv_value y, cv_map_function distance)
{
    const cv_yaml *constant = cv_args_get(args, "target");
    cv_loss loss = {0};
    if (constant) {
        loss.target = cv_op_fill(g, output->shape, constant->real);
        loss.error = cv_op_plus(g, output, -constant->real);
    } else if (y) {
        loss.target = cv_loss_fit_target(g, y, output->shape, output);
        loss.error = cv_op_sub(g, output, loss.target);
    } else {
        cv_graph_refuse(g, "needs y in the data, or a constant such as `target: 0`");
        return loss;
    }

    loss.terms = cv_op_unary(g, distance, loss.error);
    cv_loss_weigh_evenly(g, &loss);
    return loss;
}

static cv_loss mse_record(cv_graph *g, const cv_yaml *args, cv_value output, cv_value y)
{
    return record_distance(g, args, output, y, CV_MAP_ABS2);
}

static cv_loss l1_record(cv_graph *g, const cv_yaml *args, cv_value output, cv_value y)
{
    return record_distance(g, args, output, y, CV_MAP_ABS);
}

const cv_loss_def cv_loss_mse = {
    .kind = {.name = "mse",
             .aliases = "mse_loss",
             .help = "The mean of |output - y|^2, real or complex.",
             .args = distance_args},
    .record = mse_record,
};

const cv_loss_def cv_loss_l1 = {
    .kind = {.name = "l1",
             .aliases = "l1_loss",
             .help = "The mean of |output - y|, real or complex.",
             .args = distance_args},
    .record = l1_record,
};
