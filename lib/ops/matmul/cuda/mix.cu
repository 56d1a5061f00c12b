/* A matrix product for each mode: a thread for each element written. Neighbouring threads take neighbouring modes, so
 * all their reads are side by side. */
#include "device/cuda/launch.cuh"
#include "ops/map/formulas.h"
#include "ops/matmul/products.h"

/* One factor, as the product sees it. */
typedef struct {
    const float *data;
    int64_t rows, columns, modes;
    bool is_transposed, is_conjugated;
} factor;

CV_DEVICE cv_complex element_of(const factor *f, int64_t row, int64_t column, int64_t mode)
{
    int64_t at = f->is_transposed ? column * f->rows + row : row * f->columns + column;
    cv_complex z = cv_load_element(f->data, at * f->modes + mode, true);
    if (f->is_conjugated)
        z.im = -z.im;
    return z;
}

static __global__ void mix_kernel(const __grid_constant__ cv_args_with<cv_gemm> a)
{
    const cv_gemm *op = &a.op;
    const int64_t samples = cv_rows_here(a.rows);
    const int64_t m = a.out_is_partial ? op->m : op->m * samples;
    const int64_t k = a.out_is_partial ? op->k * samples : op->k;

    const factor left = {
        .data = cv_floats_here(a.in[0]),
        .rows = m,
        .columns = k,
        .modes = op->count,
        .is_transposed = op->transpose_a,
        .is_conjugated = op->conjugate_a,
    };
    const factor right = {
        .data = cv_floats_here(a.in[1]),
        .rows = k,
        .columns = op->n,
        .modes = op->count,
        .is_transposed = op->transpose_b,
        .is_conjugated = op->conjugate_b,
    };

    CV_EACH (i, m * op->n * op->count) {
        int64_t row = i / (op->n * op->count);
        int64_t column = i / op->count % op->n;
        int64_t mode = i % op->count;

        cv_complex sum = cv_complex_of(0, 0);
        for (int64_t t = 0; t < k; t++) {
            cv_complex term = cv_formula_mul(element_of(&left, row, t, mode), element_of(&right, t, column, mode), 0);
            sum = cv_formula_add(sum, term, 0);
        }
        cv_store_element(cv_floats_here(a.out[0]), i, true, sum);
    }
}

static void launch_mix(const cv_cuda_call *call)
{
    const int64_t rows = call->operands.out_is_partial ? 1 : call->max_rows;
    cv_launch_call<mix_kernel>("mix", call, cv_blocks_for(rows * call->operands.out_count));
}

extern "C" const cv_cuda_launcher cv_mix_launcher = {.launch = launch_mix};
