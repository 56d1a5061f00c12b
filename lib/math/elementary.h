/* The elementary functions, for the C compiler and for nvcc. Whatever can reach a checkpoint, a log or a prediction
 * uses these and not the C library's, whose last bits differ from one library and processor to the next.
 *
 * They are made of operations that IEEE 754 defines exactly: +, -, *, /, the square root, the fused multiply-add,
 * rounding to an integer, and scaling by a power of 2. Each is within 2 units in the last place. Those of floats have
 * no branch, so loops over them vectorise.
 *
 * Subnormal numbers are IEEE 754's too. Processors can be told to flush them to zero, but x86 and ARM disagree about a
 * result that rounds up to the least normal number, so nothing asks for that. They are slow on some processors, though.
 * So the formulas that would otherwise make them step after step give 0 in their place: cv_exp, and whatever calls
 * cv_without_subnormal. */
#ifndef CV_MATH_ELEMENTARY_H
#define CV_MATH_ELEMENTARY_H

#include "math/angles.h"
#include "math/doubles.h"
#include "math/exponential.h"
#include "math/logarithm.h"

CV_FORMULA float cv_without_subnormal(float x)
{
    return fabsf(x) < 0x1p-126f ? 0.0f : x;
}

typedef struct {
    float cosh, sinh;
} cv_hyperbolic;

/* (e^|x| +- e^-|x|) / 2, in double, so that the difference keeps its digits. e^|x| is the 256th power of a number near
 * 1, which loses 8 of a double's bits. Beyond 90, both results are infinite. */
CV_FORMULA cv_hyperbolic cv_hyperbolic_of(float x)
{
    enum { SQUARINGS = 8 };
    double growing = cv_factorial_series((fabsf(x) > 90 ? 90.0f : fabsf(x)) / (double)(1 << SQUARINGS), 1, 11);
    CV_UNROLL
    for (int i = 0; i < SQUARINGS; i++)
        growing *= growing;

    double fading = 1 / growing;
    float sinh = copysignf((float)(0.5 * (growing - fading)), x);
    cv_hyperbolic h = {(float)(0.5 * (growing + fading)), fabsf(x) < 0x1p-12f ? x : sinh};
    return h;
}

#endif
