/* Matrix products, on each instruction set that this processor has. */
#include "support/primitive.h"

TEST_EACH(matrix_products_match, 16 * SETS)
{
    int64_t m = i % 4 < 2 ? 1 : 50, n = draw_between(1, 110), k = i % 8 < 4 ? draw_between(1, 40) : 300;
    cv_dtype dtype = i % 2;
    cv_operand x = noise(dtype, CV_ROWS, m * k), w = noise(dtype, CV_SHARED, n * k), dy = noise(dtype, CV_ROWS, m * n);
    cv_operand y = noise(dtype, CV_ROWS, m * n), dx = noise(dtype, CV_ROWS, m * k),
               dw = noise(dtype, CV_PARTIAL, n * k);
    double complex *want_y = zeros_like(&y), *want_dx = zeros_like(&dx), *want_dw = zeros_like(&dw);
    for (int64_t row = 0; row < ROWS * m; row++)
        for (int64_t out = 0; out < n; out++)
            for (int64_t in = 0; in < k; in++) {
                want_y[row * n + out] += at(&x, row * k + in) * at(&w, out * k + in);
                want_dx[row * k + in] += at(&dy, row * n + out) * conj(at(&w, out * k + in));
                want_dw[out * k + in] += at(&dy, row * n + out) * conj(at(&x, row * k + in));
            }
    execute_as((cv_call){cv_primitives[CV_OP_GEMM], &(cv_op){CV_OP_GEMM, .gemm = {m, n, k, .transpose_b = true}}.view,
                         .in = {x, w}, .out = {y}},
               i / 16, i & 8);
    execute_as((cv_call){cv_primitives[CV_OP_GEMM], &(cv_op){CV_OP_GEMM, .gemm = {m, k, n, .conjugate_b = true}}.view,
                         .in = {dy, w}, .out = {dx}},
               i / 16, i & 8);
    execute_as((cv_call){cv_primitives[CV_OP_GEMM],
                         &(cv_op){CV_OP_GEMM, .gemm = {n, k, m, .transpose_a = true, .conjugate_b = true}}.view,
                         .in = {dy, x}, .out = {dw}},
               i / 16, i & 8);
    assert_matches(&y, want_y, 3e-6);
    assert_matches(&dx, want_dx, 3e-6);
    assert_matches(&dw, want_dw, 3e-6);
}

TEST_EACH(batched_products_match, 8 * SETS)
{
    bool is_adjoint = i & 2, is_shared = i & 4;
    int64_t m = draw_between(1, 14), n = draw_between(1, 40), k = draw_between(1, 20), count = 2;
    cv_operand a = noise(i % 2, is_shared ? CV_SHARED : CV_ROWS, (is_shared ? 1 : count) * m * k),
               b = noise(i % 2, CV_ROWS, count * k * n), c = noise(i % 2, CV_ROWS, count * m * n);
    double complex *want = zeros_like(&c);
    for (int64_t e = 0; e < size_of(&c); e++)
        for (int64_t t = 0, which = e / (m * n), row = e / n % m, start = is_shared ? 0 : which * m * k; t < k; t++)
            want[e] += (is_adjoint ? conj(at(&a, start + t * m + row)) : at(&a, start + row * k + t)) *
                       at(&b, (which * k + t) * n + e % n);
    execute((cv_call){cv_primitives[CV_OP_MATMUL],
                      &(cv_op){CV_OP_MATMUL,
                               .gemm = {m, n, k, .transpose_a = is_adjoint, .conjugate_a = is_adjoint, .count = count}}
                           .view,
                      .in = {a, b}, .out = {c}},
            i / 8);
    assert_matches(&c, want, 3e-6);
}

TEST_EACH(mixing_and_its_gradients_match, SETS)
{
    const int64_t ins = 7, outs = 3, modes = 13;
    cv_operand x = noise(CV_C64, CV_ROWS, ins * modes), dx = noise(CV_C64, CV_ROWS, ins * modes),
               y = noise(CV_C64, CV_ROWS, outs * modes), dy = noise(CV_C64, CV_ROWS, outs * modes);
    cv_operand w = noise(CV_C64, CV_SHARED, ins * outs * modes), dw = noise(CV_C64, CV_PARTIAL, ins * outs * modes);
    double complex *want_y = zeros_like(&y), *want_dx = zeros_like(&dx), *want_dw = zeros_like(&dw);
    for (int64_t row = 0; row < ROWS; row++)
        for (int64_t e = 0; e < size_of(&w); e++) {
            int64_t from = (row * ins + e / (outs * modes)) * modes + e % modes,
                    to = row * outs * modes + e % (outs * modes);
            want_y[to] += at(&x, from) * at(&w, e);
            want_dx[from] += at(&dy, to) * conj(at(&w, e));
            want_dw[e] += at(&dy, to) * conj(at(&x, from));
        }
    execute((cv_call){cv_primitives[CV_OP_MIX], &(cv_op){CV_OP_MIX, .gemm = {1, outs, ins, .count = modes}}.view,
                      .in = {x, w}, .out = {y}},
            i);
    execute(
        (cv_call){
            cv_primitives[CV_OP_MIX],
            &(cv_op){CV_OP_MIX, .gemm = {1, ins, outs, .transpose_b = true, .conjugate_b = true, .count = modes}}.view,
            .in = {dy, w}, .out = {dx}},
        i);
    execute(
        (cv_call){
            cv_primitives[CV_OP_MIX],
            &(cv_op){CV_OP_MIX, .gemm = {ins, outs, 1, .transpose_a = true, .conjugate_a = true, .count = modes}}.view,
            .in = {x, dy}, .out = {dw}},
        i);
    assert_matches(&y, want_y, 3e-6);
    assert_matches(&dx, want_dx, 3e-6);
    assert_matches(&dw, want_dw, 3e-6);
}
