/* The inverse square root of a 2 x 2 covariance, and its gradient, in double, for any back end's compiler.
 *
 * A complex value is a pair (re, im) with a covariance V. Multiplying the centred pair by R = (V + eps I)^(-1/2)
 * whitens it: its parts are then uncorrelated, and have variance 1. */
#ifndef CV_OPS_NORM_INVERSE_ROOT_H
#define CV_OPS_NORM_INVERSE_ROOT_H

#include "ops/map/formulas.h"

typedef struct {
    double at[2][2];
} cv_matrix;

/* Of one channel. Their gradient has the same type; there `ri` is one number that stands in two places of V. */
typedef struct {
    double count, mean[2];
    double rr, ri, ii; /* V = [rr ri; ri ii] */
} cv_statistics;
enum { CV_STATISTICS_LENGTH = sizeof(cv_statistics) / sizeof(double) };

/* [a b; b d] */
CV_FORMULA cv_matrix cv_matrix_symmetric(double a, double b, double d)
{
    cv_matrix m = {{{a, b}, {b, d}}};
    return m;
}

CV_FORMULA cv_matrix cv_matrix_zero(void)
{
    return cv_matrix_symmetric(0, 0, 0);
}

CV_FORMULA cv_matrix cv_matrix_product(cv_matrix a, cv_matrix b)
{
    cv_matrix m;
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++)
            m.at[i][j] = a.at[i][0] * b.at[0][j] + a.at[i][1] * b.at[1][j];
    }
    return m;
}

CV_FORMULA cv_matrix cv_matrix_transpose(cv_matrix a)
{
    cv_matrix m = {{{a.at[0][0], a.at[1][0]}, {a.at[0][1], a.at[1][1]}}};
    return m;
}

/* For what cannot be negative but by rounding. Unlike fmax, it lets a NaN through. */
CV_FORMULA double cv_at_least_zero(double x)
{
    return x < 0 ? 0 : x;
}

/* The eps to add to V, whose determinant is given.
 *
 * Where the two parts nearly follow each other, ri^2 is close to rr ii, and R's entries are about |ri| / s times too
 * large for the data, with s as below: they cancel. They are stored as floats, so the result is off by 2^-24 |ri| / s
 * of its size. Adding eps to both variances adds eps (rr + ii) to the determinant s^2, so this is the least that keeps
 * s above 2^-16 |ri|, and that error under 2^-8. It is more than `least_eps` only for such data at a large scale, and
 * the gradient takes it as constant. */
CV_FORMULA double cv_root_eps(cv_statistics v, double determinant, double least_eps)
{
    double least_determinant = 0x1p-32 * v.ri * v.ri;
    double shortfall = least_determinant - determinant;
    double trace = v.rr + v.ii;

    if (trace > 0 && shortfall > least_eps * trace)
        return shortfall / trace;
    return least_eps;
}

/* The inverse root has a closed form. Write M = V + eps I = [a b; b d], and let S be its positive definite square root,
 * with determinant s and trace t. By the Cayley-Hamilton theorem, a 2 x 2 matrix satisfies S^2 - t S + s I = 0. Since
 * S^2 = M,
 *
 *     S = (M + s I) / t
 *
 * Both unknowns follow from M. The determinant of S^2 = M gives s, and the trace of t S = M + s I gives t:
 *
 *     s = sqrt(a d - b^2)
 *     t = sqrt(a + d + 2 s)
 *
 * A 2 x 2 matrix is inverted by exchanging its diagonal, negating the rest, and dividing by its determinant, here s:
 *
 *     R = q [d + s    -b  ]      with q = 1 / (s t)
 *           [ -b     a + s]
 *
 * For a real channel b = 0, so s = sqrt(a d) and t = sqrt(a) + sqrt(d), and R's first entry is the usual 1 / sqrt(a).
 */
typedef struct {
    double a, b, d, s, t;
    cv_matrix inverse; /* R */
} cv_root;

CV_FORMULA cv_root cv_root_of(cv_statistics v, double least_eps)
{
    double v_determinant = cv_at_least_zero(v.rr * v.ii - v.ri * v.ri);
    double eps = cv_root_eps(v, v_determinant, least_eps);
    double a = v.rr + eps;
    double b = v.ri;
    double d = v.ii + eps;

    /* a d - b^2, written so that rounding cannot take it to zero or below. */
    double m_determinant = v_determinant + eps * (v.rr + v.ii) + eps * eps;
    double s = sqrt(m_determinant);
    double t = sqrt(a + d + 2 * s);
    double q = 1 / (s * t);

    cv_matrix inverse = cv_matrix_symmetric((d + s) * q, -b * q, (a + s) * q);
    cv_root root = {.a = a, .b = b, .d = d, .s = s, .t = t, .inverse = inverse};
    return root;
}

/* The gradient of the covariance, from the gradient g of R. This is the chain rule through cv_root_of, from its last
 * line to its first. Write dq for the derivative of the loss by q, and so on. Each quantity gathers a term from each
 * later one that uses it:
 *
 *     quantity     its derivatives
 *     R            by q: [d + s, -b; -b, a + s]    by s: q I    by a: q at 11    by d: q at 00    by b: -q at 01 and 10
 *     q            by t: -q / t                    by s: -q / s
 *     t            by s: 1 / t                     by a and by d: 1 / (2 t)
 *     s            by a: d / (2 s)                 by d: a / (2 s)               by b: -b / s
 *
 *           through R                                    through q     through t       through s
 *     dq =  g00 (d + s) - (g01 + g10) b + g11 (a + s)
 *     dt =                                               - dq q / t
 *     ds =  q (g00 + g11)                                - dq q / s    + dt / t
 *     da =  q g11                                                      + dt / (2 t)    + ds d / (2 s)
 *     dd =  q g00                                                      + dt / (2 t)    + ds a / (2 s)
 *     db =  -q (g01 + g10)                                                             - ds b / s
 *
 * As eps is constant, da, db and dd are the gradients of rr, ri and ii. */
CV_FORMULA cv_statistics cv_root_grad(cv_root root, cv_matrix g)
{
    const double a = root.a;
    const double b = root.b;
    const double d = root.d;
    const double s = root.s;
    const double t = root.t;
    const double q = 1 / (s * t);

    const double g00 = g.at[0][0];
    const double g11 = g.at[1][1];
    const double g01_plus_g10 = g.at[0][1] + g.at[1][0];

    double dq = g00 * (d + s) - g01_plus_g10 * b + g11 * (a + s);
    double dt = -dq * q / t;
    double ds = q * (g00 + g11) - dq * q / s + dt / t;
    double da = q * g11 + dt / (2 * t) + ds * d / (2 * s);
    double dd = q * g00 + dt / (2 * t) + ds * a / (2 * s);
    double db = -q * g01_plus_g10 - ds * b / s;

    cv_statistics gradient = {.rr = da, .ri = db, .ii = dd};
    return gradient;
}

#endif
