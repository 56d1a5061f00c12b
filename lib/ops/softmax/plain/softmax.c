/* Log-softmax and argmax, along each line of a sample. */
#include "device/cpu/share.h"
#include "math/elementary.h"
#include "math/ways.h"
#include "ops/lines.h"

#include <math.h>

CV_INLINE float largest_of(const float *x, int64_t length)
{
    float largest = x[0];
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < length; i++)
        largest = x[i] > largest ? x[i] : largest;
    return largest;
}

/* y = x - largest - log(sum of exp(x - largest)), in which no exponential can overflow. */
CV_INLINE void log_softmax_line(const float *restrict x, float *restrict y, int64_t length)
{
    const float largest = largest_of(x, length);

    /* y holds the exponentials until they are summed. */
#pragma omp simd
    for (int64_t i = 0; i < length; i++)
        y[i] = cv_exp(x[i] - largest);
    double sum;
    cv_sum_by_ways(y, length, false, 1, &sum);
    const float log_sum = cv_log1p((float)(sum - 1));

    for (int64_t i = 0; i < length; i++)
        y[i] = x[i] - largest - log_sum;
}

static void log_softmax_lines(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_lines op = *(const cv_lines *)context;
    const float *x = tile->in[0];
    float *y = tile->out[0];

    for (int64_t line = begin; line < end; line++)
        log_softmax_line(x + line * op.length, y + line * op.length, op.length);
}

static void log_softmax_run(cv_planned_call *planned, const cv_tile *tile)
{
    enum { STEPS_OF_A_LOGARITHM = 32 };
    const cv_lines *op = planned->call->attributes;
    cv_share(tile, tile->rows * op->lines, (op->length + STEPS_OF_A_LOGARITHM) * CV_WORK_OF_A_SCALAR, log_softmax_lines,
             op);
}

CV_INLINE int64_t index_of_first_largest(const float *x, int64_t length)
{
    int64_t best = 0;
    for (int64_t i = 1; i < length; i++) {
        if (x[i] > x[best])
            best = i;
    }
    return best;
}

static void argmax_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_lines op = *(const cv_lines *)planned->call->attributes;
    const int64_t lines = tile->rows * op.lines;
    const float *x = tile->in[0];
    float *y = tile->out[0];

    for (int64_t line = 0; line < lines; line++)
        y[line] = (float)index_of_first_largest(x + line * op.length, op.length);
}

const cv_kernel CV_FOR_ISA(cv_log_softmax_definition) = {.run = log_softmax_run};
const cv_kernel CV_FOR_ISA(cv_argmax_definition) = {.run = argmax_run};
