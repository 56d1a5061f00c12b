/* The sum of consecutive floats, in double. Float i goes to chain i % CV_WAYS, so that the lanes of vectors or the
 * threads of a warp can each take a chain. The chains are then halved: the upper 16 are added to the lower 16, and so
 * on. Of (re, im) pairs, the last halving is left out, since the even chains have the real parts. */
#ifndef CV_MATH_WAYS_H
#define CV_MATH_WAYS_H

#include "math/formula.h"

enum { CV_WAYS = 32 };

/* Leaves the sum in the first `parts` chains. Those from `used` on would be 0, and are not read. */
CV_FORMULA void cv_halve_ways(double *ways, int used, int parts)
{
    CV_UNROLL
    for (int gap = CV_WAYS / 2; gap >= parts; gap /= 2) {
        for (int way = 0; way + gap < used; way++)
            ways[way] += ways[way + gap];
        used = used < gap ? used : gap;
    }
}

CV_FORMULA double cv_term_of(float x, bool squares)
{
    return squares ? (double)x * x : x;
}

/* Of `count` floats or of their squares, which must be at least `parts`. */
CV_FORMULA void cv_sum_by_ways(const float *x, int64_t count, bool squares, int parts, double *sums)
{
    double ways[CV_WAYS] = {0};
    int64_t done = 0;
    for (; done + CV_WAYS <= count; done += CV_WAYS)
        for (int way = 0; way < CV_WAYS; way++)
            ways[way] += cv_term_of(x[done + way], squares);
    for (int64_t way = 0; way < count - done; way++)
        ways[way] += cv_term_of(x[done + way], squares);

    if (count >= CV_WAYS)
        cv_halve_ways(ways, CV_WAYS, parts);
    else
        cv_halve_ways(ways, (int)count, parts);
    for (int part = 0; part < parts; part++)
        sums[part] = ways[part];
}

#endif
