/* The arithmetic of the FFT, for the definition and the fast paths. Each lane has a line of its own.
 *
 * Cooley and Tukey, by decimation in time. Let n = r L, and w_n = exp(-2 pi i / n). If Y_j is the transform of the L
 * points x[j], x[j + r], x[j + 2 r] and so on, then
 *
 *     X[k + q L] = sum over j < r of (w_n^(j k) Y_j[k]) w_r^(j q)
 *
 * For each k that is a transform of r points, a butterfly, of the Y_j[k] times their twiddle factors. With the Y_j
 * side by side in memory, it writes to the places that it read. So a pass of radix r turns transforms of L points, its
 * span, into ones of r L. The first pass has a span of 1, and finds each x[t] at a place of its own.
 *
 * Bluestein. A butterfly of a large prime would take r^2 steps. But 2 j k = j^2 + k^2 - (k - j)^2, so with the chirp
 * c[t] = exp(-i pi t^2 / n),
 *
 *     X[k] = c[k] (the sum over j of x[j] c[j] conj c[k - j])
 *
 * That is a convolution, which takes two transforms of any size from 2 n - 1 up.
 *
 * The inverse transform is this one with the real and imaginary parts exchanged, before and after. */
#ifndef CV_OPS_FFT_PASSES_H
#define CV_OPS_FFT_PASSES_H

#include "math/lanes.h"

#include <assert.h>

enum { CV_LARGEST_RADIX = 61, CV_MOST_PASSES = 40 };

typedef struct {
    int radix;
    int64_t span;
    /* w^(j k) at (j - 1) span + k. A whole vector can be read at any of them. */
    const float *twiddles_re, *twiddles_im;
    /* Of an odd radix, with h = (radix - 1) / 2: the cosine and the sine of 2 pi j q / radix, for q from 1 to h + 1 and
     * then j from 1 to h. */
    const float *roots;
} cv_fft_pass;

typedef struct {
    int64_t length;
    int64_t size; /* of the passes: the length, or more for Bluestein's way */
    int pass_count;
    cv_fft_pass passes[CV_MOST_PASSES];
    const int64_t *places; /* of each point, before the first pass */

    /* For Bluestein's way, or NULL: (re, im) pairs of the chirp, and of the spectrum of its conjugate over the size. */
    const float *chirp, *filter;
} cv_fft_line;

/* Butterflies. The first three work in place. */

CV_FORMULA void cv_butterfly_2(cv_cvec *x)
{
    cv_cvec sum = cv_cvec_add(x[0], x[1]);
    x[1] = cv_cvec_sub(x[0], x[1]);
    x[0] = sum;
}

CV_FORMULA void cv_butterfly_4(cv_cvec *x)
{
    cv_cvec even_sum = cv_cvec_add(x[0], x[2]);
    cv_cvec even_diff = cv_cvec_sub(x[0], x[2]);
    cv_cvec odd_sum = cv_cvec_add(x[1], x[3]);
    cv_cvec odd_diff = cv_cvec_sub(x[1], x[3]);

    x[0] = cv_cvec_add(even_sum, odd_sum);
    x[1] = cv_cvec_sub_i(even_diff, odd_diff);
    x[2] = cv_cvec_sub(even_sum, odd_sum);
    x[3] = cv_cvec_add_i(even_diff, odd_diff);
}

/* Two of 4, with the twiddles 1, (1 - i) / sqrt 2, -i and -(1 + i) / sqrt 2. */
CV_FORMULA void cv_butterfly_8(cv_cvec *x)
{
    const float root_half = 0.707106781f;
    cv_cvec even[4] = {x[0], x[2], x[4], x[6]};
    cv_cvec odd[4] = {x[1], x[3], x[5], x[7]};
    cv_butterfly_4(even);
    cv_butterfly_4(odd);
    cv_cvec first = cv_cvec_sub_i(odd[1], odd[1]);
    cv_cvec third = cv_cvec_add_i(odd[3], odd[3]);

    x[0] = cv_cvec_add(even[0], odd[0]);
    x[4] = cv_cvec_sub(even[0], odd[0]);
    x[1] = cv_cvec_fma(root_half, first, even[1]);
    x[5] = cv_cvec_fma(-root_half, first, even[1]);
    x[2] = cv_cvec_sub_i(even[2], odd[2]);
    x[6] = cv_cvec_add_i(even[2], odd[2]);
    x[3] = cv_cvec_fma(-root_half, third, even[3]);
    x[7] = cv_cvec_fma(root_half, third, even[3]);
}

/* The points j and r - j meet conjugate roots. So with their sums s and differences d,
 *
 *     X[q], X[r - q] = (x[0] + the sum of s[j] cos(2 pi j q / r)) -+ i (the sum of d[j] sin(2 pi j q / r))
 *
 * Two q are taken at a time, so that enough sums are under way. */
CV_FORMULA void cv_butterfly_odd(int radix, const float *roots, cv_cvec *x, cv_cvec *to, int64_t stride)
{
    const int64_t half = radix / 2;
    cv_cvec total = x[0];
    for (int j = 1; j < radix - j; j++) {
        cv_cvec sum = cv_cvec_add(x[j], x[radix - j]);
        x[radix - j] = cv_cvec_sub(x[j], x[radix - j]);
        x[j] = sum;
        total = cv_cvec_add(total, sum);
    }
    to[0] = total;

    for (int64_t q = 1; q <= half; q += 2) {
        cv_cvec even[2] = {x[0], x[0]};
        cv_cvec odd[2] = {cv_cvec_zero(), cv_cvec_zero()};
        for (int j = 1; j <= half; j++) {
            CV_UNROLL
            for (int i = 0; i < 2; i++) {
                const float *root = roots + 2 * ((q + i - 1) * half + j - 1);
                even[i] = cv_cvec_fma(root[0], x[j], even[i]);
                odd[i] = cv_cvec_fma(root[1], x[radix - j], odd[i]);
            }
        }

        CV_UNROLL
        for (int i = 0; i < 2; i++) {
            if (q + i > half)
                break;
            to[(q + i) * stride] = cv_cvec_sub_i(even[i], odd[i]);
            to[(radix - q - i) * stride] = cv_cvec_add_i(even[i], odd[i]);
        }
    }
}

/* Passes */

/* What the points at hand are of a line. As a rule they are all of it, and `step` is 1. But the later passes of a long
 * line keep apart the points whose places differ modulo their first span. So lane l can have the places
 * first + l + step t, for each t. */
typedef struct {
    int64_t count, first, step;
} cv_fft_points;

CV_FORMULA cv_cvec cv_twiddle(const cv_fft_pass *pass, cv_fft_points which, int j, int64_t k)
{
    const int64_t at = (j - 1) * pass->span + which.first + k * which.step;
    if (which.step == 1)
        return cv_cvec_of(cv_splat(pass->twiddles_re[at]), cv_splat(pass->twiddles_im[at]));
    return cv_cvec_of(cv_load(pass->twiddles_re + at), cv_load(pass->twiddles_im + at));
}

/* Butterfly k of a group, whose points are `span` apart from `at` on. `x` has room for them. */
CV_FORMULA void cv_run_butterfly(int radix, const cv_fft_pass *pass, cv_fft_points which, int64_t k, cv_cvec *at,
                                 int64_t span, cv_cvec *x)
{
    x[0] = at[0];
    for (int j = 1; j < radix; j++)
        x[j] = pass->span == 1 ? at[j * span] : cv_cvec_mul(at[j * span], cv_twiddle(pass, which, j, k));

    if (radix != 2 && radix != 4 && radix != 8) {
        cv_butterfly_odd(radix, pass->roots, x, at, span);
        return;
    }
    if (radix == 8)
        cv_butterfly_8(x);
    else if (radix == 4)
        cv_butterfly_4(x);
    else
        cv_butterfly_2(x);
    for (int j = 0; j < radix; j++)
        at[j * span] = x[j];
}

CV_FORMULA void cv_run_butterflies(int radix, const cv_fft_pass pass, cv_fft_points which, cv_cvec *points, cv_cvec *x)
{
    const int64_t span = pass.span / which.step;
    for (int64_t start = 0; start < which.count; start += radix * span)
        for (int64_t k = 0; k < span; k++)
            cv_run_butterfly(radix, &pass, which, k, points + start + k, span, x);
}

/* These have code of their own, which keeps a butterfly in registers. */
#define CV_SMALL_RADICES(X) X(2) X(3) X(4) X(5) X(7) X(8)

#define CV_RADIX_CASE(radix)                                    \
    case radix: {                                               \
        cv_cvec x[radix];                                       \
        cv_run_butterflies(radix, passes[p], which, points, x); \
        break;                                                  \
    }

static inline void cv_run_passes(const cv_fft_pass *passes, int count, cv_fft_points which, cv_cvec *points)
{
    for (int p = 0; p < count; p++) {
        switch (passes[p].radix) {
            CV_SMALL_RADICES(CV_RADIX_CASE)
        default: {
            cv_cvec x[CV_LARGEST_RADIX];
            assert(passes[p].radix > 8 && passes[p].radix <= CV_LARGEST_RADIX);
            cv_run_butterflies(passes[p].radix, passes[p], which, points, x);
        }
        }
    }
}

/* Whole lines */

CV_FORMULA cv_cvec cv_table_entry(const float *pairs, int64_t index)
{
    return cv_cvec_of(cv_splat(pairs[2 * index]), cv_splat(pairs[2 * index + 1]));
}

/* How many points a transform needs room for. */
CV_FORMULA int64_t cv_fft_room(const cv_fft_line *line)
{
    return line->chirp ? 2 * line->size : line->size;
}

/* Point t must be at places[t], and X[k] is left at k. */
static inline void cv_fft_transform(const cv_fft_line *line, cv_cvec *points)
{
    const cv_fft_points all = {line->size, 0, 1};
    if (!line->chirp) {
        cv_run_passes(line->passes, line->pass_count, all, points);
        return;
    }

    cv_cvec *spectrum = points + line->size;
    for (int64_t t = 0; t < line->size; t++) {
        const int64_t place = line->places[t];
        spectrum[place] =
            t < line->length ? cv_cvec_mul(points[place], cv_table_entry(line->chirp, t)) : cv_cvec_zero();
    }
    cv_run_passes(line->passes, line->pass_count, all, spectrum);

    /* The way back is the same transform, between conjugations. */
    for (int64_t k = 0; k < line->size; k++)
        points[line->places[k]] = cv_cvec_conj(cv_cvec_mul(spectrum[k], cv_table_entry(line->filter, k)));
    cv_run_passes(line->passes, line->pass_count, all, points);

    for (int64_t k = 0; k < line->length; k++)
        points[k] = cv_cvec_mul(cv_cvec_conj(points[k]), cv_table_entry(line->chirp, k));
}

CV_FORMULA cv_cvec cv_exchanged_if(bool is_inverse, cv_cvec z)
{
    return is_inverse ? cv_cvec_of(z.im, z.re) : z;
}

#endif
