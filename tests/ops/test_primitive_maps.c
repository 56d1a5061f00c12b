/* The elementwise formulas, on each instruction set that this processor has. */
#include "ops/map/activations.h"
#include "support/primitive.h"

static double complex formula(cv_map_function function, double complex a, double complex b, double k);

/* The gradient of Re(conj(g) f(z)), by differences. */
static double complex gradient_of(cv_map_function function, double complex z, double complex g)
{
    const double h = 1e-7;
    double complex along_re = formula(function, z + h, 0, 1.5) - formula(function, z - h, 0, 1.5);
    double complex along_im = formula(function, z + h * I, 0, 1.5) - formula(function, z - h * I, 0, 1.5);
    return (creal(conj(g) * along_re) + creal(conj(g) * along_im) * I) / (2 * h);
}

static double on_a_part(cv_map_function function, double x, double k)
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
    default:
        return tanh(x);
    }
}

static double complex formula(cv_map_function function, double complex a, double complex b, double k)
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
    case CV_MAP_SIGN_GRAD:
        return gradient_of(CV_MAP_SIGN, a, b);
    case CV_MAP_RELU:
        return fmax(creal(a), 0) + fmax(cimag(a), 0) * I;
    case CV_MAP_RELU_GRAD:
        return gradient_of(CV_MAP_RELU, a, b);
    case CV_MAP_CARDIOID:
        return (1 + cos(carg(a))) * a / 2;
    case CV_MAP_CARDIOID_GRAD:
        return gradient_of(CV_MAP_CARDIOID, a, b);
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
    case CV_MAP_ANGLE_GRAD:
        return b * I / conj(a);
    case CV_MAP_SQRT:
        return csqrt(a);
    case CV_MAP_SQRT_GRAD:
        return b / (2 * csqrt(a));
    case CV_MAP_LOG1P:
        return clog(1 + a);
    case CV_MAP_SOFTPLUS:
        return clog(1 + cexp(a));
    case CV_MAP_LEAKY_RELU:
    case CV_MAP_ELU:
    case CV_MAP_GELU:
    case CV_MAP_GELU_TANH:
    case CV_MAP_SILU:
    case CV_MAP_SIGMOID:
    case CV_MAP_TANH:
        return on_a_part(function, creal(a), k) + on_a_part(function, cimag(a), k) * I;
    case CV_MAP_LEAKY_RELU_GRAD:
    case CV_MAP_ELU_GRAD:
    case CV_MAP_GELU_GRAD:
    case CV_MAP_GELU_TANH_GRAD:
    case CV_MAP_SILU_GRAD:
    case CV_MAP_SIGMOID_GRAD:
    case CV_MAP_TANH_GRAD:
        return gradient_of(function - 1, a, b);
    default:
        return NAN;
    }
}

TEST_EACH(maps_follow_their_formulas, 2 * SETS)
{
    for (int function = 0; function < CV_MAP_COUNT; function++) {
        const cv_map_signature *signature = &cv_map_signatures[function];
        cv_call call = {&cv_map_op, &(cv_map){function, i % 2, 1.5f}};
        for (int k = 0; k < 2 && signature->inputs[k] != CV_DOMAIN_N; k++)
            call.in[k] = noise(cv_domain_is_complex(signature->inputs[k], i % 2) ? CV_C64 : CV_F32, CV_ROWS, 23);
        call.out[0] = noise(cv_domain_is_complex(signature->result, i % 2) ? CV_C64 : CV_F32, CV_ROWS, 23);
        if (function == CV_MAP_EQUAL)
            memcpy(call.in[1].data, call.in[0].data, 40);
        bool needs_positives = function == CV_MAP_SQRT || function == CV_MAP_SQRT_GRAD || function == CV_MAP_LOG1P;
        for (int64_t k = 0; needs_positives && k < size_of(call.in); k++)
            ((float *)call.in[0].data)[k] = (float)cabs(at(call.in, k));
        execute(call, i / 2);
        for (int64_t k = 0; k < size_of(call.out); k++) {
            double complex want = formula(function, call.in[0].data ? at(&call.in[0], k) : 0,
                                          call.in[1].data ? at(&call.in[1], k) : 0, 1.5);
            assert_near(at(call.out, k), call.out->type.dtype == CV_C64 ? want : creal(want), 2e-6 * (1 + cabs(want)));
        }
    }
}

TEST(the_modulus_neither_overflows_nor_vanishes)
{
    assert_near(cv_formula_abs(cv_complex_of(3e30f, 4e30f), cv_complex_of(0, 0), 0).re, 5e30, 1e24);
    assert_near(cv_formula_abs(cv_complex_of(3e-30f, -4e-30f), cv_complex_of(0, 0), 0).re, 5e-30, 1e-36);
    assert_near(cv_formula_sign(cv_complex_of(3e-30f, -4e-30f), cv_complex_of(0, 0), 0).im, -0.8, 1e-6);
}

TEST(the_exponential_is_good_to_a_few_ulps_over_its_whole_range)
{
    for (int k = -8600; k < 8800; k += 7) {
        float x = (float)k / 100, small = -fabsf(x) * 1e-6f;
        assert_near(cv_exp(x) / exp((double)x), 1, 3e-7);
        assert_near(cv_expm1(small) / expm1((double)small), 1, 3e-7);
    }
    ck_assert(cv_exp(-1e30f) == 0 && isinf(cv_exp(1e30f)) && isnan(cv_exp(NAN)));
    ck_assert(cv_sigmoid(-1e30f, 0).value == 0 && cv_tanh(1e30f, 0).value == 1 && cv_gelu(-1e10f, 0).value == 0);
}
