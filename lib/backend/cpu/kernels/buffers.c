/* Passes over whole buffers: the additions of the tree, the gradient's norm and the optimiser's step. */
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/simd.h"
#include "ops/update.h"

void CV_FOR_ISA(cv_add_buffers)(void *restrict to, const void *restrict from, size_t bytes, cv_dtype dtype)
{
    if (dtype == CV_F64)
        for (size_t i = 0; i < bytes / sizeof(double); i++) ((double *)to)[i] += ((const double *)from)[i];
    else
        for (size_t i = 0; i < bytes / sizeof(float); i++) ((float *)to)[i] += ((const float *)from)[i];
}

double CV_FOR_ISA(cv_sum_squares)(const float *values, int64_t count)
{
    cv_wide low = {0}, high = {0};
    for (int64_t i = 0; i < count; i += CV_LANES) {
        cv_vec v = cv_load_up_to(values + i, count - i);
        low = cv_wide_fma(cv_widen(v, 0), cv_widen(v, 0), low);
        high = cv_wide_fma(cv_widen(v, 1), cv_widen(v, 1), high);
    }
    double sum = 0;
    for (int lane = 0; lane < CV_LANES / 2; lane++) sum += low[lane] + high[lane];
    return sum;
}

CV_INLINE int is_not_finite(float value)
{
    return !(fabsf(value) < INFINITY);
}

/* The rule and the number of slots are constants, so that the loop vectorises. */
CV_INLINE bool update_with(cv_update u, cv_update_rule rule, int slot_count, const cv_update_target *target)
{
    float *restrict weights = target->weights, *restrict gradients = target->gradients;
    float *restrict first = target->slots[0], *restrict second = target->slots[1], *restrict third = target->slots[2];
    int overflowed = 0;
    u.rule = rule;
    u.amsgrad = u.centered = slot_count == 3;
    for (int64_t i = 0, count = target->count; i < count; i += 2) {
        float re[] = {slot_count > 0 ? first[i] : 0, slot_count > 1 ? second[i] : 0, slot_count > 2 ? third[i] : 0};
        float im[] = {slot_count > 0 ? first[i + 1] : 0, slot_count > 1 ? second[i + 1] : 0,
                      slot_count > 2 ? third[i + 1] : 0};
        cv_complex w = cv_update_pair(&u, cv_complex_of(weights[i], weights[i + 1]),
                                      cv_complex_of(gradients[i], gradients[i + 1]), re, im);
        weights[i] = w.re;
        weights[i + 1] = w.im;
        gradients[i] = gradients[i + 1] = 0;
        if (slot_count > 0) first[i] = re[0], first[i + 1] = im[0];
        if (slot_count > 1) second[i] = re[1], second[i + 1] = im[1];
        if (slot_count > 2) third[i] = re[2], third[i + 1] = im[2];
        /* A first slot that overflows takes the weight with it, but a second one stalls it. */
        overflowed |= is_not_finite(w.re) | is_not_finite(w.im) | is_not_finite(re[1]) | is_not_finite(im[1]);
    }
    return !overflowed;
}

bool CV_FOR_ISA(cv_update_weights)(const cv_update *update, const cv_update_target *target)
{
    if (update->rule == CV_UPDATE_SGD)
        return target->slots[0] ? update_with(*update, CV_UPDATE_SGD, 1, target)
                                : update_with(*update, CV_UPDATE_SGD, 0, target);
    if (update->rule == CV_UPDATE_RMSPROP)
        return update->centered ? update_with(*update, CV_UPDATE_RMSPROP, 3, target)
                                : update_with(*update, CV_UPDATE_RMSPROP, 2, target);
    return update->amsgrad ? update_with(*update, CV_UPDATE_ADAM, 3, target)
                           : update_with(*update, CV_UPDATE_ADAM, 2, target);
}
