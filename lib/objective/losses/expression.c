/* An expression by itself, as a loss or as a metric: the mean of its value. That value takes the output's place. */
#include "objective/metric.h"
#include "ops/ops.h"

/* clang-format off */
#define VALUE_ARG {"value", CV_ARG_ANY, .required = true, .help = "The expression, which must be real."}
/* clang-format on */

static const cv_arg loss_args[] = {VALUE_ARG, CV_NAME_ARG, CV_SCALE_ARG, {0}};
static const cv_arg metric_args[] = {VALUE_ARG, CV_PER_ARG, CV_NAME_ARG, {0}};

static cv_loss record_loss(cv_graph *g, const cv_yaml *args, const cv_operands *operands)
{
    cv_loss loss = {.terms = operands->output};
    if (loss.terms->dtype == CV_C64)
        cv_graph_refuse(g, "its value is complex, and must be real; take abs, abs2 or real of it");
    cv_loss_weigh_evenly(g, &loss);
    return loss;
}

static void record_totals(cv_graph *g, const cv_measured *measured, cv_value totals[CV_MAX_TOTALS])
{
    cv_loss loss = record_loss(g, measured->args, measured->operands);
    totals[0] = cv_metric_total(g, measured, loss.terms);
    totals[1] = cv_metric_total(g, measured, loss.weights);
}

static const cv_totals_def value_totals = {.name = "value", .record = record_totals};

#define HELP "The mean of a real expression over its elements and the samples. `NAME = EXPRESSION` is short for it."

const cv_loss_def cv_loss_expression = {
    .kind = {.name = "expression", .help = HELP, .args = loss_args},
    .record = record_loss,
};

const cv_metric_def cv_metric_expression = {
    .kind = {.name = "expression", .help = HELP, .args = metric_args},
    .compares = CV_COMPARES_NOTHING,
    .totals = &value_totals,
    .from_totals = cv_ratio_of_totals,
};
