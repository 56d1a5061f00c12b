/* The fast path of batched matrix products: many small C = A B. B is read where it lies, since none is used often
 * enough to repay packing it.
 *
 * The real and imaginary parts of a row of a complex A are taken as two real rows. Each multiplies the (re, im) pairs
 * of B, and the two sums are put together at the end: A B = Re(A) B + i Im(A) B. */
#include "device/cpu/share.h"
#include "device/cpu/simd/block.h"
#include "ops/matmul/products.h"

enum { VECTORS = 2, PANEL = VECTORS * CV_LANES, BAND_ROWS = 48 };

/* Sizes and strides are in floats. */
typedef struct {
    int64_t depth; /* of the chunk at hand */
    bool adds;     /* it is not the first */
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
        for (int64_t v = 0; v < VECTORS; v++) {
            cv_vec value = sum.at[r][v];
            if (parts == 2)
                value = cv_fma(cv_swap(sum.at[r + 1][v]), p->i_signs, value);
            if (p->adds)
                value += cv_load_up_to(c + v * CV_LANES, width - v * CV_LANES);
            cv_store_up_to(c + v * CV_LANES, value, width - v * CV_LANES);
        }
        c += p->columns;
    }
}

CV_INLINE void multiply(int parts, const product *p, int64_t m, const float *a, const float *b, float *c)
{
    for (int64_t column = 0; column < p->columns; column += PANEL) {
        for (int64_t row = 0; row < m;) {
            int64_t rows = cv_even_piece(m - row, CV_BLOCK_ROWS / parts);
            const float *a_rows = a + row * p->a_row;
            float *c_block = c + row * p->columns + column;

            /* A whole panel has code of its own, with no partial loads. */
            if (column + PANEL <= p->columns) {
                CV_WITH_HEIGHT(rows * parts, multiply_block, parts, p, a_rows, b + column, c_block, PANEL)
            } else {
                CV_WITH_HEIGHT(rows * parts, multiply_block, parts, p, a_rows, b + column, c_block, p->columns - column)
            }
            row += rows;
        }
    }
}

CV_INLINE product product_of(const cv_gemm *op, int64_t parts)
{
    product p = {.columns = op->n * parts};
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

static void multiply_bands(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_call *call = context;
    const cv_gemm *op = call->attributes;
    const int64_t parts = cv_dtype_parts(call->out[0].type.dtype);
    const int64_t a_stride = call->in[0].type.scope == CV_SHARED ? 0 : op->m * op->k * parts;
    const int64_t bands = cv_ceil_div(op->m, BAND_ROWS);
    product p = product_of(op, parts);

    for (int64_t item = begin; item < end; item++) {
        const int64_t matrix = item / bands;
        const int64_t row = item % bands * BAND_ROWS;
        const int64_t rows = cv_min(BAND_ROWS, op->m - row);
        float *c = (float *)tile->out[0] + (matrix * op->m + row) * p.columns;

        for (int64_t term = 0; term < op->k; term += CV_MATMUL_CHUNK) {
            const float *a = (const float *)tile->in[0] + matrix * a_stride + row * p.a_row + term * p.a_term;
            const float *b = (const float *)tile->in[1] + (matrix * op->k + term) * p.columns;
            p.depth = cv_min(CV_MATMUL_CHUNK, op->k - term);
            p.adds = term > 0;
            if (parts == 2)
                multiply(2, &p, rows, a, b, c);
            else
                multiply(1, &p, rows, a, b, c);
        }
    }
}

static void matmul_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_gemm *op = planned->call->attributes;
    const int64_t parts = cv_dtype_parts(planned->call->out[0].type.dtype);
    const int64_t products = cv_min(BAND_ROWS, op->m) * op->n * op->k * parts * parts;
    const int64_t items = tile->rows * op->count * cv_ceil_div(op->m, BAND_ROWS);
    cv_share(tile, items, 1 + products / CV_PRODUCTS_FOR_A_FLOAT, multiply_bands, planned->call);
}

const cv_kernel CV_FOR_ISA(cv_matmul_kernel) = {.run = matmul_run};
