/* Whitening each group of each sample, as layer, group and instance norm do, and its gradient. The arithmetic between
 * the passes is in ops/norm/group_formulas.h. A group is `width` consecutive floats of each pixel. */
#include "ops/norm/standardize.h"
#include "device/cpu/kernel.h"
#include "device/cpu/simd/simd.h"
#include "ops/list.h"
#include "ops/norm/group_formulas.h"

/* The count, and the sums of a, a x and a swap(x), over the group that both start at. */
CV_INLINE void sum_group(const cv_groups *op, int parts, const float *a, const float *x, double *moments)
{
    cv_dvec sums[CV_NORM_LINES] = {0};
    for (int64_t pixel = 0; pixel < op->pixels; pixel++) {
        const int64_t at = pixel * op->groups * op->width;
        for (int64_t j = 0; j < op->width; j += CV_LANES) {
            cv_vec a_floats = cv_load_up_to(a + at + j, op->width - j);
            cv_vec x_floats = cv_load_up_to(x + at + j, op->width - j);
            CV_UNROLL
            for (int half = 0; half < 2; half++) {
                cv_dvec u = cv_widen(a_floats, half);
                cv_dvec v = cv_widen(x_floats, half);
                sums[CV_SUM_LINE] += u;
                sums[CV_SQUARE_LINE] = cv_dvec_fma(u, v, sums[CV_SQUARE_LINE]);
                sums[CV_PRODUCT_LINE] = cv_dvec_fma(u, cv_dvec_swap(v), sums[CV_PRODUCT_LINE]);
            }
        }
    }

    const int64_t count = op->pixels * op->width / parts;
    for (int part = 0; part < parts; part++)
        moments[CV_COUNT_LINE * parts + part] = (double)count;

    /* For complex values, the even lanes have the real parts. */
    for (int line = CV_SUM_LINE; line < CV_NORM_LINES; line++) {
        for (int part = 0; part < parts; part++)
            moments[line * parts + part] = 0;
        for (int lane = 0; lane < CV_DOUBLE_LANES; lane++)
            moments[line * parts + lane % parts] += sums[line][lane];
    }
}

/* One line of a group's coefficients, in every lane or in every pair of lanes. */
CV_INLINE cv_vec broadcast_line(const float *coefficients, int64_t line, int parts)
{
    const float *numbers = coefficients + line * parts;
    return cv_pairs(numbers[0], numbers[parts - 1]);
}

/* y = diagonal u + cross swap(u) + shift, with u = x - centre. */
CV_INLINE void apply_affine(const cv_groups *op, int parts, const float *coefficients, const float *x, float *y,
                            bool accumulates)
{
    const cv_vec centre = broadcast_line(coefficients, CV_CENTRE_LINE, parts);
    const cv_vec diagonal = broadcast_line(coefficients, CV_DIAGONAL_LINE, parts);
    const cv_vec cross = broadcast_line(coefficients, CV_CROSS_LINE, parts);
    const cv_vec shift = broadcast_line(coefficients, CV_SHIFT_LINE, parts);

    for (int64_t pixel = 0; pixel < op->pixels; pixel++) {
        const int64_t at = pixel * op->groups * op->width;
        for (int64_t j = 0; j < op->width; j += CV_LANES) {
            cv_vec u = cv_load_up_to(x + at + j, op->width - j) - centre;
            cv_vec value = cv_fma(diagonal, u, shift);
            if (parts == 2)
                value = cv_fma(cross, cv_swap(u), value);
            if (accumulates)
                value += cv_load_up_to(y + at + j, op->width - j);
            cv_store_up_to(y + at + j, value, op->width - j);
        }
    }
}

CV_INLINE void whiten_group(const cv_groups *op, int parts, const float *x, float *y)
{
    double moments[CV_GROUP_NUMBERS];
    sum_group(op, parts, x, x, moments);

    float of_x[CV_GROUP_NUMBERS];
    cv_group_whiten(parts == 2, op->eps, moments, of_x);
    apply_affine(op, parts, of_x, x, y, false);
}

CV_INLINE void whiten_group_grad(const cv_groups *op, int parts, const float *x, const float *dy, float *dx)
{
    double moments[CV_GROUP_NUMBERS];
    double cross_moments[CV_GROUP_NUMBERS];
    sum_group(op, parts, x, x, moments);
    sum_group(op, parts, dy, x, cross_moments);

    float of_x[CV_GROUP_NUMBERS];
    float of_dy[CV_GROUP_NUMBERS];
    cv_group_whiten_grad(parts == 2, op->eps, moments, cross_moments, of_x, of_dy);
    apply_affine(op, parts, of_dy, dy, dx, false);
    apply_affine(op, parts, of_x, x, dx, true);
}

CV_INLINE void standardize(const cv_groups *op, int parts, const cv_tile *tile)
{
    const float *x = tile->in[0];
    const float *dy = tile->in[1];
    float *result = tile->out[0];

    for (int64_t row = 0; row < tile->rows; row++) {
        for (int64_t group = 0; group < op->groups; group++) {
            int64_t start = (row * op->pixels * op->groups + group) * op->width;
            if (dy)
                whiten_group_grad(op, parts, x + start, dy + start, result + start);
            else
                whiten_group(op, parts, x + start, result + start);
        }
    }
}

static void standardize_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_groups op = *(const cv_groups *)planned->call->attributes;
    if (planned->call->in[0].type.dtype == CV_C64)
        standardize(&op, 2, tile);
    else
        standardize(&op, 1, tile);
}

const cv_kernel CV_FOR_ISA(cv_standardize_kernel) = {.run = standardize_run};
