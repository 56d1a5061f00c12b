/* The fast path of a spectral convolution's channel mixing: a matrix product C = A B whose elements are vectors of
 * complex numbers, one for each Fourier mode, multiplied mode by mode. The lanes run along the modes.
 *
 * For (re, im) pairs a = (p, q) and b = (c, d), let s and t be -1 where a and b are conjugated, and 1 otherwise. Then
 *
 *     (p + isq)(c + itd) = (p, p) (c, td) + (q, q) (-std, sc) */
#include "device/cpu/share.h"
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
    cv_vec re_signs; /* (1, t) */
    cv_vec im_signs; /* (-st, s) */
    int64_t n;
    bool continues;
} product;

/* One vector of modes, of `height` elements down a column of C. */
CV_INLINE void mix_block(int height, const product *p, const float *a, const float *b, float *c, int64_t width)
{
    cv_vec sums[MAX_HEIGHT];
    CV_UNROLL
    for (int r = 0; r < height; r++)
        sums[r] = p->continues ? cv_load_up_to(c + r * p->c_row, width) : cv_splat(0);

    for (int64_t k = p->depth; k > 0; k--) {
        cv_vec b_pairs = cv_load_up_to(b, width);
        cv_vec for_re = b_pairs * p->re_signs;
        cv_vec for_im = cv_swap(b_pairs) * p->im_signs;
        CV_UNROLL
        for (int r = 0; r < height; r++) {
            cv_vec a_pairs = cv_load_up_to(a + r * p->a_row, width);
            sums[r] = cv_fma(cv_duplicate_even(a_pairs), for_re, sums[r]);
            sums[r] = cv_fma(cv_duplicate_odd(a_pairs), for_im, sums[r]);
        }
        a += p->a_term;
        b += p->b_term;
    }

    CV_UNROLL
    for (int r = 0; r < height; r++)
        cv_store_up_to(c + r * p->c_row, sums[r], width);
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
    product p = {.m = op->m, .depth = op->k, .length = length, .c_row = op->n * length, .n = op->n};

    bool sums_over_samples = call->out[0].type.scope == CV_PARTIAL;
    if (sums_over_samples)
        p.depth *= tile->rows;
    else
        p.m *= tile->rows;
    p.continues = sums_over_samples && !tile->first;

    p.a_row = op->transpose_a ? length : p.depth * length;
    p.a_term = op->transpose_a ? p.m * length : length;
    p.b_column = op->transpose_b ? p.depth * length : length;
    p.b_term = op->transpose_b ? length : op->n * length;

    float s = op->conjugate_a ? -1 : 1;
    float t = op->conjugate_b ? -1 : 1;
    p.re_signs = cv_pairs(1, t);
    p.im_signs = cv_pairs(-s * t, s);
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

static void mix_columns(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const product p = *(const product *)context;
    for (int64_t row = 0; row < p.m;) {
        int height = next_height(p.m - row);
        for (int64_t column = begin; column < end; column++) {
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

static void mix_run(cv_planned_call *planned, const cv_tile *tile)
{
    const product p = product_of(planned->call, tile);
    cv_share(tile, p.n, p.m * p.depth * p.length, mix_columns, &p);
}

const cv_kernel CV_FOR_ISA(cv_mix_kernel) = {.run = mix_run};
