/* Whitening a group within a sample, for any back end's compiler. A group is treated as one channel of
 * channel_formulas.h: four lines of moments come in, and four lines of coefficients go out, each of one number or of a
 * (re, im) pair. */
#ifndef CV_OPS_NORM_GROUP_FORMULAS_H
#define CV_OPS_NORM_GROUP_FORMULAS_H

#include "ops/norm/channel_formulas.h"
#include "ops/norm/inverse_root.h"

enum { CV_GROUP_NUMBERS = 2 * CV_NORM_LINES }; /* the most in a group's moments or coefficients */

/* The covariance is over n, real or complex. */
CV_FORMULA cv_statistics cv_group_statistics(const cv_channel *op, const double *moments)
{
    cv_statistics stats = cv_channel_statistics(op, moments, 0);

    double to_biased = cv_channel_divisor(op, stats.count) / stats.count;
    stats.rr *= to_biased;
    stats.ri *= to_biased;
    stats.ii *= to_biased;
    return stats;
}

/* Coefficients for y = R (x - mean), with R = (V + eps I)^(-1/2). */
CV_FORMULA void cv_group_whiten(bool is_complex, double eps, const double *moments, float *of_x)
{
    const cv_channel op = {.function = CV_CHANNEL_WHITEN, .channels = 1, .is_complex = is_complex, .constant = eps};
    const double no_shift[2] = {0, 0};

    cv_statistics stats = cv_group_statistics(&op, moments);
    cv_root root = cv_root_of(stats, eps);
    cv_coefficients_store(&op, root.inverse, stats.mean, no_shift, of_x, 0);
}

/* Coefficients for the two terms of
 *
 *     dx = R (dy - mean(dy)) + [2 drr, dri; dri, 2 dii] (x - mean) / n
 *
 * The first comes straight through y and through the mean, and the second through V, whose gradient follows from
 * dR = the sum of dy (x - mean)^T. `cross_moments` has the sums of dy, and of dy times x itself, not centred. */
CV_FORMULA void cv_group_whiten_grad(bool is_complex, double eps, const double *moments, const double *cross_moments,
                                     float *of_x, float *of_dy)
{
    const cv_channel op = {
        .function = CV_CHANNEL_WHITEN_GRAD, .channels = 1, .is_complex = is_complex, .constant = eps};
    const double no_shift[2] = {0, 0};
    const cv_statistics stats = cv_group_statistics(&op, moments);
    const double n = stats.count;

    double dy_mean[2] = {0, 0};
    cv_matrix dr = cv_matrix_zero();
    for (int p = 0; p < cv_channel_parts(&op); p++) {
        double dy_sum = cross_moments[cv_channel_at(&op, CV_SUM_LINE, 0, p)];
        dy_mean[p] = dy_sum / n;
        dr.at[p][p] = cross_moments[cv_channel_at(&op, CV_SQUARE_LINE, 0, p)] - dy_sum * stats.mean[p];
        if (is_complex)
            dr.at[p][1 - p] = cross_moments[cv_channel_at(&op, CV_PRODUCT_LINE, 0, p)] - dy_sum * stats.mean[1 - p];
    }

    cv_root root = cv_root_of(stats, eps);
    cv_statistics dv = cv_root_grad(root, dr);
    cv_matrix through_v = cv_matrix_symmetric(2 * dv.rr / n, dv.ri / n, 2 * dv.ii / n);
    cv_coefficients_store(&op, through_v, stats.mean, no_shift, of_x, 0);
    cv_coefficients_store(&op, root.inverse, dy_mean, no_shift, of_dy, 0);
}

#endif
