/* Passes over whole buffers: the additions of the tree, the gradient's norm and the optimiser's step. */
#include "device/cpu/kernels/kernels.h"
#include "device/cpu/kernels/simd.h"
#include "ops/update/update.h"

void CV_FOR_ISA(cv_add_buffers)(void *restrict to, const void *restrict from, size_t bytes, cv_dtype dtype)
{
    if (dtype == CV_F64)
        for (size_t i = 0; i < bytes / sizeof(double); i++)
            ((double *)to)[i] += ((const double *)from)[i];
    else
        for (size_t i = 0; i < bytes / sizeof(float); i++)
            ((float *)to)[i] += ((const float *)from)[i];
}

double CV_FOR_ISA(cv_sum_squares)(const float *values, int64_t count)
{
    cv_dvec low = {0}, high = {0};
    for (int64_t i = 0; i < count; i += CV_LANES) {
        cv_vec v = cv_load_up_to(values + i, count - i);
        low = cv_dvec_fma(cv_widen(v, 0), cv_widen(v, 0), low);
        high = cv_dvec_fma(cv_widen(v, 1), cv_widen(v, 1), high);
    }
    double sum = 0;
    for (int lane = 0; lane < CV_LANES / 2; lane++)
        sum += low[lane] + high[lane];
    return sum;
}

typedef struct {
    float re[CV_LANES], im[CV_LANES];
} lanes;

CV_INLINE void load_lanes(lanes *to, const float *from, int64_t floats)
{
    cv_cvec z = cv_load_unzipped(from, floats);
    cv_store(to->re, z.re);
    cv_store(to->im, z.im);
}

CV_INLINE void store_lanes(float *to, const lanes *from, int64_t floats)
{
    cv_store_zipped(to, (cv_cvec){cv_load(from->re), cv_load(from->im)}, floats);
}

/* Returns zeros, but for NaN where a result is not finite. */
CV_INLINE cv_vec update_vector(const cv_update *u, int slot_count, const cv_update_target *target, int64_t at,
                               int64_t floats)
{
    lanes w, g, slots[CV_MAX_SLOTS] = {0};
    load_lanes(&w, target->weights + at, floats);
    load_lanes(&g, target->gradients + at, floats);
    CV_UNROLL
    for (int slot = 0; slot < slot_count; slot++)
        load_lanes(&slots[slot], target->slots[slot] + at, floats);
#pragma GCC unroll 1
    for (int i = 0; i < CV_LANES; i++) {
        float re[] = {slots[0].re[i], slots[1].re[i], slots[2].re[i]},
              im[] = {slots[0].im[i], slots[1].im[i], slots[2].im[i]};
        cv_complex z = cv_update_pair(u, cv_complex_of(w.re[i], w.im[i]), cv_complex_of(g.re[i], g.im[i]), re, im);
        w.re[i] = z.re;
        w.im[i] = z.im;
        CV_UNROLL
        for (int slot = 0; slot < slot_count; slot++)
            slots[slot].re[i] = re[slot], slots[slot].im[i] = im[slot];
    }
    store_lanes(target->weights + at, &w, floats);
    store_lanes(target->gradients + at, &(lanes){0}, floats);
    CV_UNROLL
    for (int slot = 0; slot < slot_count; slot++)
        store_lanes(target->slots[slot] + at, &slots[slot], floats);
    /* What was stored is read back, so that lanes past the end do not count. A first slot that overflows takes the
     * weight with it, but a second one stalls it. */
    cv_cvec weight = cv_load_unzipped(target->weights + at, floats), square = {0};
    if (slot_count > 1)
        square = cv_load_unzipped(target->slots[1] + at, floats);
    return 0 * weight.re + 0 * weight.im + (0 * square.re + 0 * square.im);
}

CV_INLINE bool update_all(cv_update u, bool is_variant, int slot_count, cv_update_target target)
{
    enum { STEP = 2 * CV_LANES };
    cv_vec check = {0};
    int64_t at = 0;
    u.nesterov = u.shares_square = is_variant;
    for (; at + STEP <= target.count; at += STEP)
        check += update_vector(&u, slot_count, &target, at, STEP);
    if (at < target.count)
        check += update_vector(&u, slot_count, &target, at, target.count - at);
    bool is_finite = true;
    for (int i = 0; i < CV_LANES; i++)
        is_finite = is_finite && check[i] == 0;
    return is_finite;
}

/* Every choice is made a constant, so that the loop vectorises. */
CV_INLINE bool update_with(cv_update u, cv_update_rule rule, int slot_count, const cv_update_target *target)
{
    u.rule = rule;
    u.amsgrad = u.centered = slot_count == 3;
    if ((rule == CV_UPDATE_SGD && u.nesterov) || (rule == CV_UPDATE_ADAM && u.shares_square))
        return update_all(u, true, slot_count, *target);
    return update_all(u, false, slot_count, *target);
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
