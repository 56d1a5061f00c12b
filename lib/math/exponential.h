/* The exponential of a float, and what is made of it.
 *
 * Let n be the integer nearest to x / ln 2, and r = x - n ln 2, so that |r| <= ln 2 / 2 < 0.35. Then
 *
 *   e^x = 2^n e^r = 2^n (1 + r + r^2 / 2! + ... + r^7 / 7!),
 *
 * where what the series leaves out, about r^8 / 8!, is under 6e-9: a tenth of a float's rounding. */
#ifndef CV_MATH_EXPONENTIAL_H
#define CV_MATH_EXPONENTIAL_H

#include "math/float_bits.h"

/* The least and the greatest x whose exponential is a normal float. */
#define CV_EXP_LEAST (-87.3365402f)
#define CV_EXP_MOST 88.7228317f

/* e^x = 2^n (1 + r + r^2 rest) */
typedef struct {
    uint32_t exponent; /* n, in the place of a float's exponent */
    float r, rest;
} cv_exponential;

/* Of an x in the range above. */
CV_FORMULA cv_exponential cv_exponential_of(float x)
{
    /* Floats near 1.5 * 2^23 are 1 apart, so adding that rounds to an integer, which it leaves in the low bits. */
    const float rounder = 0x1.8p23f;
    const float log2_e = 1.44269504f;
    float rounded = fmaf(x, log2_e, rounder);
    float n = rounded - rounder;

    /* x and n ln 2 nearly cancel, so ln 2 comes in two pieces (Cody and Waite). */
    const float ln2_high = 0.693359375f;
    const float ln2_low = -2.12194440e-4f;
    float r = fmaf(n, -ln2_low, fmaf(n, -ln2_high, x));

    float rest = 1.0f / 5040;
    rest = fmaf(r, rest, 1.0f / 720);
    rest = fmaf(r, rest, 1.0f / 120);
    rest = fmaf(r, rest, 1.0f / 24);
    rest = fmaf(r, rest, 1.0f / 6);
    rest = fmaf(r, rest, 1.0f / 2);

    /* The shift drops the bits of the rounder. */
    cv_exponential e = {cv_bits_of_float(rounded) << CV_FRACTION_BITS, r, rest};
    return e;
}

/* Where the result would be subnormal, it is 0: see math/elementary.h. */
CV_FORMULA float cv_exp(float x)
{
    cv_exponential e = cv_exponential_of(x);
    float near_one = fmaf(e.r, fmaf(e.r, e.rest, 1), 1);
    float y = cv_float_of_bits(cv_bits_of_float(near_one) + e.exponent);

    y = x < CV_EXP_LEAST ? 0.0f : y;
    return x <= CV_EXP_MOST ? y : x + INFINITY; /* a NaN passes through */
}

/* e^x - 1, for x <= 0. */
CV_FORMULA float cv_expm1(float x)
{
    cv_exponential e = cv_exponential_of(x < CV_EXP_LEAST ? CV_EXP_LEAST : x);
    float power = cv_float_of_bits(CV_BITS_OF_ONE + e.exponent);
    return fmaf(power, fmaf(e.r * e.rest, e.r, e.r), power - 1);
}

/* tanh |x| = -d / (2 + d), with d = e^-2|x| - 1, which keeps its digits near 0. */
CV_FORMULA float cv_hyperbolic_tangent(float x)
{
    float d = cv_expm1(-2 * fabsf(x));
    float divisor = 2 + d;
    float t = -d / divisor;

    /* Both were rounded. What that leaves of -d is divided too, by 1 / divisor = (1 + t) / 2. */
    float excess = (divisor - 2) - d;
    float remainder = fmaf(t, excess, fmaf(-t, divisor, -d));
    t = fmaf(remainder, fmaf(t, 0.5f, 0.5f), t);
    return copysignf(t, x);
}

#endif
