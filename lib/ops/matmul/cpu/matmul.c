/* Batched matrix products: many small C = A B. B is read where it lies, since none is used often enough to repay
 * packing it.
 *
 * The real and imaginary parts of a row of a complex A are taken as two real rows. Each multiplies the (re, im) pairs
 * of B, and the two sums are put together at the end: A B = Re(A) B + i Im(A) B. */
#include "device/cpu/kernel.h"
#include "device/cpu/simd/block.h"
#include "ops/matmul/products.h"

/* Sizes and strides are in floats. */
typedef struct {
    int64_t depth;
    int64_t a_row, a_term;
    int64_t columns; /* of B and of C */
    cv_vec i_signs;  /* swap(z) i_signs is i z, or -i z if A is conjugated */
} product;

/* `height` counts real rows. */
CV_INLINE void multiply_block(int height, int parts, const product *p, const float *a, const float *b, float *c,
                              int64_t width)
{
    const int64_t a_row = p->a_row;
    cv_block sum = {0};
    for (int64_t k = p->depth; k > 0; k--) {
        cv_vec b_low = cv_load_up_to(b, width);
        cv_vec b_high = cv_load_up_to(b + CV_LANES, width - CV_LANES);
        CV_UNROLL
        for (int r = 0; r < height; r++) {
            cv_vec factor = cv_splat(a[r / parts * a_row + r % parts]);
            sum.at[r][0] = cv_fma(factor, b_low, sum.at[r][0]);
            sum.at[r][1] = cv_fma(factor, b_high, sum.at[r][1]);
        }
        a += p->a_term;
        b += p->columns;
    }

    CV_UNROLL
    for (int r = 0; r + parts <= height; r += parts) {
        CV_UNROLL
        for (int64_t v = 0; v < CV_BLOCK_VECTORS; v++) {
            cv_vec value = sum.at[r][v];
            if (parts == 2)
                value = cv_fma(cv_swap(sum.at[r + 1][v]), p->i_signs, value);
            cv_store_up_to(c + v * CV_LANES, value, width - v * CV_LANES);
        }
        c += p->columns;
    }
}

CV_INLINE void multiply(int parts, const product *p, int64_t m, const float *a, const float *b, float *c)
{
    for (int64_t column = 0; column < p->columns; column += CV_PANEL) {
        for (int64_t row = 0; row < m;) {
            int64_t rows = cv_even_piece(m - row, CV_BLOCK_ROWS / parts);
            const float *a_rows = a + row * p->a_row;
            float *c_block = c + row * p->columns + column;

            /* A whole panel has code of its own, with no partial loads. */
            if (column + CV_PANEL <= p->columns) {
                CV_WITH_HEIGHT(rows * parts, multiply_block, parts, p, a_rows, b + column, c_block, CV_PANEL)
            } else {
                CV_WITH_HEIGHT(rows * parts, multiply_block, parts, p, a_rows, b + column, c_block, p->columns - column)
            }
            row += rows;
        }
    }
}

CV_INLINE product product_of(const cv_gemm *op, int64_t parts)
{
    product p = {.depth = op->k, .columns = op->n * parts};
    if (op->transpose_a) {
        p.a_row = parts;
        p.a_term = op->m * parts;
        p.i_signs = cv_pairs(1, -1);
    } else {
        p.a_row = op->k * parts;
        p.a_term = parts;
        p.i_signs = cv_pairs(-1, 1);
    }
    return p;
}

static void matmul_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_gemm *op = planned->call->attributes;
    const int64_t parts = cv_dtype_parts(planned->call->out[0].type.dtype);
    const product p = product_of(op, parts);
    const bool a_is_shared = planned->call->in[0].type.scope == CV_SHARED;
    const int64_t a_stride = a_is_shared ? 0 : op->m * op->k * parts;

    const float *a = tile->in[0];
    const float *b = tile->in[1];
    float *c = tile->out[0];
    for (int64_t remaining = tile->rows * op->count; remaining > 0; remaining--) {
        if (parts == 2)
            multiply(2, &p, op->m, a, b, c);
        else
            multiply(1, &p, op->m, a, b, c);

        a += a_stride;
        b += op->k * p.columns;
        c += op->m * p.columns;
    }
}

const cv_kernel CV_FOR_ISA(cv_matmul_kernel) = {.run = matmul_run};
