/* Elementary functions of doubles, for starting weights, schedules, metrics, tables and generated data. Each brings its
 * argument near 0, as its float twin does, and sums Taylor's series there until less than 1e-18 is left out. */
#ifndef CV_MATH_DOUBLES_H
#define CV_MATH_DOUBLES_H

#include "math/angles.h"
#include "math/double_double.h"

#define CV_DD_LN2 cv_dd_of(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56)
#define CV_DD_QUARTER_TURN cv_dd_of(CV_QUARTER_TURN, 0x1.1a62633145c07p-54)

/* 1 + x / first (1 + x / (first + 1) (... (1 + x / last))), which is the tail of the exponential's series. */
CV_FORMULA double cv_factorial_series(double x, int first, int last)
{
    double sum = 1;
    CV_UNROLL
    for (int k = last; k >= first; k--)
        sum = 1 + x * (1.0 / k) * sum;
    return sum;
}

/* The same with every second term, as in the sine's and the cosine's: 1 + x / (first (first + 1)) (1 + ...). */
CV_FORMULA double cv_wave_series(double x, int first, int last)
{
    double sum = 1;
    CV_UNROLL
    for (int k = last; k >= first; k -= 2)
        sum = 1 + x * (1.0 / (k * (k + 1))) * sum;
    return sum;
}

/* 1 / first + x / (first + 2) + x^2 / (first + 4) + ..., as in the logarithm's and the arctangent's. */
CV_FORMULA double cv_odd_series(double x, int first, int last)
{
    double sum = 0;
    CV_UNROLL
    for (int k = last; k >= first; k -= 2)
        sum = 1.0 / k + x * sum;
    return sum;
}

/* The exponential */

/* Its one large rounding is the last, so a result that a double can hold, such as 10^3, comes out exactly. */
CV_FORMULA double cv_exp_of_dd(cv_dd x)
{
    const double beyond_all_doubles = 746;
    if (!(fabs(x.high) < beyond_all_doubles))
        return x.high < 0 ? 0 : x.high * INFINITY;

    double n = rint(x.high / CV_DD_LN2.high);
    cv_dd r = cv_dd_add(x, cv_dd_times(CV_DD_LN2, -n));
    double rest = 0.5 * r.high * r.high * cv_factorial_series(r.high, 3, 14);

    cv_dd head = cv_dd_sum(1, r.high);
    return ldexp(head.high + (rest + (head.low + r.low * head.high)), (int)n);
}

CV_FORMULA double cv_double_exp(double x)
{
    return cv_exp_of_dd(cv_dd_of(x, 0));
}

/* Logarithms and powers */

/* The m of x = 2^n m, between 1 / sqrt 2 and sqrt 2. */
CV_FORMULA double cv_fraction_near_one(double x, int *n)
{
    const double root_half = 0.707106781186547524;
    double m = frexp(x, n);
    *n -= m < root_half;
    return m < root_half ? 2 * m : m;
}

/* Of a finite x > 0, to 64 bits, since a power magnifies the error up to 700 times. The series is logarithm.h's. */
CV_FORMULA cv_dd cv_log_as_dd(double x)
{
    int n;
    double m = cv_fraction_near_one(x, &n);
    cv_dd s = cv_dd_div(cv_dd_of(m - 1, 0), cv_dd_sum(m, 1));
    cv_dd square = cv_dd_mul(s, s);
    const cv_dd third = cv_dd_of(0x1.5555555555555p-2, 0x1.5555555555555p-56);
    cv_dd sum = cv_dd_add(third, cv_dd_of(square.high * cv_odd_series(square.high, 5, 25), 0));
    cv_dd half_log = cv_dd_add(s, cv_dd_mul(s, cv_dd_mul(square, sum)));

    return cv_dd_add(cv_dd_times(CV_DD_LN2, n), cv_dd_of(2 * half_log.high, 2 * half_log.low));
}

CV_FORMULA bool cv_has_finite_log(double x)
{
    return x > 0 && x < INFINITY;
}

/* With f = m - 1, which is exact, 2 s = f - s f. So only a correction to f has rounding errors. */
CV_FORMULA double cv_double_log(double x)
{
    if (x == 0)
        return -INFINITY;
    if (!cv_has_finite_log(x))
        return x > 0 ? x : NAN;

    int n;
    double f = cv_fraction_near_one(x, &n) - 1;
    double s = f / (2 + f);
    double correction = s * (f - 2 * s * s * cv_odd_series(s * s, 3, 21));
    return fma((double)n, CV_DD_LN2.high, f - (correction - n * CV_DD_LN2.low));
}

CV_FORMULA double cv_double_log10(double x)
{
    const cv_dd log10_of_e = cv_dd_of(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57);
    if (!cv_has_finite_log(x))
        return cv_double_log(x);
    return cv_dd_mul(cv_log_as_dd(x), log10_of_e).high;
}

/* x^p = e^(p log |x|). A negative x has a power only if p is whole. */
CV_FORMULA double cv_double_power(double x, double p)
{
    if (p == 0 || x == 1)
        return 1;
    if (x < 0 && floor(p) != p)
        return NAN;

    cv_dd exponent = cv_dd_of(p * cv_double_log(fabs(x)), 0);
    if (fabs(exponent.high) < INFINITY)
        exponent = cv_dd_times(cv_log_as_dd(fabs(x)), p);

    bool is_negative = x < 0 && floor(p / 2) != p / 2;
    return is_negative ? -cv_exp_of_dd(exponent) : cv_exp_of_dd(exponent);
}

/* Angles */

typedef struct {
    double cosine, sine;
} cv_wave;

/* At the angle of r plus so many quarter turns, where |r| <= pi / 4. */
CV_FORMULA cv_wave cv_wave_near(double quarters, cv_dd r)
{
    double square = r.high * r.high;
    double sine_tail = r.high * square / 6 * cv_wave_series(-square, 4, 16);
    double cosine_tail = square / 2 * cv_wave_series(-square, 3, 17);
    double sine = r.high - (sine_tail - r.low * (1 - cosine_tail));
    double cosine = 1 - (cosine_tail + r.low * sine);

    /* As in cv_point_at_quarters. */
    quarters -= 4 * rint(quarters / 4);
    double sign = 1 - fabs(quarters);
    cv_wave turned_once = {-quarters * sine, quarters * cosine};
    cv_wave kept_or_negated = {sign * cosine, sign * sine};
    return sign == 0 ? turned_once : kept_or_negated;
}

/* For |x| up to 2^40, with pi / 2 in three pieces. */
CV_FORMULA cv_wave cv_double_wave(double x)
{
    const double third_piece = -0x1.f1976b7ed8fbcp-110;
    double n = rint(x / CV_QUARTER_TURN);

    cv_dd r = cv_dd_of(fma(-n, CV_QUARTER_TURN, x), 0);
    r = cv_dd_add(r, cv_dd_mul(cv_dd_of(CV_DD_QUARTER_TURN.low, third_piece), cv_dd_of(-n, 0)));
    return cv_wave_near(n, r);
}

CV_FORMULA double cv_double_cos(double x)
{
    return cv_double_wave(x).cosine;
}

CV_FORMULA double cv_double_sin(double x)
{
    return cv_double_wave(x).sine;
}

/* At x = 2 pi turns. Quarter turns come out exactly. */
CV_FORMULA cv_wave cv_double_wave_at_turns(double turns)
{
    double n = rint(4 * turns);
    return cv_wave_near(n, cv_dd_times(CV_DD_QUARTER_TURN, 4 * turns - n));
}

/* The angle of a point other than 0, whose coordinates have a finite sum. The method is cv_angle_of's. */
CV_FORMULA double cv_double_angle(double re, double im)
{
    const double tangent_of_eighth_pi = 0.414213562373095;
    bool is_steep = fabs(im) > fabs(re);
    double large = fabs(is_steep ? im : re);
    double small = fabs(is_steep ? re : im);

    bool is_turned = small >= tangent_of_eighth_pi * large;
    cv_dd t = cv_dd_div(cv_dd_sum(small, is_turned ? -large : 0), cv_dd_sum(large, is_turned ? small : 0));
    double square = t.high * t.high;
    cv_dd angle = cv_dd_add(t, cv_dd_of(-t.high * square * cv_odd_series(-square, 3, 45), 0));

    if (is_turned)
        angle = cv_dd_add(cv_dd_times(CV_DD_QUARTER_TURN, 0.5), angle);
    if (is_steep)
        angle = cv_dd_add(CV_DD_QUARTER_TURN, cv_dd_times(angle, -1));
    if (re < 0)
        angle = cv_dd_add(cv_dd_times(CV_DD_QUARTER_TURN, 2), cv_dd_times(angle, -1));
    return copysign(angle.high, im);
}

#endif
