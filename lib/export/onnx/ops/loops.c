/* `map`, whose entries become rows, and `scan`, which becomes a Loop. ops/loop/loop.h draws a scan's ops:
 *
 *   count    opens the body, whose first input counts the turns
 *   take     of the input, a Gather by the turn; of the history, the state that the Loop carries
 *   put      closes the body and adds the Loop. It stands for the states after each turn, without the first. */
#include "export/onnx/lowering.h"

static cv_onnx_value lower_regroup(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_give_all_rows(t, node->out[0]);
    cv_onnx_value x = cv_onnx_operand_in_rows(t, node->in[0]);
    return cv_onnx_regroup(t->model, x, cv_onnx_lengths(-1, node->out[0]->shape));
}

static cv_onnx_value lower_own_view(cv_onnx_translation *t, const cv_node *node)
{
    return cv_onnx_operand(t, node->in[0]);
}

/* The result is the index of the turn's entry. */
static cv_onnx_value lower_count(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_model *m = t->model;
    const cv_loop *loop = node->attributes;

    t->scan = (cv_onnx_scan){.body = cv_onnx_add_body(m)};
    cv_onnx_tensor *turn = cv_onnx_add_input(m, t->scan.body, (cv_onnx_port){.type = CV_ONNX_INT64});
    t->scan.goes_on = cv_onnx_add_input(m, t->scan.body, (cv_onnx_port){.type = CV_ONNX_BOOL});

    if (loop->is_reversed)
        turn = cv_onnx_binary(m, "Sub", cv_onnx_scalar(m, CV_ONNX_INT64, loop->turns - 1), turn);
    return (cv_onnx_value){turn};
}

static cv_onnx_port port_of_state(cv_value state)
{
    return (cv_onnx_port){.type = CV_ONNX_FLOAT, .shape = cv_onnx_lengths(CV_ONNX_ANY_LENGTH, state->shape)};
}

static cv_onnx_value carry_state(cv_onnx_translation *t, cv_value like)
{
    cv_onnx_scan *scan = &t->scan;
    if (scan->state.re)
        return scan->state;

    scan->state.re = cv_onnx_add_input(t->model, scan->body, port_of_state(like));
    if (like->dtype == CV_C64)
        scan->state.im = cv_onnx_add_input(t->model, scan->body, port_of_state(like));
    return scan->state;
}

static cv_onnx_value lower_take(cv_onnx_translation *t, const cv_node *node)
{
    bool is_of_history = !cv_onnx_maker(node->in[0], "own_view");
    if (is_of_history) {
        cv_onnx_give_all_rows(t, node->out[0]);
        return carry_state(t, node->out[0]);
    }

    cv_onnx_value sequence = cv_onnx_operand(t, node->in[0]);
    return cv_onnx_gather(t->model, sequence, 1, cv_onnx_operand(t, node->in[1]).re);
}

static void add_state_as_output(cv_onnx_translation *t, cv_value like, cv_onnx_value state)
{
    cv_onnx_add_output(t->model, t->scan.body, port_of_state(like), state.re);
    if (state.im)
        cv_onnx_add_output(t->model, t->scan.body, port_of_state(like), state.im);
}

/* The body gives the next state twice: to be carried, and to be stacked. */
static void close_body(cv_onnx_translation *t, cv_value next)
{
    carry_state(t, next); /* even if the layers do not read it */
    cv_onnx_add_output(t->model, t->scan.body, (cv_onnx_port){.type = CV_ONNX_BOOL}, t->scan.goes_on);

    cv_onnx_value state = cv_onnx_operand_in_rows(t, next);
    add_state_as_output(t, next, state);
    add_state_as_output(t, next, state);
}

/* From (turns, rows, ...) in the order of the turns, to (rows, turns, ...) in that of the entries. */
static cv_onnx_value in_order_of_entries(cv_onnx_model *m, cv_onnx_value stacked, const cv_loop *loop, cv_shape state)
{
    if (loop->is_reversed)
        stacked = cv_onnx_slice(m, stacked, 0, -1, INT64_MIN, -1);

    cv_onnx_list order = {.count = 2 + state.ndim, .at = {1, 0}};
    for (int axis = 2; axis < order.count; axis++)
        order.at[axis] = axis;
    cv_onnx_value states = cv_onnx_transpose(m, stacked, order);

    /* Shape inference does not know how many turns a Loop takes. */
    return cv_onnx_reshape(m, states, cv_shape_in_rows(loop->turns, state));
}

static cv_onnx_value lower_put(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_model *m = t->model;
    const cv_loop *loop = node->loop->attributes;
    cv_value next = node->in[1];
    close_body(t, next);

    /* The history starts as the first state, padded. */
    cv_value first = cv_info(node->in[0])->maker->in[0];
    cv_onnx_value initial = cv_onnx_reshape(m, cv_onnx_operand_in_rows(t, first), next->shape);

    cv_onnx_node repeat = {"Loop", .attributes = {{"body", CV_ONNX_GRAPH, .graph = t->scan.body}}};
    repeat.in[0] = cv_onnx_scalar(m, CV_ONNX_INT64, loop->turns);
    repeat.in[1] = cv_onnx_scalar(m, CV_ONNX_BOOL, true);
    repeat.in[2] = initial.re;
    repeat.in[3] = initial.im;

    int parts = cv_dtype_parts(next->dtype);
    const cv_onnx_node *added = cv_onnx_add_many(m, repeat, 2 * parts);
    cv_onnx_value stacked = {added->out[parts], added->out[parts + 1]};

    cv_onnx_give_all_rows(t, node->out[0]);
    return in_order_of_entries(m, stacked, loop, next->shape);
}

const cv_onnx_lowering cv_onnx_loop_lowerings[] = {
    {"regroup", lower_regroup}, {"own_view", lower_own_view}, {"count", lower_count},
    {"take", lower_take},       {"put", lower_put},           {0},
};
