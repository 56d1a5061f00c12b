/* Batch norm's passes, apart and fused, on each instruction set that this processor has. */
#include "ops/norm/channel_formulas.h"
#include "support/primitive.h"

TEST_EACH(moments_and_affine_maps_match, 2 * SETS)
{
    int64_t parts = 1 + i % 2, length = 19 * parts, pixels = 15;
    cv_operand x = noise(i % 2, CV_ROWS, pixels * 19), dy = noise(i % 2, CV_ROWS, pixels * 19),
               y = noise(i % 2, CV_ROWS, pixels * 19);
    cv_operand coefficients = noise(CV_F32, CV_SHARED, 4 * length), moments = noise(CV_F64, CV_PARTIAL, 4 * length),
               cross = noise(CV_F64, CV_PARTIAL, 4 * length);
    const float *xs = (float *)x.data, *dys = (float *)dy.data, *c = (float *)coefficients.data;
    double complex *want_moments = zeros_like(&moments), *want_cross = zeros_like(&cross), *want_y = zeros_like(&y);
    for (int64_t k = 0; k < ROWS * pixels * length; k++) {
        int64_t j = k % length;
        double u = (double)xs[k] - c[j], twin = parts == 2 ? xs[k ^ 1] : 0, twin_u = parts == 2 ? twin - c[j ^ 1] : 0;
        double own[] = {1, xs[k], (double)xs[k] * xs[k], xs[k] * twin},
               mixed[] = {1, dys[k], dys[k] * u, dys[k] * twin_u};
        for (int line = 0; line < 4; line++) {
            want_moments[line * length + j] += own[line];
            want_cross[line * length + j] += mixed[line];
        }
        want_y[k / parts] +=
            (c[length + j] * u + c[2 * length + j] * twin_u + c[3 * length + j] + dys[k]) * (k % parts ? I : 1);
    }
    cv_lines lines = {pixels, length};
    execute((cv_call){cv_primitives[CV_OP_MOMENTS], &(cv_op){CV_OP_MOMENTS, .lines = lines}.view, .in = {x},
                      .out = {moments}},
            i / 2);
    execute((cv_call){cv_primitives[CV_OP_CROSS_MOMENTS], &(cv_op){CV_OP_CROSS_MOMENTS, .lines = lines}.view,
                      .in = {x, dy, coefficients}, .out = {cross}},
            i / 2);
    execute((cv_call){cv_primitives[CV_OP_AFFINE], &(cv_op){CV_OP_AFFINE, .lines = lines}.view,
                      .in = {x, coefficients, dy}, .out = {y}},
            i / 2);
    assert_matches(&moments, want_moments, 1e-14);
    assert_matches(&cross, want_cross, 1e-6);
    assert_matches(&y, want_y, 1e-6);
}

static void assert_same_bytes(const cv_operand *a, const cv_operand *b)
{
    ck_assert_mem_eq(a->data, b->data, size_of(a) * cv_dtype_size(a->type.dtype));
}

#define ACTIVATION_NAME(name, ...) name,
static const cv_map_function activations[] = {CV_ACTIVATIONS(ACTIVATION_NAME)};

TEST_EACH(fused_passes_give_the_bytes_of_their_parts, SETS *CV_COUNT(activations))
{
    const cv_lines lines = {15, 2 * draw_between(17, 31)};
    const cv_map map = {activations[i / SETS], true, 0.2f}, gradient = {map.function + 1, true, 0.2f};
    cv_operand rows[5], c[2], sums[2];
    for (int k = 0; k < 5; k++)
        rows[k] = noise(CV_C64, CV_ROWS, lines.lines * lines.length / 2);
    for (int k = 0; k < 2; k++)
        c[k] = noise(CV_F32, CV_SHARED, 4 * lines.length), sums[k] = noise(CV_F64, CV_PARTIAL, 4 * lines.length);
    const cv_operand x = rows[0], dy = rows[1], u = rows[2], apart = rows[3], fused = rows[4];
    execute((cv_call){cv_primitives[CV_OP_AFFINE], &(cv_op){CV_OP_AFFINE, .lines = lines}.view, .in = {x, c[0]},
                      .out = {u}},
            i % SETS);

    execute((cv_call){cv_primitives[CV_OP_MAP], &(cv_op){CV_OP_MAP, .map = map}.view, .in = {u}, .out = {apart}},
            i % SETS);
    execute((cv_call){cv_primitives[CV_OP_ACTIVATE], &(cv_op){CV_OP_ACTIVATE, .activation = {lines, map}}.view,
                      .in = {x, c[0]}, .out = {fused}},
            i % SETS);
    assert_same_bytes(&fused, &apart);

    execute(
        (cv_call){cv_primitives[CV_OP_MAP], &(cv_op){CV_OP_MAP, .map = gradient}.view, .in = {u, dy}, .out = {apart}},
        i % SETS);
    execute((cv_call){cv_primitives[CV_OP_CROSS_MOMENTS], &(cv_op){CV_OP_CROSS_MOMENTS, .lines = lines}.view,
                      .in = {x, apart, c[0]}, .out = {sums[0]}},
            i % SETS);
    execute((cv_call){cv_primitives[CV_OP_ACTIVATE_GRAD],
                      &(cv_op){CV_OP_ACTIVATE_GRAD, .activation = {lines, gradient}}.view, .in = {x, c[0], dy},
                      .out = {fused, sums[1]}},
            i % SETS);
    assert_same_bytes(&fused, &apart);
    assert_same_bytes(&sums[1], &sums[0]);

    execute((cv_call){cv_primitives[CV_OP_AFFINE], &(cv_op){CV_OP_AFFINE, .lines = lines}.view, .in = {dy, c[1], u},
                      .out = {apart}},
            i % SETS);
    execute((cv_call){cv_primitives[CV_OP_AFFINE_PAIR], &(cv_op){CV_OP_AFFINE_PAIR, .lines = lines}.view,
                      .in = {dy, c[1], x, c[0]}, .out = {fused}},
            i % SETS);
    assert_same_bytes(&fused, &apart);
}

TEST_EACH(whitening_is_the_symmetric_inverse_root, 10)
{
    double a = draw_normal(), b = draw_normal(), c = draw_normal(), d = draw_normal(), eps = 0.01;
    cv_statistics v = {0, {0, 0}, a * a + b * b, a * c + b * d, c * c + d * d};
    cv_matrix root = cv_root_of(v, eps).inverse, padded = {{{v.rr + eps, v.ri}, {v.ri, v.ii + eps}}};
    cv_matrix identity = cv_matrix_product(root, cv_matrix_product(padded, root));
    for (int k = 0; k < 4; k++)
        assert_near(identity.at[k / 2][k % 2], k / 2 == k % 2, 1e-12);
    ck_assert(root.at[0][1] == root.at[1][0] && root.at[0][0] > 0 && root.at[1][1] > 0);
}
