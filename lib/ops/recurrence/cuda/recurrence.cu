/* A block takes a sequence through all its steps. In each, its threads first share the floats of the product with the
 * weight, and then the hidden units. A kernel before that packs the weight, so that neighbouring threads read
 * neighbouring bytes, four terms at a time. */
#include "device/cuda/kernels/launch.cuh"
#include "ops/recurrence/cells.h"

enum { QUAD = 4, SHARED_FLOATS = 8192 };

struct recurrence_args : cv_args_with<cv_recurrence> {
    int hidden, terms, columns; /* the last two are the product's, in floats */
    float *factors;             /* by quad of terms, column and term */
    cv_place states;            /* by sequence, if one does not fit in shared memory */
    int state_floats;
};

/* What a block keeps from step to step. */
typedef struct {
    float *line; /* of the step before: the hidden state, or the gradient of q */
    float *products, *memories;
} state;

template <bool is_backward> CV_KERNEL void pack_kernel(const __grid_constant__ recurrence_args a)
{
    const float *weight = (const float *)a.in[is_backward ? 2 : 1].data;

    CV_EACH (i, (int64_t)(a.terms + QUAD - 1) / QUAD * QUAD * a.columns) {
        const int slot = (int)(i / QUAD);
        const int term = slot / a.columns * QUAD + (int)(i % QUAD);
        if (term < a.terms)
            a.factors[i] = cv_recurrent_factor(&a.op, weight, is_backward, term, slot % a.columns);
    }
}

CV_DEVICE float product(const recurrence_args &a, const float *line, int column)
{
    const cv_floats<QUAD> *__restrict__ quads = (const cv_floats<QUAD> *)a.factors + column;
    const int whole_quads = a.terms / QUAD;
    float sum = 0;

    for (int quad = 0; quad < whole_quads; quad++) {
        const cv_floats<QUAD> left = cv_load_floats<QUAD>(line + quad * QUAD);
        const cv_floats<QUAD> right = quads[quad * a.columns];
        for (int i = 0; i < QUAD; i++)
            sum = fmaf(left.at[i], right.at[i], sum);
    }
    for (int i = 0; i < a.terms % QUAD; i++)
        sum = fmaf(line[whole_quads * QUAD + i], quads[whole_quads * a.columns].at[i], sum);
    return sum;
}

/* A step of a sequence is a line of each operand. */
CV_DEVICE void step_forward(const recurrence_args &a, state s, int line, int unit)
{
    const bool is_complex = a.parts == 2;
    const int gates = cv_cell_gates(a.op.cell);
    const int kept = cv_cell_kept(a.op.cell);

    cv_cell_input in = {};
    in.memory = cv_load_element(s.memories, unit, is_complex);
    CV_UNROLL
    for (int gate = 0; gate < CV_MOST_GATES; gate++) {
        if (gate == gates)
            break;
        const int number = gate * a.hidden + unit;
        in.p[gate] = cv_load_element(cv_floats_here(a.in[0]), line * gates * a.hidden + number, is_complex);
        in.q[gate] = cv_load_element(s.products, number, is_complex);
        if (a.in[2].data)
            in.q[gate] = cv_sum_of(in.q[gate], cv_load_element(cv_floats_here(a.in[2]), number, is_complex));
    }

    cv_cell_output out = {};
    cv_cell_step(a.op.cell, &in, &out);

    cv_store_element(s.line, unit, is_complex, out.hidden);
    cv_store_element(s.memories, unit, is_complex, out.memory);
    cv_store_element(cv_floats_here(a.out[0]), line * a.hidden + unit, is_complex, out.hidden);
    CV_UNROLL
    for (int k = 0; k < CV_MOST_KEPT; k++)
        if (k < kept)
            cv_store_element(cv_floats_here(a.out[1]), (line * kept + k) * a.hidden + unit, is_complex, out.kept[k]);
}

CV_DEVICE void step_backward(const recurrence_args &a, state s, int line, int unit)
{
    const bool is_complex = a.parts == 2;
    const bool has_two_gradients = cv_cell_has_two_gradients(a.op.cell);
    const int gates = cv_cell_gates(a.op.cell);
    const int kept = cv_cell_kept(a.op.cell);

    cv_cell_output out = {};
    const cv_complex dy = cv_load_element(cv_floats_here(a.in[0]), line * a.hidden + unit, is_complex);
    out.hidden = cv_sum_of(dy, cv_load_element(s.products, unit, is_complex));
    out.memory = cv_load_element(s.memories, unit, is_complex);
    CV_UNROLL
    for (int k = 0; k < CV_MOST_KEPT; k++)
        if (k < kept)
            out.kept[k] = cv_load_element(cv_floats_here(a.in[1]), (line * kept + k) * a.hidden + unit, is_complex);

    cv_cell_input in = {};
    cv_cell_step_grad(a.op.cell, &out, &in);

    cv_store_element(s.memories, unit, is_complex, in.memory);
    CV_UNROLL
    for (int gate = 0; gate < CV_MOST_GATES; gate++) {
        if (gate == gates)
            break;
        const int number = gate * a.hidden + unit;
        cv_store_element(s.line, number, is_complex, has_two_gradients ? in.q[gate] : in.p[gate]);
        cv_store_element(cv_floats_here(a.out[0]), line * gates * a.hidden + number, is_complex, in.p[gate]);
        if (has_two_gradients)
            cv_store_element(cv_floats_here(a.out[1]), line * gates * a.hidden + number, is_complex, in.q[gate]);
    }
}

template <bool is_backward> CV_DEVICE void run_sequence(const recurrence_args &a, int sequence, float *room)
{
    const int steps = (int)a.op.steps;
    const state s = {.line = room, .products = room + a.terms, .memories = room + a.terms + a.columns};
    CV_EACH_IN_BLOCK (i, a.hidden * a.parts)
        s.memories[i] = 0;

    for (int taken = 0; taken < steps; taken++) {
        CV_EACH_IN_BLOCK (column, a.columns)
            s.products[column] = taken == 0 ? 0 : product(a, s.line, column);
        __syncthreads(); /* the product is whole, and the line is free */

        const int line = sequence * steps + (int)cv_step_at(&a.op, is_backward ? steps - 1 - taken : taken);
        CV_EACH_IN_BLOCK (unit, a.hidden) {
            if (is_backward)
                step_backward(a, s, line, unit);
            else
                step_forward(a, s, line, unit);
        }
        __syncthreads(); /* the next step reads all the units of this one */
    }
}

template <bool is_backward> CV_KERNEL void recurrence_kernel(const __grid_constant__ recurrence_args a)
{
    alignas(16) __shared__ float room[SHARED_FLOATS];

    /* With a call for each, the compiler knows which memory it reads. */
    CV_EACH_BLOCK (sequence, cv_rows_here(a.rows) * (int)a.op.sequences) {
        if (a.state_floats <= SHARED_FLOATS)
            run_sequence<is_backward>(a, sequence, room);
        else
            run_sequence<is_backward>(a, sequence, cv_floats_here(a.states) + (size_t)sequence * a.state_floats);
    }
}

static recurrence_args recurrence_args_of(const cv_cuda_call *call, bool is_backward)
{
    const cv_recurrence *op = cv_attributes_of<cv_recurrence>(call);
    const int unit_floats = (int)(op->hidden * op->parts);
    const int gate_floats = unit_floats * cv_cell_gates(op->cell);

    recurrence_args args = {{call->operands, *op}, (int)op->hidden};
    args.terms = is_backward ? gate_floats : unit_floats;
    args.columns = is_backward ? unit_floats : gate_floats;
    args.factors = (float *)call->workspace;
    args.states = call->scratch;
    args.state_floats = (int)cv_round_up(gate_floats + 2 * unit_floats, QUAD);
    return args;
}

static int64_t factor_count(const recurrence_args *args)
{
    return cv_round_up(args->terms, QUAD) * args->columns;
}

template <bool is_backward> static bool plan(cv_cuda_call *call, cv_error *err)
{
    const recurrence_args args = recurrence_args_of(call, is_backward);
    call->workspace_bytes = factor_count(&args) * sizeof(float);
    if (args.state_floats > SHARED_FLOATS)
        call->scratch_bytes = call->max_rows * args.op.sequences * args.state_floats * sizeof(float);
    return true;
}

template <bool is_backward> static void launch(const cv_cuda_call *call)
{
    const recurrence_args args = recurrence_args_of(call, is_backward);
    cv_launch_once<pack_kernel<is_backward>>("recurrence", call, cv_blocks_for(factor_count(&args)), args);
    cv_launch<recurrence_kernel<is_backward>>("recurrence", call, call->max_rows * args.op.sequences, args);
}

extern "C" const cv_cuda_launcher cv_recurrence_launcher = {.plan = plan<false>, .launch = launch<false>};
extern "C" const cv_cuda_launcher cv_recurrence_grad_launcher = {.plan = plan<true>, .launch = launch<true>};
