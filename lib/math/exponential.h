/* The exponential, written out so that loops over it vectorise, and every back end rounds it alike.
 *
 * Let n be the integer nearest to x / ln 2, and r = x - n ln 2, so that |r| <= ln 2 / 2 < 0.35. Then
 *
 *   e^x = 2^n e^r = 2^n (1 + r + r^2 / 2! + ... + r^7 / 7!),
 *
 * where what the series leaves out, about r^8 / 8!, is under 6e-9: a tenth of a float's rounding. */
#ifndef CV_MATH_EXPONENTIAL_H
#define CV_MATH_EXPONENTIAL_H

#include "math/float_bits.h"

/* Between these, 2^n is a normal float. */
enum { CV_EXP_LEAST = -87, CV_EXP_MOST = 88 };

/* e^x = power (1 + rest). The two are kept apart for e^x - 1, which near 0 is `rest` alone. */
typedef struct {
    float power, rest;
} cv_exponential;

/* e^r - 1, by Horner's rule. */
CV_FORMULA float cv_exponential_series(float r)
{
    float sum = 1.0f / 5040;
    sum = 1.0f / 720 + r * sum;
    sum = 1.0f / 120 + r * sum;
    sum = 1.0f / 24 + r * sum;
    sum = 1.0f / 6 + r * sum;
    sum = 1.0f / 2 + r * sum;
    return r + r * r * sum;
}

/* Of x clamped to the range above. A NaN passes through. */
CV_FORMULA cv_exponential cv_exponential_of(float x)
{
    x = x < CV_EXP_LEAST ? (float)CV_EXP_LEAST : x;
    x = x > CV_EXP_MOST ? (float)CV_EXP_MOST : x;

    /* Floats near 1.5 * 2^23 are 1 apart, so adding that rounds to an integer, which it leaves in the low bits. */
    const float rounder = 0x1.8p23f;
    const float log2_e = 1.44269504f;
    float rounded = x * log2_e + rounder;
    float n = rounded - rounder;

    /* x and n ln 2 nearly cancel, so ln 2 comes in two pieces (Cody and Waite). The first, 355 / 512, has so few bits
     * that its product with n is exact. */
    const float ln2_high = 0.693359375f;
    const float ln2_low = -2.12194440e-4f;
    float r = x - n * ln2_high - n * ln2_low;

    /* The shift moves n into the place of the exponent, and drops the bits of the rounder. */
    float power = cv_float_of_bits((cv_bits_of_float(rounded) << CV_FRACTION_BITS) + CV_BITS_OF_ONE);

    cv_exponential e = {power, cv_exponential_series(r)};
    return e;
}

/* 0 below the range, and infinite above it. */
CV_FORMULA float cv_exp(float x)
{
    cv_exponential e = cv_exponential_of(x);
    float y = x < CV_EXP_LEAST ? 0.0f : e.power + e.power * e.rest;
    return x > CV_EXP_MOST ? INFINITY : y;
}

/* e^x - 1, for x <= 0. */
CV_FORMULA float cv_expm1(float x)
{
    cv_exponential e = cv_exponential_of(x);
    return (e.power - 1) + e.power * e.rest;
}

#endif
