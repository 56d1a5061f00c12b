/* The sine, the cosine and the angle of a point, for floats. */
#ifndef CV_MATH_ANGLES_H
#define CV_MATH_ANGLES_H

#include "math/complex.h"

#define CV_QUARTER_TURN 0x1.921fb54442d18p0 /* pi / 2 */

/* An angle of `whole` + `rest` quarter turns, where `whole` is an integer and |rest| <= 1 / 2. */
typedef struct {
    double whole, rest;
} cv_quarters;

/* Whole turns are dropped, which is exact. */
CV_FORMULA cv_quarters cv_add_quarters(cv_quarters angle, double added)
{
    double sum = angle.rest + (added - 4 * rint(added / 4));
    double whole = rint(sum);

    cv_quarters more = {angle.whole + whole, sum - whole};
    return more;
}

/* x 2 / pi, for any float (Payne and Hanek). The first 140 bits of 2 / pi come in pieces of 28, whose products with
 * the 24 of x are exact. So the whole turns of even the largest x go without a trace. */
CV_FORMULA cv_quarters cv_quarters_of(float x)
{
    cv_quarters angle = {0, 0};
    angle = cv_add_quarters(angle, x * 0xa2f9836p-28);
    angle = cv_add_quarters(angle, x * 0xe4e4415p-56);
    angle = cv_add_quarters(angle, x * 0x29fc275p-84);
    angle = cv_add_quarters(angle, x * 0x7d1f534p-112);
    angle = cv_add_quarters(angle, x * 0xddc0db6p-140);
    angle.rest += x * 0x295993c43904p-188; /* too small for its rounding to matter */
    return angle;
}

/* cos + i sin. Taylor's series give the point at the angle r = rest pi / 2, leaving out under 2e-9, and the whole
 * quarter turns take it on from there. */
CV_FORMULA cv_complex cv_point_at_quarters(cv_quarters angle)
{
    float r = (float)(angle.rest * CV_QUARTER_TURN);
    float square = r * r;

    float sine = 1.0f / 362880;
    sine = fmaf(square, sine, -1.0f / 5040);
    sine = fmaf(square, sine, 1.0f / 120);
    sine = fmaf(square, sine, -1.0f / 6);
    sine = fmaf(square * sine, r, r);

    float cosine = -1.0f / 3628800;
    cosine = fmaf(square, cosine, 1.0f / 40320);
    cosine = fmaf(square, cosine, -1.0f / 720);
    cosine = fmaf(square, cosine, 1.0f / 24);
    cosine = fmaf(square, cosine, -1.0f / 2);
    cosine = fmaf(square, cosine, 1);

    /* From -2 to 2. An odd number of them multiplies by i or -i, and two negate. */
    float quarters = (float)(angle.whole - 4 * rint(angle.whole / 4));
    bool is_odd = fabsf(quarters) == 1;
    float sign = 1 - fabsf(quarters);
    return cv_complex_of(is_odd ? -quarters * sine : sign * cosine, is_odd ? quarters * cosine : sign * sine);
}

/* cos x + i sin x */
CV_FORMULA cv_complex cv_point_at_angle(float x)
{
    return cv_point_at_quarters(cv_quarters_of(x));
}

/* The same for x = 2 pi turns. */
CV_FORMULA cv_complex cv_point_at_turns(double turns)
{
    const cv_quarters none = {0, 0};
    return cv_point_at_quarters(cv_add_quarters(none, 4 * turns));
}

/* arg z, from -pi to pi, for z other than 0.
 *
 * Reflections bring z into the first eighth of a turn, to (large, small). If its angle is then over pi / 8, turning it
 * back by pi / 4 gives (large + small, small - large). So the slope t is at most tan(pi / 8) < 0.42, and
 *
 *   atan t = t - t^3 / 3 + ... - t^19 / 19
 *
 * leaves out 1e-9 of it. */
CV_FORMULA float cv_angle_of(cv_complex z)
{
    const double tangent_of_eighth_pi = 0.414213562373095;
    bool is_steep = fabsf(z.im) > fabsf(z.re);
    double large = fabsf(is_steep ? z.im : z.re);
    double small = fabsf(is_steep ? z.re : z.im);

    bool is_turned = small >= tangent_of_eighth_pi * large;
    double t = (is_turned ? small - large : small) / (is_turned ? large + small : large);
    t = small == large ? 0.0 : t; /* even if both are infinite */

    double square = t * t;
    double sum = -1.0 / 19;
    sum = 1.0 / 17 + square * sum;
    sum = -1.0 / 15 + square * sum;
    sum = 1.0 / 13 + square * sum;
    sum = -1.0 / 11 + square * sum;
    sum = 1.0 / 9 + square * sum;
    sum = -1.0 / 7 + square * sum;
    sum = 1.0 / 5 + square * sum;
    sum = -1.0 / 3 + square * sum;
    double angle = t * (1 + square * sum) + (is_turned ? CV_QUARTER_TURN / 2 : 0.0);

    angle = is_steep ? CV_QUARTER_TURN - angle : angle;
    angle = z.re < 0 ? 2 * CV_QUARTER_TURN - angle : angle;
    return copysignf((float)angle, z.im);
}

#endif
