#include "export/onnx/ops/elementwise.h"
#include "export/onnx/lowering.h"
#include "export/onnx/ops/polar.h"
#include "ops/map/map.h"

#include <math.h>

/* One use of a function. Its operands broadcast together. */
typedef struct {
    cv_onnx_translation *translation;
    const cv_node *node;
    const char *op; /* from the function's row */
    cv_onnx_value a, b;
    float k;
} call;

static cv_onnx_value real_value(cv_onnx_tensor *x)
{
    return (cv_onnx_value){x};
}

/* Those that are one operator */

static cv_onnx_value on_parts(cv_onnx_model *m, const call *c)
{
    return cv_onnx_on_parts(m, c->a, (cv_onnx_node){c->op});
}

static cv_onnx_value with_alpha(cv_onnx_model *m, const call *c)
{
    return cv_onnx_on_parts(m, c->a, (cv_onnx_node){c->op, .attributes = {{"alpha", CV_ONNX_REAL, .real = c->k}}});
}

static cv_onnx_value on_both(cv_onnx_model *m, const call *c)
{
    return cv_onnx_combine(m, c->op, c->a, c->b);
}

/* An imaginary part stays as it is. */
static cv_onnx_value with_constant(cv_onnx_model *m, const call *c)
{
    return (cv_onnx_value){cv_onnx_binary_with(m, c->op, c->a.re, c->k), c->a.im};
}

/* Making and taking apart */

static cv_onnx_value identity(cv_onnx_model *m, const call *c)
{
    return c->a;
}

static cv_onnx_value fill(cv_onnx_model *m, const call *c)
{
    const float number[] = {c->k, 0};
    cv_value result = c->node->out[0];
    cv_onnx_value one = cv_onnx_constant_value(m, (cv_onnx_list){1, {1}}, result->dtype == CV_C64, number);
    return cv_onnx_broadcast(m, one, (cv_shape){0}, result->shape);
}

static cv_onnx_value to_complex(cv_onnx_model *m, const call *c)
{
    cv_onnx_tensor *zeros = cv_onnx_unary(m, "ConstantOfShape", cv_onnx_unary(m, "Shape", c->a.re));
    return (cv_onnx_value){c->a.re, zeros, .is_promoted = true};
}

static cv_onnx_value real_part(cv_onnx_model *m, const call *c)
{
    return real_value(c->a.re);
}

/* No operator joins the two, so each must be repeated here. */
static cv_onnx_value from_parts(cv_onnx_model *m, const call *c)
{
    cv_value result = c->node->out[0];
    cv_onnx_tensor *parts[2];
    for (int i = 0; i < CV_COUNT(parts); i++) {
        cv_value part = c->node->in[i];
        parts[i] =
            cv_onnx_broadcast(m, cv_onnx_operand_for(c->translation, part, result), part->shape, result->shape).re;
    }
    return (cv_onnx_value){parts[0], parts[1]};
}

/* Arithmetic */

static cv_onnx_value times(cv_onnx_model *m, const call *c)
{
    return cv_onnx_times(m, c->a, c->k);
}

/* i k a. A negative k is taken as -i a = Im a - i Re a, so that `imag` needs no node. */
static cv_onnx_value turn(cv_onnx_model *m, const call *c)
{
    if (c->k >= 0)
        return cv_onnx_times(m, cv_onnx_times_i(m, c->a), c->k);

    cv_onnx_value backward = cv_onnx_conj(m, (cv_onnx_value){c->a.im, c->a.re});
    return cv_onnx_times(m, backward, -c->k);
}

static cv_onnx_value multiply(cv_onnx_model *m, const call *c)
{
    return cv_onnx_product(m, "Mul", c->a, c->b);
}

static cv_onnx_value multiply_by_conj(cv_onnx_model *m, const call *c)
{
    return cv_onnx_product(m, "Mul", c->a, cv_onnx_conj(m, c->b));
}

/* Joins what the operator gives for each part by a second one. */
static cv_onnx_tensor *over_parts(cv_onnx_model *m, const char *op, cv_onnx_value a, cv_onnx_value b, const char *join)
{
    cv_onnx_value each = cv_onnx_combine(m, op, a, b);
    return each.im ? cv_onnx_binary(m, join, each.re, each.im) : each.re;
}

static cv_onnx_value dot(cv_onnx_model *m, const call *c)
{
    return real_value(over_parts(m, "Mul", c->a, c->b, "Add"));
}

static cv_onnx_value abs2(cv_onnx_model *m, cv_onnx_value z)
{
    return real_value(over_parts(m, "Mul", z, z, "Add"));
}

/* Tests, which give 1 or 0, and choices */

static cv_onnx_value compare(cv_onnx_model *m, const call *c)
{
    return real_value(cv_onnx_cast(m, over_parts(m, c->op, c->a, c->b, "And"), CV_ONNX_FLOAT));
}

static cv_onnx_value compare_with_zero(cv_onnx_model *m, const call *c)
{
    call with_zero = *c;
    with_zero.b = real_value(cv_onnx_scalar(m, CV_ONNX_FLOAT, 0));
    return compare(m, &with_zero);
}

static cv_onnx_value keep(cv_onnx_model *m, const call *c)
{
    cv_onnx_tensor *zero = cv_onnx_scalar(m, CV_ONNX_FLOAT, 0);
    cv_onnx_tensor *is_dropped = cv_onnx_binary(m, "Equal", c->b.re, zero);

    cv_onnx_value y = {cv_onnx_where(m, is_dropped, zero, c->a.re)};
    if (c->a.im)
        y.im = cv_onnx_where(m, is_dropped, zero, c->a.im);
    return y;
}

/* Logarithms, exponentials and waves */

static cv_onnx_value logarithm_to_ten(cv_onnx_model *m, cv_onnx_value x)
{
    return cv_onnx_times(m, real_value(cv_onnx_unary(m, "Log", x.re)), M_LOG10E);
}

/* As cv_log1p: with u = 1 + x as a float, it is log u + (what the rounding lost) / u. That quotient is no number where
 * u is 0 or infinite, and is then left out. */
static cv_onnx_value logarithm_of_one_plus(cv_onnx_model *m, cv_onnx_value x)
{
    cv_onnx_tensor *u = cv_onnx_binary_with(m, "Add", x.re, 1);
    cv_onnx_tensor *lost = cv_onnx_binary(m, "Sub", x.re, cv_onnx_binary_with(m, "Sub", u, 1));
    cv_onnx_tensor *quotient = cv_onnx_binary(m, "Div", lost, u);

    cv_onnx_tensor *is_no_number = cv_onnx_unary(m, "IsNaN", quotient);
    cv_onnx_tensor *correction = cv_onnx_where(m, is_no_number, cv_onnx_scalar(m, CV_ONNX_FLOAT, 0), quotient);
    return real_value(cv_onnx_binary(m, "Add", cv_onnx_unary(m, "Log", u), correction));
}

/* (f(x), g(x)) */
static cv_onnx_value pair_of(cv_onnx_model *m, const char *f, const char *g, cv_onnx_tensor *x)
{
    cv_onnx_value pair = {cv_onnx_unary(m, f, x)};
    pair.im = cv_onnx_unary(m, g, x);
    return pair;
}

static cv_onnx_value complex_exp(cv_onnx_model *m, cv_onnx_value z)
{
    cv_onnx_value direction = pair_of(m, "Cos", "Sin", z.im);
    return cv_onnx_combine(m, "Mul", direction, real_value(cv_onnx_unary(m, "Exp", z.re)));
}

/* sin(x + i y) = sin x cosh y + i cos x sinh y */
static cv_onnx_value sine(cv_onnx_model *m, cv_onnx_value z)
{
    cv_onnx_value waves = pair_of(m, "Sin", "Cos", z.re);
    if (!z.im)
        return real_value(waves.re);
    return cv_onnx_combine(m, "Mul", waves, pair_of(m, "Cosh", "Sinh", z.im));
}

/* cos(x + i y) = cos x cosh y - i sin x sinh y */
static cv_onnx_value cosine(cv_onnx_model *m, cv_onnx_value z)
{
    cv_onnx_value waves = pair_of(m, "Cos", "Sin", z.re);
    if (!z.im)
        return real_value(waves.re);
    return cv_onnx_conj(m, cv_onnx_combine(m, "Mul", waves, pair_of(m, "Cosh", "Sinh", z.im)));
}

/* Activations on each part */

static cv_onnx_value apply(cv_onnx_model *m, const char *op, cv_onnx_value x)
{
    return cv_onnx_on_parts(m, x, (cv_onnx_node){op});
}

static cv_onnx_value add_to_parts(cv_onnx_model *m, cv_onnx_value x, double number)
{
    return cv_onnx_combine(m, "Add", x, real_value(cv_onnx_scalar(m, CV_ONNX_FLOAT, number)));
}

/* ONNX Runtime's Sigmoid is right only to within 1e-7, and so is 0 from about -18 down, where a logarithm or a quotient
 * of it would be lost. */
static cv_onnx_value sigmoid(cv_onnx_model *m, cv_onnx_value x)
{
    cv_onnx_value exponential = apply(m, "Exp", apply(m, "Neg", x));
    return apply(m, "Reciprocal", add_to_parts(m, exponential, 1));
}

static cv_onnx_value silu(cv_onnx_model *m, cv_onnx_value x)
{
    return cv_onnx_combine(m, "Mul", x, apply(m, "Sigmoid", x));
}

/* x (1 + erf(x / sqrt 2)) / 2, in the order that runtimes know and fuse. */
static cv_onnx_value gelu(cv_onnx_model *m, cv_onnx_value x)
{
    cv_onnx_value scaled = cv_onnx_combine(m, "Div", x, real_value(cv_onnx_scalar(m, CV_ONNX_FLOAT, M_SQRT2)));
    cv_onnx_value twice_the_share = add_to_parts(m, apply(m, "Erf", scaled), 1);
    return cv_onnx_times(m, cv_onnx_combine(m, "Mul", x, twice_the_share), 0.5);
}

/* x sigmoid(linear x + cubic x^3), as cv_gelu_tanh derives. */
static cv_onnx_value gelu_tanh(cv_onnx_model *m, cv_onnx_value x)
{
    const double linear = 2 * M_2_SQRTPI * M_SQRT1_2;
    const double cubic = 0.044715 * linear;

    cv_onnx_value slope = add_to_parts(m, cv_onnx_times(m, cv_onnx_combine(m, "Mul", x, x), cubic), linear);
    cv_onnx_value gate = apply(m, "Sigmoid", cv_onnx_combine(m, "Mul", x, slope));
    return cv_onnx_combine(m, "Mul", x, gate);
}

/* The table */

/* A row has `lower`, `of_one_value` or `serves_gradients`. */
typedef struct {
    cv_onnx_value (*lower)(cv_onnx_model *m, const call *c);
    const char *op; /* for a `lower` that serves several functions */
    cv_onnx_value (*of_one_value)(cv_onnx_model *m, cv_onnx_value x);
    bool serves_gradients;
} function_row;

#define GRADIENT_ROW(X, number, ...) [number##_GRAD] = {.serves_gradients = true},

/* clang-format off */
static const function_row functions[CV_MAP_COUNT] = {
    [CV_MAP_FILL] = {fill},
    [CV_MAP_IDENTITY] = {identity},
    [CV_MAP_DETACH] = {identity},
    [CV_MAP_TO_COMPLEX] = {to_complex},
    [CV_MAP_REAL] = {real_part},
    [CV_MAP_COMPLEX] = {from_parts},
    [CV_MAP_CONJ] = {.of_one_value = cv_onnx_conj},

    [CV_MAP_PLUS] = {with_constant, "Add"},
    [CV_MAP_TIMES] = {times},
    [CV_MAP_TURN] = {turn},
    [CV_MAP_ADD] = {on_both, "Add"},
    [CV_MAP_SUB] = {on_both, "Sub"},
    [CV_MAP_SCALE] = {on_both, "Mul"},
    [CV_MAP_DIVIDE] = {on_both, "Div"},
    [CV_MAP_MUL] = {multiply},
    [CV_MAP_MUL_CONJ] = {multiply_by_conj},
    [CV_MAP_DOT] = {dot},

    [CV_MAP_ABS] = {.of_one_value = cv_onnx_abs},
    [CV_MAP_ABS2] = {.of_one_value = abs2},
    [CV_MAP_ANGLE] = {.of_one_value = cv_onnx_angle},
    [CV_MAP_SIGN] = {.of_one_value = cv_onnx_sign},

    [CV_MAP_EQUAL] = {compare, "Equal"},
    [CV_MAP_LESS] = {compare, "Less"},
    [CV_MAP_LESS_OR_EQUAL] = {compare, "LessOrEqual"},
    [CV_MAP_IS_ZERO] = {compare_with_zero, "Equal"},
    [CV_MAP_QUADRANT] = {compare_with_zero, "Greater"},
    [CV_MAP_KEEP] = {keep},
    [CV_MAP_FLOOR] = {on_parts, "Floor"},
    [CV_MAP_MAXIMUM] = {on_both, "Max"},
    [CV_MAP_MINIMUM] = {on_both, "Min"},
    [CV_MAP_AT_LEAST] = {with_constant, "Max"},
    [CV_MAP_AT_MOST] = {with_constant, "Min"},

    [CV_MAP_EXP] = {on_parts, "Exp"},
    [CV_MAP_COMPLEX_EXP] = {.of_one_value = complex_exp},
    [CV_MAP_LOG] = {on_parts, "Log"},
    [CV_MAP_LOG10] = {.of_one_value = logarithm_to_ten},
    [CV_MAP_LOG1P] = {.of_one_value = logarithm_of_one_plus},
    [CV_MAP_SQRT] = {on_parts, "Sqrt"},
    [CV_MAP_COMPLEX_SQRT] = {.of_one_value = cv_onnx_complex_sqrt},
    [CV_MAP_POWER] = {on_both, "Pow"},
    [CV_MAP_POWER_OF] = {with_constant, "Pow"},
    [CV_MAP_SIN] = {.of_one_value = sine},
    [CV_MAP_COS] = {.of_one_value = cosine},

    [CV_MAP_CARDIOID] = {.of_one_value = cv_onnx_cardioid},
    [CV_MAP_ELU] = {with_alpha, "Elu"},
    [CV_MAP_GELU] = {.of_one_value = gelu},
    [CV_MAP_GELU_TANH] = {.of_one_value = gelu_tanh},
    [CV_MAP_LEAKY_RELU] = {with_alpha, "LeakyRelu"},
    [CV_MAP_RELU] = {on_parts, "Relu"},
    [CV_MAP_SIGMOID] = {.of_one_value = sigmoid},
    [CV_MAP_SILU] = {.of_one_value = silu},
    [CV_MAP_SOFTPLUS] = {on_parts, "Softplus"},
    [CV_MAP_TANH] = {on_parts, "Tanh"},

    [CV_MAP_POWER_SLOPE] = {.serves_gradients = true},
    [CV_MAP_SHARE] = {.serves_gradients = true},
    CV_LAYER_FUNCTIONS(GRADIENT_ROW, _)
    CV_INNER_FUNCTIONS(GRADIENT_ROW, _)
};
/* clang-format on */

bool cv_onnx_knows_function(cv_map_function function)
{
    const function_row *row = &functions[function];
    return row->lower || row->of_one_value || row->serves_gradients;
}

static cv_onnx_value aligned_input(cv_onnx_translation *t, const cv_node *node, int index)
{
    cv_value x = node->in[index];
    if (!x)
        return (cv_onnx_value){0};
    return cv_onnx_align(t->model, cv_onnx_operand(t, x), x->shape, node->out[0]->shape);
}

static cv_onnx_value lower_map(cv_onnx_translation *t, const cv_node *node)
{
    const cv_map *map = node->attributes;
    const function_row *row = &functions[map->function];

    call c = {.translation = t, .node = node, .op = row->op, .k = map->constant};
    c.a = aligned_input(t, node, 0);
    c.b = aligned_input(t, node, 1);

    if (row->of_one_value)
        return row->of_one_value(t->model, c.a);
    if (row->lower)
        return row->lower(t->model, &c);
    return cv_onnx_refuse(t, "one of its functions has no lowering");
}

const cv_onnx_lowering cv_onnx_elementwise_lowerings[] = {{"map", lower_map}, {0}};
