/* Passes over whole buffers: the additions of the tree, and the gradient's norm. */
#include "device/cpu/simd/buffers.h"
#include "device/cpu/simd/simd.h"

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
