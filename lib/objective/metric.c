#include "objective/metric.h"
#include "ops/ops.h"

const cv_arg cv_metric_args[] = {
    CV_METRIC_ARGS,
    {0},
};

static cv_value sum_within_sample(cv_graph *g, cv_value x, unsigned axes)
{
    cv_value sums = cv_op_sum(g, cv_op_for_each_sample(g, x), axes);
    return cv_op_reshape(g, sums, (cv_shape){.ndim = 1, .dim = {cv_shape_count(sums->shape)}});
}

cv_value cv_metric_total(cv_graph *g, const cv_measured *measured, cv_value x)
{
    return measured->is_by_sample ? sum_within_sample(g, x, CV_ALL_AXES) : cv_op_total(g, x);
}

cv_value cv_metric_channel_totals(cv_graph *g, const cv_measured *measured, cv_value x)
{
    const unsigned all_but_channels = CV_ALL_AXES << 1;
    return measured->is_by_sample ? sum_within_sample(g, x, all_but_channels) : cv_op_channel_totals(g, x);
}

cv_value cv_metric_count(cv_graph *g, const cv_measured *measured, cv_value x)
{
    return cv_metric_total(g, measured, cv_op_fill(g, (cv_shape){0}, (double)cv_shape_count(x->shape)));
}
