/* The elementwise formulas, against their plain definitions in double. */
#include "ops/map/activations.h"
#include "ops/map/map.h"
#include "support/primitive.h"

#include <assert.h>

/* The constant of every call. */
static const double k = 1.5;

/* NaN for a function that is not of this kind. */
static double on_a_part(cv_map_function function, double x)
{
    switch (function) {
    case CV_MAP_LEAKY_RELU:
        return x > 0 ? x : k * x;
    case CV_MAP_ELU:
        return x > 0 ? x : k * expm1(x);
    case CV_MAP_GELU:
        return x * erfc(-x / sqrt(2)) / 2;
    case CV_MAP_GELU_TANH:
        return x * (1 + tanh(sqrt(2 / CV_PI) * (x + 0.044715 * x * x * x))) / 2;
    case CV_MAP_SILU:
        return x / (1 + exp(-x));
    case CV_MAP_SIGMOID:
        return 1 / (1 + exp(-x));
    case CV_MAP_TANH:
        return tanh(x);
    case CV_MAP_RELU:
        return fmax(x, 0);
    default:
        return NAN;
    }
}

static double complex plain_function(cv_map_function function, double complex a, double complex b)
{
    switch (function) {
    case CV_MAP_FILL:
        return k;
    case CV_MAP_IDENTITY:
    case CV_MAP_TO_COMPLEX:
        return a;
    case CV_MAP_REAL:
        return creal(a);
    case CV_MAP_TURN:
        return a * k * I;
    case CV_MAP_PLUS:
        return a + k;
    case CV_MAP_TIMES:
        return a * k;
    case CV_MAP_ADD:
        return a + b;
    case CV_MAP_SUB:
        return a - b;
    case CV_MAP_SCALE:
        return a * b;
    case CV_MAP_DOT:
        return creal(a * conj(b));
    case CV_MAP_EQUAL:
        return a == b;
    case CV_MAP_EXP:
        return cexp(a);
    case CV_MAP_ABS:
        return cabs(a);
    case CV_MAP_ABS2:
        return a * conj(a);
    case CV_MAP_SIGN:
        return a / cabs(a);
    case CV_MAP_CARDIOID:
        return (1 + cos(carg(a))) * a / 2;
    case CV_MAP_MUL:
        return a * b;
    case CV_MAP_MUL_CONJ:
        return a * conj(b);
    case CV_MAP_DIVIDE:
        return a / b;
    case CV_MAP_CONJ:
        return conj(a);
    case CV_MAP_COMPLEX:
        return a + b * I;
    case CV_MAP_QUADRANT:
        return creal(a) > 0 && cimag(a) > 0;
    case CV_MAP_ANGLE:
        return carg(a);
    case CV_MAP_SQRT:
        return csqrt(a);
    case CV_MAP_LOG1P:
        return clog(1 + a);
    case CV_MAP_SOFTPLUS:
        return clog(1 + cexp(a));
    default:
        return on_a_part(function, creal(a)) + on_a_part(function, cimag(a)) * I;
    }
}

/* The gradient of Re(conj(g) f(z)), by differences. */
static double complex plain_gradient(cv_map_function function, double complex z, double complex g)
{
    const double h = 1e-7;
    double complex along_re = plain_function(function, z + h, 0) - plain_function(function, z - h, 0);
    double complex along_im = plain_function(function, z + h * I, 0) - plain_function(function, z - h * I, 0);
    return (creal(conj(g) * along_re) + creal(conj(g) * along_im) * I) / (2 * h);
}

typedef struct {
    const char *name;
    cv_map_function function;
    cv_map_function defined_by; /* itself, or the function whose gradient it is */
} map_case;

#define ALONE(number, ...) {#number, number, number},
#define WITH_GRADIENT(unused, number, ...) {#number, number, number}, {#number "_GRAD", number##_GRAD, number},

static const map_case maps[] = {CV_ARITHMETIC(ALONE) CV_LAYER_FUNCTIONS(WITH_GRADIENT, )
                                    CV_INNER_FUNCTIONS(WITH_GRADIENT, )};

static cv_operand draw_operand(cv_domain domain, bool call_is_complex)
{
    const int64_t no_multiple_of_a_vector = 23;
    if (domain == CV_DOMAIN_N)
        return (cv_operand){0};

    cv_dtype dtype = cv_domain_is_complex(domain, call_is_complex) ? CV_C64 : CV_F32;
    return noise(dtype, CV_ROWS, no_multiple_of_a_vector);
}

/* Noise is never equal, and is as often negative as not. */
static void suit_inputs(cv_map_function function, cv_operand a, cv_operand b)
{
    float *first = (float *)a.data;
    float *second = (float *)b.data;

    if (function == CV_MAP_EQUAL) {
        assert(first && second);
        memcpy(second, first, 10 * sizeof(float));
    }
    if (function == CV_MAP_SQRT || function == CV_MAP_LOG1P) {
        assert(first);
        for (int64_t i = 0; i < size_of(a); i++)
            first[i] = fabsf(first[i]);
    }
}

static double complex expected(map_case map, cv_operand a, cv_operand b, int64_t element)
{
    double complex first = a.data ? at(a, element) : 0;
    double complex second = b.data ? at(b, element) : 0;
    if (map.function == map.defined_by)
        return plain_function(map.function, first, second);
    return plain_gradient(map.defined_by, first, second);
}

static void check_map(map_case map, bool is_complex)
{
    const cv_map_signature *signature = &cv_map_signatures[map.function];
    cv_operand a = draw_operand(signature->inputs[0], is_complex);
    cv_operand b = draw_operand(signature->inputs[1], is_complex);
    cv_operand result = draw_operand(signature->result, is_complex);
    suit_inputs(map.defined_by, a, b);

    cv_map attributes = {.function = map.function, .is_complex = is_complex, .constant = (float)k};
    execute((cv_call){&cv_map_op, &attributes, .in = {a, b}, .out = {result}});

    for (int64_t i = 0; i < size_of(result); i++) {
        double complex want = expected(map, a, b, i);
        if (isnan(creal(want)))
            ck_abort_msg("%s needs a plain definition in this file", map.name);
        if (result.type.dtype == CV_F32)
            want = creal(want);
        assert_near(at(result, i), want, 2e-6 * (1 + cabs(want)));
    }
}

TEST_KERNELS(maps_follow_their_definitions, maps)
{
    check_map(given, false);
    check_map(given, true);
}

TEST(the_modulus_neither_overflows_nor_vanishes)
{
    const cv_complex huge = {.re = 3e30f, .im = 4e30f};
    const cv_complex tiny = {.re = 3e-30f, .im = -4e-30f};
    const cv_complex unused = {0};

    assert_near(cv_formula_abs(huge, unused, 0).re, 5e30, 1e24);
    assert_near(cv_formula_abs(tiny, unused, 0).re, 5e-30, 1e-36);
    assert_near(cv_formula_sign(tiny, unused, 0).im, -0.8, 1e-6);
}

TEST(the_exponential_is_good_to_a_few_ulps_over_its_whole_range)
{
    for (int hundredths = -8600; hundredths < 8800; hundredths += 7) {
        float x = (float)hundredths / 100;
        assert_near(cv_exp(x) / exp((double)x), 1, 3e-7);

        float near_zero = -fabsf(x) * 1e-6f;
        assert_near(cv_expm1(near_zero) / expm1((double)near_zero), 1, 3e-7);
    }
}

TEST(functions_of_the_exponential_reach_their_limits)
{
    ck_assert(cv_exp(-1e30f) == 0);
    ck_assert(isinf(cv_exp(1e30f)));
    ck_assert(isnan(cv_exp(NAN)));

    ck_assert(cv_sigmoid(-1e30f, 0).value == 0);
    ck_assert(cv_tanh(1e30f, 0).value == 1);
    ck_assert(cv_gelu(-1e10f, 0).value == 0);
}
