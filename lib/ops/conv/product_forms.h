/* How a product of real or complex matrices is made of real ones.
 *
 * Four products. (a + ib)(c + id) = (ac - bd) + i(ad + bc) is the real product of a row with a 2 x 2 block:
 *
 *     [a b] [ c d]
 *           [-d c]
 *
 * Three products: Gauss's trick, known for matrices as the 3M method. Take the one product k = (a + b)c = ac + bc.
 * Each part differs from it by just one more:
 *
 *     re = ac - bd = k - bc - bd = k + b (-(c + d))
 *     im = ad + bc = k - ac + ad = k + a (d - c)
 *
 * No factor changed sides, so this holds when a, b, c and d are matrices. That is where it pays: the extra additions
 * are made once for each entry, and a quarter of the far more numerous multiplications is saved. Each factor becomes
 * three real matrices, its planes, and like planes are multiplied:
 *
 *     plane    left     right       product
 *       0      a + b    c           k
 *       1      b        -(c + d)    re - k
 *       2      a        d - c       im - k
 *
 * The price is that each part's rounding error is relative to the size of the whole number, and not of that part. */
#ifndef CV_OPS_CONV_PRODUCT_FORMS_H
#define CV_OPS_CONV_PRODUCT_FORMS_H

#include "math/lanes.h"

typedef enum { CV_REAL_PRODUCT, CV_FOUR_PRODUCTS, CV_THREE_PRODUCTS } cv_product_form;

enum { CV_3M_PLANES = 3 };

/* Stores z = a + ib in the planes of a left factor. */
CV_FORMULA void cv_3m_store_left(float *to, int64_t plane_stride, cv_cvec z)
{
    cv_store(to, z.re + z.im);
    cv_store(to + plane_stride, z.im);
    cv_store(to + 2 * plane_stride, z.re);
}

/* Stores z = c + id in the planes of a right factor. */
CV_FORMULA void cv_3m_store_right(float *to, int64_t plane_stride, cv_cvec z)
{
    cv_store(to, z.re);
    cv_store(to + plane_stride, -z.re - z.im);
    cv_store(to + 2 * plane_stride, z.im - z.re);
}

/* The complex result, from the products of the three planes. */
CV_FORMULA cv_cvec cv_3m_load_product(const float *from, int64_t plane_stride)
{
    cv_vec k = cv_load(from);
    cv_vec re = k + cv_load(from + plane_stride);
    cv_vec im = k + cv_load(from + 2 * plane_stride);
    return cv_cvec_of(re, im);
}

#endif
