/* The one-dimensional transforms of Winograd's F(4, 3), which gives the 4 outputs of a 3-tap correlation,
 *
 *     y[j] = sum over k of g[k] d[j + k],
 *
 * from 6 inputs d with 6 multiplications in place of 12:
 *
 *     y = A^T [(G g) * (B^T d)]
 *
 * Here * multiplies element by element, and ^T is the plain transpose, with no conjugate.
 *
 * Where the matrices come from
 *
 * 1. Toom-Cook. Take the taps g and any 4 numbers h as the coefficients of polynomials of degrees 2 and 3. Their
 *    product s(x) = g(x) h(x) has 6 coefficients, so it is fixed by its values at 6 points, and each value costs one
 *    multiplication. The points are 0, 1, -1, i, -i and infinity, where a polynomial's "value" is its top coefficient.
 *    On complex data their powers cost no multiplication, and none is larger than 1, so rounding errors stay small.
 *
 * 2. Interpolation. The finite points are the roots of N(x) = x^5 - x. By Lagrange's formula,
 *
 *        s(x) = sum over the points p of g(p) h(p) L_p(x)
 *
 *        L_0(x)   = 1 - x^4
 *        L_p(x)   = N(x) / ((x - p) N'(p)) = (p^3 x + p^2 x^2 + p x^3 + x^4) / 4      for p = 1, -1, i, -i
 *        L_inf(x) = N(x), which sets the top coefficient and is 0 at the other points
 *
 * 3. Transposition. Coefficient n of s is the sum of h[j] g[k] over j + k = n. So the dot product of s with d is
 *
 *        T = sum over j and k of h[j] g[k] d[j + k] = sum over p of h(p) g(p) (L_p . d)
 *
 *    Let the rows of A evaluate h at the points, those of G evaluate g, and those of B^T be the coefficients of the
 *    L_p. Move the factors 1/4 from B^T to G, since taps are transformed far less often than inputs. Then
 *
 *        T = sum over p of (A h)[p] (G g)[p] (B^T d)[p]
 *
 *    for all h, g and d. What multiplies h[j] in the first form of T is y[j], and in this one it is entry j of
 *    A^T [(G g) * (B^T d)]. That is the formula at the top. Doing the same for g[k] gives the one for its gradient:
 *
 *        sum over j of h[j] d[j + k] = entry k of G^T [(A h) * (B^T d)]
 *
 *     point               B^T                       G                    A
 *       0      [ 1   0   0   0  -1   0 ]     [ 1   0   0 ]       [ 1   0   0   0 ]
 *       1      [ 0   1   1   1   1   0 ]     [ 1   1   1 ] / 4   [ 1   1   1   1 ]
 *      -1      [ 0  -1   1  -1   1   0 ]     [ 1  -1   1 ] / 4   [ 1  -1   1  -1 ]
 *       i      [ 0  -i  -1   i   1   0 ]     [ 1   i  -1 ] / 4   [ 1   i  -1  -i ]
 *      -i      [ 0   i  -1  -i   1   0 ]     [ 1  -i  -1 ] / 4   [ 1  -i  -1   i ]
 *     inf      [ 0  -1   0   0   0   1 ]     [ 0   0   1 ]       [ 0   0   0   1 ]
 *
 * How the code applies them
 *
 * The rows for p and -p agree in the even columns, and are opposite in the odd ones. So, as in an FFT's butterfly, the
 * even and the odd columns are summed once, and the two rows are the sum and the difference of those. For 1 and -1 the
 * sums are `even` and `odd`; for i and -i, where i^2 = -1 makes signs alternate, `even_diff` and i `odd_diff`. The
 * transposes go the other way: they first add and subtract the values at 1 and -1, and those at i and -i.
 *
 * Each function has its rows written beside it. Every lane is another channel. */
#ifndef CV_OPS_CONV_WINOGRAD_TRANSFORMS_H
#define CV_OPS_CONV_WINOGRAD_TRANSFORMS_H

#include "math/lanes.h"

/* Along one axis of a patch. */
enum {
    CV_WINOGRAD_OUTPUTS = 4,
    CV_WINOGRAD_TAPS = 3,
    CV_WINOGRAD_INPUTS = CV_WINOGRAD_OUTPUTS + CV_WINOGRAD_TAPS - 1,
    CV_WINOGRAD_POINTS = CV_WINOGRAD_INPUTS,
};

CV_FORMULA cv_cvec cv_cvec_quarter(cv_cvec a)
{
    return cv_cvec_times(a, 0.25f);
}

/* v = B^T d: from 6 inputs to the points. */
CV_FORMULA void cv_winograd_bt(const cv_cvec *d, cv_cvec *v)
{
    cv_cvec even = cv_cvec_add(d[4], d[2]);
    cv_cvec odd = cv_cvec_add(d[3], d[1]);
    cv_cvec even_diff = cv_cvec_sub(d[4], d[2]);
    cv_cvec odd_diff = cv_cvec_sub(d[3], d[1]);

    v[0] = cv_cvec_sub(d[0], d[4]);            /* d0 - d4 */
    v[1] = cv_cvec_add(even, odd);             /* d1 + d2 + d3 + d4 */
    v[2] = cv_cvec_sub(even, odd);             /* -d1 + d2 - d3 + d4 */
    v[3] = cv_cvec_add_i(even_diff, odd_diff); /* -i d1 - d2 + i d3 + d4 */
    v[4] = cv_cvec_sub_i(even_diff, odd_diff); /* i d1 - d2 - i d3 + d4 */
    v[5] = cv_cvec_sub(d[5], d[1]);            /* -d1 + d5 */
}

/* u = G g: from 3 taps to the points. */
CV_FORMULA void cv_winograd_g(const cv_cvec *g, cv_cvec *u)
{
    cv_cvec even = cv_cvec_quarter(cv_cvec_add(g[0], g[2]));
    cv_cvec even_diff = cv_cvec_quarter(cv_cvec_sub(g[0], g[2]));
    cv_cvec odd = cv_cvec_quarter(g[1]);

    u[0] = g[0];
    u[1] = cv_cvec_add(even, odd);        /* (g0 + g1 + g2) / 4 */
    u[2] = cv_cvec_sub(even, odd);        /* (g0 - g1 + g2) / 4 */
    u[3] = cv_cvec_add_i(even_diff, odd); /* (g0 + i g1 - g2) / 4 */
    u[4] = cv_cvec_sub_i(even_diff, odd); /* (g0 - i g1 - g2) / 4 */
    u[5] = g[2];
}

/* m = A h: from 4 outputs to the points. */
CV_FORMULA void cv_winograd_a(const cv_cvec *h, cv_cvec *m)
{
    cv_cvec even = cv_cvec_add(h[0], h[2]);
    cv_cvec odd = cv_cvec_add(h[1], h[3]);
    cv_cvec even_diff = cv_cvec_sub(h[0], h[2]);
    cv_cvec odd_diff = cv_cvec_sub(h[1], h[3]);

    m[0] = h[0];
    m[1] = cv_cvec_add(even, odd);             /* h0 + h1 + h2 + h3 */
    m[2] = cv_cvec_sub(even, odd);             /* h0 - h1 + h2 - h3 */
    m[3] = cv_cvec_add_i(even_diff, odd_diff); /* h0 + i h1 - h2 - i h3 */
    m[4] = cv_cvec_sub_i(even_diff, odd_diff); /* h0 - i h1 - h2 + i h3 */
    m[5] = h[3];
}

/* y = A^T m: from the points to 4 outputs. */
CV_FORMULA void cv_winograd_at(const cv_cvec *m, cv_cvec *y)
{
    cv_cvec sum_1 = cv_cvec_add(m[1], m[2]);
    cv_cvec diff_1 = cv_cvec_sub(m[1], m[2]);
    cv_cvec sum_i = cv_cvec_add(m[3], m[4]);
    cv_cvec diff_i = cv_cvec_sub(m[3], m[4]);

    y[0] = cv_cvec_add(m[0], cv_cvec_add(sum_1, sum_i));     /* m0 + m1 + m2 + m3 + m4 */
    y[1] = cv_cvec_add_i(diff_1, diff_i);                    /* m1 - m2 + i m3 - i m4 */
    y[2] = cv_cvec_sub(sum_1, sum_i);                        /* m1 + m2 - m3 - m4 */
    y[3] = cv_cvec_add(m[5], cv_cvec_sub_i(diff_1, diff_i)); /* m1 - m2 - i m3 + i m4 + m5 */
}

/* g = G^T u: from the points to 3 taps. */
CV_FORMULA void cv_winograd_gt(const cv_cvec *u, cv_cvec *g)
{
    cv_cvec sum_1 = cv_cvec_add(u[1], u[2]);
    cv_cvec diff_1 = cv_cvec_sub(u[1], u[2]);
    cv_cvec sum_i = cv_cvec_add(u[3], u[4]);
    cv_cvec diff_i = cv_cvec_sub(u[3], u[4]);

    g[0] = cv_cvec_add(u[0], cv_cvec_quarter(cv_cvec_add(sum_1, sum_i))); /* u0 + (u1 + u2 + u3 + u4) / 4 */
    g[1] = cv_cvec_quarter(cv_cvec_add_i(diff_1, diff_i));                /* (u1 - u2 + i u3 - i u4) / 4 */
    g[2] = cv_cvec_add(u[5], cv_cvec_quarter(cv_cvec_sub(sum_1, sum_i))); /* (u1 + u2 - u3 - u4) / 4 + u5 */
}

#endif
