/* Convolutions and pooling. */
#include "ops/conv/winograd_pass.h"
#include "ops/ops.h"
#include "support/primitive.h"

typedef struct {
    const char *name;
    cv_window window;
} named_window;

/* Axes, groups, channels in and out, and then for each axis: in, out, kernel, stride, dilation, padding in front. */
/* clang-format off */
static const named_window convolutions[] = {
    {"from one channel",    {2, 1,  1, 16, {1, 14,  13}, {1, 14,  13}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 1}}},
    {"odd channels",        {2, 1, 19, 35, {1,  7,   6}, {1,  5,   8}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 0, 2}}},
    {"of two pixels",       {2, 1, 16,  7, {1,  1,   2}, {1,  1,   6}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 3}}},
    {"strided, from two",   {2, 1,  2, 11, {1,  9,  17}, {1,  4,   6}, {1, 5, 4}, {1, 2, 3}, {1, 1, 1}, {0, 1, 2}}},
    {"a line, from one",    {1, 1,  1,  3, {1,  1, 300}, {1,  1, 296}, {1, 1, 7}, {1, 1, 1}, {1, 1, 1}, {0, 0, 1}}},
    {"long rows",           {2, 1,  8, 16, {1,  9,  90}, {1,  9,  90}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 1}}},
    {"mostly padding",      {2, 1,  3,  2, {1,  2,   3}, {1, 16,  19}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 8, 9}}},
    {"an oblong kernel",    {2, 1,  4,  5, {1,  7,   6}, {1,  3,   7}, {1, 3, 2}, {1, 2, 1}, {1, 1, 1}, {0, 0, 1}}},
    {"depthwise",           {2, 4,  4,  4, {1,  5,   6}, {1,  5,   6}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 1}}},
    {"one tap, strided",    {2, 1, 16, 24, {1,  8,   8}, {1,  4,   4}, {1, 1, 1}, {1, 2, 2}, {1, 1, 1}, {0, 0, 0}}},
    {"grouped and dilated", {1, 2,  4,  6, {1,  1,  11}, {1,  1,   6}, {1, 1, 4}, {1, 1, 2}, {1, 1, 2}, {0, 0, 3}}},
    {"uneven padding",      {1, 1, 16, 16, {1,  1,  12}, {1,  1,  12}, {1, 1, 4}, {1, 1, 1}, {1, 1, 1}, {0, 0, 1}}},
    {"a long line",         {1, 1, 11, 19, {1,  1, 301}, {1,  1, 301}, {1, 1, 3}, {1, 1, 1}, {1, 1, 1}, {0, 0, 1}}},
    {"a short line",        {1, 1, 16,  3, {1,  1,   6}, {1,  1,   4}, {1, 1, 3}, {1, 1, 1}, {1, 1, 1}, {0, 0, 0}}},
    {"folded and strided",  {1, 1,  4,  5, {1,  1,  95}, {1,  1,  45}, {1, 1, 17}, {1, 1, 2}, {1, 1, 1}, {0, 0, 5}}},
    {"folded and dilated",  {2, 1,  3,  4, {1,  3,  48}, {1,  3,  47}, {1, 1, 8}, {1, 1, 1}, {1, 1, 2}, {0, 0, 6}}},
    {"a volume",            {3, 1,  2,  3, {5,  4,   4}, {3,  4,   3}, {3, 3, 2}, {2, 1, 1}, {1, 1, 1}, {1, 1, 0}}},
};

static const named_window winograd_convolutions[] = {
    {"a line, 8 channels",    {1, 1,  8,  8, {1, 1, 8}, {1, 1, 8}, {1, 1, 3}, {1, 1, 1}, {1, 1, 1}, {0, 0, 1}}},
    {"a line, 48 channels",   {1, 1, 48, 48, {1, 1, 8}, {1, 1, 8}, {1, 1, 3}, {1, 1, 1}, {1, 1, 1}, {0, 0, 1}}},
    {"an image, 8 channels",  {2, 1,  8,  8, {1, 8, 8}, {1, 8, 8}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 1}}},
    {"an image, 48 channels", {2, 1, 48, 48, {1, 8, 8}, {1, 8, 8}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 1}}},
    {"seven taps",            {1, 1, 16, 16, {1, 1, 40}, {1, 1, 40}, {1, 1, 7}, {1, 1, 1}, {1, 1, 1}, {0, 0, 3}}},
    {"dilated",               {1, 1,  8,  8, {1, 1, 32}, {1, 1, 32}, {1, 1, 3}, {1, 1, 1}, {1, 1, 4}, {0, 0, 4}}},
    {"5 x 3, strided",        {2, 1,  8,  8, {1, 16, 8}, {1, 8, 8}, {1, 5, 3}, {1, 2, 1}, {1, 1, 1}, {0, 2, 1}}},
    {"a volume",              {3, 1,  8,  8, {4, 8, 8}, {4, 8, 8}, {3, 3, 3}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}}},
};

static const named_window peaked_convolutions[] = {
    {"3 x 3", {2, 1, 8, 8, {1, 12, 12}, {1, 12, 12}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 1}}},
};

static const named_window pools[] = {
    {"overlapping, in a volume", {3, 1, 11, 11, {4, 7, 6}, {2, 4, 5}, {2, 3, 2}, {2, 2, 1}, {1, 1, 1}, {0, 1, 0}}},
    {"halving even sides",       {2, 1, 16, 16, {1, 4, 6}, {1, 2, 3}, {1, 2, 2}, {1, 2, 2}, {1, 1, 1}, {0, 0, 0}}},
    {"halving odd sides",        {2, 1, 16, 16, {1, 5, 7}, {1, 2, 3}, {1, 2, 2}, {1, 2, 2}, {1, 1, 1}, {0, 0, 0}}},
    {"halving a line",           {1, 1, 32, 32, {1, 1, 9}, {1, 1, 4}, {1, 1, 2}, {1, 1, 2}, {1, 1, 1}, {0, 0, 0}}},
};
/* clang-format on */

enum { IN_THE_PADDING = -1 };

/* The input pixel under a tap of an output pixel, both counted through all the samples. */
static int64_t pixel_under(const cv_window *w, int64_t pixel, int64_t tap)
{
    int64_t found = 0;
    int64_t step = 1;
    for (int axis = CV_WINDOW_AXES - 1; axis >= 0; axis--) {
        int64_t corner = pixel % w->out[axis] * w->stride[axis] - w->pad[axis];
        int64_t place = corner + tap % w->kernel[axis] * w->dilation[axis];
        if (place < 0 || place >= w->in[axis])
            return IN_THE_PADDING;
        found += place * step;

        step *= w->in[axis];
        pixel /= w->out[axis];
        tap /= w->kernel[axis];
    }

    int64_t sample = pixel;
    return sample * step + found;
}

/* Convolution */

/* A result of the direct algorithm: in double, and as floats would have it. */
typedef struct {
    double complex *exact;
    float complex *rounded;
} direct_result;

typedef struct {
    const cv_window *window;
    cv_operand x, weight, bias, dy; /* given */
    cv_operand y, dx, dw;           /* found */
    direct_result want_y, want_dx, want_dw;
} convolution;

static direct_result zero_result(cv_operand like)
{
    return (direct_result){.exact = zeros_like(like), .rounded = scratch(size_of(like) * sizeof(float complex))};
}

static void add_product(direct_result sums, int64_t element, double complex a, double complex b)
{
    sums.exact[element] += a * b;
    sums.rounded[element] += (float complex)a * (float complex)b;
}

/* Adds all the terms that involve one element of y. */
static void convolve_directly(const convolution *c, int64_t to)
{
    const cv_window *w = c->window;
    const int64_t taps = cv_volume(w->kernel);
    const int64_t group_ins = w->in_channels / w->groups;
    const int64_t out = to % w->out_channels;
    const int64_t group = out / (w->out_channels / w->groups);
    if (c->bias.data)
        add_product(c->want_y, to, at(c->bias, out), 1);

    for (int64_t tap = 0; tap < taps; tap++) {
        int64_t pixel = pixel_under(w, to / w->out_channels, tap);
        if (pixel == IN_THE_PADDING)
            continue;

        for (int64_t in = 0; in < group_ins; in++) {
            int64_t from = pixel * w->in_channels + group * group_ins + in;
            int64_t by = (out * group_ins + in) * taps + tap;
            add_product(c->want_y, to, at(c->x, from), at(c->weight, by));
            add_product(c->want_dx, from, at(c->dy, to), conj(at(c->weight, by)));
            add_product(c->want_dw, by, at(c->dy, to), conj(at(c->x, from)));
        }
    }
}

static convolution draw_convolution(const cv_window *w, cv_dtype dtype, bool has_bias)
{
    const int64_t weights = w->out_channels * (w->in_channels / w->groups) * cv_volume(w->kernel);
    convolution c = {.window = w};
    c.x = noise(dtype, CV_ROWS, cv_volume(w->in) * w->in_channels);
    c.weight = noise(dtype, CV_SHARED, weights);
    c.dy = noise(dtype, CV_ROWS, cv_volume(w->out) * w->out_channels);
    if (has_bias)
        c.bias = noise(dtype, CV_SHARED, w->out_channels);

    c.y = noise_like(c.dy);
    c.dx = noise_like(c.x);
    c.dw = noise(dtype, CV_PARTIAL, weights);

    c.want_y = zero_result(c.y);
    c.want_dx = zero_result(c.dx);
    c.want_dw = zero_result(c.dw);
    for (int64_t to = 0; to < size_of(c.y); to++)
        convolve_directly(&c, to);
    return c;
}

static void run_each_pass(const convolution *c)
{
    execute((cv_call){&cv_conv_op, c->window, .in = {c->x, c->weight, c->bias}, .out = {c->y}});
    execute((cv_call){&cv_conv_input_grad_op, c->window, .in = {c->dy, c->weight}, .out = {c->dx}});
    execute((cv_call){&cv_conv_weight_grad_op, c->window, .in = {c->x, c->dy}, .out = {c->dw}});
}

static void run_gradients_fused(convolution *c)
{
    c->dx = noise_like(c->dx);
    c->dw = noise_like(c->dw);
    execute((cv_call){&cv_conv_grads_op, c->window, .in = {c->dy, c->weight, c->x}, .out = {c->dx, c->dw}});
}

static void assert_convolution_matches(const convolution *c)
{
    const double tolerance = 3e-6;
    assert_matches(c->y, c->want_y.exact, tolerance);
    assert_matches(c->dx, c->want_dx.exact, tolerance);
    assert_matches(c->dw, c->want_dw.exact, tolerance);
}

static bool has_fused_gradients(const convolution *c)
{
    return has_fast_paths() && cv_takes_winograd(&(cv_call){&cv_conv_grads_op, c->window, .in = {c->dy}});
}

TEST_KERNELS(real_convolutions_and_their_gradients_match, convolutions)
{
    convolution c = draw_convolution(&given.window, CV_F32, true);

    run_each_pass(&c);

    assert_convolution_matches(&c);
}

TEST_KERNELS(complex_convolutions_and_their_gradients_match, convolutions)
{
    convolution c = draw_convolution(&given.window, CV_C64, true);

    run_each_pass(&c);
    assert_convolution_matches(&c);

    if (has_fused_gradients(&c)) {
        run_gradients_fused(&c);
        assert_convolution_matches(&c);
    }
}

/* By the root of the mean square error. */
static void assert_errs_at_most_twice_as_much(cv_operand got, direct_result direct)
{
    double own_squares = 0;
    double direct_squares = 0;
    for (int64_t k = 0; k < size_of(got); k++) {
        own_squares += pow(cabs(at(got, k) - direct.exact[k]), 2);
        direct_squares += pow(cabs(direct.rounded[k] - direct.exact[k]), 2);
    }
    ck_assert_double_le(sqrt(own_squares), 2 * sqrt(direct_squares));
}

TEST_KERNELS(winograd_errs_at_most_twice_as_much_as_the_direct_way, winograd_convolutions)
{
    convolution c = draw_convolution(&given.window, CV_C64, false);

    ck_assert(cv_takes_winograd(&(cv_call){&cv_conv_op, c.window, .in = {c.x}}));

    run_each_pass(&c);
    assert_errs_at_most_twice_as_much(c.y, c.want_y);
    assert_errs_at_most_twice_as_much(c.dx, c.want_dx);
    assert_errs_at_most_twice_as_much(c.dw, c.want_dw);
}

/* Raw k-space has such a peak. */
TEST_KERNELS(the_direct_algorithm_keeps_the_digits_of_outputs_beside_a_peak, peaked_convolutions)
{
    enum { PEAK = 5 * 12 + 5 };
    cv_window window = given.window;
    window.algorithm = CV_DIRECT_ALGORITHM;
    convolution c = draw_convolution(&window, CV_C64, false);
    ((float complex *)c.x.data)[PEAK * window.in_channels] = 1e7f;

    run_each_pass(&c);

    for (int64_t to = 0; to < cv_volume(window.out) * window.out_channels; to++) {
        int64_t pixel = to / window.out_channels;
        bool sees_peak = llabs(pixel / 12 - PEAK / 12) <= 1 && llabs(pixel % 12 - PEAK % 12) <= 1;
        if (!sees_peak)
            assert_near(at(c.y, to), c.want_y.exact[to], 1e-4);
    }
}

/* Pooling */

static void check_pooling(const cv_window *w, cv_dtype dtype)
{
    const int64_t channels = w->in_channels;
    const int64_t taps = cv_volume(w->kernel);
    cv_operand x = noise(dtype, CV_ROWS, cv_volume(w->in) * channels);
    cv_operand y = noise(dtype, CV_ROWS, cv_volume(w->out) * channels);
    cv_operand dx = noise_like(x);
    cv_operand dy = noise_like(y);

    double complex *want_y = zeros_like(y);
    double complex *want_dx = zeros_like(dx);
    for (int64_t to = 0; to < size_of(y); to++) {
        for (int64_t tap = 0; tap < taps; tap++) {
            int64_t pixel = pixel_under(w, to / channels, tap);
            if (pixel == IN_THE_PADDING)
                continue;

            int64_t from = pixel * channels + to % channels;
            want_y[to] += at(x, from) / (double)taps;
            want_dx[from] += at(dy, to) / (double)taps;
        }
    }

    execute((cv_call){&cv_pool_op, w, .in = {x}, .out = {y}});
    execute((cv_call){&cv_pool_grad_op, w, .in = {dy}, .out = {dx}});

    assert_matches(y, want_y, 1e-6);
    assert_matches(dx, want_dx, 1e-6);
}

TEST_KERNELS(pooling_and_its_gradient_match, pools)
{
    check_pooling(&given.window, CV_F32);
    check_pooling(&given.window, CV_C64);
}
