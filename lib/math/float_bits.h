/* A float as its bits: a sign, 8 of exponent and 23 of fraction. 2^n has the exponent n + 127, and a fraction of 0. */
#ifndef CV_MATH_FLOAT_BITS_H
#define CV_MATH_FLOAT_BITS_H

#include "math/formula.h"

#include <string.h>

enum {
    CV_FRACTION_BITS = 23,
    CV_EXPONENT_BIAS = 127,
    CV_EXPONENT_MASK = 0xff << CV_FRACTION_BITS,
    CV_BITS_OF_ONE = CV_EXPONENT_BIAS << CV_FRACTION_BITS,
};

CV_FORMULA uint32_t cv_bits_of_float(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

CV_FORMULA float cv_float_of_bits(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

#endif
