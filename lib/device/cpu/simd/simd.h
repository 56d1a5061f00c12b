/* What the fast paths need beyond math/lanes.h: partial vectors, shuffles and doubles. Only what the compiler's vector
 * operators cannot express is written for each instruction set. */
#ifndef CV_DEVICE_CPU_SIMD_SIMD_H
#define CV_DEVICE_CPU_SIMD_SIMD_H

#include "device/cpu/kernel.h"
#include "math/lanes.h"

/* For a loop over the lanes of a vector, which is vectorised only if it has not been unrolled first. */
#define CV_KEEP_LOOP _Pragma("GCC unroll 1")

enum {
    CV_DOUBLE_LANES = CV_LANES / 2,
    CV_CACHE_LINE = 16, /* floats */
};

/* Half as many doubles, in a register of the same size. */
typedef double cv_dvec __attribute__((vector_size(4 * CV_LANES), aligned(8), may_alias));

/* Each set defines:
 *   cv_dvec_fma                         a b + c, rounded once
 *   cv_load_some, cv_store_some         the first `count` lanes, for 0 <= count < CV_LANES; the others load as 0
 *   cv_swap, cv_dvec_swap               the two lanes of each pair exchanged
 *   cv_duplicate_even, _odd             the first lane of each pair in both, or the second
 *   cv_widen                            one half of a vector, as doubles
 *   cv_split, cv_merge                  two vectors of (re, im) pairs to one of each part, and back
 *   cv_merge_pairs                      the pairs of two vectors, interleaved
 *   cv_unzip, cv_zip                    cv_split and cv_merge, more cheaply, with the numbers in an order of the set's
 * own
 *
 * Where a function takes `half`, it gives the lower half of its result for 0, and the upper for 1. */

/* For x86's shuffles, which take each lane of a group of four from the lane that two bits name. */
enum {
    CV_SWAP_PAIRS = 0xb1,    /* lanes 1, 0, 3, 2 */
    CV_EVEN_LANES = 0x88,    /* lanes 0 and 2, of each of two vectors */
    CV_ODD_LANES = 0xdd,     /* lanes 1 and 3 */
    CV_SWAP_4_DOUBLES = 0x5, /* doubles take one bit each */
    CV_SWAP_8_DOUBLES = 0x55,
    CV_LOWER_HALVES = 0x20, /* of two vectors of 256 bits */
    CV_UPPER_HALVES = 0x31,
};

#if defined(__AVX512F__)

CV_INLINE cv_dvec cv_dvec_fma(cv_dvec a, cv_dvec b, cv_dvec c)
{
    return _mm512_fmadd_pd(a, b, c);
}

CV_INLINE __mmask16 cv_first_lanes(int64_t count)
{
    return (__mmask16)((1u << count) - 1);
}

CV_INLINE cv_vec cv_load_some(const float *from, int64_t count)
{
    return _mm512_maskz_loadu_ps(cv_first_lanes(count), from);
}

CV_INLINE void cv_store_some(float *to, cv_vec v, int64_t count)
{
    _mm512_mask_storeu_ps(to, cv_first_lanes(count), v);
}

CV_INLINE cv_vec cv_swap(cv_vec v)
{
    return _mm512_permute_ps(v, CV_SWAP_PAIRS);
}

CV_INLINE cv_vec cv_duplicate_even(cv_vec v)
{
    return _mm512_moveldup_ps(v);
}

CV_INLINE cv_vec cv_duplicate_odd(cv_vec v)
{
    return _mm512_movehdup_ps(v);
}

CV_INLINE cv_dvec cv_dvec_swap(cv_dvec v)
{
    return _mm512_permute_pd(v, CV_SWAP_8_DOUBLES);
}

CV_INLINE cv_dvec cv_widen(cv_vec v, int half)
{
    __m256 floats = half ? _mm512_extractf32x8_ps(v, 1) : _mm512_castps512_ps256(v);
    return _mm512_cvtps_pd(floats);
}

CV_INLINE cv_cvec cv_split(cv_vec low, cv_vec high)
{
    __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    __m512i odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
    return (cv_cvec){_mm512_permutex2var_ps(low, even, high), _mm512_permutex2var_ps(low, odd, high)};
}

CV_INLINE cv_vec cv_merge(cv_cvec z, int half)
{
    __m512i pairs = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    __m512i sources = _mm512_add_epi32(pairs, _mm512_set1_epi32(8 * half));
    return _mm512_permutex2var_ps(z.re, sources, z.im);
}

CV_INLINE cv_vec cv_merge_pairs(cv_vec a, cv_vec b, int half)
{
    __m512i pairs = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
    __m512i sources = _mm512_add_epi64(pairs, _mm512_set1_epi64(half ? 4 : 0));
    return (cv_vec)_mm512_permutex2var_pd((cv_dvec)a, sources, (cv_dvec)b);
}

CV_INLINE cv_cvec cv_unzip(cv_vec low, cv_vec high)
{
    return (cv_cvec){_mm512_shuffle_ps(low, high, CV_EVEN_LANES), _mm512_shuffle_ps(low, high, CV_ODD_LANES)};
}

CV_INLINE cv_vec cv_zip(cv_cvec z, int half)
{
    return half ? _mm512_unpackhi_ps(z.re, z.im) : _mm512_unpacklo_ps(z.re, z.im);
}

#elif defined(__AVX2__)

CV_INLINE cv_dvec cv_dvec_fma(cv_dvec a, cv_dvec b, cv_dvec c)
{
    return _mm256_fmadd_pd(a, b, c);
}

CV_INLINE cv_vec cv_load_some(const float *from, int64_t count)
{
    __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    __m256i is_wanted = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count), lanes);
    return _mm256_maskload_ps(from, is_wanted);
}

/* In pieces of 4, 2 and 1, because a masked store is very slow on AMD's processors. */
CV_INLINE void cv_store_some(float *to, cv_vec v, int64_t count)
{
    __m128 rest = _mm256_castps256_ps128(v);
    if (count & 4) {
        _mm_storeu_ps(to, rest);
        rest = _mm256_extractf128_ps(v, 1);
    }
    if (count & 2) {
        _mm_storeu_si64(to + (count & 4), _mm_castps_si128(rest));
        rest = _mm_movehl_ps(rest, rest);
    }
    if (count & 1)
        _mm_store_ss(to + (count & 6), rest);
}

CV_INLINE cv_vec cv_swap(cv_vec v)
{
    return _mm256_permute_ps(v, CV_SWAP_PAIRS);
}

CV_INLINE cv_vec cv_duplicate_even(cv_vec v)
{
    return _mm256_moveldup_ps(v);
}

CV_INLINE cv_vec cv_duplicate_odd(cv_vec v)
{
    return _mm256_movehdup_ps(v);
}

CV_INLINE cv_dvec cv_dvec_swap(cv_dvec v)
{
    return _mm256_permute_pd(v, CV_SWAP_4_DOUBLES);
}

CV_INLINE cv_dvec cv_widen(cv_vec v, int half)
{
    __m128 floats = half ? _mm256_extractf128_ps(v, 1) : _mm256_castps256_ps128(v);
    return _mm256_cvtps_pd(floats);
}

CV_INLINE cv_cvec cv_unzip(cv_vec low, cv_vec high)
{
    return (cv_cvec){_mm256_shuffle_ps(low, high, CV_EVEN_LANES), _mm256_shuffle_ps(low, high, CV_ODD_LANES)};
}

CV_INLINE cv_vec cv_zip(cv_cvec z, int half)
{
    return half ? _mm256_unpackhi_ps(z.re, z.im) : _mm256_unpacklo_ps(z.re, z.im);
}

CV_INLINE cv_cvec cv_split(cv_vec low, cv_vec high)
{
    cv_vec lower_halves = _mm256_permute2f128_ps(low, high, CV_LOWER_HALVES);
    cv_vec upper_halves = _mm256_permute2f128_ps(low, high, CV_UPPER_HALVES);
    return cv_unzip(lower_halves, upper_halves);
}

CV_INLINE cv_vec cv_merge(cv_cvec z, int half)
{
    cv_vec low = cv_zip(z, 0);
    cv_vec high = cv_zip(z, 1);
    if (half)
        return _mm256_permute2f128_ps(low, high, CV_UPPER_HALVES);
    return _mm256_permute2f128_ps(low, high, CV_LOWER_HALVES);
}

CV_INLINE cv_vec cv_merge_pairs(cv_vec a, cv_vec b, int half)
{
    cv_dvec low = _mm256_unpacklo_pd((cv_dvec)a, (cv_dvec)b);
    cv_dvec high = _mm256_unpackhi_pd((cv_dvec)a, (cv_dvec)b);
    if (half)
        return (cv_vec)_mm256_permute2f128_pd(low, high, CV_UPPER_HALVES);
    return (cv_vec)_mm256_permute2f128_pd(low, high, CV_LOWER_HALVES);
}

#else /* NEON */

CV_INLINE cv_dvec cv_dvec_fma(cv_dvec a, cv_dvec b, cv_dvec c)
{
    return vfmaq_f64(c, a, b);
}

CV_INLINE cv_vec cv_load_some(const float *from, int64_t count)
{
    return (cv_vec){count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

CV_INLINE void cv_store_some(float *to, cv_vec v, int64_t count)
{
    for (int i = 0; i < CV_LANES - 1; i++) {
        if (i < count)
            to[i] = v[i];
    }
}

CV_INLINE cv_vec cv_swap(cv_vec v)
{
    return vrev64q_f32(v);
}

CV_INLINE cv_vec cv_duplicate_even(cv_vec v)
{
    return vtrn1q_f32(v, v);
}

CV_INLINE cv_vec cv_duplicate_odd(cv_vec v)
{
    return vtrn2q_f32(v, v);
}

CV_INLINE cv_dvec cv_dvec_swap(cv_dvec v)
{
    return vextq_f64(v, v, 1);
}

CV_INLINE cv_dvec cv_widen(cv_vec v, int half)
{
    return half ? vcvt_high_f64_f32(v) : vcvt_f64_f32(vget_low_f32(v));
}

CV_INLINE cv_cvec cv_split(cv_vec low, cv_vec high)
{
    return (cv_cvec){vuzp1q_f32(low, high), vuzp2q_f32(low, high)};
}

CV_INLINE cv_vec cv_merge(cv_cvec z, int half)
{
    return half ? vzip2q_f32(z.re, z.im) : vzip1q_f32(z.re, z.im);
}

CV_INLINE cv_vec cv_merge_pairs(cv_vec a, cv_vec b, int half)
{
    return (cv_vec)(half ? vzip2q_f64((cv_dvec)a, (cv_dvec)b) : vzip1q_f64((cv_dvec)a, (cv_dvec)b));
}

#define cv_unzip cv_split
#define cv_zip cv_merge

#endif

/* As many lanes as there are floats remaining, which may be none or more than all. The other lanes load as 0. */
CV_INLINE cv_vec cv_load_up_to(const float *from, int64_t remaining)
{
    if (remaining >= CV_LANES)
        return cv_load(from);
    if (remaining > 0)
        return cv_load_some(from, remaining);
    return cv_splat(0);
}

CV_INLINE void cv_store_up_to(float *to, cv_vec v, int64_t remaining)
{
    if (remaining >= CV_LANES)
        cv_store(to, v);
    else if (remaining > 0)
        cv_store_some(to, v, remaining);
}

/* The same for (re, im) pairs, of which `remaining` counts whole ones. */
CV_INLINE cv_cvec cv_load_complex(const float *from, int64_t remaining)
{
    cv_vec low = cv_load_up_to(from, 2 * remaining);
    cv_vec high = cv_load_up_to(from + CV_LANES, 2 * remaining - CV_LANES);
    return cv_split(low, high);
}

CV_INLINE void cv_store_complex(float *to, cv_cvec z, int64_t remaining)
{
    cv_store_up_to(to, cv_merge(z, 0), 2 * remaining);
    cv_store_up_to(to + CV_LANES, cv_merge(z, 1), 2 * remaining - CV_LANES);
}

/* As those two, but in the order of cv_unzip, which serves when each number is worked on by itself. */
CV_INLINE cv_cvec cv_load_unzipped(const float *from, int64_t remaining_floats)
{
    cv_vec low = cv_load_up_to(from, remaining_floats);
    cv_vec high = cv_load_up_to(from + CV_LANES, remaining_floats - CV_LANES);
    return cv_unzip(low, high);
}

CV_INLINE void cv_store_zipped(float *to, cv_cvec z, int64_t remaining_floats)
{
    cv_store_up_to(to, cv_zip(z, 0), remaining_floats);
    cv_store_up_to(to + CV_LANES, cv_zip(z, 1), remaining_floats - CV_LANES);
}

/* `re` in the first lane of each pair, and `im` in the second. */
CV_INLINE cv_vec cv_pairs(float re, float im)
{
    return cv_merge((cv_cvec){cv_splat(re), cv_splat(im)}, 0);
}

/* The lanes are in groups of `size`, a power of 2 that is at most half of them. Each gets its group's lane `which`. */
CV_INLINE cv_vec cv_spread_in_groups(cv_vec v, int size, int which)
{
    if (size == 1)
        return v;
#if CV_LANES == 16
    const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    if (size > 2)
        return _mm512_permutexvar_ps((lanes & _mm512_set1_epi32(-size)) | _mm512_set1_epi32(which), v);
#elif CV_LANES == 8
    if (size > 2)
        return _mm256_permutevar_ps(v, _mm256_set1_epi32(which));
#endif
    if (which == 0)
        return cv_duplicate_even(v);
    return cv_duplicate_odd(v);
}

/* A stride for rows of so many floats. It is an odd number of cache lines, so that rows fall in different sets of the
 * cache, and it leaves room for a whole line to be stored at a row's last float. */
CV_INLINE int64_t cv_padded_row(int64_t floats)
{
    return (cv_ceil_div(floats + CV_CACHE_LINE - 1, CV_CACHE_LINE) | 1) * CV_CACHE_LINE;
}

#endif
