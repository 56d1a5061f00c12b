/* The optimiser's step in three launches, with no word from the host: the grid's y is the tensor. */
#include "device/cuda/device.cuh"
#include "device/decide.h"
#include "ops/update/update.h"
#include "optim/list.h"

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

#define CV_RULE_CASE(number, definition, rule) \
    case number:                               \
        rule(update, first, second);           \
        return true;

/* False if there is no such rule. */
CV_DEVICE bool apply_rule(int number, const cv_update *update, cv_trainee *first, cv_trainee *second)
{
    switch (number) {
        CV_OPTIMIZERS(CV_RULE_CASE) /* NOLINT(bugprone-branch-clone): optimisers may share a rule */
    default:
        return false;
    }
}

/* Updates the two floats at this place. False if a result is not finite. */
CV_DEVICE bool update_pair(const cv_step_job *job, const cv_update *update, int64_t i)
{
    cv_complex weight = load(job->weights, i, true);
    cv_complex sum = load(job->gradients, i, true);
    cv_trainee first = {weight.re, cv_update_gradient(update, sum.re), {0}};
    cv_trainee second = {weight.im, cv_update_gradient(update, sum.im), {0}};
    for (int slot = 0; slot < job->slot_count; slot++) {
        cv_complex remembered = load(job->slots[slot], i, true);
        first.slots[slot] = remembered.re;
        second.slots[slot] = remembered.im;
    }

    if (!apply_rule(job->rule, update, &first, &second))
        return false;

    store(job->weights, i, true, cv_complex_of(first.weight, second.weight));
    store(job->gradients, i, true, cv_complex_of(0, 0));
    double check = (double)first.weight + second.weight;
    for (int slot = 0; slot < job->slot_count; slot++) {
        store(job->slots[slot], i, true, cv_complex_of(first.slots[slot], second.slots[slot]));
        check += (double)first.slots[slot] + second.slots[slot];
    }
    return cv_is_finite(check);
}

static __global__ void update_kernel(const __grid_constant__ cv_step_args a)
{
    const cv_step_job *job = &a.job;
    cv_span *span = &job->spans[blockIdx.y];
    if (job->status->failure)
        return;

    cv_update update = cv_update_for(job, span);
    CV_EACH (pair, span->count / 2) {
        /* Threads that race here all write the same value. */
        if (!update_pair(job, &update, span->offset / 2 + pair))
            span->overflowed_at = job->step;
    }
}
