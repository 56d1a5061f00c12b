/* The per-channel steps of batch normalisation, in double, for any back end's compiler.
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
 * A real channel is a complex one whose imaginary part is neither read nor written. */
#ifndef CV_CHANNELS_H
#define CV_CHANNELS_H

#include "ops/map/formulas.h"
#include "ops/norm/channel.h"

typedef struct {
    double at[2][2];
} cv_matrix;

typedef struct {
    double count, mean[2];
    double rr, ri, ii; /* the covariance that whitening uses */
} cv_statistics;
enum { CV_STATISTICS_LENGTH = sizeof(cv_statistics) / sizeof(double) };

CV_FORMULA int cv_parts(const cv_channel *op)
{
    return op->is_complex ? 2 : 1;
}

/* Where part p of channel c lies in a line of moments or coefficients. */
CV_FORMULA int64_t cv_channel_at(const cv_channel *op, int line, int64_t c, int p)
{
    return (line * op->channels + c) * cv_parts(op) + p;
}

/* Complex batch norm divides by n - 1, as torchcvnn does; real batch norm by n, as PyTorch does. */
CV_FORMULA double cv_channel_divisor(const cv_channel *op, double count)
{
    return op->is_complex ? fmax(count - 1, 1.0) : count;
}

CV_FORMULA cv_matrix cv_matrix_load(const cv_channel *op, const float *values, int64_t c)
{
    cv_matrix m = {{{0, 0}, {0, 0}}};
    for (int i = 0; i < cv_parts(op); i++)
        for (int j = 0; j < cv_parts(op); j++)
            m.at[i][j] = values[(c * cv_parts(op) + i) * cv_parts(op) + j];
    return m;
}

CV_FORMULA void cv_matrix_store(const cv_channel *op, cv_matrix m, float *values, int64_t c)
{
    for (int i = 0; i < cv_parts(op); i++)
        for (int j = 0; j < cv_parts(op); j++)
            values[(c * cv_parts(op) + i) * cv_parts(op) + j] = (float)m.at[i][j];
}

CV_FORMULA cv_matrix cv_matrix_product(cv_matrix a, cv_matrix b)
{
    cv_matrix m;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            m.at[i][j] = a.at[i][0] * b.at[0][j] + a.at[i][1] * b.at[1][j];
    return m;
}

CV_FORMULA cv_matrix cv_matrix_transpose(cv_matrix a)
{
    cv_matrix m = {{{a.at[0][0], a.at[1][0]}, {a.at[0][1], a.at[1][1]}}};
    return m;
}

/* What rounding the mean to a float centre leaves over. */
CV_FORMULA double cv_centre_excess(double mean)
{
    return (double)(float)mean - mean;
}

/* Coefficients for y = m (x - mean) + shift. */
CV_FORMULA void cv_coefficients_store(const cv_channel *op, cv_matrix m, const double mean[2], const double shift[2],
                                      float *out, int64_t c)
{
    for (int p = 0; p < cv_parts(op); p++) {
        double excess = m.at[p][0] * cv_centre_excess(mean[0]) + m.at[p][1] * cv_centre_excess(mean[1]);
        out[cv_channel_at(op, CV_CENTRE_LINE, c, p)] = (float)mean[p];
        out[cv_channel_at(op, CV_DIAGONAL_LINE, c, p)] = (float)m.at[p][p];
        out[cv_channel_at(op, CV_CROSS_LINE, c, p)] = (float)m.at[p][1 - p];
        out[cv_channel_at(op, CV_SHIFT_LINE, c, p)] = (float)(shift[p] + excess);
    }
}

CV_FORMULA cv_statistics cv_channel_statistics(const cv_channel *op, const double *moments, int64_t c)
{
    cv_statistics s = {moments[cv_channel_at(op, CV_COUNT_LINE, c, 0)], {0, 0}, 0, 0, 0};
    double divisor = cv_channel_divisor(op, s.count), variance[2] = {0, 0};
    for (int p = 0; p < cv_parts(op); p++) {
        double sum = moments[cv_channel_at(op, CV_SUM_LINE, c, p)];
        s.mean[p] = sum / s.count;
        variance[p] = (moments[cv_channel_at(op, CV_SQUARE_LINE, c, p)] - sum * s.mean[p]) / divisor;
    }
    s.rr = variance[0] < 0 ? 0 : variance[0];
    s.ii = variance[1] < 0 ? 0 : variance[1];
    if (op->is_complex)
        s.ri = (moments[cv_channel_at(op, CV_PRODUCT_LINE, c, 0)] - s.count * s.mean[0] * s.mean[1]) / divisor;
    return s;
}

/* dx = dmean / n + (dV + dV^T) (x - mean) / divisor */
CV_FORMULA void cv_channel_statistics_grad(const cv_channel *op, cv_statistics s, cv_statistics d, float *out,
                                           int64_t c)
{
    double k = 1 / cv_channel_divisor(op, s.count), shift[2] = {d.mean[0] / s.count, d.mean[1] / s.count};
    cv_matrix m = {{{2 * d.rr * k, d.ri * k}, {d.ri * k, 2 * d.ii * k}}};
    cv_coefficients_store(op, m, s.mean, shift, out, c);
}

CV_FORMULA cv_statistics cv_channel_running(const cv_channel *op, const float *mean, const float *variance, int64_t c)
{
    cv_matrix v = cv_matrix_load(op, variance, c);
    cv_statistics s = {0, {0, 0}, v.at[0][0], (v.at[0][1] + v.at[1][0]) / 2, v.at[1][1]};
    for (int p = 0; p < cv_parts(op); p++)
        s.mean[p] = mean[c * cv_parts(op) + p];
    return s;
}

/* Real or complex, the running variance is the unbiased one. */
CV_FORMULA void cv_channel_track(const cv_channel *op, cv_statistics s, const float *mean, const float *variance,
                                 float *new_mean, float *new_variance, int64_t c)
{
    double take = op->constant, unbias = cv_channel_divisor(op, s.count) / fmax(s.count - 1, 1.0);
    cv_matrix v = cv_matrix_load(op, variance, c), seen = {{{s.rr, s.ri}, {s.ri, s.ii}}};
    for (int i = 0; i < cv_parts(op); i++) {
        new_mean[c * cv_parts(op) + i] = (float)((1 - take) * mean[c * cv_parts(op) + i] + take * s.mean[i]);
        for (int j = 0; j < cv_parts(op); j++)
            v.at[i][j] = (1 - take) * v.at[i][j] + take * unbias * seen.at[i][j];
    }
    cv_matrix_store(op, v, new_variance, c);
}

/* With V + eps I = [a b; b d], s = sqrt(det) and t = sqrt(a + d + 2s), the inverse root is [d+s -b; -b a+s] / st. */
typedef struct {
    double a, b, d, s, t;
    cv_matrix inverse;
} cv_root;

/* Where the two parts nearly follow each other, b^2 is close to ad, and the root's entries are about |b| / s times too
 * large for the data: they cancel. They are stored as floats, so the result is off by 2^-24 |b| / s of its size. Adding
 * e to both variances adds e (rr + ii) to the determinant, so this is the least that keeps s above 2^-16 |b|, and that
 * error under 2^-8. It is more than eps only for such data at a large scale, and the gradient takes it as constant. */
CV_FORMULA double cv_root_eps(cv_statistics v, double determinant, double eps)
{
    double shortfall = 0x1p-32 * v.ri * v.ri - determinant, trace = v.rr + v.ii;
    return trace > 0 && shortfall > eps * trace ? shortfall / trace : eps;
}

CV_FORMULA cv_root cv_root_of(cv_statistics v, double least_eps)
{
    /* The determinant is written so that rounding cannot take it to zero or below. */
    double bare = v.rr * v.ii - v.ri * v.ri, determinant = bare < 0 ? 0 : bare;
    double eps = cv_root_eps(v, determinant, least_eps), a = v.rr + eps, d = v.ii + eps;
    double s = sqrt(determinant + eps * (v.rr + v.ii) + eps * eps), t = sqrt(a + d + 2 * s), q = 1 / (s * t);
    cv_root root = {a, v.ri, d, s, t, {{{(d + s) * q, -v.ri * q}, {-v.ri * q, (a + s) * q}}}};
    return root;
}

CV_FORMULA void cv_channel_whiten(const cv_channel *op, cv_statistics s, const float *weight, const float *bias,
                                  float *out, int64_t c)
{
    double shift[2] = {0, 0};
    for (int p = 0; p < cv_parts(op); p++)
        shift[p] = bias[c * cv_parts(op) + p];
    cv_matrix m = cv_matrix_product(cv_matrix_load(op, weight, c), cv_root_of(s, op->constant).inverse);
    cv_coefficients_store(op, m, s.mean, shift, out, c);
}

/* The gradient of the covariance, from that of its inverse root: cv_root_of, backwards. */
CV_FORMULA cv_statistics cv_root_grad(cv_root r, cv_matrix g)
{
    double q = 1 / (r.s * r.t), off_diagonal = g.at[0][1] + g.at[1][0];
    double dq = g.at[0][0] * (r.d + r.s) - off_diagonal * r.b + g.at[1][1] * (r.a + r.s);
    double dt = -dq * q / r.t, ds = q * (g.at[0][0] + g.at[1][1]) - dq * q / r.s + dt / r.t;
    cv_statistics d = {0, {0, 0}, 0, 0, 0};
    d.rr = q * g.at[1][1] + dt / (2 * r.t) + ds * r.d / (2 * r.s);
    d.ii = q * g.at[0][0] + dt / (2 * r.t) + ds * r.a / (2 * r.s);
    d.ri = -q * off_diagonal - ds * r.b / r.s;
    return d;
}

CV_FORMULA cv_statistics cv_channel_whiten_grad(const cv_channel *op, cv_statistics s, const float *weight,
                                                const double *moments, float *weight_grad, float *bias_grad, int64_t c)
{
    cv_matrix dm = {{{0, 0}, {0, 0}}}; /* the sum of dy (x - mean)^T */
    double dy[2] = {0, 0};
    for (int p = 0; p < cv_parts(op); p++) {
        dy[p] = moments[cv_channel_at(op, CV_SUM_LINE, c, p)];
        dm.at[p][p] = moments[cv_channel_at(op, CV_SQUARE_LINE, c, p)] + dy[p] * cv_centre_excess(s.mean[p]);
        if (op->is_complex)
            dm.at[p][1 - p] =
                moments[cv_channel_at(op, CV_PRODUCT_LINE, c, p)] + dy[p] * cv_centre_excess(s.mean[1 - p]);
        bias_grad[c * cv_parts(op) + p] = (float)dy[p];
    }
    cv_root root = cv_root_of(s, op->constant);
    cv_matrix w = cv_matrix_load(op, weight, c), m = cv_matrix_product(w, root.inverse);
    cv_matrix_store(op, cv_matrix_product(dm, root.inverse), weight_grad, c);
    cv_statistics d = cv_root_grad(root, cv_matrix_product(cv_matrix_transpose(w), dm));
    for (int p = 0; p < cv_parts(op); p++)
        d.mean[p] = -(m.at[0][p] * dy[0] + m.at[1][p] * dy[1]);
    return d;
}

CV_FORMULA void cv_channel_transpose(const cv_channel *op, const float *in, float *out, int64_t c)
{
    for (int p = 0; p < cv_parts(op); p++) {
        out[cv_channel_at(op, CV_CENTRE_LINE, c, p)] = out[cv_channel_at(op, CV_SHIFT_LINE, c, p)] = 0;
        out[cv_channel_at(op, CV_DIAGONAL_LINE, c, p)] = in[cv_channel_at(op, CV_DIAGONAL_LINE, c, p)];
        out[cv_channel_at(op, CV_CROSS_LINE, c, p)] = in[cv_channel_at(op, CV_CROSS_LINE, c, cv_parts(op) - 1 - p)];
    }
}

CV_FORMULA void cv_channel_apply(const cv_channel *op, const void *const *in, void *const *out, int64_t c)
{
    const cv_statistics *given = (const cv_statistics *)in[0];
    cv_statistics *made = (cv_statistics *)out[0];
    const float *second = (const float *)in[1], *third = (const float *)in[2];
    switch (op->function) {
    case CV_CHANNEL_STATISTICS:
        made[c] = cv_channel_statistics(op, (const double *)in[0], c);
        break;
    case CV_CHANNEL_STATISTICS_GRAD:
        cv_channel_statistics_grad(op, given[c], ((const cv_statistics *)in[1])[c], (float *)out[0], c);
        break;
    case CV_CHANNEL_RUNNING_STATISTICS:
        made[c] = cv_channel_running(op, (const float *)in[0], second, c);
        break;
    case CV_CHANNEL_TRACK:
        cv_channel_track(op, given[c], second, third, (float *)out[0], (float *)out[1], c);
        break;
    case CV_CHANNEL_WHITEN:
        cv_channel_whiten(op, given[c], second, third, (float *)out[0], c);
        break;
    case CV_CHANNEL_WHITEN_GRAD:
        made[c] =
            cv_channel_whiten_grad(op, given[c], second, (const double *)in[2], (float *)out[1], (float *)out[2], c);
        break;
    case CV_CHANNEL_TRANSPOSE:
        cv_channel_transpose(op, (const float *)in[0], (float *)out[0], c);
        break;
    case CV_CHANNEL_COUNT:
        break;
    }
}

#endif
