/* The optimiser's step on a run of weights. Each rule is inlined into a loop of its own, which the compiler vectorises.
 * lib/kernels makes one for each optimiser. */
#ifndef CV_OPS_UPDATE_CPU_LOOP_H
#define CV_OPS_UPDATE_CPU_LOOP_H

#include "device/cpu/kernel_set.h"
#include "device/cpu/simd/simd.h"
#include "ops/update/update.h"

enum { VECTOR_FLOATS = 2 * CV_LANES };

/* The even floats and the odd ones. */
typedef struct {
    float first[CV_LANES], second[CV_LANES];
} pairs;

CV_INLINE void load_pairs(pairs *to, const float *from, int64_t floats)
{
    cv_cvec z = cv_load_unzipped(from, floats);
    cv_store(to->first, z.re);
    cv_store(to->second, z.im);
}

CV_INLINE void store_pairs(float *to, const pairs *from, int64_t floats)
{
    cv_store_zipped(to, (cv_cvec){cv_load(from->first), cv_load(from->second)}, floats);
}

/* Zeros, but for NaN where a number is not finite. It reads memory, so that lanes past the end do not count. */
CV_INLINE cv_vec nan_unless_finite(const float *values, int64_t floats)
{
    cv_vec check = 0 * cv_load_up_to(values, floats);
    if (floats > CV_LANES)
        check += 0 * cv_load_up_to(values + CV_LANES, floats - CV_LANES);
    return check;
}

CV_INLINE void apply_rule(cv_update_rule *rule, const cv_update *update, pairs *weights, const pairs *gradients,
                          pairs *slots)
{
#pragma GCC unroll 1
    for (int i = 0; i < CV_LANES; i++) {
        cv_trainee first = {.weight = weights->first[i], .gradient = cv_update_gradient(update, gradients->first[i])};
        cv_trainee second = {.weight = weights->second[i],
                             .gradient = cv_update_gradient(update, gradients->second[i])};
        CV_UNROLL
        for (int slot = 0; slot < update->slot_count; slot++) {
            first.slots[slot] = slots[slot].first[i];
            second.slots[slot] = slots[slot].second[i];
        }

        cv_apply_rule(rule, update, &first, &second);

        weights->first[i] = first.weight;
        weights->second[i] = second.weight;
        CV_UNROLL
        for (int slot = 0; slot < update->slot_count; slot++) {
            slots[slot].first[i] = first.slots[slot];
            slots[slot].second[i] = second.slots[slot];
        }
    }
}

/* Returns zeros, but for NaN where a result is not finite. */
CV_INLINE cv_vec update_vector(cv_update_rule *rule, const cv_update *update, const cv_update_target *target,
                               int64_t at, int64_t floats)
{
    pairs weights;
    pairs gradients;
    pairs slots[CV_MAX_SLOTS];
    load_pairs(&weights, target->weights + at, floats);
    load_pairs(&gradients, target->gradients + at, floats);
    CV_UNROLL
    for (int slot = 0; slot < update->slot_count; slot++)
        load_pairs(&slots[slot], target->slots[slot] + at, floats);

    apply_rule(rule, update, &weights, &gradients, slots);

    store_pairs(target->gradients + at, &(pairs){0}, floats);
    store_pairs(target->weights + at, &weights, floats);
    cv_vec check = nan_unless_finite(target->weights + at, floats);

    /* A slot that overflows may stall the weight and not spoil it, as Adam's second moment does. */
    CV_UNROLL
    for (int slot = 0; slot < update->slot_count; slot++) {
        store_pairs(target->slots[slot] + at, &slots[slot], floats);
        check += nan_unless_finite(target->slots[slot] + at, floats);
    }
    return check;
}

/* The arguments are copies, which the compiler knows that no store can change. */
CV_INLINE bool update_all(cv_update_rule *rule, cv_update update, int slot_count, cv_update_target target)
{
    update.slot_count = slot_count;
    cv_vec check = {0};
    int64_t at = 0;
    for (; at + VECTOR_FLOATS <= target.count; at += VECTOR_FLOATS)
        check += update_vector(rule, &update, &target, at, VECTOR_FLOATS);
    if (at < target.count)
        check += update_vector(rule, &update, &target, at, target.count - at);

    for (int i = 0; i < CV_LANES; i++)
        if (check[i] != 0)
            return false;
    return true;
}

/* The loop vectorises only if the count of slots is a constant. */
CV_INLINE bool cv_update_with(cv_update_rule *rule, const cv_update *update, const cv_update_target *target)
{
    _Static_assert(CV_MAX_SLOTS == 3, "each count has a case");
    switch (update->slot_count) {
    case 0:
        return update_all(rule, *update, 0, *target);
    case 1:
        return update_all(rule, *update, 1, *target);
    case 2:
        return update_all(rule, *update, 2, *target);
    default:
        return update_all(rule, *update, 3, *target);
    }
}

#endif
