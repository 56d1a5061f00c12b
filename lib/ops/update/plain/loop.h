/* The definition of the optimiser's step on a run of weights: the rule, for each pair of floats. */
#ifndef CV_OPS_UPDATE_PLAIN_LOOP_H
#define CV_OPS_UPDATE_PLAIN_LOOP_H

#include "device/cpu/kernel_set.h"
#include "ops/update/update.h"

/* Past the end, it is all zeros. */
static inline cv_trainee cv_load_trainee(const cv_update *update, const cv_update_target *target, int64_t i)
{
    cv_trainee x = {0};
    if (i >= target->count)
        return x;

    x.weight = target->weights[i];
    x.gradient = cv_update_gradient(update, target->gradients[i]);
    for (int slot = 0; slot < update->slot_count; slot++)
        x.slots[slot] = target->slots[slot][i];
    return x;
}

/* False if a result is not finite. */
static inline bool cv_store_trainee(const cv_update *update, const cv_update_target *target, int64_t i, cv_trainee x)
{
    if (i >= target->count)
        return true;

    bool is_finite = isfinite(x.weight);
    target->weights[i] = x.weight;
    target->gradients[i] = 0;
    for (int slot = 0; slot < update->slot_count; slot++) {
        target->slots[slot][i] = x.slots[slot];
        is_finite = is_finite && isfinite(x.slots[slot]);
    }
    return is_finite;
}

CV_INLINE bool cv_update_with(cv_update_rule *rule, const cv_update *update, const cv_update_target *target)
{
    bool is_finite = true;
    for (int64_t i = 0; i < target->count; i += 2) {
        cv_trainee first = cv_load_trainee(update, target, i);
        cv_trainee second = cv_load_trainee(update, target, i + 1);

        cv_apply_rule(rule, update, &first, &second);

        is_finite = cv_store_trainee(update, target, i, first) && is_finite;
        is_finite = cv_store_trainee(update, target, i + 1, second) && is_finite;
    }
    return is_finite;
}

#endif
