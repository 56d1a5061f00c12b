#include "device/cpu/simd/buffers.h"
#include "device/cpu/simd/simd.h"

static void add_floats(float *restrict to, const float *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

static void add_doubles(double *restrict to, const double *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

void CV_FOR_ISA(cv_add_buffers)(void *to, const void *from, size_t bytes, cv_dtype dtype)
{
    if (dtype == CV_F64)
        add_doubles(to, from, bytes / sizeof(double));
    else
        add_floats(to, from, bytes / sizeof(float));
}

double CV_FOR_ISA(cv_sum_squares)(const float *values, int64_t count)
{
    /* A vector of floats makes two of doubles, and each lane of those has a sum of its own. */
    cv_dvec low_sums = {0};
    cv_dvec high_sums = {0};
    for (int64_t i = 0; i < count; i += CV_LANES) {
        cv_vec floats = cv_load_up_to(values + i, count - i);
        cv_dvec low = cv_widen(floats, 0);
        cv_dvec high = cv_widen(floats, 1);
        low_sums = cv_dvec_fma(low, low, low_sums);
        high_sums = cv_dvec_fma(high, high, high_sums);
    }

    double sum = 0;
    for (int lane = 0; lane < CV_DOUBLE_LANES; lane++)
        sum += low_sums[lane] + high_sums[lane];
    return sum;
}
