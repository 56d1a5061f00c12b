/* The formulas of the activations, in the terms of formulas.h. */
#ifndef CV_OPS_MAP_ACTIVATIONS_H
#define CV_OPS_MAP_ACTIVATIONS_H

#include "ops/map/formulas.h"

/* The cardioid is y = gain z, with gain = (1 + cos t) / 2 and t = arg z. Both it and its gradient are given the
 * direction u = cos t + i sin t, so that a fused kernel can find that in a loop of its own. */
CV_FORMULA cv_complex cv_cardioid_along(cv_complex z, cv_complex u, float k)
{
    float gain = 0.5f + 0.5f * u.re;
    return cv_complex_of(gain * z.re, gain * z.im);
}

/* dy = gain dz - z (sin t / 2) dt. The first term gives gain g. The second gives dL/dt = -|z| <g, u> sin t / 2, which
 * reaches z as i u (dL/dt) / |z|. So the modulus cancels, and the gradient is gain g - i u <g, u> sin t / 2. */
CV_FORMULA cv_complex cv_cardioid_grad_along(cv_complex u, cv_complex g, float k)
{
    float gain = 0.5f + 0.5f * u.re;
    float across = 0.5f * u.im * (g.re * u.re + g.im * u.im);
    return cv_complex_of(gain * g.re + across * u.im, gain * g.im - across * u.re);
}

CV_FORMULA cv_complex cv_formula_cardioid(cv_complex z, cv_complex b, float k)
{
    return cv_cardioid_along(z, cv_formula_direction(z, b, k), k);
}

CV_FORMULA cv_complex cv_formula_cardioid_grad(cv_complex z, cv_complex g, float k)
{
    return cv_cardioid_grad_along(cv_formula_direction(z, g, k), g, k);
}

/* All that follow treat each part alone. */

/* A NaN passes through, so that divergence shows. */
CV_FORMULA cv_complex cv_formula_relu(cv_complex z, cv_complex b, float k)
{
    return cv_complex_of(z.re < 0 ? 0.0f : z.re, z.im < 0 ? 0.0f : z.im);
}

CV_FORMULA cv_complex cv_formula_relu_grad(cv_complex z, cv_complex g, float k)
{
    return cv_complex_of(z.re > 0 ? g.re : 0.0f, z.im > 0 ? g.im : 0.0f);
}

/* A real function at a point. What a caller does not use is not computed. */
typedef struct {
    float value, slope;
} cv_curve;

CV_FORMULA cv_curve cv_curve_of(float value, float slope)
{
    cv_curve curve = {value, slope};
    return curve;
}

/* x above 0, and otherwise k x */
CV_FORMULA cv_curve cv_leaky_relu(float x, float k)
{
    float value = x > 0 ? x : k * x;
    float slope = x > 0 ? 1.0f : k;
    return cv_curve_of(value, slope);
}

/* x above 0, and otherwise k (e^x - 1) */
CV_FORMULA cv_curve cv_elu(float x, float k)
{
    float value_below = k * cv_expm1(x);
    float slope_below = k * cv_exp(x);
    return cv_curve_of(x > 0 ? x : value_below, x > 0 ? 1.0f : slope_below);
}

/* s(x) = 1 / (1 + e^-x), with the slope s(x) s(-x). Both come from e^-|x|, which cannot overflow. */
CV_FORMULA cv_curve cv_sigmoid(float x, float k)
{
    float e = cv_exp(-fabsf(x));
    float large = 1 / (1 + e); /* s(|x|) */
    float small = e * large;   /* s(-|x|) */
    return cv_curve_of(x < 0 ? small : large, small * large);
}

/* x s(x) */
CV_FORMULA cv_curve cv_silu(float x, float k)
{
    cv_curve gate = cv_sigmoid(x, k);
    return cv_curve_of(x * gate.value, gate.value + x * gate.slope);
}

CV_FORMULA cv_curve cv_tanh(float x, float k)
{
    float t = cv_hyperbolic_tangent(x);
    return cv_curve_of(t, 1 - t * t);
}

/* The normal distribution's share beyond |x|, given its density at x. This is formula 26.2.17 of Abramowitz and Stegun,
 * with their names for the constants, and is within 7.5e-8. */
CV_FORMULA float cv_normal_tail(float x, float density)
{
    const float p = 0.2316419f;
    const float b1 = 0.319381530f, b2 = -0.356563782f, b3 = 1.781477937f, b4 = -1.821255978f, b5 = 1.330274429f;
    float t = 1 / (1 + p * fabsf(x));
    return density * t * (b1 + t * (b2 + t * (b3 + t * (b4 + t * b5))));
}

/* x P(x), where P is the normal distribution's share below x, whose slope is the density. */
CV_FORMULA cv_curve cv_gelu(float x, float k)
{
    const float inverse_root_two_pi = 0.398942280f;
    float density = inverse_root_two_pi * cv_exp(-0.5f * x * x);
    float tail = cv_normal_tail(x, density);
    float share = x < 0 ? tail : 1 - tail;
    return cv_curve_of(x * share, share + x * density);
}

/* x (1 + tanh v) / 2 = x s(2 v), with v = sqrt(2 / pi) (x + 0.044715 x^3), so that 2 v = linear x + cubic x^3. */
CV_FORMULA cv_curve cv_gelu_tanh(float x, float k)
{
    const float linear = 1.595769122f;
    const float cubic = 0.044715f * linear;
    cv_curve gate = cv_sigmoid(x * (linear + cubic * x * x), k);
    float inner_slope = linear + 3 * cubic * x * x;
    return cv_curve_of(x * gate.value, gate.value + x * gate.slope * inner_slope);
}

/* Defines a curve's formula and that of its gradient. */
#define CV_ON_EACH_PART(formula, gradient, curve)                                       \
    CV_FORMULA cv_complex formula(cv_complex z, cv_complex b, float k)                  \
    {                                                                                   \
        return cv_complex_of(curve(z.re, k).value, curve(z.im, k).value);               \
    }                                                                                   \
    CV_FORMULA cv_complex gradient(cv_complex z, cv_complex g, float k)                 \
    {                                                                                   \
        return cv_complex_of(g.re * curve(z.re, k).slope, g.im * curve(z.im, k).slope); \
    }

CV_ON_EACH_PART(cv_formula_leaky_relu, cv_formula_leaky_relu_grad, cv_leaky_relu)
CV_ON_EACH_PART(cv_formula_elu, cv_formula_elu_grad, cv_elu)
CV_ON_EACH_PART(cv_formula_sigmoid, cv_formula_sigmoid_grad, cv_sigmoid)
CV_ON_EACH_PART(cv_formula_silu, cv_formula_silu_grad, cv_silu)
CV_ON_EACH_PART(cv_formula_tanh, cv_formula_tanh_grad, cv_tanh)
CV_ON_EACH_PART(cv_formula_gelu, cv_formula_gelu_grad, cv_gelu)
CV_ON_EACH_PART(cv_formula_gelu_tanh, cv_formula_gelu_tanh_grad, cv_gelu_tanh)

#endif
