/* A complex product as three real ones:
 *
 *     (a + ib)(c + id) = (k - b(c + d)) + i(k + a(d - c)),  k = (a + b)c
 *
 * So the left factor is kept as the planes a + b, b, a, and the right one as c, -(c + d), d - c. */
#ifndef CV_TRIPLE_H
#define CV_TRIPLE_H

#include "device/cpu/kernels/block.h"

CV_INLINE void cv_store_left(float *to, int64_t plane, cv_cvec z)
{
    cv_store(to, z.re + z.im);
    cv_store(to + plane, z.im);
    cv_store(to + 2 * plane, z.re);
}

CV_INLINE void cv_store_right(float *to, int64_t plane, cv_cvec z)
{
    cv_store(to, z.re);
    cv_store(to + plane, -z.re - z.im);
    cv_store(to + 2 * plane, z.im - z.re);
}

/* Strides in floats. */
typedef struct {
    cv_block_walk walk;
    int64_t left_plane, right_plane, result_row, result_part;
    bool adds;
} cv_triple;

CV_INLINE void cv_triple_multiply(int height, const cv_triple *p, const float *left, const float *right, float *to)
{
    cv_block sum = {0};
    float shared[CV_BLOCK_ROWS][CV_BLOCK_VECTORS * CV_LANES];
    cv_block_multiply(&sum, height, CV_BLOCK_VECTORS, left, right, &p->walk);
    cv_block_store(&sum, height, CV_BLOCK_VECTORS, shared[0], CV_COUNT(shared[0]), CV_LANES, false);
    cv_block_multiply(&sum, height, CV_BLOCK_VECTORS, left + p->left_plane, right + p->right_plane, &p->walk);
    cv_block_store(&sum, height, CV_BLOCK_VECTORS, to, p->result_row, CV_LANES, p->adds);
    CV_UNROLL
    for (int r = 0; r < height; r++) {
        CV_UNROLL
        for (int64_t v = 0; v < CV_BLOCK_VECTORS; v++)
            sum.at[r][v] = cv_load(shared[r] + v * CV_LANES);
    }
    cv_block_multiply(&sum, height, CV_BLOCK_VECTORS, left + 2 * p->left_plane, right + 2 * p->right_plane, &p->walk);
    cv_block_store(&sum, height, CV_BLOCK_VECTORS, to + p->result_part, p->result_row, CV_LANES, p->adds);
}

#endif
