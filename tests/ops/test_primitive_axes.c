/* Views, the FFT and the primitives along a line. */
#include "ops/copy/view.h"
#include "ops/ops.h"
#include "support/primitive.h"

/* Each lies within a sample of this many elements. */
enum { VIEWED_ELEMENTS = 60 };

static const struct {
    const char *name;
    cv_view view;
} views[] = {
    {"a transpose", {.ndim = 2, .size = {5, 12}, .stride = {1, 5}}},
    {"a repeated row", {.ndim = 2, .size = {40, 19}, .stride = {0, 1}, .offset = 3}},
    {"repeated elements", {.ndim = 2, .size = {6, 21}, .stride = {2, 0}, .offset = 1}},
    {"a repeated middle axis", {.ndim = 3, .size = {2, 3, 4}, .stride = {20, 0, 3}, .offset = 7}},
    {"backwards", {.ndim = 1, .size = {9}, .stride = {-2}, .offset = 30}},
};

static int64_t count_dense_elements(const cv_view *view)
{
    int64_t count = 1;
    for (int axis = 0; axis < view->ndim; axis++)
        count *= view->size[axis];
    return count;
}

static int64_t viewed_by(const cv_view *view, int64_t element)
{
    int64_t place = view->offset;
    for (int axis = view->ndim - 1; axis >= 0; axis--) {
        place += element % view->size[axis] * view->stride[axis];
        element /= view->size[axis];
    }
    return place;
}

/* A shared source serves every sample, and its adjoint sums over them. */
static void check_view(const cv_view *view, cv_dtype dtype, cv_scope source_scope)
{
    const bool is_shared = source_scope == CV_SHARED;
    const int64_t count = count_dense_elements(view);
    cv_operand source = noise(dtype, source_scope, VIEWED_ELEMENTS);
    cv_operand copied = noise(dtype, CV_ROWS, count);
    cv_operand dense = noise_like(copied);
    cv_operand summed = noise(dtype, is_shared ? CV_PARTIAL : CV_ROWS, VIEWED_ELEMENTS);

    double complex *want_copied = zeros_like(copied);
    double complex *want_summed = zeros_like(summed);
    for (int64_t k = 0; k < size_of(dense); k++) {
        int64_t sample = is_shared ? 0 : k / count;
        int64_t place = sample * VIEWED_ELEMENTS + viewed_by(view, k % count);
        want_copied[k] = at(source, place);
        want_summed[place] += at(dense, k);
    }

    execute((cv_call){&cv_copy_op, view, .in = {source}, .out = {copied}});
    execute((cv_call){&cv_reduce_op, view, .in = {dense}, .out = {summed}});

    assert_matches(copied, want_copied, 0);
    assert_matches(summed, want_summed, 1e-6);
}

TEST_KERNELS(copy_and_reduce_follow_their_view, views)
{
    check_view(&given.view, CV_F32, CV_ROWS);
    check_view(&given.view, CV_F32, CV_SHARED);
    check_view(&given.view, CV_C64, CV_ROWS);
    check_view(&given.view, CV_C64, CV_SHARED);
}

enum { DOWN = 1 << 0, ACROSS = 1 << 1, WIDTH = 17 };

static const struct {
    const char *name;
    int64_t height;
    cv_fft fft;
} transforms[] = {
    {"across, of an odd height", 3, {.axes = ACROSS}},
    {"across, of an even height", 4, {.axes = ACROSS}},
    {"both ways, of an odd height", 3, {.axes = DOWN | ACROSS}},
    {"both ways, of an even height", 4, {.axes = DOWN | ACROSS}},
    {"inverse across, of an odd height", 3, {.axes = ACROSS, .inverse = true}},
    {"inverse across, of an even height", 4, {.axes = ACROSS, .inverse = true}},
    {"inverse both ways, of an odd height", 3, {.axes = DOWN | ACROSS, .inverse = true}},
    {"inverse both ways, of an even height", 4, {.axes = DOWN | ACROSS, .inverse = true}},
};

/* What the element `from` of a sample is multiplied by, on its way to the element `to`. */
static double complex fourier_factor(cv_fft fft, int64_t height, int64_t from, int64_t to)
{
    int64_t from_row = from / WIDTH;
    int64_t to_row = to / WIDTH;

    double turns = (double)(from % WIDTH * (to % WIDTH)) / WIDTH;
    if (fft.axes & DOWN)
        turns += (double)(from_row * to_row) / (double)height;
    else if (from_row != to_row)
        return 0;

    double sign = fft.inverse ? 1 : -1;
    return cexp(sign * 2 * CV_PI * I * turns);
}

TEST_KERNELS(the_fft_is_the_plain_sum, transforms)
{
    const int64_t count = given.height * WIDTH;
    cv_operand x = noise(CV_C64, CV_ROWS, count);
    x.type.shape = (cv_shape){.ndim = 2, .dim = {given.height, WIDTH}};
    cv_operand y = noise_like(x);

    double complex *want = zeros_like(y);
    for (int64_t k = 0; k < size_of(y); k++) {
        int64_t first = k - k % count;
        for (int64_t from = 0; from < count; from++)
            want[k] += at(x, first + from) * fourier_factor(given.fft, given.height, from, k % count);
    }

    execute((cv_call){&cv_fft_op, &given.fft, .in = {x}, .out = {y}});

    assert_matches(y, want, 1e-6);
}

static const struct {
    const char *name;
    int64_t length;
} lengths[] = {
    {"one point", 1},
    {"every small radix", 2 * 3 * 5 * 7},
    {"fours and eights", 1024},
    {"the largest prime radix", 2 * 61},
    {"the least prime for Bluestein", 67},
    {"a large prime factor", 3 * 211},
};

TEST_KERNELS(so_is_one_of_any_length, lengths)
{
    const int64_t n = given.length;
    const cv_fft fft = {.axes = 1};
    cv_operand x = noise(CV_C64, CV_ROWS, n);
    cv_operand y = noise_like(x);

    double complex *roots = scratch(n * sizeof *roots);
    for (int64_t t = 0; t < n; t++)
        roots[t] = cexp(-2 * CV_PI * I * (double)t / (double)n);
    double complex *want = zeros_like(y);
    for (int64_t k = 0; k < size_of(y); k++)
        for (int64_t t = 0; t < n; t++)
            want[k] += at(x, k - k % n + t) * roots[k % n * t % n];

    execute((cv_call){&cv_fft_op, &fft, .in = {x}, .out = {y}});

    assert_matches(y, want, 1e-6);
}

static const struct {
    const char *name;
    cv_lines lines;
} scores[] = {{"five classes at three pixels", {.lines = 3, .length = 5}}};

/* In the first line, two scores tie at a value whose exponential no float can hold. */
static cv_operand draw_scores(cv_lines lines)
{
    cv_operand x = noise(CV_F32, CV_ROWS, lines.lines * lines.length);
    float *first_line = (float *)x.data;
    first_line[1] = 500;
    first_line[3] = 500;
    return x;
}

TEST_KERNELS(log_softmax_works_along_lines, scores)
{
    const int64_t classes = given.lines.length;
    cv_operand x = draw_scores(given.lines);
    cv_operand y = noise_like(x);

    execute((cv_call){&cv_log_softmax_op, &given.lines, .in = {x}, .out = {y}});

    for (int64_t k = 0; k < size_of(x); k++) {
        int64_t first = k - k % classes;
        double sum = 0;
        for (int64_t other = first; other < first + classes; other++)
            sum += exp(creal(at(x, other)));
        assert_near(at(y, k), at(x, k) - log(sum), 1e-6 * (1 + cabs(at(y, k))));
    }
}

TEST_KERNELS(argmax_finds_the_first_largest_of_each_line, scores)
{
    const int64_t classes = given.lines.length;
    cv_operand x = draw_scores(given.lines);
    cv_operand best = noise(CV_F32, CV_ROWS, given.lines.lines);

    execute((cv_call){&cv_argmax_op, &given.lines, .in = {x}, .out = {best}});

    assert_near(at(best, 0), 1, 0);
    for (int64_t k = 0; k < size_of(x); k++) {
        int64_t line = k / classes;
        int64_t chosen = line * classes + (int64_t)creal(at(best, line));
        ck_assert_double_le(creal(at(x, k)), creal(at(x, chosen)));
    }
}
