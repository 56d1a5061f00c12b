/* The definition of a recurrence: each sequence step by step, with the formulas of cells.h for each hidden unit. */
#include "device/cpu/kernel.h"
#include "ops/list.h"
#include "ops/recurrence/cells.h"

#include <string.h>

typedef struct {
    const cv_recurrence *op;
    const cv_tile *tile;
    int gates, kept;
    int64_t line, before; /* the step, counted through all the sequences; and the one taken last, or -1 */
    cv_complex *memories;
} position;

/* A line of an operand has `numbers` for each unit. */
static float *number_at(const position *at, const void *operand, int64_t line, int numbers, int number, int64_t unit)
{
    return (float *)operand + ((line * numbers + number) * at->op->hidden + unit) * at->op->parts;
}

static cv_complex load(const position *at, const float *from)
{
    return cv_complex_of(from[0], at->op->parts == 2 ? from[1] : 0);
}

static void store(const position *at, float *to, cv_complex z)
{
    to[0] = z.re;
    if (at->op->parts == 2)
        to[1] = z.im;
}

/* One number of the product of the step before with the weight. `numbers` are in that step's line. */
static cv_complex product(const position *at, const void *operand, int numbers, const float *weight, bool is_backward,
                          int64_t column)
{
    const cv_recurrence *op = at->op;
    if (at->before < 0)
        return cv_complex_of(0, 0);

    const float *line = number_at(at, operand, at->before, numbers, 0, 0);
    float sums[2] = {0, 0};
    for (int64_t term = 0; term < numbers * op->hidden * op->parts; term++) {
        for (int part = 0; part < op->parts; part++) {
            float factor = cv_recurrent_factor(op, weight, is_backward, term, column * op->parts + part);
            sums[part] = fmaf(line[term], factor, sums[part]);
        }
    }
    return cv_complex_of(sums[0], sums[1]);
}

static void step_forward(const position *at, int64_t unit)
{
    const cv_tile *tile = at->tile;
    cv_cell_input in = {.memory = at->memories[unit]};
    for (int gate = 0; gate < at->gates; gate++) {
        in.p[gate] = load(at, number_at(at, tile->in[0], at->line, at->gates, gate, unit));
        in.q[gate] = product(at, tile->out[0], 1, tile->in[1], false, gate * at->op->hidden + unit);
        if (tile->in[2])
            in.q[gate] = cv_sum_of(in.q[gate], load(at, number_at(at, tile->in[2], 0, at->gates, gate, unit)));
    }

    cv_cell_output out = {0};
    cv_cell_step(at->op->cell, &in, &out);

    store(at, &at->memories[unit].re, out.memory);
    store(at, number_at(at, tile->out[0], at->line, 1, 0, unit), out.hidden);
    for (int k = 0; k < at->kept; k++)
        store(at, number_at(at, tile->out[1], at->line, at->kept, k, unit), out.kept[k]);
}

static void step_backward(const position *at, int64_t unit)
{
    const cv_tile *tile = at->tile;
    const bool has_two_gradients = cv_cell_has_two_gradients(at->op->cell);
    void *dq = tile->out[has_two_gradients ? 1 : 0];

    cv_cell_output out = {.memory = at->memories[unit]};
    out.hidden = load(at, number_at(at, tile->in[0], at->line, 1, 0, unit));
    out.hidden = cv_sum_of(out.hidden, product(at, dq, at->gates, tile->in[2], true, unit));
    for (int k = 0; k < at->kept; k++)
        out.kept[k] = load(at, number_at(at, tile->in[1], at->line, at->kept, k, unit));

    cv_cell_input in = {0};
    cv_cell_step_grad(at->op->cell, &out, &in);

    store(at, &at->memories[unit].re, in.memory);
    for (int gate = 0; gate < at->gates; gate++) {
        store(at, number_at(at, tile->out[0], at->line, at->gates, gate, unit), in.p[gate]);
        if (has_two_gradients)
            store(at, number_at(at, dq, at->line, at->gates, gate, unit), in.q[gate]);
    }
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const cv_recurrence *op = planned->call->attributes;
    planned->scratch_bytes = op->hidden * sizeof(cv_complex);
    return true;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_recurrence *op = planned->call->attributes;
    const bool is_backward = planned->call->op->primitive == CV_OP_RECURRENCE_GRAD;
    position at = {op, tile, cv_cell_gates(op->cell), cv_cell_kept(op->cell), .memories = tile->scratch};

    for (int64_t sequence = 0; sequence < tile->rows * op->sequences; sequence++) {
        memset(at.memories, 0, planned->scratch_bytes);
        at.before = -1;

        for (int64_t taken = 0; taken < op->steps; taken++) {
            at.line = sequence * op->steps + cv_step_at(op, is_backward ? op->steps - 1 - taken : taken);
            for (int64_t unit = 0; unit < op->hidden; unit++) {
                if (is_backward)
                    step_backward(&at, unit);
                else
                    step_forward(&at, unit);
            }
            at.before = at.line;
        }
    }
}

const cv_kernel CV_FOR_ISA(cv_recurrence_definition) = {.plan = plan, .run = run};
