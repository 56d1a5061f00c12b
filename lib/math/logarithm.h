/* Logarithms and real powers of floats. Where a float would lose digits to cancellation, they work in double. */
#ifndef CV_MATH_LOGARITHM_H
#define CV_MATH_LOGARITHM_H

#include "math/exponential.h"

/* Write x = 2^n m, with m between 1 / sqrt 2 and sqrt 2, and let s = (m - 1) / (m + 1), so that |s| < 0.172. Then
 *
 *   log x = n log 2 + log((1 + s) / (1 - s)) = n log 2 + 2 (s + s^3 / 3 + ... + s^11 / 11),
 *
 * where what the series leaves out is under 1e-10 of it. The result is -inf at 0, and NaN below. */
CV_FORMULA double cv_log_in_double(float x)
{
    const int32_t bits_of_root_half = 0x3f3504f3;
    const double ln2 = 0.693147180559945309;

    /* A subnormal number has no exponent to read until it is scaled up. */
    bool is_tiny = x < 0x1p-126f;
    uint32_t bits = cv_bits_of_float(is_tiny ? x * 0x1p24f : x);
    int32_t n = (int32_t)(bits - bits_of_root_half) >> CV_FRACTION_BITS;
    double m = cv_float_of_bits(bits - ((uint32_t)n << CV_FRACTION_BITS));
    n = is_tiny ? n - 24 : n;

    double s = (m - 1) / (m + 1);
    double square = s * s;
    double sum = 1.0 / 11;
    sum = 1.0 / 9 + square * sum;
    sum = 1.0 / 7 + square * sum;
    sum = 1.0 / 5 + square * sum;
    sum = 1.0 / 3 + square * sum;
    double y = n * ln2 + 2 * s * (1 + square * sum);

    double wide = x;
    y = wide == INFINITY ? wide : y;
    y = wide == 0 ? -INFINITY : y;
    return wide >= 0 ? y : NAN;
}

/* x^p = e^(p log |x|). A negative x has a power only if p is whole, and x^0 is 1 for any x. */
CV_FORMULA float cv_power(float x, float p)
{
    /* Rounding the exponent to a float would cost as many ulps as it is large, so the rest of it is put back:
     * e^(high + low) = e^high (1 + low). */
    double exponent = p * cv_log_in_double(fabsf(x));
    float high = (float)exponent;
    float low = (float)(exponent - high);
    float y = cv_exp(high);
    y = fabsf(high) <= CV_EXP_MOST ? fmaf(y, low, y) : y;

    float half = 0.5f * p;
    float of_negative = floorf(half) == half ? y : -y;
    of_negative = floorf(p) == p ? of_negative : NAN;
    y = x < 0 ? of_negative : y;
    return p == 0 ? 1.0f : y;
}

/* Let u be 1 + x as a float, and c what the rounding lost. Then log(1 + x) = log u + c / u. */
CV_FORMULA float cv_log1p(float x)
{
    float u = 1 + x;
    double lost = x - ((double)u - 1);
    bool has_slope = (u > 0) & (u < INFINITY);
    return (float)(cv_log_in_double(u) + (has_slope ? lost / u : 0.0));
}

#endif
