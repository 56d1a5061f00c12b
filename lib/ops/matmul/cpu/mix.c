/* The channel mixing of a spectral convolution: a matrix product C = A B whose elements are vectors of complex numbers,
 * one for each Fourier mode, multiplied mode by mode. SIMD lanes run along the modes.
 *
 * For (re, im) pairs a = (p, q) and b = (c, d), let s and t be -1 where a and b are conjugated, and 1 otherwise. Then
 *
 *     (p + isq)(c + itd) = (pc - st qd) + i(s qc + t pd) = (a c) (1, s) + swap(a d) (-st, t)
 *
 * So the loop only sums a c and a d, and the swap and the signs are applied once, at the end. */
#include "device/cpu/kernel.h"
#include "device/cpu/simd/simd.h"
#include "ops/matmul/products.h"

enum { MAX_HEIGHT = 4 }; /* rows of C that are summed at once */

/* Sizes and strides are in floats. */
typedef struct {
    int64_t m, depth;
    int64_t length; /* of an element */
    int64_t a_row, a_term;
    int64_t b_column, b_term;
    int64_t c_row;
    cv_vec re_signs; /* (1, s) */
    cv_vec im_signs; /* (-st, t) */
    bool accumulates;
} product;

/* One vector of modes, of `height` elements down a column of C. */
CV_INLINE void mix_block(int height, const product *p, const float *a, const float *b, float *c, int64_t width)
{
    cv_vec times_re[MAX_HEIGHT] = {0};
    cv_vec times_im[MAX_HEIGHT] = {0};
    for (int64_t k = p->depth; k > 0; k--) {
        cv_vec b_pairs = cv_load_up_to(b, width);
        cv_vec b_re = cv_duplicate_even(b_pairs);
        cv_vec b_im = cv_duplicate_even(cv_swap(b_pairs));
        CV_UNROLL
        for (int r = 0; r < height; r++) {
            cv_vec a_pairs = cv_load_up_to(a + r * p->a_row, width);
            times_re[r] = cv_fma(a_pairs, b_re, times_re[r]);
            times_im[r] = cv_fma(a_pairs, b_im, times_im[r]);
        }
        a += p->a_term;
        b += p->b_term;
    }

    CV_UNROLL
    for (int r = 0; r < height; r++) {
        cv_vec sum = cv_fma(cv_swap(times_im[r]), p->im_signs, times_re[r] * p->re_signs);
        if (p->accumulates)
            sum += cv_load_up_to(c, width);
        cv_store_up_to(c, sum, width);
        c += p->c_row;
    }
}

CV_INLINE void mix_elements(int height, const product *p, const float *a, const float *b, float *c)
{
    int64_t j = 0;
    for (; j + CV_LANES <= p->length; j += CV_LANES)
        mix_block(height, p, a + j, b + j, c + j, CV_LANES);
    if (j < p->length)
        mix_block(height, p, a + j, b + j, c + j, p->length - j);
}

CV_INLINE product product_of(const cv_call *call, const cv_tile *tile)
{
    const cv_gemm *op = call->attributes;
    const int64_t length = 2 * op->count;
    product p = {.m = op->m, .depth = op->k, .length = length, .c_row = op->n * length};

    bool sums_over_samples = call->out[0].type.scope == CV_PARTIAL;
    if (sums_over_samples)
        p.depth *= tile->rows;
    else
        p.m *= tile->rows;
    p.accumulates = sums_over_samples && !tile->first;

    p.a_row = op->transpose_a ? length : p.depth * length;
    p.a_term = op->transpose_a ? p.m * length : length;
    p.b_column = op->transpose_b ? p.depth * length : length;
    p.b_term = op->transpose_b ? length : op->n * length;

    float s = op->conjugate_a ? -1 : 1;
    float t = op->conjugate_b ? -1 : 1;
    p.re_signs = cv_pairs(1, s);
    p.im_signs = cv_pairs(-s * t, t);
    return p;
}

CV_INLINE int next_height(int64_t remaining_rows)
{
    if (remaining_rows >= MAX_HEIGHT)
        return MAX_HEIGHT;
    if (remaining_rows >= 2)
        return 2;
    return 1;
}

static void mix_run(cv_planned_call *planned, const cv_tile *tile)
{
    const product p = product_of(planned->call, tile);
    const cv_gemm *op = planned->call->attributes;
    const int64_t n = op->n;

    for (int64_t row = 0; row < p.m;) {
        int height = next_height(p.m - row);
        for (int64_t column = 0; column < n; column++) {
            const float *a = (const float *)tile->in[0] + row * p.a_row;
            const float *b = (const float *)tile->in[1] + column * p.b_column;
            float *c = (float *)tile->out[0] + row * p.c_row + column * p.length;

            if (height == 1)
                mix_elements(1, &p, a, b, c);
            else if (height == 2)
                mix_elements(2, &p, a, b, c);
            else
                mix_elements(MAX_HEIGHT, &p, a, b, c);
        }
        row += height;
    }
}

const cv_kernel CV_FOR_ISA(cv_mix_kernel) = {.run = mix_run};
