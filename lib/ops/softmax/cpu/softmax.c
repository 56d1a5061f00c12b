/* Log-softmax and argmax, along each line of a sample. */
#include "device/cpu/kernel.h"
#include "device/cpu/simd/simd.h"
#include "math/elementary.h"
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

CV_INLINE double sum_in_double(const float *x, int64_t length)
{
    cv_dvec lane_sums = {0};
    for (int64_t i = 0; i < length; i += CV_LANES) {
        cv_vec v = cv_load_up_to(x + i, length - i);
        lane_sums += cv_widen(v, 0) + cv_widen(v, 1);
    }

    double sum = 0;
    for (int lane = 0; lane < CV_DOUBLE_LANES; lane++)
        sum += lane_sums[lane];
    return sum;
}

/* y = x - largest - log(sum of exp(x - largest)), in which no exponential can overflow. */
CV_INLINE void log_softmax_line(const float *restrict x, float *restrict y, int64_t length)
{
    const float largest = largest_of(x, length);

    /* y holds the exponentials until they are summed. */
#pragma omp simd
    for (int64_t i = 0; i < length; i++)
        y[i] = cv_exp(x[i] - largest);
    const float log_sum = cv_log1p((float)(sum_in_double(y, length) - 1));

    for (int64_t i = 0; i < length; i++)
        y[i] = x[i] - largest - log_sum;
}

static void log_softmax_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_lines op = *(const cv_lines *)planned->call->attributes;
    const int64_t lines = tile->rows * op.lines;
    const float *x = tile->in[0];
    float *y = tile->out[0];

    for (int64_t line = 0; line < lines; line++)
        log_softmax_line(x + line * op.length, y + line * op.length, op.length);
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

const cv_kernel CV_FOR_ISA(cv_log_softmax_kernel) = {.run = log_softmax_run};
const cv_kernel CV_FOR_ISA(cv_argmax_kernel) = {.run = argmax_run};
