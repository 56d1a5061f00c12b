/* Batch norm's passes. ops/norm/whiten.h defines them. */
#include "ops/norm/channel_formulas.h"
#include "ops/ops.h"
#include "support/primitive.h"

enum { PIXELS = 15, CHANNELS = 19 };

/* The lines of coefficients. There are as many of moments. */
enum { CENTRE, DIAGONAL, CROSS, SHIFT, LINE_COUNT };

static const struct {
    const char *name;
    cv_dtype dtype;
} dtypes[] = {{"real", CV_F32}, {"complex", CV_C64}};

static cv_lines lines_of(cv_dtype dtype, int64_t channels)
{
    return (cv_lines){.lines = PIXELS, .length = channels * cv_dtype_parts(dtype)};
}

static cv_operand draw_coefficients(cv_lines lines)
{
    return noise(CV_F32, CV_SHARED, LINE_COUNT * lines.length);
}

static cv_operand room_for_moments(cv_lines lines)
{
    return noise(CV_F64, CV_PARTIAL, LINE_COUNT * lines.length);
}

/* A float of x, and the other part of its complex number, or 0. */
typedef struct {
    double own, other;
} parts;

static parts parts_at(cv_operand x, int64_t k)
{
    const float *floats = (const float *)x.data;
    return (parts){.own = floats[k], .other = x.type.dtype == CV_C64 ? floats[k ^ 1] : 0};
}

static parts centred_parts_at(cv_operand x, int64_t k, cv_operand coefficients, cv_lines lines)
{
    const float *centres = (const float *)coefficients.data + CENTRE * lines.length;
    const int64_t j = k % lines.length;

    parts u = parts_at(x, k);
    u.own -= centres[j];
    if (x.type.dtype == CV_C64)
        u.other -= centres[j ^ 1];
    return u;
}

static void add_moments(double complex *sums, cv_lines lines, int64_t k, double factor, parts u)
{
    const double terms[LINE_COUNT] = {1, factor, factor * u.own, factor * u.other};
    for (int line = 0; line < LINE_COUNT; line++)
        sums[line * lines.length + k % lines.length] += terms[line];
}

TEST_KERNELS(moments_match, dtypes)
{
    const cv_lines lines = lines_of(given.dtype, CHANNELS);
    cv_operand x = noise(given.dtype, CV_ROWS, lines.lines * CHANNELS);
    cv_operand moments = room_for_moments(lines);

    double complex *want = zeros_like(moments);
    for (int64_t k = 0; k < ROWS * lines.lines * lines.length; k++)
        add_moments(want, lines, k, parts_at(x, k).own, parts_at(x, k));

    execute((cv_call){&cv_moments_op, &lines, .in = {x}, .out = {moments}});

    assert_matches(moments, want, 1e-14);
}

TEST_KERNELS(cross_moments_match, dtypes)
{
    const cv_lines lines = lines_of(given.dtype, CHANNELS);
    cv_operand x = noise(given.dtype, CV_ROWS, lines.lines * CHANNELS);
    cv_operand dy = noise_like(x);
    cv_operand coefficients = draw_coefficients(lines);
    cv_operand moments = room_for_moments(lines);

    double complex *want = zeros_like(moments);
    for (int64_t k = 0; k < ROWS * lines.lines * lines.length; k++)
        add_moments(want, lines, k, parts_at(dy, k).own, centred_parts_at(x, k, coefficients, lines));

    execute((cv_call){&cv_cross_moments_op, &lines, .in = {x, dy, coefficients}, .out = {moments}});

    assert_matches(moments, want, 1e-6);
}

TEST_KERNELS(affine_maps_match, dtypes)
{
    const cv_lines lines = lines_of(given.dtype, CHANNELS);
    const int part_count = cv_dtype_parts(given.dtype);
    cv_operand x = noise(given.dtype, CV_ROWS, lines.lines * CHANNELS);
    cv_operand addend = noise_like(x);
    cv_operand coefficients = draw_coefficients(lines);
    cv_operand y = noise_like(x);

    double complex *want = zeros_like(y);
    for (int64_t k = 0; k < ROWS * lines.lines * lines.length; k++) {
        const float *own = (const float *)coefficients.data + k % lines.length;
        parts u = centred_parts_at(x, k, coefficients, lines);
        double linear = own[DIAGONAL * lines.length] * u.own + own[CROSS * lines.length] * u.other;
        double part = linear + own[SHIFT * lines.length] + parts_at(addend, k).own;

        bool is_imaginary = k % part_count == 1;
        want[k / part_count] += is_imaginary ? part * I : part;
    }

    execute((cv_call){&cv_affine_op, &lines, .in = {x, coefficients, addend}, .out = {y}});

    assert_matches(y, want, 1e-6);
}

/* The covariance is A A^T for a random A = (a b; c d). */
TEST_EACH(whitening_is_the_symmetric_inverse_root, 10)
{
    const double eps = 0.01;
    const double a = draw_normal();
    const double b = draw_normal();
    const double c = draw_normal();
    const double d = draw_normal();
    cv_statistics v = {.rr = a * a + b * b, .ri = a * c + b * d, .ii = c * c + d * d};

    cv_matrix root = cv_root_of(v, eps).inverse;

    cv_matrix padded = {{{v.rr + eps, v.ri}, {v.ri, v.ii + eps}}};
    cv_matrix identity = cv_matrix_product(root, cv_matrix_product(padded, root));
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 2; column++)
            assert_near(identity.at[row][column], row == column, 1e-12);

    ck_assert(root.at[0][1] == root.at[1][0]);
    ck_assert(root.at[0][0] > 0 && root.at[1][1] > 0);
}
