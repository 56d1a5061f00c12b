/* The per-channel arithmetic of batch normalisation, in double, for any back end's compiler.
 *
 * A channel's output is y = W R (x - mean) + bias, on (re, im) pairs, where W is its 2 x 2 weight and R is the inverse
 * root of inverse_root.h. The passes over the activations only sum moments and apply coefficients, as ops/norm defines
 * them; all that lies between is here.
 *
 *   function            inputs                                   outputs                       constant
 *   STATISTICS          moments                                  statistics
 *   STATISTICS_GRAD     statistics, their gradient               coefficients that give dx
 *   RUNNING_STATISTICS  running mean, running variance           statistics
 *   TRACK               statistics, running mean and variance    both, moved on                momentum
 *   WHITEN              statistics, weight, bias                 coefficients                  eps
 *   WHITEN_GRAD         statistics, weight, cross moments        gradients of WHITEN's inputs  eps
 *   TRANSPOSE           coefficients                             those of the adjoint
 *
 * Each works on one channel `c`. A real channel is a complex one whose imaginary part is neither read nor written. */
#ifndef CV_OPS_NORM_CHANNEL_FORMULAS_H
#define CV_OPS_NORM_CHANNEL_FORMULAS_H

#include "ops/map/formulas.h"
#include "ops/norm/channel.h"
#include "ops/norm/inverse_root.h"

enum { CV_NORM_LINES = 4 }; /* of moments, or of coefficients */

CV_FORMULA int cv_channel_parts(const cv_channel *op)
{
    return op->is_complex ? 2 : 1;
}

/* Where part p of channel c lies in moments or coefficients. */
CV_FORMULA int64_t cv_channel_at(const cv_channel *op, int line, int64_t c, int p)
{
    return (line * op->channels + c) * cv_channel_parts(op) + p;
}

/* Complex batch norm divides by n - 1, as torchcvnn does; real batch norm by n, as PyTorch does. */
CV_FORMULA double cv_channel_divisor(const cv_channel *op, double count)
{
    return op->is_complex ? fmax(count - 1, 1.0) : count;
}

/* From a tensor with a matrix of parts x parts for each channel. */
CV_FORMULA cv_matrix cv_matrix_load(const cv_channel *op, const float *values, int64_t c)
{
    const int parts = cv_channel_parts(op);
    cv_matrix m = cv_matrix_zero();
    for (int i = 0; i < parts; i++) {
        for (int j = 0; j < parts; j++)
            m.at[i][j] = values[(c * parts + i) * parts + j];
    }
    return m;
}

CV_FORMULA void cv_matrix_store(const cv_channel *op, cv_matrix m, float *values, int64_t c)
{
    const int parts = cv_channel_parts(op);
    for (int i = 0; i < parts; i++) {
        for (int j = 0; j < parts; j++)
            values[(c * parts + i) * parts + j] = (float)m.at[i][j];
    }
}

/* The passes subtract a centre, which is the mean rounded to a float. So x - mean = (x - centre) + this. */
CV_FORMULA double cv_centre_excess(double mean)
{
    return (double)(float)mean - mean;
}

/* Coefficients for y = m (x - mean) + shift = m (x - centre) + (shift + m excess). */
CV_FORMULA void cv_coefficients_store(const cv_channel *op, cv_matrix m, const double mean[2], const double shift[2],
                                      float *coefficients, int64_t c)
{
    for (int p = 0; p < cv_channel_parts(op); p++) {
        double m_excess = m.at[p][0] * cv_centre_excess(mean[0]) + m.at[p][1] * cv_centre_excess(mean[1]);
        coefficients[cv_channel_at(op, CV_CENTRE_LINE, c, p)] = (float)mean[p];
        coefficients[cv_channel_at(op, CV_DIAGONAL_LINE, c, p)] = (float)m.at[p][p];
        coefficients[cv_channel_at(op, CV_CROSS_LINE, c, p)] = (float)m.at[p][1 - p];
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): there are at most two parts */
        coefficients[cv_channel_at(op, CV_SHIFT_LINE, c, p)] = (float)(shift[p] + m_excess);
    }
}

/* V = (the sum of x x^T - n mean mean^T) / divisor */
CV_FORMULA cv_statistics cv_channel_statistics(const cv_channel *op, const double *moments, int64_t c)
{
    cv_statistics stats = {.count = moments[cv_channel_at(op, CV_COUNT_LINE, c, 0)]};
    const double divisor = cv_channel_divisor(op, stats.count);

    double variance[2] = {0, 0};
    for (int p = 0; p < cv_channel_parts(op); p++) {
        double sum = moments[cv_channel_at(op, CV_SUM_LINE, c, p)];
        double squares = moments[cv_channel_at(op, CV_SQUARE_LINE, c, p)];
        stats.mean[p] = sum / stats.count;
        variance[p] = (squares - sum * stats.mean[p]) / divisor;
    }
    stats.rr = cv_at_least_zero(variance[0]);
    stats.ii = cv_at_least_zero(variance[1]);

    if (op->is_complex) {
        double products = moments[cv_channel_at(op, CV_PRODUCT_LINE, c, 0)];
        stats.ri = (products - stats.count * stats.mean[0] * stats.mean[1]) / divisor;
    }
    return stats;
}

/* The part of dx that comes through the statistics. V is the sum of (x - mean) (x - mean)^T over the divisor, and does
 * not change with the mean to first order, since the x - mean sum to zero. So
 *
 *     dx = dmean / n + [2 drr, dri; dri, 2 dii] (x - mean) / divisor */
CV_FORMULA void cv_channel_statistics_grad(const cv_channel *op, cv_statistics stats, cv_statistics gradient,
                                           float *coefficients, int64_t c)
{
    double scale = 1 / cv_channel_divisor(op, stats.count);
    cv_matrix m = cv_matrix_symmetric(2 * gradient.rr * scale, gradient.ri * scale, 2 * gradient.ii * scale);
    double shift[2] = {gradient.mean[0] / stats.count, gradient.mean[1] / stats.count};
    cv_coefficients_store(op, m, stats.mean, shift, coefficients, c);
}

CV_FORMULA cv_statistics cv_channel_running(const cv_channel *op, const float *mean, const float *variance, int64_t c)
{
    const int parts = cv_channel_parts(op);
    const cv_matrix v = cv_matrix_load(op, variance, c);

    cv_statistics stats = {.rr = v.at[0][0], .ri = (v.at[0][1] + v.at[1][0]) / 2, .ii = v.at[1][1]};
    for (int p = 0; p < parts; p++)
        stats.mean[p] = mean[c * parts + p];
    return stats;
}

/* running = (1 - momentum) running + momentum batch. Real or complex, the running variance is the unbiased one. */
CV_FORMULA void cv_channel_track(const cv_channel *op, cv_statistics stats, const float *mean, const float *variance,
                                 float *new_mean, float *new_variance, int64_t c)
{
    const int parts = cv_channel_parts(op);
    const double momentum = op->constant;
    const double to_unbiased = cv_channel_divisor(op, stats.count) / fmax(stats.count - 1, 1.0);
    const cv_matrix batch = cv_matrix_symmetric(stats.rr, stats.ri, stats.ii);

    cv_matrix running = cv_matrix_load(op, variance, c);
    for (int i = 0; i < parts; i++) {
        new_mean[c * parts + i] = (float)((1 - momentum) * mean[c * parts + i] + momentum * stats.mean[i]);
        for (int j = 0; j < parts; j++)
            running.at[i][j] = (1 - momentum) * running.at[i][j] + momentum * to_unbiased * batch.at[i][j];
    }
    cv_matrix_store(op, running, new_variance, c);
}

/* y = m (x - mean) + bias, with m = W R. */
CV_FORMULA void cv_channel_whiten(const cv_channel *op, cv_statistics stats, const float *weight, const float *bias,
                                  float *coefficients, int64_t c)
{
    const int parts = cv_channel_parts(op);
    double shift[2] = {0, 0};
    for (int p = 0; p < parts; p++)
        shift[p] = bias[c * parts + p];

    cv_root root = cv_root_of(stats, op->constant);
    cv_matrix w = cv_matrix_load(op, weight, c);
    cv_matrix m = cv_matrix_product(w, root.inverse);
    cv_coefficients_store(op, m, stats.mean, shift, coefficients, c);
}

/* Back through y = m (x - mean) + bias and m = W R, where R is symmetric:
 *
 *     dbias = the sum of dy                    dW = dm R
 *     dm    = the sum of dy (x - mean)^T       dR = W^T dm, from which cv_root_grad gives the covariance's gradient
 *     dmean = -m^T dbias
 *
 * The cross moments are taken about the centre, so dm adds the excess. Returns the gradient of the statistics. */
CV_FORMULA cv_statistics cv_channel_whiten_grad(const cv_channel *op, cv_statistics stats, const float *weight,
                                                const double *cross_moments, float *weight_grad, float *bias_grad,
                                                int64_t c)
{
    double dbias[2] = {0, 0};
    cv_matrix dm = cv_matrix_zero();

    for (int p = 0; p < cv_channel_parts(op); p++) {
        dbias[p] = cross_moments[cv_channel_at(op, CV_SUM_LINE, c, p)];

        double with_same_part = cross_moments[cv_channel_at(op, CV_SQUARE_LINE, c, p)];
        dm.at[p][p] = with_same_part + dbias[p] * cv_centre_excess(stats.mean[p]);
        if (op->is_complex) {
            double with_other_part = cross_moments[cv_channel_at(op, CV_PRODUCT_LINE, c, p)];
            dm.at[p][1 - p] = with_other_part + dbias[p] * cv_centre_excess(stats.mean[1 - p]);
        }

        bias_grad[c * cv_channel_parts(op) + p] = (float)dbias[p];
    }

    cv_root root = cv_root_of(stats, op->constant);
    cv_matrix w = cv_matrix_load(op, weight, c);
    cv_matrix dw = cv_matrix_product(dm, root.inverse);
    cv_matrix_store(op, dw, weight_grad, c);

    cv_matrix dr = cv_matrix_product(cv_matrix_transpose(w), dm);
    cv_statistics gradient = cv_root_grad(root, dr);

    cv_matrix m = cv_matrix_product(w, root.inverse);
    for (int p = 0; p < cv_channel_parts(op); p++)
        gradient.mean[p] = -(m.at[0][p] * dbias[0] + m.at[1][p] * dbias[1]);
    return gradient;
}

/* Coefficients for m^T dy, the part of dx that comes straight through the map. */
CV_FORMULA void cv_channel_transpose(const cv_channel *op, const float *in, float *out, int64_t c)
{
    const int parts = cv_channel_parts(op);
    for (int p = 0; p < parts; p++) {
        int other = parts - 1 - p;
        out[cv_channel_at(op, CV_CENTRE_LINE, c, p)] = 0;
        out[cv_channel_at(op, CV_DIAGONAL_LINE, c, p)] = in[cv_channel_at(op, CV_DIAGONAL_LINE, c, p)];
        out[cv_channel_at(op, CV_CROSS_LINE, c, p)] = in[cv_channel_at(op, CV_CROSS_LINE, c, other)];
        out[cv_channel_at(op, CV_SHIFT_LINE, c, p)] = 0;
    }
}

/* `in` and `out` are as in the table at the top. */
CV_FORMULA void cv_channel_apply(const cv_channel *op, const void *const *in, void *const *out, int64_t c)
{
    /* For the functions that take or give statistics, which always come first. */
    const cv_statistics *stats_in = (const cv_statistics *)in[0];
    cv_statistics *stats_out = (cv_statistics *)out[0];

    switch (op->function) {
    case CV_CHANNEL_STATISTICS: {
        const double *moments = (const double *)in[0];
        stats_out[c] = cv_channel_statistics(op, moments, c);
        break;
    }
    case CV_CHANNEL_STATISTICS_GRAD: {
        const cv_statistics *gradients = (const cv_statistics *)in[1];
        cv_channel_statistics_grad(op, stats_in[c], gradients[c], (float *)out[0], c);
        break;
    }
    case CV_CHANNEL_RUNNING_STATISTICS: {
        const float *mean = (const float *)in[0];
        const float *variance = (const float *)in[1];
        stats_out[c] = cv_channel_running(op, mean, variance, c);
        break;
    }
    case CV_CHANNEL_TRACK: {
        const float *mean = (const float *)in[1];
        const float *variance = (const float *)in[2];
        cv_channel_track(op, stats_in[c], mean, variance, (float *)out[0], (float *)out[1], c);
        break;
    }
    case CV_CHANNEL_WHITEN: {
        const float *weight = (const float *)in[1];
        const float *bias = (const float *)in[2];
        cv_channel_whiten(op, stats_in[c], weight, bias, (float *)out[0], c);
        break;
    }
    case CV_CHANNEL_WHITEN_GRAD: {
        const float *weight = (const float *)in[1];
        const double *cross_moments = (const double *)in[2];
        float *weight_grad = (float *)out[1];
        float *bias_grad = (float *)out[2];
        stats_out[c] = cv_channel_whiten_grad(op, stats_in[c], weight, cross_moments, weight_grad, bias_grad, c);
        break;
    }
    case CV_CHANNEL_TRANSPOSE:
        cv_channel_transpose(op, (const float *)in[0], (float *)out[0], c);
        break;
    case CV_CHANNEL_COUNT:
        break;
    }
}

#endif
