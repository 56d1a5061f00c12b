/* Many small matrix products. B is read where it lies, since none is used often enough to repay packing it. The two
 * parts of a complex A are taken as two real rows, and put together at the end. */
#include "device/cpu/kernels/block.h"
#include "device/cpu/kernels/kernels.h"

enum { PANEL = CV_BLOCK_VECTORS * CV_LANES };

/* Strides in floats. */
typedef struct {
    int64_t depth, a_row, a_step, columns;
    cv_vec turn; /* times a swapped pair, gives i times it, or -i times it for a conjugate */
} walk;

CV_INLINE void multiply_block(int height, int parts, const walk *w, const float *a, const float *b, float *c,
                              int64_t width)
{
    cv_block sum = {0};
    const int64_t row = w->a_row;
    for (int64_t k = w->depth; k > 0; k--, a += w->a_step, b += w->columns) {
        cv_vec right[] = {cv_load_up_to(b, width), cv_load_up_to(b + CV_LANES, width - CV_LANES)};
        CV_UNROLL
        for (int r = 0; r < height; r++) {
            cv_vec left = cv_splat(a[r / parts * row + r % parts]);
            sum.at[r][0] = cv_fma(left, right[0], sum.at[r][0]);
            sum.at[r][1] = cv_fma(left, right[1], sum.at[r][1]);
        }
    }
    CV_UNROLL
    for (int r = 0; r + parts <= height; r += parts, c += w->columns) {
        CV_UNROLL
        for (int64_t v = 0; v < CV_BLOCK_VECTORS; v++)
            cv_store_up_to(c + v * CV_LANES,
                           parts == 1 ? sum.at[r][v] : cv_fma(cv_swap(sum.at[r + 1][v]), w->turn, sum.at[r][v]),
                           width - v * CV_LANES);
    }
}

CV_INLINE void multiply(int parts, const walk *w, int64_t m, const float *a, const float *b, float *c)
{
    for (int64_t column = 0; column < w->columns; column += PANEL)
        for (int64_t row = 0, rows; row < m; row += rows) {
            rows = cv_ceil_div(m - row, cv_ceil_div(m - row, CV_BLOCK_ROWS / parts));
            const float *left = a + row * w->a_row;
            float *to = c + row * w->columns + column;
            if (column + PANEL <= w->columns) {
                CV_WITH_HEIGHT(rows * parts, multiply_block, parts, w, left, b + column, to, PANEL)
            } else {
                CV_WITH_HEIGHT(rows * parts, multiply_block, parts, w, left, b + column, to, w->columns - column)
            }
        }
}

static void matmul_run(cv_step *step, const cv_tile *tile)
{
    const cv_gemm *op = &step->call->op.gemm;
    int64_t parts = cv_dtype_parts(step->call->out[0].type.dtype);
    int64_t a_floats = step->call->in[0].type.scope == CV_SHARED ? 0 : op->m * op->k * parts;
    const walk w = {op->k, (op->transpose_a ? 1 : op->k) * parts, (op->transpose_a ? op->m : 1) * parts, op->n * parts,
                    op->transpose_a ? cv_pairs(1, -1) : cv_pairs(-1, 1)};
    const float *a = tile->in[0], *b = tile->in[1];
    float *c = tile->out[0];
    for (int64_t left = tile->rows * op->count; left > 0;
         left--, a += a_floats, b += op->k * w.columns, c += op->m * w.columns)
        if (parts == 2)
            multiply(2, &w, op->m, a, b, c);
        else
            multiply(1, &w, op->m, a, b, c);
}

const cv_kernel CV_FOR_ISA(cv_matmul_kernel) = {.run = matmul_run};
