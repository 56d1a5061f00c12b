/* Log-softmax and argmax, along lines. */
#include "device/cpu/kernels/kernels.h"
#include "device/cpu/kernels/simd.h"
#include "ops/map/activations.h"

static void log_softmax_run(cv_step *step, const cv_tile *tile)
{
    const int64_t length = step->call->op.lines.length;
    const float *restrict x = tile->in[0];
    float *restrict y = tile->out[0];
    for (int64_t lines = tile->rows * step->call->op.lines.lines; lines > 0; lines--, x += length, y += length) {
        float largest = x[0];
#pragma omp simd reduction(max : largest)
        for (int64_t i = 0; i < length; i++)
            largest = x[i] > largest ? x[i] : largest;
#pragma omp simd
        for (int64_t i = 0; i < length; i++)
            y[i] = cv_exp(x[i] - largest);
        cv_dvec lanes = {0};
        for (int64_t i = 0; i < length; i += CV_LANES) {
            cv_vec v = cv_load_up_to(y + i, length - i);
            lanes += cv_widen(v, 0) + cv_widen(v, 1);
        }
        double sum = 0;
        for (int lane = 0; lane < CV_LANES / 2; lane++)
            sum += lanes[lane];
        float log_sum = (float)log(sum);
        for (int64_t i = 0; i < length; i++)
            y[i] = x[i] - largest - log_sum;
    }
}

static void argmax_run(cv_step *step, const cv_tile *tile)
{
    const cv_lines *op = &step->call->op.lines;
    const float *x = tile->in[0];
    float *y = tile->out[0];
    for (int64_t line = 0; line < tile->rows * op->lines; line++, x += op->length) {
        int64_t best = 0;
        for (int64_t i = 1; i < op->length; i++)
            if (x[i] > x[best])
                best = i;
        y[line] = (float)best;
    }
}

const cv_kernel CV_FOR_ISA(cv_log_softmax_kernel) = {.run = log_softmax_run};
const cv_kernel CV_FOR_ISA(cv_argmax_kernel) = {.run = argmax_run};
