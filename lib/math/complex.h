/* Complex numbers for formulas, as parts and in polar form. */
#ifndef CV_MATH_COMPLEX_H
#define CV_MATH_COMPLEX_H

#include "math/float_bits.h"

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

/* The squares of the parts could overflow or vanish, so z is first divided by 2^n, where n is the exponent of its
 * larger part. That is exact. If 2^n has the bits b, then 2^-n has those of 1, less b's excess over them.
 *
 * For z = 0, b is 0, which read as a float is 0 too, and that makes the modulus 0. A subnormal z counts as 0, since
 * gradients divide by the modulus. */
CV_FORMULA cv_polar cv_polar_of(cv_complex z)
{
    /* Above 2^126, the reciprocal is not a normal float. */
    const int32_t largest_bits = (126 + CV_EXPONENT_BIAS) << CV_FRACTION_BITS;

    int32_t re_bits = (int32_t)cv_bits_of_float(z.re) & CV_EXPONENT_MASK;
    int32_t im_bits = (int32_t)cv_bits_of_float(z.im) & CV_EXPONENT_MASK;
    int32_t scale_bits = re_bits > im_bits ? re_bits : im_bits;
    scale_bits = scale_bits < largest_bits ? scale_bits : largest_bits;
    float scale = cv_float_of_bits(scale_bits);
    float inverse_scale = cv_float_of_bits(2 * CV_BITS_OF_ONE - scale_bits);

    /* 0 takes the direction of 1. */
    float re = scale == 0 ? 1.0f : z.re * inverse_scale;
    float im = scale == 0 ? 0.0f : z.im * inverse_scale;
    float root = sqrtf(fmaf(re, re, im * im));
    float inverse_root = 1.0f / root;

    cv_polar polar = {root * scale, re * inverse_root, im * inverse_root};
    return polar;
}

#endif
