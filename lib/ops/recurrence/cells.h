/* One step of one hidden unit, and its gradient, for any back end's compiler. The formulas are PyTorch's. On complex
 * numbers a gate is the sigmoid s of the real part, and tanh acts on each part. A real number has im = 0.
 *
 * For each gate, p is the product with the input and q that with the hidden state h, each with its bias.
 *
 *   RNN    h' = tanh(p + q)
 *   GRU    r = s(p0 + q0)   z = s(p1 + q1)   n = tanh(p2 + r q2)                     h' = n + z (h - n)
 *   LSTM   i = s(p0 + q0)   f = s(p1 + q1)   g = tanh(p2 + q2)    o = s(p3 + q3)     c' = f c + i g    h' = o tanh c'
 *
 * In the gradients, <a, b> = Re(a conj b), as in ops/map/formulas.h. A gate that scales v gets <dy, v>. */
#ifndef CV_OPS_RECURRENCE_CELLS_H
#define CV_OPS_RECURRENCE_CELLS_H

#include "ops/map/activations.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum { CV_CELL_RNN, CV_CELL_GRU, CV_CELL_LSTM } cv_cell_kind;

enum { CV_MOST_GATES = 4, CV_MOST_KEPT = 6 };

/* The attributes of both primitives. */
typedef struct {
    cv_cell_kind cell;
    bool is_reversed;
    int64_t parts; /* floats in a number */
    int64_t sequences, steps, hidden;
} cv_recurrence;

CV_FORMULA int cv_cell_gates(cv_cell_kind cell)
{
    return cell == CV_CELL_RNN ? 1 : cell == CV_CELL_GRU ? 3 : 4;
}

/* How many numbers a unit keeps of each step. */
CV_FORMULA int cv_cell_kept(cv_cell_kind cell)
{
    return cell == CV_CELL_RNN ? 1 : cell == CV_CELL_GRU ? 5 : 6;
}

/* Whether p and q have different gradients. */
CV_FORMULA bool cv_cell_has_two_gradients(cv_cell_kind cell)
{
    return cell == CV_CELL_GRU;
}

/* The step that is taken after so many others. */
CV_FORMULA int64_t cv_step_at(const cv_recurrence *op, int64_t taken)
{
    return op->is_reversed ? op->steps - 1 - taken : taken;
}

/* Both directions multiply a row of floats by a real matrix: forward the hidden state by the weight's transpose, and
 * backward the gradient of q by its conjugate. A complex c + id is the block [c d; -d c]. Each sum is one chain, in the
 * order of `term`. */
CV_FORMULA float cv_recurrent_factor(const cv_recurrence *op, const float *weight, bool is_backward, int64_t term,
                                     int64_t column)
{
    if (op->parts == 1)
        return is_backward ? weight[term * op->hidden + column] : weight[column * op->hidden + term];

    int64_t element = is_backward ? term / 2 * op->hidden + column / 2 : column / 2 * op->hidden + term / 2;
    if (term % 2 == column % 2)
        return weight[2 * element];

    bool is_negated = (term % 2 == 1) != is_backward;
    return is_negated ? -weight[2 * element + 1] : weight[2 * element + 1];
}

/* Arithmetic */

CV_FORMULA cv_complex cv_sum_of(cv_complex a, cv_complex b)
{
    return cv_complex_of(a.re + b.re, a.im + b.im);
}

CV_FORMULA cv_complex cv_gated(float gate, cv_complex v)
{
    return cv_complex_of(gate * v.re, gate * v.im);
}

CV_FORMULA cv_complex cv_faded(cv_complex v)
{
    return cv_complex_of(cv_without_subnormal(v.re), cv_without_subnormal(v.im));
}

CV_FORMULA float cv_gate_of(cv_complex p, cv_complex q)
{
    return cv_sigmoid(p.re + q.re, 0).value;
}

/* The gradient of what went into a gate that scaled v. The slope of a sigmoid s is s (1 - s). */
CV_FORMULA cv_complex cv_gate_grad(float gate, cv_complex dy, cv_complex v)
{
    return cv_complex_of((dy.re * v.re + dy.im * v.im) * (gate * (1 - gate)), 0);
}

CV_FORMULA cv_complex cv_squashed(cv_complex v)
{
    return cv_formula_tanh(v, v, 0);
}

/* The gradient of what went into a tanh that gave t. Its slope is 1 - t^2. */
CV_FORMULA cv_complex cv_squashed_grad(cv_complex t, cv_complex dy)
{
    return cv_complex_of(dy.re * (1 - t.re * t.re), dy.im * (1 - t.im * t.im));
}

/* Forward */

/* `memory` is what a step needs of the one before, beside q: a GRU's h, or an LSTM's c. */
typedef struct {
    cv_complex p[CV_MOST_GATES], q[CV_MOST_GATES];
    cv_complex memory;
} cv_cell_input;

typedef struct {
    cv_complex hidden, memory;
    cv_complex kept[CV_MOST_KEPT];
} cv_cell_output;

enum { CV_GRU_R, CV_GRU_Z, CV_GRU_N, CV_GRU_Q2, CV_GRU_H_LESS_N };
enum { CV_LSTM_I, CV_LSTM_F, CV_LSTM_G, CV_LSTM_O, CV_LSTM_C, CV_LSTM_TANH_C };

CV_FORMULA void cv_rnn_step(const cv_cell_input *in, cv_cell_output *out)
{
    out->hidden = cv_squashed(cv_sum_of(in->p[0], in->q[0]));
    out->memory = out->hidden;
    out->kept[0] = out->hidden;
}

CV_FORMULA void cv_gru_step(const cv_cell_input *in, cv_cell_output *out)
{
    float r = cv_gate_of(in->p[0], in->q[0]);
    float z = cv_gate_of(in->p[1], in->q[1]);
    cv_complex n = cv_squashed(cv_sum_of(in->p[2], cv_gated(r, in->q[2])));
    cv_complex h_less_n = cv_complex_of(in->memory.re - n.re, in->memory.im - n.im);

    out->hidden = cv_sum_of(n, cv_gated(z, h_less_n));
    out->memory = out->hidden;

    out->kept[CV_GRU_R] = cv_complex_of(r, 0);
    out->kept[CV_GRU_Z] = cv_complex_of(z, 0);
    out->kept[CV_GRU_N] = n;
    out->kept[CV_GRU_Q2] = in->q[2];
    out->kept[CV_GRU_H_LESS_N] = h_less_n;
}

CV_FORMULA void cv_lstm_step(const cv_cell_input *in, cv_cell_output *out)
{
    float i = cv_gate_of(in->p[0], in->q[0]);
    float f = cv_gate_of(in->p[1], in->q[1]);
    cv_complex g = cv_squashed(cv_sum_of(in->p[2], in->q[2]));
    float o = cv_gate_of(in->p[3], in->q[3]);

    out->memory = cv_sum_of(cv_gated(f, in->memory), cv_gated(i, g));
    cv_complex tanh_c = cv_squashed(out->memory);
    out->hidden = cv_gated(o, tanh_c);

    out->kept[CV_LSTM_I] = cv_complex_of(i, 0);
    out->kept[CV_LSTM_F] = cv_complex_of(f, 0);
    out->kept[CV_LSTM_G] = g;
    out->kept[CV_LSTM_O] = cv_complex_of(o, 0);
    out->kept[CV_LSTM_C] = in->memory;
    out->kept[CV_LSTM_TANH_C] = tanh_c;
}

CV_FORMULA void cv_cell_step(cv_cell_kind cell, const cv_cell_input *in, cv_cell_output *out)
{
    if (cell == CV_CELL_RNN)
        cv_rnn_step(in, out);
    else if (cell == CV_CELL_GRU)
        cv_gru_step(in, out);
    else
        cv_lstm_step(in, out);
}

/* Backward. These are the same structs, with the gradient of each member; but `kept` is as the step left it. */

CV_FORMULA void cv_gru_step_grad(const cv_cell_output *out, cv_cell_input *in)
{
    const cv_complex *kept = out->kept;
    float r = kept[CV_GRU_R].re;
    float z = kept[CV_GRU_Z].re;
    cv_complex dh = cv_sum_of(out->hidden, out->memory);

    in->p[2] = cv_squashed_grad(kept[CV_GRU_N], cv_gated(1 - z, dh));
    in->p[1] = cv_gate_grad(z, dh, kept[CV_GRU_H_LESS_N]);
    in->p[0] = cv_gate_grad(r, in->p[2], kept[CV_GRU_Q2]);
    in->memory = cv_gated(z, dh);

    in->q[0] = in->p[0];
    in->q[1] = in->p[1];
    in->q[2] = cv_gated(r, in->p[2]);
}

CV_FORMULA void cv_lstm_step_grad(const cv_cell_output *out, cv_cell_input *in)
{
    const cv_complex *kept = out->kept;
    float i = kept[CV_LSTM_I].re;
    float f = kept[CV_LSTM_F].re;
    float o = kept[CV_LSTM_O].re;
    cv_complex dc = cv_sum_of(out->memory, cv_squashed_grad(kept[CV_LSTM_TANH_C], cv_gated(o, out->hidden)));

    in->p[0] = cv_gate_grad(i, dc, kept[CV_LSTM_G]);
    in->p[1] = cv_gate_grad(f, dc, kept[CV_LSTM_C]);
    in->p[2] = cv_squashed_grad(kept[CV_LSTM_G], cv_gated(i, dc));
    in->p[3] = cv_gate_grad(o, out->hidden, kept[CV_LSTM_TANH_C]);
    in->memory = cv_gated(f, dc);
}

/* It sets `q` only if that has a gradient of its own. */
CV_FORMULA void cv_cell_step_grad(cv_cell_kind cell, const cv_cell_output *out, cv_cell_input *in)
{
    if (cell == CV_CELL_GRU) {
        cv_gru_step_grad(out, in);
    } else if (cell == CV_CELL_LSTM) {
        cv_lstm_step_grad(out, in);
    } else {
        in->p[0] = cv_squashed_grad(out->kept[0], out->hidden);
        in->memory = cv_complex_of(0, 0);
    }

    /* Over many steps a gradient may fade. It ends at 0. */
    in->memory = cv_faded(in->memory);
    CV_UNROLL
    for (int gate = 0; gate < cv_cell_gates(cell); gate++) {
        in->p[gate] = cv_faded(in->p[gate]);
        if (cv_cell_has_two_gradients(cell))
            in->q[gate] = cv_faded(in->q[gate]);
    }
}

#endif
