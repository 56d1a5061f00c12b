/* A formula on whole vectors of complex numbers. */
#ifndef CV_OPS_MAP_CPU_FORMULA_H
#define CV_OPS_MAP_CPU_FORMULA_H

#include "device/cpu/simd/simd.h"
#include "ops/map/formulas.h"

/* A formula takes single numbers. So the vectors are spread into arrays, for a loop over their lanes, which the
 * compiler turns back into one operation on whole vectors for each of the formula's. */
CV_INLINE cv_cvec cv_apply(cv_formula *formula, cv_cvec a, cv_cvec b, float k)
{
    enum { A, B, RESULT = A };
    float re[2][CV_LANES], im[2][CV_LANES];
    cv_store(re[A], a.re);
    cv_store(im[A], a.im);
    cv_store(re[B], b.re);
    cv_store(im[B], b.im);

#pragma omp simd
    for (int lane = 0; lane < CV_LANES; lane++) {
        cv_complex y = formula(cv_complex_of(re[A][lane], im[A][lane]), cv_complex_of(re[B][lane], im[B][lane]), k);
        re[RESULT][lane] = y.re;
        im[RESULT][lane] = y.im;
    }
    return (cv_cvec){cv_load(re[RESULT]), cv_load(im[RESULT])};
}

#endif
