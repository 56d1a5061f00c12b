/* A complex product by three real multiplications in place of four: Gauss's trick, known for matrices as the 3M method.
 *
 * The plain product is (a + ib)(c + id) = (ac - bd) + i(ad + bc). Take the one product k = (a + b)c = ac + bc. Each
 * part differs from it by just one more:
 *
 *     re = ac - bd = k - bc - bd = k + b (-(c + d))
 *     im = ad + bc = k - ac + ad = k + a (d - c)
 *
 * No factor changed sides, so this holds when a, b, c and d are matrices. That is where it pays: the extra additions
 * are made once for each entry, while the factors are packed, and a quarter of the far more numerous multiplications
 * is saved. Each factor is packed as three real matrices, its planes, and like planes are multiplied:
 *
 *     plane    left     right       product
 *       0      a + b    c           k
 *       1      b        -(c + d)    re - k
 *       2      a        d - c       im - k
 *
 * The price is that each part's rounding error is relative to the size of the whole number, and not of that part. */
#ifndef CV_DEVICE_CPU_SIMD_PRODUCT_3M_H
#define CV_DEVICE_CPU_SIMD_PRODUCT_3M_H

#include "device/cpu/simd/block.h"

enum { CV_3M_PLANES = 3 };

/* Stores z = a + ib in the planes of a left factor. */
CV_INLINE void cv_3m_store_left(float *to, int64_t plane_stride, cv_cvec z)
{
    cv_store(to, z.re + z.im);
    cv_store(to + plane_stride, z.im);
    cv_store(to + 2 * plane_stride, z.re);
}

/* Stores z = c + id in the planes of a right factor. */
CV_INLINE void cv_3m_store_right(float *to, int64_t plane_stride, cv_cvec z)
{
    cv_store(to, z.re);
    cv_store(to + plane_stride, -z.re - z.im);
    cv_store(to + 2 * plane_stride, z.im - z.re);
}

/* The complex result, from three planes that were multiplied separately. */
CV_INLINE cv_cvec cv_3m_load_product(const float *from, int64_t plane_stride)
{
    cv_vec k = cv_load(from);
    cv_vec re = k + cv_load(from + plane_stride);
    cv_vec im = k + cv_load(from + 2 * plane_stride);
    return (cv_cvec){re, im};
}

/* Strides are in floats. */
typedef struct {
    cv_block_walk walk;
    int64_t left_plane, right_plane;
    int64_t result_row;
    int64_t result_part; /* from a real part to its imaginary part */
    bool accumulates;
} cv_3m_walk;

/* One block of a complex product. The sums of both parts start from k, so nothing is left to add afterwards. */
CV_INLINE void cv_3m_multiply(int height, const cv_3m_walk *w, const float *left, const float *right, float *result)
{
    cv_block sum = {0};
    float k[CV_BLOCK_ROWS][CV_PANEL];
    cv_block_multiply(&sum, height, CV_BLOCK_VECTORS, left, right, &w->walk);
    cv_block_store(&sum, height, CV_BLOCK_VECTORS, k[0], CV_PANEL, CV_LANES, false);

    /* re = k + b (-(c + d)) */
    cv_block_multiply(&sum, height, CV_BLOCK_VECTORS, left + w->left_plane, right + w->right_plane, &w->walk);
    cv_block_store(&sum, height, CV_BLOCK_VECTORS, result, w->result_row, CV_LANES, w->accumulates);

    /* im = k + a (d - c) */
    CV_UNROLL
    for (int r = 0; r < height; r++) {
        CV_UNROLL
        for (int64_t v = 0; v < CV_BLOCK_VECTORS; v++)
            sum.at[r][v] = cv_load(k[r] + v * CV_LANES);
    }
    cv_block_multiply(&sum, height, CV_BLOCK_VECTORS, left + 2 * w->left_plane, right + 2 * w->right_plane, &w->walk);
    cv_block_store(&sum, height, CV_BLOCK_VECTORS, result + w->result_part, w->result_row, CV_LANES, w->accumulates);
}

#endif
