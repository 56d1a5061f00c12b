/* Whitening a group within a sample, for any back end's compiler. A group is treated as one channel of channels.h:
 * four lines of moments come in, and four lines of coefficients go out, each of one number or of a (re, im) pair. */
#ifndef CV_GROUPS_H
#define CV_GROUPS_H

#include "ops/channels.h"

enum { CV_GROUP_NUMBERS = 8 };

/* The covariance is over n, real or complex. */
CV_FORMULA cv_statistics cv_group_statistics(const cv_channel *op, const double *moments)
{
    cv_statistics s = cv_channel_statistics(op, moments, 0);
    double bias = cv_channel_divisor(op, s.count) / s.count;
    s.rr *= bias;
    s.ri *= bias;
    s.ii *= bias;
    return s;
}

/* y = R (x - mean), with R = (V + eps I)^(-1/2). */
CV_FORMULA void cv_group_whiten(bool is_complex, double eps, const double *moments, float *of_x)
{
    const cv_channel op = {CV_CHANNEL_WHITEN, 1, is_complex, eps};
    const double none[2] = {0, 0};
    cv_statistics s = cv_group_statistics(&op, moments);
    cv_coefficients_store(&op, cv_root_of(s, eps).inverse, s.mean, none, of_x, 0);
}

/* dx = R (dy - mean(dy)) + (dV + dV^T) (x - mean) / n. `cross` has the sums of dy, and of dy times x itself. */
CV_FORMULA void cv_group_whiten_grad(bool is_complex, double eps, const double *moments, const double *cross,
                                     float *of_x, float *of_dy)
{
    const cv_channel op = {CV_CHANNEL_WHITEN_GRAD, 1, is_complex, eps};
    const double none[2] = {0, 0};
    cv_statistics s = cv_group_statistics(&op, moments);
    cv_matrix dr = {{{0, 0}, {0, 0}}};
    double dy_mean[2] = {0, 0};
    for (int p = 0; p < cv_parts(&op); p++) {
        double sum = cross[cv_channel_at(&op, CV_SUM_LINE, 0, p)];
        dy_mean[p] = sum / s.count;
        dr.at[p][p] = cross[cv_channel_at(&op, CV_SQUARE_LINE, 0, p)] - sum * s.mean[p];
        if (is_complex)
            dr.at[p][1 - p] = cross[cv_channel_at(&op, CV_PRODUCT_LINE, 0, p)] - sum * s.mean[1 - p];
    }
    cv_root root = cv_root_of(s, eps);
    cv_statistics d = cv_root_grad(root, dr);
    cv_matrix m = {{{2 * d.rr / s.count, d.ri / s.count}, {d.ri / s.count, 2 * d.ii / s.count}}};
    cv_coefficients_store(&op, m, s.mean, none, of_x, 0);
    cv_coefficients_store(&op, root.inverse, dy_mean, none, of_dy, 0);
}

#endif
