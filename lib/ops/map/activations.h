/* The formulas that rest on the exponential, and the activations that treat each part alone. The exponential is
 * written out so that loops over it vectorise, and every back end rounds it alike. */
#ifndef CV_ACTIVATIONS_H
#define CV_ACTIVATIONS_H

#include "ops/map/formulas.h"

/* e^x = power (1 + rest), where the power of two is the nearest. */
typedef struct {
    float power, rest;
} cv_exponential;

CV_FORMULA cv_exponential cv_exponential_of(float x)
{
    const float rounder = 0x1.8p23f, log2_high = 0.693359375f, log2_low = -2.12194440e-4f;
    x = x < -87 ? -87 : x;
    x = x > 88 ? 88 : x;
    float rounded = x * 1.44269504f + rounder, n = rounded - rounder, r = x - n * log2_high - n * log2_low;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    bits = (bits << 23) + 0x3f800000;
    cv_exponential e;
    memcpy(&e.power, &bits, sizeof bits);
    e.rest =
        r +
        r * r * (1.0f / 2 + r * (1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040))))));
    return e;
}

CV_FORMULA float cv_exp(float x)
{
    cv_exponential e = cv_exponential_of(x);
    float y = x < -87 ? 0.0f : e.power + e.power * e.rest;
    return x > 88 ? INFINITY : y;
}

/* For x <= 0. */
CV_FORMULA float cv_expm1(float x)
{
    cv_exponential e = cv_exponential_of(x);
    return (e.power - 1) + e.power * e.rest;
}

CV_FORMULA cv_complex cv_formula_exp(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of(cv_exp(a.re), 0);
}

/* log(1 + e^a) */
CV_FORMULA cv_complex cv_formula_softplus(cv_complex a, cv_complex b, float k)
{
    return cv_complex_of((a.re < 0 ? 0.0f : a.re) + log1pf(cv_exp(-fabsf(a.re))), 0);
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

CV_FORMULA cv_curve cv_leaky_relu(float x, float k)
{
    return cv_curve_of(x > 0 ? x : k * x, x > 0 ? 1.0f : k);
}

CV_FORMULA cv_curve cv_elu(float x, float k)
{
    float below = k * cv_expm1(x), slope = k * cv_exp(x);
    return cv_curve_of(x > 0 ? x : below, x > 0 ? 1.0f : slope);
}

CV_FORMULA cv_curve cv_sigmoid(float x, float k)
{
    float e = cv_exp(-fabsf(x)), large = 1 / (1 + e), small = e * large;
    return cv_curve_of(x < 0 ? small : large, small * large);
}

CV_FORMULA cv_curve cv_silu(float x, float k)
{
    cv_curve gate = cv_sigmoid(x, k);
    return cv_curve_of(x * gate.value, gate.value + x * gate.slope);
}

CV_FORMULA cv_curve cv_tanh(float x, float k)
{
    float e = cv_expm1(-2 * fabsf(x)), t = -e / (2 + e);
    return cv_curve_of(copysignf(t, x), 1 - t * t);
}

/* x times the normal distribution function, whose tail is formula 26.2.17 of Abramowitz and Stegun: within 7.5e-8. */
CV_FORMULA cv_curve cv_gelu(float x, float k)
{
    float density = 0.398942280f * cv_exp(-0.5f * x * x), t = 1 / (1 + 0.2316419f * fabsf(x));
    float tail = density * t *
                 (0.319381530f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
    float share = x < 0 ? tail : 1 - tail;
    return cv_curve_of(x * share, share + x * density);
}

/* x (1 + tanh u) / 2 = x sigmoid(2u), with u = sqrt(2 / pi) (x + 0.044715 x^3) */
CV_FORMULA cv_curve cv_gelu_tanh(float x, float k)
{
    const float linear = 1.595769122f, cubic = 0.044715f * linear;
    cv_curve gate = cv_sigmoid(x * (linear + cubic * x * x), k);
    return cv_curve_of(x * gate.value, gate.value + x * gate.slope * (linear + 3 * cubic * x * x));
}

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
