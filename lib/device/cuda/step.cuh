/* The optimiser's step in three launches, with no word from the host: the grid's y is the tensor. */
#include "device/cuda/device.cuh"
#include "ops/update/update.h"

static __global__ void squares_kernel(const __grid_constant__ cv_step_args a)
{
    cv_span span = a.job.spans[blockIdx.y];
    double sum = 0;
    CV_EACH (i, span.count)
        sum += (double)a.job.gradients[span.offset + i] * a.job.gradients[span.offset + i];
    sum = block_sum(sum, 1);
    if (threadIdx.x == 0)
        a.squares[blockIdx.y * CV_NORM_PIECES + blockIdx.x] = sum;
}

static __global__ void decide_kernel(const __grid_constant__ cv_step_args a)
{
    if (threadIdx.x != 0)
        return;
    double squares = 0;
    int culprit = -1;
    for (int span = a.job.span_count - 1; span >= 0; span--) {
        for (int piece = 0; piece < CV_NORM_PIECES; piece++)
            squares += a.squares[span * CV_NORM_PIECES + piece];
        if (culprit < 0 && !cv_is_finite(squares))
            culprit = span;
    }
    cv_step_decide(&a.job, squares, culprit);
}

static __global__ void update_kernel(const __grid_constant__ cv_step_args a)
{
    const cv_step_job *job = &a.job;
    cv_span *span = &job->spans[blockIdx.y];
    if (job->status->failure)
        return;
    cv_update update = cv_update_for(job, span);
    CV_EACH (pair, span->count / 2) {
        int64_t i = span->offset / 2 + pair;
        float re[CV_MAX_SLOTS], im[CV_MAX_SLOTS];
        for (int slot = 0; slot < CV_MAX_SLOTS; slot++) {
            cv_complex z = job->slots[slot] ? load(job->slots[slot], i, true) : cv_complex_of(0, 0);
            re[slot] = z.re;
            im[slot] = z.im;
        }
        cv_complex weight = cv_update_pair(&update, load(job->weights, i, true), load(job->gradients, i, true), re, im);
        store(job->weights, i, true, weight);
        store(job->gradients, i, true, cv_complex_of(0, 0));
        for (int slot = 0; slot < CV_MAX_SLOTS && job->slots[slot]; slot++)
            store(job->slots[slot], i, true, cv_complex_of(re[slot], im[slot]));
        /* Threads that race here all write the same value. */
        if (!cv_is_finite((double)weight.re + weight.im + re[1] + im[1]))
            span->overflowed_at = job->step;
    }
}
