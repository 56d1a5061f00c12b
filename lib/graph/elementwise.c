/* Recording elementwise functions, and their adjoints. */
#include "graph/internal.h"

/* The functions whose gradient is another function, of their input and dy. */
static const cv_map_function gradient_functions[CV_MAP_COUNT] = {
    [CV_MAP_SIGN] = CV_MAP_SIGN_GRAD,
    [CV_MAP_RELU] = CV_MAP_RELU_GRAD,
    [CV_MAP_CARDIOID] = CV_MAP_CARDIOID_GRAD,
    [CV_MAP_ANGLE] = CV_MAP_ANGLE_GRAD,
    [CV_MAP_SQRT] = CV_MAP_SQRT_GRAD,
    [CV_MAP_LEAKY_RELU] = CV_MAP_LEAKY_RELU_GRAD,
    [CV_MAP_ELU] = CV_MAP_ELU_GRAD,
    [CV_MAP_GELU] = CV_MAP_GELU_GRAD,
    [CV_MAP_GELU_TANH] = CV_MAP_GELU_TANH_GRAD,
    [CV_MAP_SILU] = CV_MAP_SILU_GRAD,
    [CV_MAP_SIGMOID] = CV_MAP_SIGMOID_GRAD,
    [CV_MAP_TANH] = CV_MAP_TANH_GRAD,
};

static cv_value first_input_gradient(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_value a = record->in[0];
    cv_map gradient = record->op.map;
    gradient.function = gradient_functions[gradient.function];
    if (gradient.function)
        return cv_op_map(g, gradient, a, cv_graph_recall(g, a), dy);
    switch (record->op.map.function) {
    case CV_MAP_IDENTITY:
    case CV_MAP_PLUS:
    case CV_MAP_ADD:
    case CV_MAP_SUB:
        return dy;
    case CV_MAP_COMPLEX:
    case CV_MAP_TO_COMPLEX:
        return cv_op_unary(g, CV_MAP_REAL, dy);
    case CV_MAP_REAL:
        return cv_op_promote(g, dy);
    case CV_MAP_TURN:
        return cv_op_times_i(g, dy, -record->op.map.constant);
    case CV_MAP_TIMES:
        return cv_op_times(g, dy, record->op.map.constant);
    case CV_MAP_SCALE:
        return cv_op_binary(g, CV_MAP_SCALE, dy, record->in[1]);
    case CV_MAP_DOT:
        return cv_op_binary(g, CV_MAP_SCALE, record->in[1], dy);
    case CV_MAP_EXP:
        return cv_op_binary(g, CV_MAP_SCALE, dy, record->out[0]);
    case CV_MAP_ABS:
        return cv_op_binary(g, CV_MAP_SCALE, cv_op_unary(g, CV_MAP_SIGN, cv_graph_recall(g, a)), dy);
    case CV_MAP_ABS2:
        return cv_op_times(g, cv_op_binary(g, CV_MAP_SCALE, cv_graph_recall(g, a), dy), 2);
    case CV_MAP_MUL:
        return cv_op_binary(g, CV_MAP_MUL_CONJ, dy, record->in[1]);
    case CV_MAP_MUL_CONJ:
        return cv_op_binary(g, CV_MAP_MUL, dy, record->in[1]);
    case CV_MAP_DIVIDE:
        return cv_op_binary(g, CV_MAP_DIVIDE, dy, record->in[1]);
    case CV_MAP_CONJ:
        return cv_op_unary(g, CV_MAP_CONJ, dy);
    case CV_MAP_LOG1P:
        return cv_op_binary(g, CV_MAP_DIVIDE, dy, cv_op_plus(g, a, 1));
    case CV_MAP_SOFTPLUS:
        return cv_op_binary(g, CV_MAP_SCALE, dy, cv_op_unary(g, CV_MAP_SIGMOID, a));
    default:
        return cv_graph_refuse(g, "%s has no gradient", cv_map_signatures[record->op.map.function].name);
    }
}

static cv_value second_input_gradient(cv_graph *g, const cv_record *record, cv_value dy)
{
    switch (record->op.map.function) {
    case CV_MAP_ADD:
        return dy;
    case CV_MAP_SUB:
        return cv_op_times(g, dy, -1);
    case CV_MAP_SCALE:
        return cv_op_binary(g, CV_MAP_DOT, dy, record->in[0]);
    case CV_MAP_DOT:
        return cv_op_binary(g, CV_MAP_SCALE, record->in[0], dy);
    case CV_MAP_MUL:
        return cv_op_binary(g, CV_MAP_MUL_CONJ, dy, record->in[0]);
    case CV_MAP_MUL_CONJ:
        return cv_op_binary(g, CV_MAP_MUL_CONJ, record->in[0], dy);
    case CV_MAP_DIVIDE:
        return cv_op_times(g, cv_op_div(g, cv_op_binary(g, CV_MAP_DOT, dy, record->out[0]), record->in[1]), -1);
    case CV_MAP_COMPLEX:
        return cv_op_imag(g, dy);
    default:
        return cv_graph_refuse(g, "%s has no gradient", cv_map_signatures[record->op.map.function].name);
    }
}

static void map_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    if (cv_needs_gradient(record->in[0]))
        cv_graph_accumulate(g, record->in[0], first_input_gradient(g, record, dy));
    if (cv_needs_gradient(record->in[1]))
        cv_graph_accumulate(g, record->in[1], second_input_gradient(g, record, dy));
}

cv_value cv_op_map(cv_graph *g, cv_map map, cv_value like, cv_value a, cv_value b)
{
    const cv_map_signature *signature = &cv_map_signatures[map.function];
    cv_type type = *like;
    cv_record record = {.op = {.kind = CV_OP_MAP, .map = map}, .in = {a, b}};
    record.adjoint = map.function == CV_MAP_EQUAL || map.function == CV_MAP_QUADRANT ? NULL : map_adjoint;
    for (int i = 0; i < 2 && record.in[i]; i++)
        if (cv_slot_is_complex(signature->inputs[i], map.is_complex) != (record.in[i]->dtype == CV_C64))
            return cv_graph_refuse(g, "%s cannot take a %s input", signature->name, cv_dtype_name(record.in[i]->dtype));
    type.dtype = cv_slot_is_complex(signature->result, map.is_complex) ? CV_C64 : CV_F32;
    return cv_graph_record(g, record, type);
}

cv_value cv_op_unary_with(cv_graph *g, cv_map_function function, cv_value x, double constant)
{
    return cv_op_map(g, (cv_map){function, x->dtype == CV_C64, (float)constant}, x, x, NULL);
}

cv_value cv_op_unary(cv_graph *g, cv_map_function function, cv_value x)
{
    return cv_op_unary_with(g, function, x, 0);
}

cv_value cv_op_plus(cv_graph *g, cv_value x, double constant)
{
    return cv_op_unary_with(g, CV_MAP_PLUS, x, constant);
}

cv_value cv_op_times(cv_graph *g, cv_value x, double constant)
{
    return constant == 1 ? x : cv_op_unary_with(g, CV_MAP_TIMES, x, constant);
}

cv_value cv_op_times_i(cv_graph *g, cv_value x, double constant)
{
    return cv_op_map(g, (cv_map){CV_MAP_TURN, true, (float)constant}, x, cv_op_promote(g, x), NULL);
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

cv_value cv_op_random(cv_graph *g, cv_draw draw, cv_type like)
{
    if (!g->keys)
        g->keys = cv_graph_add_input(g, CV_C64, (cv_shape){0});
    like.scope = CV_ROWS;
    return cv_graph_record(g, (cv_record){.op = {.kind = CV_OP_RANDOM, .draw = draw}, .in = {g->keys}}, like);
}

cv_value cv_op_fill(cv_graph *g, cv_shape shape, double constant)
{
    return cv_op_map(g, (cv_map){CV_MAP_FILL, false, (float)constant}, &(cv_type){CV_F32, CV_ROWS, false, shape}, NULL,
                     NULL);
}

/* Shapes line up at their last axes, as in NumPy. */
static bool broadcast(cv_shape a, cv_shape b, cv_shape *both)
{
    both->ndim = (int)cv_max(a.ndim, b.ndim);
    for (int back = 1; back <= both->ndim; back++) {
        int64_t m = back <= a.ndim ? a.dim[a.ndim - back] : 1, n = back <= b.ndim ? b.dim[b.ndim - back] : 1;
        if (m != n && m != 1 && n != 1)
            return false;
        both->dim[both->ndim - back] = cv_max(m, n);
    }
    return true;
}

cv_value cv_op_binary(cv_graph *g, cv_map_function function, cv_value a, cv_value b)
{
    cv_type type = {.scope = a->scope == CV_ROWS || b->scope == CV_ROWS ? CV_ROWS : CV_SHARED};
    if (!broadcast(a->shape, b->shape, &type.shape))
        return cv_graph_refuse(g, "the shapes %s and %s do not broadcast", cv_shape_text(a->shape).text,
                               cv_shape_text(b->shape).text);
    bool a_is_whole = a->scope == type.scope && cv_shape_equal(a->shape, type.shape);
    type.channels_last = (a_is_whole ? a : b)->channels_last;
    bool is_complex = a->dtype == CV_C64;
    if (cv_map_signatures[function].inputs[1] == CV_SLOT_T && a->dtype != b->dtype) {
        a = cv_op_promote(g, a);
        b = cv_op_promote(g, b);
        is_complex = true;
    }
    a = cv_op_conform(g, a, type);
    b = cv_op_conform(g, b, type);
    return cv_op_map(g, (cv_map){function, is_complex, 0}, a, a, b);
}

cv_value cv_op_mul(cv_graph *g, cv_value a, cv_value b)
{
    if (a->dtype == CV_C64 && b->dtype == CV_C64)
        return cv_op_binary(g, CV_MAP_MUL, a, b);
    return b->dtype == CV_C64 ? cv_op_binary(g, CV_MAP_SCALE, b, a) : cv_op_binary(g, CV_MAP_SCALE, a, b);
}

/* By way of b's sign and modulus, so that no square overflows. */
cv_value cv_op_div(cv_graph *g, cv_value a, cv_value b)
{
    if (b->dtype != CV_C64)
        return cv_op_binary(g, CV_MAP_DIVIDE, a, b);
    cv_value turned = cv_op_binary(g, CV_MAP_MUL_CONJ, a, cv_op_unary(g, CV_MAP_SIGN, b));
    return cv_op_binary(g, CV_MAP_DIVIDE, turned, cv_op_unary(g, CV_MAP_ABS, b));
}
