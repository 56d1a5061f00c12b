/* The scale-invariant ratio of signal to noise (Le Roux et al., 2019), as a loss and as a metric.
 *
 * Along the last axis, with the means removed, the signal is the part of the output that lies along y, and the noise is
 * the rest:
 *
 *   signal = y sum(output conj y) / power(y)
 *   SI-SNR = 10 log10(power(signal) / power(output - signal)),   with power(v) = sum |v|^2 + 1e-8 */
#include "objective/metric.h"
#include "ops/ops.h"

static const cv_arg si_snr_args[] = {CV_LOSS_ARGS, {0}};

static cv_value centred(cv_graph *g, cv_value x, unsigned axis)
{
    return cv_op_sub(g, x, cv_op_mean(g, x, axis));
}

/* Never 0, so that silence has a ratio too. */
static cv_value power_of(cv_graph *g, cv_value x, unsigned axis)
{
    const double least_power = 1e-8;
    cv_value squares = cv_op_unary(g, CV_MAP_ABS2, x);
    return cv_op_plus(g, cv_op_sum(g, squares, axis), least_power);
}

/* One number for each line of the last axis. */
static cv_value decibels(cv_graph *g, cv_value output, cv_value target)
{
    int last = output->shape.ndim - 1;
    if (last < 0 || output->shape.dim[last] < 2)
        return cv_graph_refuse(g, "needs time along the last axis, but the output has shape %s",
                               cv_shape_text(output->shape).text);

    unsigned time = 1u << last;
    cv_value estimate = centred(g, output, time);
    cv_value y = centred(g, target, time);

    cv_value overlap = cv_op_sum(g, cv_op_binary(g, CV_MAP_MUL_CONJ, estimate, y), time);
    cv_value gain = cv_op_div(g, overlap, power_of(g, y, time));
    cv_value signal = cv_op_mul(g, y, gain);

    cv_value signal_power = power_of(g, signal, time);
    cv_value noise_power = power_of(g, cv_op_sub(g, estimate, signal), time);
    cv_value ratio = cv_op_div(g, signal_power, noise_power);
    return cv_op_times(g, cv_op_unary(g, CV_MAP_LOG10, ratio), 10);
}

static cv_loss record_loss(cv_graph *g, const cv_yaml *args, const cv_operands *operands)
{
    cv_loss loss = {0};
    if (!cv_loss_compare_values(g, &loss, operands))
        return loss;

    loss.terms = cv_op_times(g, decibels(g, operands->output, loss.target), -1);
    cv_loss_weigh_evenly(g, &loss);
    return loss;
}

const cv_loss_def cv_loss_si_snr = {
    .kind = {.name = "si_snr", .help = "The negative of the metric si_snr.", .args = si_snr_args},
    .record = record_loss,
};

static void record_totals(cv_graph *g, const cv_measured *measured, cv_value totals[CV_MAX_TOTALS])
{
    cv_value of_lines = decibels(g, measured->operands->output, measured->compared->target);
    totals[0] = cv_metric_total(g, measured, of_lines);
    totals[1] = cv_metric_count(g, measured, of_lines);
}

static const cv_totals_def decibel_totals = {.name = "decibels", .record = record_totals};

const cv_metric_def cv_metric_si_snr = {
    .kind = {.name = "si_snr",
             .help = "The mean scale-invariant SNR in dB along the last axis, real or complex: with means removed, the "
                     "power of the output's part along y over that of the rest, with 1e-8 added to each power.",
             .args = cv_metric_args},
    .maximises = true,
    .totals = &decibel_totals,
    .from_totals = cv_ratio_of_totals,
};
