/* The one-dimensional transforms of Winograd's F(4, 3) on the points 0, 1, -1, i, -i and infinity:
 *
 *     y = A^T [(G g) * (B^T d)]
 *
 * gives 4 outputs of a 3-tap correlation from 6 inputs with 6 products. On complex data these points cost no
 * multiplication, and they lie on the unit circle, so the transforms are well conditioned. */
#ifndef CV_WINOGRAD_TRANSFORMS_H
#define CV_WINOGRAD_TRANSFORMS_H

#include "device/cpu/kernels/simd.h"

CV_INLINE cv_cvec cv_sum(cv_cvec a, cv_cvec b)
{
    return (cv_cvec){a.re + b.re, a.im + b.im};
}

CV_INLINE cv_cvec cv_less(cv_cvec a, cv_cvec b)
{
    return (cv_cvec){a.re - b.re, a.im - b.im};
}

/* a + ib */
CV_INLINE cv_cvec cv_sum_i(cv_cvec a, cv_cvec b)
{
    return (cv_cvec){a.re - b.im, a.im + b.re};
}

/* a - ib */
CV_INLINE cv_cvec cv_less_i(cv_cvec a, cv_cvec b)
{
    return (cv_cvec){a.re + b.im, a.im - b.re};
}

CV_INLINE cv_cvec cv_quarter(cv_cvec a)
{
    return (cv_cvec){a.re * 0.25f, a.im * 0.25f};
}

/* B^T: 6 inputs to the points */
CV_INLINE void cv_spread_inputs(const cv_cvec *d, cv_cvec *v)
{
    cv_cvec even = cv_sum(d[4], d[2]), odd = cv_sum(d[3], d[1]);
    cv_cvec even_gap = cv_less(d[4], d[2]), odd_gap = cv_less(d[3], d[1]);
    v[0] = cv_less(d[0], d[4]);
    v[1] = cv_sum(even, odd);
    v[2] = cv_less(even, odd);
    v[3] = cv_sum_i(even_gap, odd_gap);
    v[4] = cv_less_i(even_gap, odd_gap);
    v[5] = cv_less(d[5], d[1]);
}

/* G: 3 taps to the points */
CV_INLINE void cv_spread_taps(const cv_cvec *g, cv_cvec *u)
{
    cv_cvec even = cv_quarter(cv_sum(g[0], g[2])), even_gap = cv_quarter(cv_less(g[0], g[2])), odd = cv_quarter(g[1]);
    u[0] = g[0];
    u[1] = cv_sum(even, odd);
    u[2] = cv_less(even, odd);
    u[3] = cv_sum_i(even_gap, odd);
    u[4] = cv_less_i(even_gap, odd);
    u[5] = g[2];
}

/* A: 4 outputs to the points */
CV_INLINE void cv_spread_outputs(const cv_cvec *y, cv_cvec *m)
{
    cv_cvec even = cv_sum(y[0], y[2]), odd = cv_sum(y[1], y[3]);
    cv_cvec even_gap = cv_less(y[0], y[2]), odd_gap = cv_less(y[1], y[3]);
    m[0] = y[0];
    m[1] = cv_sum(even, odd);
    m[2] = cv_less(even, odd);
    m[3] = cv_sum_i(even_gap, odd_gap);
    m[4] = cv_less_i(even_gap, odd_gap);
    m[5] = y[3];
}

/* A^T: the points to 4 outputs */
CV_INLINE void cv_gather_outputs(const cv_cvec *m, cv_cvec *y)
{
    cv_cvec real = cv_sum(m[1], m[2]), real_gap = cv_less(m[1], m[2]);
    cv_cvec imaginary = cv_sum(m[3], m[4]), imaginary_gap = cv_less(m[3], m[4]);
    y[0] = cv_sum(m[0], cv_sum(real, imaginary));
    y[1] = cv_sum_i(real_gap, imaginary_gap);
    y[2] = cv_less(real, imaginary);
    y[3] = cv_sum(m[5], cv_less_i(real_gap, imaginary_gap));
}

/* G^T: the points to 3 taps */
CV_INLINE void cv_gather_taps(const cv_cvec *u, cv_cvec *g)
{
    cv_cvec real = cv_sum(u[1], u[2]), imaginary = cv_sum(u[3], u[4]);
    g[0] = cv_sum(u[0], cv_quarter(cv_sum(real, imaginary)));
    g[1] = cv_quarter(cv_sum_i(cv_less(u[1], u[2]), cv_less(u[3], u[4])));
    g[2] = cv_sum(u[5], cv_quarter(cv_less(real, imaginary)));
}

#endif
