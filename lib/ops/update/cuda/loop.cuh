/* The loop that every update rule is compiled into. The grid's y is the span, and a thread takes two floats at a time.
 */
#ifndef CV_OPS_UPDATE_CUDA_LOOP_CUH
#define CV_OPS_UPDATE_CUDA_LOOP_CUH

#include "device/cuda/kernels/kernel.cuh"
#include "device/decide.h"
#include "ops/update/update.h"

/* False if a result is not finite. */
template <cv_update_rule *rule>
CV_DEVICE bool cv_update_pair(const cv_step_call *call, const cv_update *update, int64_t pair)
{
    cv_complex weights = cv_load_element(call->weights, pair, true);
    cv_complex sums = cv_load_element(call->gradients, pair, true);
    cv_trainee first = {.weight = weights.re, .gradient = cv_update_gradient(update, sums.re)};
    cv_trainee second = {.weight = weights.im, .gradient = cv_update_gradient(update, sums.im)};
    CV_UNROLL
    for (int slot = 0; slot < CV_MAX_SLOTS; slot++) {
        if (slot == update->slot_count)
            break;
        cv_complex remembered = cv_load_element(call->slots[slot], pair, true);
        first.slots[slot] = remembered.re;
        second.slots[slot] = remembered.im;
    }

    cv_apply_rule(rule, update, &first, &second);

    cv_store_element(call->weights, pair, true, cv_complex_of(first.weight, second.weight));
    cv_store_element(call->gradients, pair, true, cv_complex_of(0, 0));

    /* A few floats cannot overflow a double, so their sum is finite if each of them is. */
    double all_results = (double)first.weight + second.weight;
    CV_UNROLL
    for (int slot = 0; slot < CV_MAX_SLOTS; slot++) {
        if (slot == update->slot_count)
            break;
        cv_store_element(call->slots[slot], pair, true, cv_complex_of(first.slots[slot], second.slots[slot]));
        all_results += (double)first.slots[slot] + second.slots[slot];
    }
    return cv_is_finite(all_results);
}

template <cv_update_rule *rule> CV_DEVICE void cv_update_span(const cv_step_call *call)
{
    if (call->status->failure)
        return;

    cv_span *span = &call->spans[blockIdx.y];
    const cv_update update = cv_update_for(call, span);
    CV_EACH (pair, span->count / 2) {
        /* Threads that race here all write the same value. */
        if (!cv_update_pair<rule>(call, &update, span->offset / 2 + pair))
            span->overflowed_at = call->step;
    }
}

#endif
