/* Indices on a GPU, which has no instruction that divides. The host prepares these, and kernels use them. All indices
 * are ints, and none that is divided is negative. */
#ifndef CV_DEVICE_CUDA_KERNELS_INDICES_H
#define CV_DEVICE_CUDA_KERNELS_INDICES_H

#include "device/chunking.h"
#include "math/formula.h"

CV_FORMULA int cv_least(int a, int b)
{
    return a < b ? a : b;
}

/* Granlund and Montgomery's division. Take the least s with 2^s >= d, and m = floor(2^(32 + s) / d) + 1. Then
 * m n / 2^(32 + s) exceeds n / d by at most n / 2^(32 + s), which is under 1 / d, so both have the same floor.
 * m has 33 bits. `multiplier` is its lower 32, and the top one adds n. */
typedef struct {
    int value;
    unsigned multiplier, shift;
} cv_divisor;

/* Nothing is ever divided by 0, so that counts as 1. */
static inline cv_divisor cv_divisor_of(int64_t value)
{
    const uint64_t d = cv_max(value, 1);
    unsigned shift = 0;
    while (UINT64_C(1) << shift < d)
        shift++;

    const uint64_t m = (UINT64_C(1) << (32 + shift)) / d + 1;
    cv_divisor divisor = {(int)d, (unsigned)m, shift};
    return divisor;
}

CV_FORMULA int cv_quotient(int n, cv_divisor d)
{
    const unsigned high = (unsigned)((uint64_t)(unsigned)n * d.multiplier >> 32);
    return (int)((high + (unsigned)n) >> d.shift);
}

CV_FORMULA int cv_remainder(int n, cv_divisor d)
{
    return n - cv_quotient(n, d) * d.value;
}

/* Returns the remainder, and leaves the quotient in `n`. */
CV_FORMULA int cv_take_digit(int *n, cv_divisor d)
{
    const int quotient = cv_quotient(*n, d);
    const int digit = *n - quotient * d.value;
    *n = quotient;
    return digit;
}

/* The cuts of device/chunking.h. */
typedef struct {
    int period, size;
    cv_divisor chunks_in_period;
} cv_cuts;

static inline cv_cuts cv_cuts_of(cv_chunking chunking)
{
    const int64_t period = cv_chunk_period(chunking);
    cv_cuts cuts = {(int)period, (int)chunking.size, cv_divisor_of(cv_ceil_div(period, chunking.size))};
    return cuts;
}

static inline int cv_count_chunks(cv_chunking chunking, int64_t terms)
{
    return terms == 0 ? 1 : (int)cv_chunk_of_term(chunking, terms - 1) + 1;
}

CV_FORMULA int cv_chunk_begin(cv_cuts cuts, int chunk)
{
    const int within = cv_take_digit(&chunk, cuts.chunks_in_period);
    return chunk * cuts.period + within * cuts.size;
}

/* In a sum of so many terms. A chunk that it does not reach ends no later than it begins. */
CV_FORMULA int cv_chunk_end(cv_cuts cuts, int chunk, int terms)
{
    return cv_least(terms, cv_chunk_begin(cuts, chunk + 1));
}

#endif
