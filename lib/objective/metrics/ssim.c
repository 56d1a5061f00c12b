/* The mean structural similarity over all the windows of a split. */
#include "objective/ssim.h"
#include "objective/metric.h"
#include "ops/ops.h"

static const cv_arg ssim_args[] = {CV_DATA_RANGE_ARG, CV_METRIC_ARGS, {0}};

static void record_ssim(cv_graph *g, const cv_measured *measured, cv_value totals[CV_MAX_TOTALS])
{
    const cv_operands *operands = measured->operands;
    cv_value similarity = cv_similarity(g, operands->output, measured->compared->target, operands->extra);
    totals[0] = cv_metric_total(g, measured, similarity);
    totals[1] = cv_metric_count(g, measured, similarity);
}

static const cv_totals_def ssim_totals = {.name = "similarity", .record = record_ssim};

const cv_metric_def cv_metric_ssim = {
    .kind = {.name = "ssim",
             .help = "The mean structural similarity of the moduli, as scikit-image computes it by default. Axis 0 "
                     "holds channels, unless there are at most two axes and it has 7 entries or more.",
             .args = ssim_args},
    .maximises = true,
    .extra_key = "data_range",
    .extra_is_range = true,
    .totals = &ssim_totals,
    .from_totals = cv_ratio_of_totals,
};
