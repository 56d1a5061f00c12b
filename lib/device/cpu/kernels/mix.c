/* A matrix product whose elements are vectors of complex numbers: the channel mixing of a spectral convolution. */
#include "device/cpu/kernels/kernels.h"
#include "device/cpu/kernels/simd.h"

enum { HEIGHT = 4 };

/* Strides in floats. */
typedef struct {
    int64_t depth, a_row, a_step, b_step, c_row;
    cv_vec straight, turned; /* the signs that the conjugates give the two sums */
    bool adds;
} walk;

/* With b = c + id, a b = a c + swap(a) (-d, d). The two sums are kept apart until the end. */
CV_INLINE void mix_block(int height, const walk *w, const float *a, const float *b, float *c, int64_t width)
{
    cv_vec by_re[HEIGHT] = {0}, by_im[HEIGHT] = {0};
    for (int64_t k = w->depth; k > 0; k--, a += w->a_step, b += w->b_step) {
        cv_vec right = cv_load_up_to(b, width), re = cv_duplicate_even(right), im = cv_duplicate_even(cv_swap(right));
        CV_UNROLL
        for (int r = 0; r < height; r++) {
            cv_vec left = cv_load_up_to(a + r * w->a_row, width);
            by_re[r] = cv_fma(left, re, by_re[r]);
            by_im[r] = cv_fma(left, im, by_im[r]);
        }
    }
    CV_UNROLL
    for (int r = 0; r < height; r++, c += w->c_row) {
        cv_vec sum = cv_fma(cv_swap(by_im[r]), w->turned, by_re[r] * w->straight);
        if (w->adds)
            sum += cv_load_up_to(c, width);
        cv_store_up_to(c, sum, width);
    }
}

CV_INLINE void mix_rows(int height, const walk *w, const float *a, const float *b, float *c, int64_t length)
{
    int64_t j = 0;
    for (; j + CV_LANES <= length; j += CV_LANES)
        mix_block(height, w, a + j, b + j, c + j, CV_LANES);
    if (j < length)
        mix_block(height, w, a + j, b + j, c + j, length - j);
}

static void mix_run(cv_step *step, const cv_tile *tile)
{
    const cv_gemm *op = &step->call->op.gemm;
    bool sums_rows = step->call->out[0].type.scope == CV_PARTIAL;
    int64_t m = op->m * (sums_rows ? 1 : tile->rows), k = op->k * (sums_rows ? tile->rows : 1), length = 2 * op->count;
    float a_sign = op->conjugate_a ? -1 : 1, b_sign = op->conjugate_b ? -1 : 1;
    const walk w = {k,
                    (op->transpose_a ? 1 : k) * length,
                    (op->transpose_a ? m : 1) * length,
                    (op->transpose_b ? 1 : op->n) * length,
                    op->n * length,
                    cv_pairs(1, a_sign),
                    cv_pairs(-a_sign * b_sign, b_sign),
                    sums_rows && !tile->first};
    for (int64_t row = 0, height; row < m; row += height) {
        height = m - row >= HEIGHT ? HEIGHT : m - row >= 2 ? 2 : 1;
        for (int64_t column = 0; column < op->n; column++) {
            const float *a = (const float *)tile->in[0] + row * w.a_row;
            const float *b = (const float *)tile->in[1] + column * (op->transpose_b ? k : 1) * length;
            float *c = (float *)tile->out[0] + row * w.c_row + column * length;
            switch (height) {
            case 1:
                mix_rows(1, &w, a, b, c, length);
                break;
            case 2:
                mix_rows(2, &w, a, b, c, length);
                break;
            default:
                mix_rows(HEIGHT, &w, a, b, c, length);
                break;
            }
        }
    }
}

const cv_kernel CV_FOR_ISA(cv_mix_kernel) = {.run = mix_run};
