/* A recurrence as ONNX's own RNN, GRU or LSTM.
 *
 * A complex one of H units is a real one of 2 H, whose state is (Re h, Im h). A complex weight then becomes
 *
 *     [Re W  -Im W]    which gives the real parts of the products,
 *     [Im W   Re W]    and their imaginary parts.
 *
 * tanh acts on each part, so what goes into it takes rows of both halves. A gate is the sigmoid of the real part, and
 * scales both parts of a unit, so it takes its rows of the upper half twice. ops/recurrence/cells.h has the formulas.
 */
#include "ops/recurrence/recurrence.h"
#include "export/onnx/lowering.h"
#include "ops/map/map.h"

static const struct {
    const char *op;
    int order[CV_MOST_GATES]; /* which of PyTorch's blocks of H rows each of ONNX's is */
    int squashed;             /* PyTorch's block that goes into tanh */
} cells[] = {
    [CV_CELL_RNN] = {"RNN", .order = {0}, .squashed = 0},
    [CV_CELL_GRU] = {"GRU", .order = {CV_GRU_Z, CV_GRU_R, CV_GRU_N}, .squashed = CV_GRU_N},
    [CV_CELL_LSTM] = {"LSTM", .order = {CV_LSTM_I, CV_LSTM_O, CV_LSTM_F, CV_LSTM_G}, .squashed = CV_LSTM_G},
};

/* For each row that ONNX's operator has, the row of the real matrix above. An axis in front counts one direction. */
static cv_onnx_tensor *choose_rows(cv_onnx_model *m, const cv_recurrence *op)
{
    const int gates = cv_cell_gates(op->cell);
    const int64_t count = gates * op->parts * op->hidden;
    int32_t *rows = cv_onnx_alloc(m, count, sizeof *rows);

    for (int64_t i = 0; rows && i < count; i++) {
        int64_t unit = i % op->hidden;
        int64_t part = i / op->hidden % op->parts;
        int block = cells[op->cell].order[i / (op->hidden * op->parts)];
        int64_t half = block == cells[op->cell].squashed ? part : 0;
        rows[i] = (int32_t)((half * gates + block) * op->hidden + unit);
    }
    return cv_onnx_constant(m, CV_ONNX_INT32, (cv_onnx_list){2, {1, count}}, rows);
}

/* The real parts, and then along that axis any imaginary ones. */
static cv_onnx_value side_by_side(cv_onnx_model *m, cv_onnx_value z, int axis)
{
    if (!z.im)
        return z;
    return cv_onnx_concat(m, (cv_onnx_value){z.re}, (cv_onnx_value){z.im}, axis);
}

static cv_onnx_tensor *real_weight(cv_onnx_translation *t, cv_value logical, cv_onnx_tensor *rows)
{
    cv_onnx_model *m = t->model;
    cv_onnx_value weight = cv_onnx_weight(t, logical);
    if (weight.im)
        weight = cv_onnx_concat(m, weight, cv_onnx_times_i(m, weight), 1);
    return cv_onnx_gather(m, side_by_side(m, weight, 0), 0, rows).re;
}

static cv_onnx_value real_bias(cv_onnx_translation *t, cv_value logical, cv_onnx_tensor *rows)
{
    cv_onnx_value bias = side_by_side(t->model, cv_onnx_weight(t, logical), 0);
    return cv_onnx_gather(t->model, bias, 0, rows);
}

/* ONNX's operators make the products with the input themselves, so they need what went into those. */
typedef struct {
    cv_value x, weight;
    cv_value bias; /* NULL if there is none */
} projection;

static bool find_projection(const cv_node *recurrence, projection *found)
{
    cv_value product = recurrence->in[0];
    if (recurrence->in[2]) {
        const cv_node *sum = cv_onnx_maker(product, "map");
        if (!sum || ((const cv_map *)sum->attributes)->function != CV_MAP_ADD)
            return false;
        product = sum->in[0];
        found->bias = sum->in[1];
    }

    const cv_node *linear = cv_onnx_maker(product, "gemm");
    if (!linear)
        return false;
    found->x = linear->in[0];
    found->weight = linear->in[1];
    return true;
}

/* From (rows, sequences, steps, features) to (steps, all sequences, parts features). */
static cv_onnx_tensor *steps_first(cv_onnx_translation *t, const cv_recurrence *op, cv_value input)
{
    cv_onnx_model *m = t->model;
    cv_onnx_value x = side_by_side(m, cv_onnx_operand(t, input), 3);
    x = cv_onnx_regroup(m, x, (cv_onnx_list){3, {-1, op->steps, op->parts * input->shape.dim[2]}});
    return cv_onnx_transpose(m, x, (cv_onnx_list){3, {1, 0, 2}}).re;
}

/* From (steps, 1, all sequences, parts H) to (rows, sequences, steps, H). */
static cv_onnx_value rows_first(cv_onnx_model *m, const cv_recurrence *op, cv_onnx_tensor *states)
{
    cv_onnx_value y = cv_onnx_transpose(m, (cv_onnx_value){states}, (cv_onnx_list){4, {2, 1, 0, 3}});
    y = cv_onnx_regroup(m, y, (cv_onnx_list){4, {-1, op->sequences, op->steps, op->parts * op->hidden}});
    if (op->parts == 1)
        return y;

    const cv_onnx_node *halves = cv_onnx_add_many(m, (cv_onnx_node){"Split", {y.re}, {{"axis", .integer = 3}}}, 2);
    return (cv_onnx_value){halves->out[0], halves->out[1]};
}

static cv_onnx_value lower_recurrence(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_model *m = t->model;
    const cv_recurrence *op = node->attributes;
    projection input = {0};
    if (!find_projection(node, &input))
        return cv_onnx_refuse(t, "its recurrence does not follow a linear map");

    cv_onnx_node sweep = {cells[op->cell].op};
    sweep.attributes[0] = (cv_onnx_attribute){"hidden_size", .integer = op->parts * op->hidden};
    sweep.attributes[1] =
        (cv_onnx_attribute){"direction", CV_ONNX_TEXT, .text = op->is_reversed ? "reverse" : "forward"};
    if (op->cell == CV_CELL_GRU)
        sweep.attributes[2] = (cv_onnx_attribute){"linear_before_reset", .integer = true};

    cv_onnx_tensor *rows = choose_rows(m, op);
    sweep.in[0] = steps_first(t, op, input.x);
    sweep.in[1] = real_weight(t, input.weight, rows);
    sweep.in[2] = real_weight(t, node->in[1], rows);
    if (input.bias) {
        cv_onnx_value of_input = real_bias(t, input.bias, rows);
        cv_onnx_value of_state = real_bias(t, node->in[2], rows);
        sweep.in[3] = cv_onnx_concat(m, of_input, of_state, 1).re;
    }
    return rows_first(m, op, cv_onnx_add(m, sweep));
}

const cv_onnx_lowering cv_onnx_recurrence_lowerings[] = {{"recurrence", lower_recurrence}, {0}};
