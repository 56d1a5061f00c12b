#include "ops/map/map.h"
#include "ir/ir.h"
#include "ops/copy/broadcast.h"
#include "ops/copy/sums.h"
#include "ops/copy/view.h"
#include "ops/flops.h"
#include "ops/list.h"

#include <assert.h>

#define SIGNATURE(number, formula, result, first, second) \
    [number] = {#number, CV_DOMAIN_##result, {CV_DOMAIN_##first, CV_DOMAIN_##second}},
const cv_map_signature cv_map_signatures[CV_MAP_COUNT] = {CV_MAPS(SIGNATURE)};

/* Recording */

static cv_dtype dtype_of(cv_domain field, cv_map map)
{
    return cv_domain_is_complex(field, map.is_complex) ? CV_C64 : CV_F32;
}

/* `like` gives the result's scope and shape. */
static cv_value record(cv_graph *g, cv_map map, cv_type like, cv_value a, cv_value b)
{
    const cv_map_signature *signature = &cv_map_signatures[map.function];
    cv_node node = {.op = &cv_map_op, .attributes = &map, .in = {a, b}};
    for (int i = 0; i < CV_COUNT(signature->inputs) && node.in[i]; i++) {
        cv_dtype given = node.in[i]->dtype;
        if (given != dtype_of(signature->inputs[i], map))
            return cv_graph_refuse(g, "%s cannot take a %s input", signature->name, cv_dtype_name(given));
    }

    like.dtype = dtype_of(signature->result, map);
    return cv_graph_record(g, node, like);
}

cv_value cv_op_unary_with(cv_graph *g, cv_map_function function, cv_value x, double constant)
{
    cv_map map = {.function = function, .is_complex = x->dtype == CV_C64, .constant = (float)constant};
    return record(g, map, *x, x, NULL);
}

cv_value cv_op_unary(cv_graph *g, cv_map_function function, cv_value x)
{
    return cv_op_unary_with(g, function, x, 0);
}

cv_value cv_op_binary(cv_graph *g, cv_map_function function, cv_value a, cv_value b)
{
    cv_type like = {.scope = a->scope == CV_SHARED ? b->scope : a->scope};
    if (!cv_broadcast_shapes(a->shape, b->shape, &like.shape))
        return cv_graph_refuse(g, "the shapes %s and %s do not broadcast", cv_shape_text(a->shape).text,
                               cv_shape_text(b->shape).text);

    /* A number is repeated last of all, in the type and the layout that are wanted. */
    if (a->scope == like.scope && cv_shape_equal(a->shape, like.shape))
        b = cv_repeated_number(b);

    bool needs_one_dtype = cv_map_signatures[function].inputs[1] == CV_DOMAIN_T;
    if (needs_one_dtype && a->dtype != b->dtype) {
        a = cv_op_promote(g, a);
        b = cv_op_promote(g, b);
    }
    return record(g, (cv_map){.function = function, .is_complex = a->dtype == CV_C64}, like, a, b);
}

cv_value cv_op_fill(cv_graph *g, cv_shape shape, double constant)
{
    cv_map map = {.function = CV_MAP_FILL, .constant = (float)constant};
    return record(g, map, (cv_type){.scope = CV_ROWS, .shape = shape}, NULL, NULL);
}

cv_value cv_op_ramp(cv_graph *g, double start, double step, int64_t count)
{
    float *numbers = cv_graph_alloc(g, count, sizeof *numbers);
    if (!numbers)
        return cv_graph_give_up(g);

    for (int64_t i = 0; i < count; i++)
        numbers[i] = (float)(start + step * (double)i);
    return cv_graph_add_constant(g, CV_F32, (cv_shape){1, {count}}, numbers);
}

cv_value cv_append_fill(cv_graph *g, cv_type type, double constant)
{
    assert(g->is_laid_out);
    cv_map map = {.function = CV_MAP_FILL, .is_complex = type.dtype == CV_C64, .constant = (float)constant};
    return cv_graph_append(g, (cv_node){.op = &cv_map_op, .attributes = &map}, type);
}

/* Arithmetic */

cv_value cv_op_add(cv_graph *g, cv_value a, cv_value b)
{
    return cv_op_binary(g, CV_MAP_ADD, a, b);
}

cv_value cv_op_sub(cv_graph *g, cv_value a, cv_value b)
{
    return cv_op_binary(g, CV_MAP_SUB, a, b);
}

cv_value cv_op_mul(cv_graph *g, cv_value a, cv_value b)
{
    if (b->dtype != CV_C64)
        return cv_op_binary(g, CV_MAP_SCALE, a, b);
    if (a->dtype != CV_C64)
        return cv_op_binary(g, CV_MAP_SCALE, b, a);
    return cv_op_binary(g, CV_MAP_MUL, a, b);
}

/* a / b = a conj(sign b) / |b|, in which no square can overflow. */
cv_value cv_op_div(cv_graph *g, cv_value a, cv_value b)
{
    if (b->dtype != CV_C64)
        return cv_op_binary(g, CV_MAP_DIVIDE, a, b);

    cv_value turned = cv_op_binary(g, CV_MAP_MUL_CONJ, a, cv_op_unary(g, CV_MAP_SIGN, b));
    return cv_op_binary(g, CV_MAP_DIVIDE, turned, cv_op_unary(g, CV_MAP_ABS, b));
}

cv_value cv_op_plus(cv_graph *g, cv_value x, double constant)
{
    return cv_op_unary_with(g, CV_MAP_PLUS, x, constant);
}

cv_value cv_op_times(cv_graph *g, cv_value x, double constant)
{
    if (constant == 1)
        return x;
    return cv_op_unary_with(g, CV_MAP_TIMES, x, constant);
}

cv_value cv_op_times_i(cv_graph *g, cv_value x, double constant)
{
    return cv_op_unary_with(g, CV_MAP_TURN, cv_op_promote(g, x), constant);
}

cv_value cv_op_promote(cv_graph *g, cv_value x)
{
    return x->dtype == CV_C64 ? x : cv_op_unary(g, CV_MAP_TO_COMPLEX, x);
}

cv_value cv_op_real(cv_graph *g, cv_value x)
{
    return x->dtype == CV_C64 ? cv_op_unary(g, CV_MAP_REAL, x) : x;
}

cv_value cv_op_imag(cv_graph *g, cv_value x)
{
    return cv_op_real(g, cv_op_times_i(g, x, -1));
}

cv_value cv_op_conj(cv_graph *g, cv_value x)
{
    return x->dtype == CV_C64 ? cv_op_unary(g, CV_MAP_CONJ, x) : x;
}

cv_value cv_op_mean(cv_graph *g, cv_value x, unsigned axes)
{
    cv_value sum = cv_op_sum(g, x, axes);
    return cv_op_times(g, sum, (double)cv_shape_count(sum->shape) / (double)cv_shape_count(x->shape));
}

/* Laying out */

/* The result lies as the first input does, unless that has to be copied anyway to broadcast it. */
static cv_value lay_out(cv_graph *g, const cv_node *node)
{
    cv_node primitive = *node;
    cv_type result = *node->out[0];
    cv_value a = node->in[0];
    cv_value b = node->in[1];

    if (a && !b)
        result.channels_last = a->channels_last;

    if (a && b) {
        bool a_is_whole = a->scope == result.scope && cv_shape_equal(a->shape, result.shape);
        result.channels_last = a_is_whole ? a->channels_last : b->channels_last;
        primitive.in[0] = cv_conform(g, a, result);
        primitive.in[1] = cv_conform(g, b, result);
    }
    return cv_graph_append(g, primitive, result);
}

/* The adjoint. Where y = f(a) is holomorphic, da = dy conj(f'(a)). For a real y, da = dy (dy/dRe a + i dy/dIm a). */

#define GRADIENT_ROW(X, number, ...) [number] = number##_GRAD,

/* 0 where a function has no formula for its gradient. */
static const cv_map_function gradient_functions[CV_MAP_COUNT] = {CV_LAYER_FUNCTIONS(GRADIENT_ROW, _)
                                                                     CV_INNER_FUNCTIONS(GRADIENT_ROW, _)};

static cv_value refuse_gradient(cv_graph *g, const cv_map *map)
{
    return cv_graph_refuse(g, "%s has no adjoint", cv_op_name(&cv_map_op, (int)map->function).text);
}

/* A rectifier's result has the sign of its input, and the next layer mostly keeps it anyway. So the input need not be
 * kept too, unless it is one that is made again. */
static cv_value decides_gradient(const cv_node *node)
{
    const cv_map *map = node->attributes;
    const cv_node *maker = cv_info(node->in[0])->maker;
    bool input_is_kept = maker && maker->op->recompute != CV_CHEAP_TO_RECOMPUTE;
    return map->function == CV_MAP_RELU && input_is_kept ? node->out[0] : node->in[0];
}

static cv_value first_input_gradient(cv_graph *g, const cv_node *node, cv_value dy)
{
    const cv_map *map = node->attributes;
    cv_value a = node->in[0];
    cv_value b = node->in[1];
    cv_value y = node->out[0];

    if (gradient_functions[map->function]) {
        cv_map gradient = *map;
        gradient.function = gradient_functions[map->function];
        return record(g, gradient, *a, cv_op_allow_recompute(g, decides_gradient(node)), dy);
    }

    switch (map->function) {
    case CV_MAP_IDENTITY:
    case CV_MAP_PLUS:
    case CV_MAP_ADD:
    case CV_MAP_SUB:
        return dy;
    case CV_MAP_COMPLEX:
    case CV_MAP_TO_COMPLEX:
        return cv_op_real(g, dy);
    case CV_MAP_REAL:
        return cv_op_promote(g, dy);
    case CV_MAP_CONJ:
        return cv_op_unary(g, CV_MAP_CONJ, dy);
    case CV_MAP_TURN:
        return cv_op_times_i(g, dy, -map->constant);
    case CV_MAP_TIMES:
        return cv_op_times(g, dy, map->constant);
    case CV_MAP_SCALE:
        return cv_op_binary(g, CV_MAP_SCALE, dy, b);
    case CV_MAP_DOT:
        return cv_op_binary(g, CV_MAP_SCALE, b, dy);
    case CV_MAP_MUL:
        return cv_op_binary(g, CV_MAP_MUL_CONJ, dy, b);
    case CV_MAP_MUL_CONJ:
        return cv_op_binary(g, CV_MAP_MUL, dy, b);
    case CV_MAP_DIVIDE:
        return cv_op_binary(g, CV_MAP_DIVIDE, dy, b);
    case CV_MAP_EXP:
        return cv_op_binary(g, CV_MAP_SCALE, dy, y);
    case CV_MAP_COMPLEX_EXP:
        return cv_op_binary(g, CV_MAP_MUL_CONJ, dy, y);
    case CV_MAP_POWER:
        return cv_op_mul(g, dy, cv_op_binary(g, CV_MAP_POWER_SLOPE, a, b));
    case CV_MAP_KEEP:
        return cv_op_binary(g, CV_MAP_KEEP, dy, b);
    case CV_MAP_MAXIMUM:
        return cv_op_mul(g, dy, cv_op_binary(g, CV_MAP_SHARE, a, b));
    case CV_MAP_MINIMUM:
        return cv_op_mul(g, dy, cv_op_binary(g, CV_MAP_SHARE, b, a));
    case CV_MAP_LOG1P:
        return cv_op_binary(g, CV_MAP_DIVIDE, dy, cv_op_plus(g, a, 1));
    case CV_MAP_SOFTPLUS:
        return cv_op_binary(g, CV_MAP_SCALE, dy, cv_op_unary(g, CV_MAP_SIGMOID, a));
    case CV_MAP_ABS: {
        cv_value sign = cv_op_unary(g, CV_MAP_SIGN, cv_op_allow_recompute(g, a));
        return cv_op_binary(g, CV_MAP_SCALE, sign, dy);
    }
    case CV_MAP_ABS2: {
        cv_value half = cv_op_binary(g, CV_MAP_SCALE, cv_op_allow_recompute(g, a), dy);
        return cv_op_times(g, half, 2);
    }
    default:
        return refuse_gradient(g, map);
    }
}

static cv_value second_input_gradient(cv_graph *g, const cv_node *node, cv_value dy)
{
    const cv_map *map = node->attributes;
    cv_value a = node->in[0];
    cv_value b = node->in[1];
    cv_value y = node->out[0];

    switch (map->function) {
    case CV_MAP_ADD:
        return dy;
    case CV_MAP_SUB:
        return cv_op_times(g, dy, -1);
    case CV_MAP_COMPLEX:
        return cv_op_imag(g, dy);
    case CV_MAP_SCALE:
        return cv_op_binary(g, CV_MAP_DOT, dy, a);
    case CV_MAP_DOT:
        return cv_op_binary(g, CV_MAP_SCALE, a, dy);
    case CV_MAP_MUL:
        return cv_op_binary(g, CV_MAP_MUL_CONJ, dy, a);
    case CV_MAP_MUL_CONJ:
        return cv_op_binary(g, CV_MAP_MUL_CONJ, a, dy);
    case CV_MAP_DIVIDE: {
        /* y = a / b with b real, so db = -Re(dy conj y) / b. */
        cv_value along_y = cv_op_binary(g, CV_MAP_DOT, dy, y);
        return cv_op_times(g, cv_op_div(g, along_y, b), -1);
    }
    case CV_MAP_POWER: {
        /* y = a^b, so db = dy y log a. Where a is 0, y does not change with b, and 1 stands in for a. */
        cv_value base = cv_op_add(g, a, cv_op_unary(g, CV_MAP_IS_ZERO, a));
        cv_value slope = cv_op_mul(g, y, cv_op_unary(g, CV_MAP_LOG, base));
        return cv_op_mul(g, dy, slope);
    }
    case CV_MAP_MAXIMUM:
        return cv_op_mul(g, dy, cv_op_binary(g, CV_MAP_SHARE, b, a));
    case CV_MAP_MINIMUM:
        return cv_op_mul(g, dy, cv_op_binary(g, CV_MAP_SHARE, a, b));
    default:
        return refuse_gradient(g, map);
    }
}

static void adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    const cv_map *map = node->attributes;
    bool second_is_a_condition = map->function == CV_MAP_KEEP;

    if (cv_needs_gradient(g, node->in[0]))
        cv_graph_add_gradient(g, node->in[0], first_input_gradient(g, node, dy));
    if (cv_needs_gradient(g, node->in[1]) && !second_is_a_condition)
        cv_graph_add_gradient(g, node->in[1], second_input_gradient(g, node, dy));
}

static bool has_zero_gradient(const cv_node *node)
{
    const cv_map *map = node->attributes;
    switch (map->function) {
    case CV_MAP_EQUAL:
    case CV_MAP_IS_ZERO:
    case CV_MAP_LESS:
    case CV_MAP_LESS_OR_EQUAL:
    case CV_MAP_QUADRANT:
    case CV_MAP_FLOOR:
    case CV_MAP_DETACH:
        return true;
    default:
        return false;
    }
}

static int function_of(const void *attributes)
{
    const cv_map *map = attributes;
    return (int)map->function;
}

static const char *function_name(int function)
{
    return cv_map_signatures[function].name + strlen("CV_MAP_");
}

const cv_op_def cv_map_op = {
    .name = "map",
    .primitive = CV_OP_MAP,
    .attribute_size = sizeof(cv_map),
    .lay_out = lay_out,
    .adjoint = adjoint,
    .has_zero_gradient = has_zero_gradient,
    .flops = cv_result_numbers,
    .recompute = CV_CHEAP_WITH_ITS_INPUT,
    .is_elementwise = true,
    .function_count = CV_MAP_COUNT,
    .function_of = function_of,
    .function_name = function_name,
};
