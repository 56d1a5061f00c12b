/* Matrix products. */
#include "ops/ops.h"
#include "support/primitive.h"

static const double tolerance = 3e-6;

/* A linear layer: y (m, n) = x (m, k) w^T, with w (n, k). */
static void check_linear(cv_dtype dtype, int64_t m, int64_t k, void (*run_call)(cv_call))
{
    const int64_t n = draw_between(1, 110);
    cv_operand x = noise(dtype, CV_ROWS, m * k);
    cv_operand w = noise(dtype, CV_SHARED, n * k);
    cv_operand y = noise(dtype, CV_ROWS, m * n);
    cv_operand dx = noise_like(x);
    cv_operand dw = noise(dtype, CV_PARTIAL, n * k);
    cv_operand dy = noise_like(y);

    double complex *want_y = zeros_like(y);
    double complex *want_dx = zeros_like(dx);
    double complex *want_dw = zeros_like(dw);
    for (int64_t row = 0; row < ROWS * m; row++) {
        for (int64_t out = 0; out < n; out++) {
            for (int64_t in = 0; in < k; in++) {
                want_y[row * n + out] += at(x, row * k + in) * at(w, out * k + in);
                want_dx[row * k + in] += at(dy, row * n + out) * conj(at(w, out * k + in));
                want_dw[out * k + in] += at(dy, row * n + out) * conj(at(x, row * k + in));
            }
        }
    }

    cv_gemm forward = {.m = m, .n = n, .k = k, .transpose_b = true};
    cv_gemm to_input = {.m = m, .n = k, .k = n, .conjugate_b = true};
    cv_gemm to_weight = {.m = n, .n = k, .k = m, .transpose_a = true, .conjugate_b = true};
    run_call((cv_call){&cv_gemm_op, &forward, .in = {x, w}, .out = {y}});
    run_call((cv_call){&cv_gemm_op, &to_input, .in = {dy, w}, .out = {dx}});
    run_call((cv_call){&cv_gemm_op, &to_weight, .in = {dy, x}, .out = {dw}});

    assert_matches(y, want_y, tolerance);
    assert_matches(dx, want_dx, tolerance);
    assert_matches(dw, want_dw, tolerance);
}

static const struct {
    const char *name;
    cv_dtype dtype;
    int64_t m;
    int least_k, most_k;
} linears[] = {
    {.name = "a real vector", .dtype = CV_F32, .m = 1, .least_k = 1, .most_k = 40},
    {.name = "a complex vector", .dtype = CV_C64, .m = 1, .least_k = 1, .most_k = 40},
    {.name = "a long real vector", .dtype = CV_F32, .m = 1, .least_k = 300, .most_k = 300},
    {.name = "a long complex vector", .dtype = CV_C64, .m = 1, .least_k = 300, .most_k = 300},
    {.name = "a real matrix", .dtype = CV_F32, .m = 50, .least_k = 1, .most_k = 40},
    {.name = "a complex matrix", .dtype = CV_C64, .m = 50, .least_k = 1, .most_k = 40},
    {.name = "a long real matrix", .dtype = CV_F32, .m = 50, .least_k = 300, .most_k = 300},
    {.name = "a long complex matrix", .dtype = CV_C64, .m = 50, .least_k = 300, .most_k = 300},
};

TEST_KERNELS(products_and_their_gradients_match_in_tiles, linears)
{
    check_linear(given.dtype, given.m, draw_between(given.least_k, given.most_k), execute);
}

TEST_KERNELS(products_and_their_gradients_match_on_the_whole_batch, linears)
{
    check_linear(given.dtype, given.m, draw_between(given.least_k, given.most_k), execute_as_whole_batch);
}

static const struct {
    const char *name;
    cv_dtype dtype;
    bool a_is_adjoint, a_is_shared;
} batched[] = {
    {.name = "real", .dtype = CV_F32},
    {.name = "complex", .dtype = CV_C64},
    {.name = "real, transposed", .dtype = CV_F32, .a_is_adjoint = true},
    {.name = "complex, conjugate transposed", .dtype = CV_C64, .a_is_adjoint = true},
    {.name = "real and shared", .dtype = CV_F32, .a_is_shared = true},
    {.name = "complex and shared", .dtype = CV_C64, .a_is_shared = true},
    {.name = "real and shared, transposed", .dtype = CV_F32, .a_is_adjoint = true, .a_is_shared = true},
    {.name = "complex and shared, conjugate transposed", .dtype = CV_C64, .a_is_adjoint = true, .a_is_shared = true},
};

/* An element of A, in the matrix of this number. */
static double complex element_of_a(const cv_gemm *gemm, cv_operand a, int64_t matrix, int64_t row, int64_t column)
{
    int64_t first = a.type.scope == CV_SHARED ? 0 : matrix * gemm->m * gemm->k;
    if (gemm->transpose_a)
        return conj(at(a, first + column * gemm->m + row));
    return at(a, first + row * gemm->k + column);
}

TEST_KERNELS(batched_products_match, batched)
{
    const int64_t m = draw_between(1, 14);
    const int64_t n = draw_between(1, 40);
    const int64_t k = draw_between(1, 20);
    const int64_t count = 2;
    cv_gemm gemm = {
        .m = m, .n = n, .k = k, .transpose_a = given.a_is_adjoint, .conjugate_a = given.a_is_adjoint, .count = count};

    cv_operand a =
        given.a_is_shared ? noise(given.dtype, CV_SHARED, m * k) : noise(given.dtype, CV_ROWS, count * m * k);
    cv_operand b = noise(given.dtype, CV_ROWS, count * k * n);
    cv_operand c = noise(given.dtype, CV_ROWS, count * m * n);

    double complex *want = zeros_like(c);
    for (int64_t e = 0; e < size_of(c); e++) {
        int64_t matrix = e / (m * n);
        int64_t row = e / n % m;
        int64_t column = e % n;
        for (int64_t term = 0; term < k; term++)
            want[e] += element_of_a(&gemm, a, matrix, row, term) * at(b, (matrix * k + term) * n + column);
    }

    execute((cv_call){&cv_matmul_op, &gemm, .in = {a, b}, .out = {c}});

    assert_matches(c, want, tolerance);
}

static const struct {
    const char *name;
    int64_t ins, outs, modes;
} mixes[] = {{.name = "modes that fill no whole vector", .ins = 7, .outs = 3, .modes = 13}};

TEST_KERNELS(mixing_and_its_gradients_match, mixes)
{
    const int64_t ins = given.ins;
    const int64_t outs = given.outs;
    const int64_t modes = given.modes;
    cv_operand x = noise(CV_C64, CV_ROWS, ins * modes);
    cv_operand w = noise(CV_C64, CV_SHARED, ins * outs * modes);
    cv_operand y = noise(CV_C64, CV_ROWS, outs * modes);
    cv_operand dx = noise_like(x);
    cv_operand dw = noise(CV_C64, CV_PARTIAL, ins * outs * modes);
    cv_operand dy = noise_like(y);

    double complex *want_y = zeros_like(y);
    double complex *want_dx = zeros_like(dx);
    double complex *want_dw = zeros_like(dw);
    for (int64_t row = 0; row < ROWS; row++) {
        for (int64_t by = 0; by < size_of(w); by++) {
            int64_t in = by / (outs * modes);
            int64_t out = by / modes % outs;
            int64_t from = (row * ins + in) * modes + by % modes;
            int64_t to = (row * outs + out) * modes + by % modes;

            want_y[to] += at(x, from) * at(w, by);
            want_dx[from] += at(dy, to) * conj(at(w, by));
            want_dw[by] += at(dy, to) * conj(at(x, from));
        }
    }

    cv_gemm forward = {.m = 1, .n = outs, .k = ins, .count = modes};
    cv_gemm to_input = {.m = 1, .n = ins, .k = outs, .transpose_b = true, .conjugate_b = true, .count = modes};
    cv_gemm to_weight = {.m = ins, .n = outs, .k = 1, .transpose_a = true, .conjugate_a = true, .count = modes};
    execute((cv_call){&cv_mix_op, &forward, .in = {x, w}, .out = {y}});
    execute((cv_call){&cv_mix_op, &to_input, .in = {dy, w}, .out = {dx}});
    execute((cv_call){&cv_mix_op, &to_weight, .in = {x, dy}, .out = {dw}});

    assert_matches(y, want_y, tolerance);
    assert_matches(dx, want_dx, tolerance);
    assert_matches(dw, want_dw, tolerance);
}
