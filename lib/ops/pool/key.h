/* What max pooling compares, for any back end's compiler. */
#ifndef CV_OPS_POOL_KEY_H
#define CV_OPS_POOL_KEY_H

#include "math/formula.h"

/* A real value itself, or a complex one's squared modulus. Squares of floats are exact in
 * double, and cannot overflow. A NaN beats all. */
CV_FORMULA double cv_max_pool_key(const float *x, bool is_complex)
{
    double key = x[0];
    if (is_complex)
        key = (double)x[0] * x[0] + (double)x[1] * x[1];

    bool is_number = key == key; /* NOLINT(misc-redundant-expression) */
    return is_number ? key : INFINITY;
}

#endif
