/* Whitening each group of each sample, and its adjoint. */
#include "device/cpu/kernels/kernels.h"
#include "device/cpu/kernels/simd.h"
#include "ops/groups.h"

/* The moments of `left` against `x`, for the group that both start at. */
CV_INLINE void sum_group(const cv_groups *op, int parts, const float *left, const float *x, double *moments)
{
    cv_dvec sums[4] = {0};
    for (int64_t pixel = 0, at = 0; pixel < op->pixels; pixel++, at += op->groups * op->width)
        for (int64_t j = 0; j < op->width; j += CV_LANES) {
            cv_vec a = cv_load_up_to(left + at + j, op->width - j), b = cv_load_up_to(x + at + j, op->width - j);
            CV_UNROLL
            for (int half = 0; half < 2; half++) {
                cv_dvec u = cv_widen(a, half), v = cv_widen(b, half);
                sums[CV_SUM_LINE] += u;
                sums[CV_SQUARE_LINE] = cv_dvec_fma(u, v, sums[CV_SQUARE_LINE]);
                sums[CV_PRODUCT_LINE] = cv_dvec_fma(u, cv_dvec_swap(v), sums[CV_PRODUCT_LINE]);
            }
        }
    int64_t count = op->pixels * op->width / parts;
    for (int i = 0; i < 4 * parts; i++)
        moments[i] = i < parts ? (double)count : 0;
    for (int line = CV_SUM_LINE; line < 4; line++)
        for (int lane = 0; lane < CV_LANES / 2; lane++)
            moments[line * parts + lane % parts] += sums[line][lane];
}

CV_INLINE void apply_to_group(const cv_groups *op, int parts, const float *coefficients, const float *x, float *y,
                              bool adds)
{
    cv_vec c[4];
    for (int line = 0; line < 4; line++, coefficients += parts)
        c[line] = cv_pairs(coefficients[0], coefficients[parts - 1]);
    for (int64_t pixel = 0, at = 0; pixel < op->pixels; pixel++, at += op->groups * op->width)
        for (int64_t j = 0; j < op->width; j += CV_LANES) {
            cv_vec u = cv_load_up_to(x + at + j, op->width - j) - c[CV_CENTRE_LINE];
            cv_vec v = cv_fma(c[CV_DIAGONAL_LINE], u, c[CV_SHIFT_LINE]);
            if (parts == 2)
                v = cv_fma(c[CV_CROSS_LINE], cv_swap(u), v);
            if (adds)
                v += cv_load_up_to(y + at + j, op->width - j);
            cv_store_up_to(y + at + j, v, op->width - j);
        }
}

CV_INLINE void standardize(const cv_groups *op, int parts, const cv_tile *tile)
{
    for (int64_t row = 0; row < tile->rows; row++)
        for (int64_t group = 0; group < op->groups; group++) {
            int64_t start = (row * op->pixels * op->groups + group) * op->width;
            const float *x = (const float *)tile->in[0] + start,
                        *dy = tile->in[1] ? (const float *)tile->in[1] + start : NULL;
            float *y = (float *)tile->out[0] + start, of_x[CV_GROUP_NUMBERS], of_dy[CV_GROUP_NUMBERS];
            double moments[CV_GROUP_NUMBERS], cross[CV_GROUP_NUMBERS];
            sum_group(op, parts, x, x, moments);
            if (dy) {
                sum_group(op, parts, dy, x, cross);
                cv_group_whiten_grad(parts == 2, op->eps, moments, cross, of_x, of_dy);
                apply_to_group(op, parts, of_dy, dy, y, false);
            } else {
                cv_group_whiten(parts == 2, op->eps, moments, of_x);
            }
            apply_to_group(op, parts, of_x, x, y, dy != NULL);
        }
}

static void standardize_run(cv_step *step, const cv_tile *tile)
{
    const cv_groups op = step->call->op.groups;
    if (step->call->in[0].type.dtype == CV_C64)
        standardize(&op, 2, tile);
    else
        standardize(&op, 1, tile);
}

const cv_kernel CV_FOR_ISA(cv_standardize_kernel) = {.run = standardize_run};
