/* Views, the FFT and the primitives along a line, on each instruction set that this processor has. */
#include "support/primitive.h"

static const cv_view views[] = {
    {2, {5, 12}, {1, 5}, 0},       {2, {40, 19}, {0, 1}, 3}, {2, {6, 21}, {2, 0}, 1},
    {3, {2, 3, 4}, {20, 0, 3}, 7}, {1, {9}, {-2}, 30},
};

TEST_EACH(copy_and_reduce_follow_their_view, 2 * SETS)
{
    for (const cv_view *view = views; view < views + CV_COUNT(views); view++)
        for (int is_shared = 0; is_shared < 2; is_shared++) {
            int64_t count = 1, span = 60;
            for (int axis = 0; axis < view->ndim; axis++)
                count *= view->size[axis];
            cv_operand source = noise(i % 2, is_shared ? CV_SHARED : CV_ROWS, span),
                       dense = noise(i % 2, CV_ROWS, count);
            cv_operand copied = noise(i % 2, CV_ROWS, count),
                       summed = noise(i % 2, is_shared ? CV_PARTIAL : CV_ROWS, span);
            double complex *want_copied = zeros_like(&copied), *want_summed = zeros_like(&summed);
            for (int64_t k = 0; k < ROWS * count; k++) {
                int64_t place = view->offset + (is_shared ? 0 : k / count * span), rest = k % count;
                for (int axis = view->ndim - 1; axis >= 0; rest /= view->size[axis--])
                    place += rest % view->size[axis] * view->stride[axis];
                want_copied[k] = at(&source, place);
                want_summed[place] += at(&dense, k);
            }
            execute((cv_call){cv_primitives[CV_OP_COPY], &(cv_op){CV_OP_COPY, .view = *view}.view, .in = {source},
                              .out = {copied}},
                    i / 2);
            execute((cv_call){cv_primitives[CV_OP_REDUCE], &(cv_op){CV_OP_REDUCE, .view = *view}.view, .in = {dense},
                              .out = {summed}},
                    i / 2);
            assert_matches(&copied, want_copied, 0);
            assert_matches(&summed, want_summed, 1e-6);
        }
}

TEST_EACH(the_fft_is_the_plain_sum, 8)
{
    int64_t down = i % 2 ? 3 : 4, across = 17;
    bool does_both = i & 2, inverse = i & 4;
    cv_operand x = noise(CV_C64, CV_ROWS, down * across), y = noise(CV_C64, CV_ROWS, down * across);
    x.type.shape = y.type.shape = (cv_shape){2, {down, across}};
    double complex *want = zeros_like(&y);
    for (int64_t k = 0, count = down * across; k < ROWS * count; k++)
        for (int64_t from = 0; from < count; from++) {
            int64_t row = k % count / across, from_row = from / across;
            double turns = (double)(k % across * (from % across)) / (double)across +
                           (does_both ? (double)(row * from_row) / (double)down : 0);
            if (does_both || row == from_row)
                want[k] += at(&x, k / count * count + from) * cexp((inverse ? 2 : -2) * CV_PI * I * turns);
        }
    execute((cv_call){cv_primitives[CV_OP_FFT], &(cv_op){CV_OP_FFT, .fft = {does_both ? 3 : 2, inverse}}.view,
                      .in = {x}, .out = {y}},
            SETS);
    assert_matches(&y, want, 1e-6);
}

TEST_EACH(log_softmax_and_argmax_work_along_lines, SETS)
{
    cv_operand x = noise(CV_F32, CV_ROWS, 15), y = noise(CV_F32, CV_ROWS, 15), top = noise(CV_F32, CV_ROWS, 3);
    ((float *)x.data)[1] = ((float *)x.data)[3] = 500;
    execute((cv_call){cv_primitives[CV_OP_LOG_SOFTMAX], &(cv_op){CV_OP_LOG_SOFTMAX, .lines = {3, 5}}.view, .in = {x},
                      .out = {y}},
            i);
    execute(
        (cv_call){cv_primitives[CV_OP_ARGMAX], &(cv_op){CV_OP_ARGMAX, .lines = {3, 5}}.view, .in = {x}, .out = {top}},
        i);
    assert_near(at(&top, 0), 1, 0);
    for (int64_t k = 0; k < size_of(&x); k++) {
        double sum = 0;
        for (int64_t other = k / 5 * 5; other < k / 5 * 5 + 5; other++)
            sum += exp(creal(at(&x, other)));
        assert_near(at(&y, k), at(&x, k) - log(sum), 1e-6 * (1 + cabs(at(&y, k))));
        ck_assert(creal(at(&x, k)) <= creal(at(&x, k / 5 * 5 + (int64_t)creal(at(&top, k / 5)))));
    }
}
