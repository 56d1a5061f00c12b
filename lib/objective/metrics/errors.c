/* The metrics of the distance between the output and y. */
#include "math/elementary.h"
#include "objective/metric.h"
#include "ops/ops.h"

static void record_squared_error(cv_graph *g, const cv_measured *measured, cv_value totals[CV_MAX_TOTALS])
{
    const cv_loss *loss = measured->compared;
    totals[0] = cv_metric_total(g, measured, cv_op_unary(g, CV_MAP_ABS2, loss->error));
    totals[1] = cv_metric_count(g, measured, loss->error);
}

static void record_absolute_error(cv_graph *g, const cv_measured *measured, cv_value totals[CV_MAX_TOTALS])
{
    const cv_loss *loss = measured->compared;
    totals[0] = cv_metric_total(g, measured, cv_op_unary(g, CV_MAP_ABS, loss->error));
    totals[1] = cv_metric_count(g, measured, loss->error);
}

static void record_powers(cv_graph *g, const cv_measured *measured, cv_value totals[CV_MAX_TOTALS])
{
    const cv_loss *loss = measured->compared;
    totals[0] = cv_metric_total(g, measured, cv_op_unary(g, CV_MAP_ABS2, loss->error));
    totals[1] = cv_metric_total(g, measured, cv_op_unary(g, CV_MAP_ABS2, loss->target));
}

static const cv_totals_def squared_error_totals = {.name = "squared_error", .record = record_squared_error};
static const cv_totals_def absolute_error_totals = {.name = "absolute_error", .record = record_absolute_error};
static const cv_totals_def power_totals = {.name = "powers", .record = record_powers};

static double peak_signal_to_noise(const cv_findings *found)
{
    return 10 * cv_double_log10(found->peak / cv_ratio_of_totals(found));
}

const cv_metric_def cv_metric_mse = {
    .kind = {.name = "mse", .help = "The mean of |output - y|^2.", .args = cv_metric_args},
    .totals = &squared_error_totals,
    .from_totals = cv_ratio_of_totals,
};

const cv_metric_def cv_metric_mae = {
    .kind = {.name = "mae", .help = "The mean of |output - y|.", .args = cv_metric_args},
    .totals = &absolute_error_totals,
    .from_totals = cv_ratio_of_totals,
};

static const cv_arg nmse_args[] = {
    {"db", CV_ARG_BOOL, .implied = "false", .help = "Gives it in decibels: 10 log10 of the ratio."},
    CV_METRIC_ARGS,
    {0},
};

static double normalised_error(const cv_findings *found)
{
    bool is_in_decibels = cv_args_get(found->args, "db") && cv_args_bool(found->args, "db");
    double ratio = cv_ratio_of_totals(found);
    return is_in_decibels ? 10 * cv_double_log10(ratio) : ratio;
}

const cv_metric_def cv_metric_nmse = {
    .kind = {.name = "nmse", .help = "sum |output - y|^2 / sum |y|^2.", .args = nmse_args},
    .totals = &power_totals,
    .from_totals = normalised_error,
};

const cv_metric_def cv_metric_psnr = {
    .kind = {.name = "psnr",
             .help = "10 log10(max |y|^2 / mse), both over the whole split, or under `per` over each group or sample.",
             .args = cv_metric_args},
    .maximises = true,
    .needs_peak = true,
    .totals = &squared_error_totals,
    .from_totals = peak_signal_to_noise,
};
