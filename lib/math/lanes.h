/* Arithmetic that is written once for a definition and for its fast paths. A fast path is compiled with CV_VECTORS, and
 * a cv_vec is then a vector of floats. Anywhere else it is one float. Each lane rounds as one float does. */
#ifndef CV_MATH_LANES_H
#define CV_MATH_LANES_H

#include "math/formula.h"

#if !defined(CV_VECTORS)
#define CV_LANES 1
#elif defined(__AVX512F__)
#include <immintrin.h>
#define CV_LANES 16
#elif defined(__AVX2__)
#include <immintrin.h>
#define CV_LANES 8
#else
#include <arm_neon.h>
#define CV_LANES 4
#endif

#if CV_LANES == 1
typedef float cv_vec;
#else
/* A vector may lie wherever a float may. */
typedef float cv_vec __attribute__((vector_size(4 * CV_LANES), aligned(4), may_alias));
#endif

/* CV_LANES complex numbers, with their parts apart. */
typedef struct {
    cv_vec re, im;
} cv_cvec;

CV_FORMULA cv_vec cv_load(const float *from)
{
    return *(const cv_vec *)from;
}

CV_FORMULA void cv_store(float *to, cv_vec v)
{
    *(cv_vec *)to = v;
}

/* The value in every lane. Subtracting zero changes no value, while adding it would change -0. */
CV_FORMULA cv_vec cv_splat(float value)
{
    const cv_vec zeros = {0};
    return value - zeros;
}

/* a b + c, rounded once. */
CV_FORMULA cv_vec cv_fma(cv_vec a, cv_vec b, cv_vec c)
{
#if CV_LANES == 16
    return _mm512_fmadd_ps(a, b, c);
#elif CV_LANES == 8
    return _mm256_fmadd_ps(a, b, c);
#elif CV_LANES == 4
    return vfmaq_f32(c, a, b);
#else
    return fmaf(a, b, c);
#endif
}

CV_FORMULA cv_cvec cv_cvec_of(cv_vec re, cv_vec im)
{
    cv_cvec z = {re, im};
    return z;
}

CV_FORMULA cv_cvec cv_cvec_zero(void)
{
    return cv_cvec_of(cv_splat(0), cv_splat(0));
}

CV_FORMULA cv_cvec cv_cvec_conj(cv_cvec a)
{
    return cv_cvec_of(a.re, -a.im);
}

CV_FORMULA cv_cvec cv_cvec_add(cv_cvec a, cv_cvec b)
{
    return cv_cvec_of(a.re + b.re, a.im + b.im);
}

CV_FORMULA cv_cvec cv_cvec_sub(cv_cvec a, cv_cvec b)
{
    return cv_cvec_of(a.re - b.re, a.im - b.im);
}

/* a + ib */
CV_FORMULA cv_cvec cv_cvec_add_i(cv_cvec a, cv_cvec b)
{
    return cv_cvec_of(a.re - b.im, a.im + b.re);
}

/* a - ib */
CV_FORMULA cv_cvec cv_cvec_sub_i(cv_cvec a, cv_cvec b)
{
    return cv_cvec_of(a.re + b.im, a.im - b.re);
}

CV_FORMULA cv_cvec cv_cvec_times(cv_cvec a, float k)
{
    return cv_cvec_of(a.re * k, a.im * k);
}

/* k a + b */
CV_FORMULA cv_cvec cv_cvec_fma(float k, cv_cvec a, cv_cvec b)
{
    return cv_cvec_of(cv_fma(cv_splat(k), a.re, b.re), cv_fma(cv_splat(k), a.im, b.im));
}

CV_FORMULA cv_cvec cv_cvec_mul(cv_cvec a, cv_cvec b)
{
    return cv_cvec_of(cv_fma(a.re, b.re, -(a.im * b.im)), cv_fma(a.re, b.im, a.im * b.re));
}

#endif
