/* The formulas of logarithms, powers and waves, in the terms of formulas.h.
 *
 * Where y = f(z) is holomorphic, the gradient of z is g conj f'(z). */
#ifndef CV_OPS_MAP_ANALYTIC_H
#define CV_OPS_MAP_ANALYTIC_H

#include "ops/map/formulas.h"

/* Real functions */

CV_FORMULA cv_complex cv_formula_log(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of((float)cv_log_in_double(a.re), 0);
}

CV_FORMULA cv_complex cv_formula_log_grad(cv_complex a, cv_complex g, float k)
{
    return cv_complex_of(g.re / a.re, 0);
}

#define CV_LOG10_OF_E 0.434294481903251828

CV_FORMULA cv_complex cv_formula_log10(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of((float)(CV_LOG10_OF_E * cv_log_in_double(a.re)), 0);
}

CV_FORMULA cv_complex cv_formula_log10_grad(cv_complex a, cv_complex g, float k)
{
    return cv_complex_of((float)CV_LOG10_OF_E * g.re / a.re, 0);
}

/* a^b */
CV_FORMULA cv_complex cv_formula_power(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(cv_power(a.re, b.re), 0);
}

/* b a^(b - 1). Where that is infinite at a = 0, it is taken as 0, as the square root's slope is. */
CV_FORMULA cv_complex cv_formula_power_slope(cv_complex a, cv_complex b, float k)
{
    float slope = b.re * cv_power(a.re, b.re - 1);
    return cv_complex_of(((a.re == 0) & (b.re < 1)) ? 0.0f : slope, 0);
}

/* a^k */
CV_FORMULA cv_complex cv_formula_power_of(cv_complex a, cv_complex b, float k)
{
    return cv_formula_power(a, cv_complex_of(k, 0), k);
}

CV_FORMULA cv_complex cv_formula_power_of_grad(cv_complex a, cv_complex g, float k)
{
    return cv_formula_scale(g, cv_formula_power_slope(a, cv_complex_of(k, 0), k), k);
}

/* Complex functions */

CV_FORMULA cv_complex cv_formula_complex_exp(cv_complex z, cv_complex b, float k)
{
    return cv_formula_times(cv_point_at_angle(z.im), b, cv_exp(z.re));
}

/* The root u + i v of x + i y has u^2 = (|z| + x) / 2, v^2 = (|z| - x) / 2 and 2 u v = y. Only the larger part comes
 * from its square, in which nothing cancels. On the negative axis, the sign of y's zero picks the side. */
CV_FORMULA cv_complex cv_formula_complex_sqrt(cv_complex z, cv_complex b, float k)
{
    float larger = sqrtf(0.5f * cv_polar_of(z).modulus + 0.5f * fabsf(z.re));
    float smaller = fabsf(z.im) / (larger == 0 ? 1.0f : 2 * larger);
    return cv_complex_of(z.re < 0 ? smaller : larger, copysignf(z.re < 0 ? larger : smaller, z.im));
}

/* g conj(1 / 2 y) = g y / 2 |y|^2, where y is the root and |y|^2 = |z|; and 0 at 0. */
CV_FORMULA cv_complex cv_formula_complex_sqrt_grad(cv_complex z, cv_complex g, float k)
{
    float modulus = cv_polar_of(z).modulus;
    cv_complex divisor = cv_complex_of(modulus == 0 ? INFINITY : 2 * modulus, 0);
    return cv_formula_mul(g, cv_formula_divide(cv_formula_complex_sqrt(z, g, k), divisor, k), k);
}

/* Functions of either */

/* sin(x + i y) = sin x cosh y + i cos x sinh y */
CV_FORMULA cv_complex cv_formula_sin(cv_complex z, cv_complex b, float k)
{
    cv_complex point = cv_point_at_angle(z.re);
    cv_hyperbolic h = cv_hyperbolic_of(z.im);
    return cv_complex_of(point.im * h.cosh, point.re * h.sinh);
}

/* cos(x + i y) = cos x cosh y - i sin x sinh y */
CV_FORMULA cv_complex cv_formula_cos(cv_complex z, cv_complex b, float k)
{
    cv_complex point = cv_point_at_angle(z.re);
    cv_hyperbolic h = cv_hyperbolic_of(z.im);
    return cv_complex_of(point.re * h.cosh, -point.im * h.sinh);
}

CV_FORMULA cv_complex cv_formula_sin_grad(cv_complex z, cv_complex g, float k)
{
    return cv_formula_mul_conj(g, cv_formula_cos(z, g, k), k);
}

CV_FORMULA cv_complex cv_formula_cos_grad(cv_complex z, cv_complex g, float k)
{
    return cv_formula_mul_conj(cv_complex_of(-g.re, -g.im), cv_formula_sin(z, g, k), k);
}

#endif
