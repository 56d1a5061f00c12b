/* Elementwise formulas and their derivatives, for any back end's compiler. They have no branches that a compiler
 * cannot turn into selections, and no operation whose rounding depends on where in a loop it falls.
 *
 * A real input arrives with im = 0, and only `re` of a real result is kept. `k` is the call's constant. A name
 * that ends in _grad takes the function's input and the gradient of its result. */
#ifndef CV_FORMULAS_H
#define CV_FORMULAS_H

#include "math/formula.h"

#include <string.h>

typedef struct {
    float re, im;
} cv_complex;

CV_FORMULA cv_complex cv_complex_of(float re, float im)
{
    cv_complex z = {re, im};
    return z;
}

/* z = modulus (cosine + i sine). At 0 the angle is taken as 0, as in PyTorch. */
typedef struct {
    float modulus, cosine, sine;
} cv_polar;

/* Scaling by a power of two first keeps the squares from overflowing or vanishing. */
CV_FORMULA cv_polar cv_polar_of(cv_complex z)
{
    int32_t re_bits, im_bits;
    memcpy(&re_bits, &z.re, sizeof re_bits);
    memcpy(&im_bits, &z.im, sizeof im_bits);
    re_bits &= 0x7f800000;
    im_bits &= 0x7f800000;
    int32_t up_bits = re_bits > im_bits ? re_bits : im_bits;
    up_bits = up_bits < 0x7e800000 ? up_bits : 0x7e800000;
    int32_t down_bits = 0x7f000000 - up_bits;
    float up, down;
    memcpy(&up, &up_bits, sizeof up);
    memcpy(&down, &down_bits, sizeof down);
    float re = z.re * down, im = z.im * down, square = re * re + im * im;
    re = square == 0 ? 1.0f : re;
    float root = sqrtf(square == 0 ? 1.0f : square), inverse = 1.0f / root;
    cv_polar polar = {root * up, re * inverse, im * inverse};
    return polar;
}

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

CV_FORMULA cv_complex cv_formula_add(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re + b.re, a.im + b.im);
}

CV_FORMULA cv_complex cv_formula_sub(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re - b.re, a.im - b.im);
}

CV_FORMULA cv_complex cv_formula_scale(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re * b.re, a.im * b.re);
}

/* Re(a conj b) */
CV_FORMULA cv_complex cv_formula_dot(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re * b.re + a.im * b.im, 0);
}

CV_FORMULA cv_complex cv_formula_equal(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re == b.re ? 1.0f : 0.0f, 0);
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

CV_FORMULA cv_complex cv_formula_divide(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re / b.re, a.im / b.re);
}

CV_FORMULA cv_complex cv_formula_complex(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(a.re, b.re);
}

/* 1 in the open first quadrant */
CV_FORMULA cv_complex cv_formula_quadrant(cv_complex z, cv_complex b, float k)
{
    return cv_complex_of(((z.re > 0) & (z.im > 0)) ? 1.0f : 0.0f, 0);
}

CV_FORMULA cv_complex cv_formula_sqrt(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(sqrtf(a.re), 0);
}

/* 0 at 0 */
CV_FORMULA cv_complex cv_formula_sqrt_grad(cv_complex a, cv_complex g, float k)
{
    return cv_complex_of(g.re / (a.re == 0 ? INFINITY : 2 * sqrtf(a.re)), 0);
}

CV_FORMULA cv_complex cv_formula_log1p(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(log1pf(a.re), 0);
}

/* 0 at 0, whatever the signs of its zeros */
CV_FORMULA cv_complex cv_formula_angle(cv_complex z, cv_complex b, float k)
{
    return cv_complex_of(z.re == 0 && z.im == 0 ? 0.0f : atan2f(z.im, z.re), 0);
}

/* i g z / |z|^2, and 0 at 0 */
CV_FORMULA cv_complex cv_formula_angle_grad(cv_complex z, cv_complex g, float k)
{
    cv_polar p = cv_polar_of(z);
    float turn = g.re / (p.modulus == 0 ? INFINITY : p.modulus);
    return cv_complex_of(-p.sine * turn, p.cosine * turn);
}

CV_FORMULA cv_complex cv_formula_abs(cv_complex z, cv_complex b, float k)
{
    return cv_complex_of(cv_polar_of(z).modulus, 0);
}

CV_FORMULA cv_complex cv_formula_abs2(cv_complex z, cv_complex b, float k)
{
    return cv_formula_dot(z, z, k);
}

/* z / |z|, and 0 at 0 */
CV_FORMULA cv_complex cv_formula_sign(cv_complex z, cv_complex b, float k)
{
    cv_polar p = cv_polar_of(z);
    return cv_complex_of(p.modulus == 0 ? 0.0f : p.cosine, p.sine);
}

/* Only the part of g across the radius turns the sign: i u Im(g conj u) / |z|, with u = z / |z|. */
CV_FORMULA cv_complex cv_formula_sign_grad(cv_complex z, cv_complex g, float k)
{
    cv_polar p = cv_polar_of(z);
    float turn = (g.im * p.cosine - g.re * p.sine) / (p.modulus == 0 ? INFINITY : p.modulus);
    return cv_complex_of(-p.sine * turn, p.cosine * turn);
}

/* On each part. A NaN passes through, so that divergence shows. */
CV_FORMULA cv_complex cv_formula_relu(cv_complex z, cv_complex b, float k)
{
    return cv_complex_of(z.re < 0 ? 0.0f : z.re, z.im < 0 ? 0.0f : z.im);
}

CV_FORMULA cv_complex cv_formula_relu_grad(cv_complex z, cv_complex g, float k)
{
    return cv_complex_of(z.re > 0 ? g.re : 0.0f, z.im > 0 ? g.im : 0.0f);
}

/* (cos, sin) of arg z */
CV_FORMULA cv_complex cv_formula_direction(cv_complex z, cv_complex b, float k)
{
    cv_polar p = cv_polar_of(z);
    return cv_complex_of(p.cosine, p.sine);
}

/* (1 + cos arg z) z / 2, given the direction d */
CV_FORMULA cv_complex cv_cardioid_along(cv_complex z, cv_complex d, float k)
{
    float gain = 0.5f + 0.5f * d.re;
    return cv_complex_of(gain * z.re, gain * z.im);
}

/* gain g + Re(g conj z) grad(gain), where grad(cos) = sin (sin - i cos) / |z|. */
CV_FORMULA cv_complex cv_cardioid_grad_along(cv_complex d, cv_complex g, float k)
{
    float gain = 0.5f + 0.5f * d.re, pull = 0.5f * d.im * (g.re * d.re + g.im * d.im);
    return cv_complex_of(gain * g.re + pull * d.im, gain * g.im - pull * d.re);
}

CV_FORMULA cv_complex cv_formula_cardioid(cv_complex z, cv_complex b, float k)
{
    return cv_cardioid_along(z, cv_formula_direction(z, b, k), k);
}

CV_FORMULA cv_complex cv_formula_cardioid_grad(cv_complex z, cv_complex g, float k)
{
    return cv_cardioid_grad_along(cv_formula_direction(z, g, k), g, k);
}

#endif
