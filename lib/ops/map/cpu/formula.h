/* A formula of ops/ on whole vectors of complex numbers. */
#ifndef CV_OPS_MAP_CPU_FORMULA_H
#define CV_OPS_MAP_CPU_FORMULA_H

#include "device/cpu/simd/simd.h"
#include "ops/map/activations.h"

typedef cv_complex cv_formula(cv_complex a, cv_complex b, float k);

CV_INLINE cv_cvec cv_apply(cv_formula *formula, cv_cvec a, cv_cvec b, float k)
{
    float re[2][CV_LANES], im[2][CV_LANES];
    cv_store(re[0], a.re);
    cv_store(im[0], a.im);
    cv_store(re[1], b.re);
    cv_store(im[1], b.im);
#pragma omp simd
    for (int i = 0; i < CV_LANES; i++) {
        cv_complex y = formula(cv_complex_of(re[0][i], im[0][i]), cv_complex_of(re[1][i], im[1][i]), k);
        re[0][i] = y.re;
        im[0][i] = y.im;
    }
    return (cv_cvec){cv_load(re[0]), cv_load(im[0])};
}

#endif
