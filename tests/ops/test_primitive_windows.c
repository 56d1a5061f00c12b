/* Convolutions and pooling, on each instruction set that this processor has. */
#include "support/primitive.h"

/* rank, groups, channels in and out, then for each axis: in, out, kernel, stride, dilation, padding in front */
static const cv_window windows[] = {
    {2, 1, 1, 16, {1, 14, 13}, {1, 14, 13}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 1}},
    {2, 1, 19, 35, {1, 7, 6}, {1, 5, 8}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 0, 2}},
    {2, 1, 16, 7, {1, 1, 2}, {1, 1, 6}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 3}},
    {2, 1, 2, 11, {1, 9, 17}, {1, 4, 6}, {1, 5, 4}, {1, 2, 3}, {1, 1, 1}, {0, 1, 2}},
    {1, 1, 1, 3, {1, 1, 300}, {1, 1, 296}, {1, 1, 7}, {1, 1, 1}, {1, 1, 1}, {0, 0, 1}},
    {2, 1, 8, 16, {1, 9, 90}, {1, 9, 90}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 1}},
    {2, 1, 3, 2, {1, 2, 3}, {1, 16, 19}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 8, 9}},
    {2, 1, 4, 5, {1, 7, 6}, {1, 3, 7}, {1, 3, 2}, {1, 2, 1}, {1, 1, 1}, {0, 0, 1}},
    {2, 4, 4, 4, {1, 5, 6}, {1, 5, 6}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 1}},
    {2, 1, 16, 24, {1, 8, 8}, {1, 4, 4}, {1, 1, 1}, {1, 2, 2}, {1, 1, 1}, {0, 0, 0}},
    {1, 2, 4, 6, {1, 1, 11}, {1, 1, 6}, {1, 1, 4}, {1, 1, 2}, {1, 1, 2}, {0, 0, 3}},
    {1, 1, 16, 16, {1, 1, 12}, {1, 1, 12}, {1, 1, 4}, {1, 1, 1}, {1, 1, 1}, {0, 0, 1}},
    {1, 1, 11, 19, {1, 1, 301}, {1, 1, 301}, {1, 1, 3}, {1, 1, 1}, {1, 1, 1}, {0, 0, 1}},
    {1, 1, 16, 3, {1, 1, 6}, {1, 1, 4}, {1, 1, 3}, {1, 1, 1}, {1, 1, 1}, {0, 0, 0}},
    {3, 1, 2, 3, {5, 4, 4}, {3, 4, 3}, {3, 3, 2}, {2, 1, 1}, {1, 1, 1}, {1, 1, 0}},
};

/* The input pixel under a tap of an output pixel, both counted over all rows; -1 in the padding. */
static int64_t pixel_under(const cv_window *w, int64_t pixel, int64_t tap)
{
    int64_t found = 0, step = 1;
    for (int axis = 2; axis >= 0; pixel /= w->out[axis], tap /= w->kernel[axis], step *= w->in[axis--]) {
        int64_t place =
            pixel % w->out[axis] * w->stride[axis] + tap % w->kernel[axis] * w->dilation[axis] - w->pad[axis];
        if (place < 0 || place >= w->in[axis])
            return -1;
        found += place * step;
    }
    return found + pixel * step;
}

TEST_EACH(convolutions_and_their_gradients_match, 2 * SETS * CV_COUNT(windows))
{
    const cv_window *w = &windows[i / (2 * SETS)];
    cv_dtype dtype = i % 2;
    int64_t ins = w->in_channels, outs = w->out_channels, each = ins / w->groups, taps = cv_volume(w->kernel);
    cv_operand x = noise(dtype, CV_ROWS, cv_volume(w->in) * ins), dx = noise(dtype, CV_ROWS, cv_volume(w->in) * ins);
    cv_operand y = noise(dtype, CV_ROWS, cv_volume(w->out) * outs),
               dy = noise(dtype, CV_ROWS, cv_volume(w->out) * outs);
    cv_operand weight = noise(dtype, CV_SHARED, outs * each * taps), dw = noise(dtype, CV_PARTIAL, outs * each * taps);
    cv_operand bias = noise(dtype, CV_SHARED, outs);
    double complex *want_y = zeros_like(&y), *want_dx = zeros_like(&dx), *want_dw = zeros_like(&dw);
    for (int64_t k = 0; k < size_of(&y); k++) {
        int64_t out = k % outs;
        want_y[k] = at(&bias, out);
        for (int64_t tap = 0; tap < taps; tap++)
            for (int64_t in = 0, pixel = pixel_under(w, k / outs, tap); pixel >= 0 && in < each; in++) {
                int64_t from = pixel * ins + out / (outs / w->groups) * each + in, by = (out * each + in) * taps + tap;
                want_y[k] += at(&x, from) * at(&weight, by);
                want_dx[from] += at(&dy, k) * conj(at(&weight, by));
                want_dw[by] += at(&dy, k) * conj(at(&x, from));
            }
    }
    execute((cv_call){cv_primitives[CV_OP_CONV], &(cv_op){CV_OP_CONV, .window = *w}.view, .in = {x, weight, bias},
                      .out = {y}},
            i / 2 % SETS);
    execute((cv_call){cv_primitives[CV_OP_CONV_INPUT_GRAD], &(cv_op){CV_OP_CONV_INPUT_GRAD, .window = *w}.view,
                      .in = {dy, weight}, .out = {dx}},
            i / 2 % SETS);
    execute((cv_call){cv_primitives[CV_OP_CONV_WEIGHT_GRAD], &(cv_op){CV_OP_CONV_WEIGHT_GRAD, .window = *w}.view,
                      .in = {x, dy}, .out = {dw}},
            i / 2 % SETS);
    assert_matches(&y, want_y, 3e-6);
    assert_matches(&dx, want_dx, 3e-6);
    assert_matches(&dw, want_dw, 3e-6);
    if (dtype == CV_F32 || w->ndim > 2 || w->groups > 1 || taps != (w->ndim == 1 ? 3 : 9))
        return;
    dx = noise(dtype, CV_ROWS, cv_volume(w->in) * ins);
    dw = noise(dtype, CV_PARTIAL, outs * each * taps);
    execute((cv_call){cv_primitives[CV_OP_CONV_GRADS], &(cv_op){CV_OP_CONV_GRADS, .window = *w}.view,
                      .in = {dy, weight, x}, .out = {dx, dw}},
            i / 2 % SETS);
    assert_matches(&dx, want_dx, 3e-6);
    assert_matches(&dw, want_dw, 3e-6);
}

typedef struct {
    double complex exact;
    float complex rounded;
} direct_sum;

static void add_product(direct_sum *sum, double complex a, double complex b)
{
    sum->exact += a * b;
    sum->rounded += (float complex)a * (float complex)b;
}

/* The root of the mean square error, against that of a plain sum in float. */
static void assert_errs_at_most_twice_as_much(const cv_operand *got, const direct_sum *sums)
{
    double own = 0, direct = 0;
    for (int64_t k = 0; k < size_of(got); k++) {
        own += pow(cabs(at(got, k) - sums[k].exact), 2);
        direct += pow(cabs(sums[k].rounded - sums[k].exact), 2);
    }
    ck_assert_double_le(sqrt(own), 2 * sqrt(direct));
}

TEST_EACH(winograd_errs_at_most_twice_as_much_as_the_direct_way, 4 * SETS)
{
    const int64_t channels = i % 2 ? 48 : 8, side = i & 2 ? 1 : 8, taps = i & 2 ? 3 : 9;
    const cv_window w = {i & 2 ? 1 : 2,    1,         channels,  channels,        {1, side, 8}, {1, side, 8},
                         {1, taps / 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, side > 1, 1}};
    cv_operand x = noise(CV_C64, CV_ROWS, side * 8 * channels), y = noise(CV_C64, CV_ROWS, side * 8 * channels);
    cv_operand weight = noise(CV_C64, CV_SHARED, channels * channels * taps);
    execute((cv_call){cv_primitives[CV_OP_CONV], &(cv_op){CV_OP_CONV, .window = w}.view, .in = {x, weight}, .out = {y}},
            i / 4);
    cv_operand dy = noise(CV_C64, CV_ROWS, side * 8 * channels);
    direct_sum *want_y = scratch(size_of(&y) * sizeof *want_y), *want_dx = scratch(size_of(&x) * sizeof *want_dx),
               *want_dw = scratch(size_of(&weight) * sizeof *want_dw);
    for (int64_t k = 0; k < size_of(&y); k++)
        for (int64_t tap = 0; tap < taps; tap++)
            for (int64_t in = 0, pixel = pixel_under(&w, k / channels, tap); pixel >= 0 && in < channels; in++) {
                int64_t from = pixel * channels + in, by = (k % channels * channels + in) * taps + tap;
                add_product(&want_y[k], at(&x, from), at(&weight, by));
                add_product(&want_dx[from], at(&dy, k), conj(at(&weight, by)));
                add_product(&want_dw[by], at(&dy, k), conj(at(&x, from)));
            }
    assert_errs_at_most_twice_as_much(&y, want_y);
    for (int is_fused = 0; is_fused < 2; is_fused++) {
        cv_operand dx = noise(CV_C64, CV_ROWS, side * 8 * channels), dw = noise(CV_C64, CV_PARTIAL, size_of(&weight));
        if (is_fused) {
            execute((cv_call){cv_primitives[CV_OP_CONV_GRADS], &(cv_op){CV_OP_CONV_GRADS, .window = w}.view,
                              .in = {dy, weight, x}, .out = {dx, dw}},
                    i / 4);
        } else {
            execute((cv_call){cv_primitives[CV_OP_CONV_INPUT_GRAD], &(cv_op){CV_OP_CONV_INPUT_GRAD, .window = w}.view,
                              .in = {dy, weight}, .out = {dx}},
                    i / 4);
            execute((cv_call){cv_primitives[CV_OP_CONV_WEIGHT_GRAD], &(cv_op){CV_OP_CONV_WEIGHT_GRAD, .window = w}.view,
                              .in = {x, dy}, .out = {dw}},
                    i / 4);
        }
        assert_errs_at_most_twice_as_much(&dx, want_dx);
        assert_errs_at_most_twice_as_much(&dw, want_dw);
    }
}

static const cv_window pools[] = {
    {3, 1, 11, 11, {4, 7, 6}, {2, 4, 5}, {2, 3, 2}, {2, 2, 1}, {1, 1, 1}, {0, 1, 0}},
    {2, 1, 16, 16, {1, 4, 6}, {1, 2, 3}, {1, 2, 2}, {1, 2, 2}, {1, 1, 1}, {0, 0, 0}},
    {2, 1, 16, 16, {1, 5, 7}, {1, 2, 3}, {1, 2, 2}, {1, 2, 2}, {1, 1, 1}, {0, 0, 0}},
    {1, 1, 32, 32, {1, 1, 9}, {1, 1, 4}, {1, 1, 2}, {1, 1, 2}, {1, 1, 1}, {0, 0, 0}},
};

TEST_EACH(pooling_and_its_gradient_match, 2 * SETS * CV_COUNT(pools))
{
    const cv_window w = pools[i / (2 * SETS)];
    const int64_t width = w.in_channels, taps = cv_volume(w.kernel);
    cv_operand x = noise(i % 2, CV_ROWS, cv_volume(w.in) * width), dx = noise(i % 2, CV_ROWS, cv_volume(w.in) * width);
    cv_operand y = noise(i % 2, CV_ROWS, cv_volume(w.out) * width),
               dy = noise(i % 2, CV_ROWS, cv_volume(w.out) * width);
    double complex *want_y = zeros_like(&y), *want_dx = zeros_like(&dx);
    for (int64_t k = 0; k < size_of(&y); k++)
        for (int64_t tap = 0; tap < taps; tap++) {
            int64_t pixel = pixel_under(&w, k / width, tap);
            if (pixel < 0)
                continue;
            want_y[k] += at(&x, pixel * width + k % width) / (double)taps;
            want_dx[pixel * width + k % width] += at(&dy, k) / (double)taps;
        }
    execute((cv_call){cv_primitives[CV_OP_POOL], &(cv_op){CV_OP_POOL, .window = w}.view, .in = {x}, .out = {y}},
            i / 2 % SETS);
    execute(
        (cv_call){cv_primitives[CV_OP_POOL_GRAD], &(cv_op){CV_OP_POOL_GRAD, .window = w}.view, .in = {dy}, .out = {dx}},
        i / 2 % SETS);
    assert_matches(&y, want_y, 1e-6);
    assert_matches(&dx, want_dx, 1e-6);
}
