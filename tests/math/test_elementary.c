/* The elementary functions against the C library's in a wider type, over their whole ranges.
 *
 * The floats are every 4,099th in the order of their bits. CVTRAIN_FLOAT_STRIDE in the environment gives another
 * stride. */
#include "math/elementary.h"
#include "math/random.h"
#include "support/test.h"

#include <float.h>

enum { ALLOWED_ULPS = 2, DRAWS = 100000 };

/* How many numbers of so many bits lie between the two. Those below 2^least_exponent are evenly spaced. */
static double ulps_between(long double got, long double want, int bits, int least_exponent)
{
    if (got == want || (isnan(got) && isnan(want)))
        return 0;
    if (!isfinite(got) || !isfinite(want))
        return INFINITY;

    int exponent = want == 0 ? least_exponent : (int)cv_max(ilogbl(want), least_exponent);
    return (double)ldexpl(fabsl(got - want), bits - 1 - exponent);
}

static void assert_float_near(const char *name, float x, float got, double want)
{
    if (isinf((float)want))
        want = (float)want;

    double ulps = ulps_between(got, want, FLT_MANT_DIG, FLT_MIN_EXP - 1);
    if (ulps > ALLOWED_ULPS)
        ck_abort_msg("%s at %a is %a, not %a: %.2f ulps", name, x, got, want, ulps);
}

static void assert_double_near(const char *name, double x, double got, long double want)
{
    if (isinf((double)want))
        want = (double)want;

    double ulps = ulps_between(got, want, DBL_MANT_DIG, DBL_MIN_EXP - 1);
    if (ulps > ALLOWED_ULPS)
        ck_abort_msg("%s at %a is %a, not %La: %.2f ulps", name, x, got, want, ulps);
}

/* Floats */

/* clang-format off */
static float our_exp(float x) { return cv_exp(x); }
static float our_expm1(float x) { return cv_expm1(-fabsf(x)); }
static float our_tanh(float x) { return cv_hyperbolic_tangent(x); }
static float our_cosh(float x) { return cv_hyperbolic_of(x).cosh; }
static float our_sinh(float x) { return cv_hyperbolic_of(x).sinh; }
static float our_log(float x) { return (float)cv_log_in_double(x); }
static float our_log1p(float x) { return cv_log1p(x); }
static float our_cos(float x) { return cv_point_at_angle(x).re; }
static float our_sin(float x) { return cv_point_at_angle(x).im; }
static float our_atan(float x) { return cv_angle_of(cv_complex_of(1, x)); }

static double normal_or_zero(double y) { return fabs(y) < FLT_MIN ? 0 : y; }
static double normal_exp(double x) { return normal_or_zero(exp(x)); }
static double expm1_below_zero(double x) { return expm1(-fabs(x)); }
/* clang-format on */

static const struct {
    const char *name;
    float (*ours)(float);
    double (*exact)(double);
} float_functions[] = {
    {"exp", our_exp, normal_exp}, {"expm1", our_expm1, expm1_below_zero},
    {"tanh", our_tanh, tanh},     {"cosh", our_cosh, cosh},
    {"sinh", our_sinh, sinh},     {"log", our_log, log},
    {"log1p", our_log1p, log1p},  {"cos", our_cos, cos},
    {"sin", our_sin, sin},        {"atan", our_atan, atan},
};

TEST_NAMED_CASES(a_function_of_a_float_is_within_two_ulps, float_functions)
{
    const char *asked = getenv("CVTRAIN_FLOAT_STRIDE");
    const uint64_t stride = asked ? strtoull(asked, NULL, 10) : 4099;
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += stride) {
        float x = cv_float_of_bits((uint32_t)bits);
        assert_float_near(given.name, x, given.ours(x), given.exact(x));
    }

    const float nearest_to_a_quarter_turn = 0x1.f37c8ap95f;
    const float edges[] = {
        0, 1, INFINITY, FLT_MAX, FLT_MIN, FLT_TRUE_MIN, CV_EXP_LEAST, CV_EXP_MOST, nearest_to_a_quarter_turn};
    for (int e = 0; e < CV_COUNT(edges); e++) {
        const float around[] = {edges[e], -edges[e], nextafterf(edges[e], 2 * edges[e])};
        for (int a = 0; a < CV_COUNT(around); a++)
            assert_float_near(given.name, around[a], given.ours(around[a]), given.exact(around[a]));
    }
}

static double uniform(double low, double high)
{
    static uint64_t index;
    const cv_random key = {.seed = 1};
    return low + (high - low) * cv_random_uniform(&key, index++);
}

/* Of either sign, and spread evenly over the exponents between these. */
static double any_size(double least_exponent, double most_exponent)
{
    double size = exp2(uniform(least_exponent, most_exponent));
    return uniform(-1, 1) < 0 ? -size : size;
}

TEST(a_power_of_a_float_is_within_two_ulps)
{
    for (int draw = 0; draw < DRAWS; draw++) {
        float x = (float)(draw % 2 ? fabs(any_size(-149, 128)) : uniform(0.5, 2));
        float p = (float)(uniform(-87, 88) / log((double)x));
        assert_float_near("the power", x, cv_power(x, p), pow((double)x, (double)p));
    }
}

TEST(an_angle_is_within_two_ulps_in_every_quadrant)
{
    for (int draw = 0; draw < DRAWS; draw++) {
        double re = any_size(-100, 100);
        double im = re * any_size(-12, 12);
        assert_double_near("the angle", re, cv_double_angle(re, im), atan2l(im, re));

        cv_complex z = cv_complex_of((float)re, (float)im);
        assert_float_near("the angle", z.re, cv_angle_of(z), atan2((double)z.im, (double)z.re));
    }
}

/* Doubles */

TEST(the_exponential_and_the_logarithms_of_a_double_are_within_two_ulps)
{
    for (int draw = 0; draw < DRAWS; draw++) {
        double x = draw % 2 ? uniform(-750, 750) : any_size(-60, 12);
        assert_double_near("exp", x, cv_double_exp(x), expl(x));

        x = draw % 2 ? any_size(-1074, 1023) : 1 + any_size(-52, 0);
        assert_double_near("log", x, cv_double_log(x), logl(x));
        assert_double_near("log10", x, cv_double_log10(x), log10l(x));
    }
}

TEST(a_power_of_a_double_is_within_two_ulps)
{
    for (int draw = 0; draw < DRAWS; draw++) {
        double x = draw % 2 ? fabs(any_size(-1074, 1023)) : uniform(0.5, 2);
        double p = uniform(-750, 750) / log(x);
        assert_double_near("the power", x, cv_double_power(x, p), powl(x, p));
    }
}

TEST(whole_powers_that_a_double_can_hold_are_exact)
{
    for (int base = -40; base <= 40; base++) {
        double want = 1;
        for (int p = 0; p < 60 && fabs(want) < 0x1p53; p++) {
            ck_assert_double_eq(cv_double_power(base, p), want);
            want *= base;
        }
    }
    ck_assert_double_eq(cv_double_power(49, 0.5), 7);
    ck_assert_double_eq(cv_double_log10(1000), 3);
    ck_assert_double_infinite(cv_double_power(0, -1));
    ck_assert_double_nan(cv_double_power(-2, 0.5));
}

TEST(the_sine_and_the_cosine_of_a_double_are_within_two_ulps)
{
    for (int draw = 0; draw < DRAWS; draw++) {
        double near_a_quarter_turn = rint(any_size(0, 38)) * CV_QUARTER_TURN;
        double x = draw % 2 ? any_size(-40, 40) : near_a_quarter_turn;
        assert_double_near("cos", x, cv_double_wave(x).cosine, cosl(x));
        assert_double_near("sin", x, cv_double_wave(x).sine, sinl(x));
    }
}

TEST(quarter_turns_are_exact)
{
    ck_assert_double_eq(cv_double_wave_at_turns(0.25).cosine, 0);
    ck_assert_double_eq(cv_double_wave_at_turns(-0.25).sine, -1);
    ck_assert_float_eq(cv_point_at_turns(0.5).im, 0);
    ck_assert_float_eq(cv_point_at_turns(0.5).re, -1);
}
