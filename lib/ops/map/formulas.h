/* The formulas of the elementwise functions, apart from the activations.
 *
 * A real input arrives with im = 0, and only `re` of a real result is kept. `k` is the call's constant.
 *
 * A name that ends in _grad takes the function's input and g, the gradient of its result. The gradient of a complex
 * value is dL/dRe + i dL/dIm, so a change dy in the result changes the loss by <g, dy>, where <a, b> = Re(a conj b).
 * The input's gradient is the h for which that is <h, dz>. */
#ifndef CV_OPS_MAP_FORMULAS_H
#define CV_OPS_MAP_FORMULAS_H

#include "math/elementary.h"

typedef cv_complex cv_formula(cv_complex a, cv_complex b, float k);

/* Arithmetic with the constant */

CV_FORMULA cv_complex cv_formula_fill(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(k, 0);
}

CV_FORMULA cv_complex cv_formula_identity(cv_complex a, cv_complex b, float k)
{
    return a;
}

CV_FORMULA cv_complex cv_formula_plus(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re + k, a.im);
}

CV_FORMULA cv_complex cv_formula_times(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re * k, a.im * k);
}

/* i k a */
CV_FORMULA cv_complex cv_formula_turn(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(-a.im * k, a.re * k);
}

/* Arithmetic on complex numbers */

CV_FORMULA cv_complex cv_formula_add(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re + b.re, a.im + b.im);
}

CV_FORMULA cv_complex cv_formula_sub(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re - b.re, a.im - b.im);
}

CV_FORMULA cv_complex cv_formula_mul(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

CV_FORMULA cv_complex cv_formula_conj(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re, -a.im);
}

/* a conj b */
CV_FORMULA cv_complex cv_formula_mul_conj(cv_complex a, cv_complex b, float k)
{
    return cv_formula_mul(a, cv_complex_of(b.re, -b.im), k);
}

/* b is real. */
CV_FORMULA cv_complex cv_formula_scale(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re * b.re, a.im * b.re);
}

/* b is real. */
CV_FORMULA cv_complex cv_formula_divide(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re / b.re, a.im / b.re);
}

/* Re(a conj b) */
CV_FORMULA cv_complex cv_formula_dot(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re * b.re + a.im * b.im, 0);
}

/* a + i b, of real a and b */
CV_FORMULA cv_complex cv_formula_complex(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re, b.re);
}

/* Tests, which give 1 or 0 */

CV_FORMULA cv_complex cv_formula_equal(cv_complex a, cv_complex b, float k)
{
    /* Unlike &&, this is no branch. */
    return cv_complex_of(((a.re == b.re) & (a.im == b.im)) ? 1.0f : 0.0f, 0);
}

CV_FORMULA cv_complex cv_formula_is_zero(cv_complex a, cv_complex b, float k)
{
    return cv_formula_equal(a, cv_complex_of(0, 0), k);
}

/* Whether z is in the open first quadrant. */
CV_FORMULA cv_complex cv_formula_quadrant(cv_complex z, cv_complex b, float k)
{
    return cv_complex_of(((z.re > 0) & (z.im > 0)) ? 1.0f : 0.0f, 0);
}

/* Real functions */

CV_FORMULA cv_complex cv_formula_sqrt(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(sqrtf(a.re), 0);
}

/* g / (2 sqrt a), and 0 at 0 */
CV_FORMULA cv_complex cv_formula_sqrt_grad(cv_complex a, cv_complex g, float k)
{
    float divisor = a.re == 0 ? INFINITY : 2 * sqrtf(a.re);
    return cv_complex_of(g.re / divisor, 0);
}

CV_FORMULA cv_complex cv_formula_exp(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(cv_exp(a.re), 0);
}

CV_FORMULA cv_complex cv_formula_log1p(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(cv_log1p(a.re), 0);
}

/* log(1 + e^a) = max(a, 0) + log(1 + e^-|a|), which cannot overflow */
CV_FORMULA cv_complex cv_formula_softplus(cv_complex a, cv_complex b, float k)
{
    float positive_part = a.re < 0 ? 0.0f : a.re;
    return cv_complex_of(positive_part + cv_log1p(cv_exp(-fabsf(a.re))), 0);
}

/* The modulus and the angle
 *
 * Write z = |z| u, with u = cos t + i sin t. Only the part of dz across the radius turns z: dt = <i u, dz> / |z|. */

CV_FORMULA cv_complex cv_formula_abs(cv_complex z, cv_complex b, float k)
{
    return cv_complex_of(cv_polar_of(z).modulus, 0);
}

CV_FORMULA cv_complex cv_formula_abs2(cv_complex z, cv_complex b, float k)
{
    return cv_formula_dot(z, z, k);
}

/* u, which is 1 at 0 */
CV_FORMULA cv_complex cv_formula_direction(cv_complex z, cv_complex b, float k)
{
    cv_polar p = cv_polar_of(z);
    return cv_complex_of(p.cosine, p.sine);
}

/* The gradient of z, from that of its angle: i u (dL/dt) / |z|, and 0 at 0. */
CV_FORMULA cv_complex cv_gradient_through_angle(cv_polar p, float angle_gradient)
{
    float across = angle_gradient / (p.modulus == 0 ? INFINITY : p.modulus);
    return cv_complex_of(-p.sine * across, p.cosine * across);
}

/* t, and 0 at 0, whatever the signs of its zeros */
CV_FORMULA cv_complex cv_formula_angle(cv_complex z, cv_complex b, float k)
{
    bool is_zero = (z.re == 0) & (z.im == 0);
    return cv_complex_of(is_zero ? 0.0f : cv_angle_of(z), 0);
}

CV_FORMULA cv_complex cv_formula_angle_grad(cv_complex z, cv_complex g, float k)
{
    return cv_gradient_through_angle(cv_polar_of(z), g.re);
}

/* u, but 0 at 0 */
CV_FORMULA cv_complex cv_formula_sign(cv_complex z, cv_complex b, float k)
{
    cv_polar p = cv_polar_of(z);
    return cv_complex_of(p.modulus == 0 ? 0.0f : p.cosine, p.sine);
}

/* du = i u dt, so dL/dt = <g, i u>. */
CV_FORMULA cv_complex cv_formula_sign_grad(cv_complex z, cv_complex g, float k)
{
    cv_polar p = cv_polar_of(z);
    return cv_gradient_through_angle(p, g.im * p.cosine - g.re * p.sine);
}

#endif
