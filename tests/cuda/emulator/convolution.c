/* A tap of the filter ties an input element to an output element. Each such tie adds the product of two of the three
 * numbers to the place of the third, so one loop serves the forward pass and both gradients. */
#include "cuda/emulator/convolution.h"

#include "cuda/emulator/emulator.h"

#include <stdlib.h>

typedef struct {
    int64_t at[TENSOR_AXES];
} position;

/* Of element `index`, counted in the order of the axes. */
static position position_of(const tensor *t, int64_t index)
{
    position found;
    for (int axis = TENSOR_AXES - 1; axis >= 0; axis--) {
        found.at[axis] = index % t->dim[axis];
        index /= t->dim[axis];
    }
    return found;
}

static int64_t offset_of(const tensor *t, const position *p)
{
    int64_t offset = 0;
    for (int axis = 0; axis < TENSOR_AXES; axis++)
        offset += p->at[axis] * t->stride[axis];
    return offset;
}

/* The input element that a tap ties to an output element. False if that lies in the padding. */
static bool find_input(const convolution *c, const position *out, const position *tap, position *in)
{
    const tensor *x = &c->operands[INPUT];
    int64_t inputs_in_group = c->operands[FILTER].dim[CHANNEL_AXIS];
    int64_t groups = x->dim[CHANNEL_AXIS] / inputs_in_group;
    int64_t outputs_in_group = c->operands[OUTPUT].dim[CHANNEL_AXIS] / groups;
    int64_t group = out->at[CHANNEL_AXIS] / outputs_in_group;

    in->at[SAMPLE_AXIS] = out->at[SAMPLE_AXIS];
    in->at[CHANNEL_AXIS] = group * inputs_in_group + tap->at[CHANNEL_AXIS];
    for (int i = 0; i < SPATIAL_AXES; i++) {
        int axis = FIRST_SPATIAL_AXIS + i;
        in->at[axis] = out->at[axis] * c->stride[i] + tap->at[axis] * c->dilation[i] - c->padding[i];
        if (in->at[axis] < 0 || in->at[axis] >= x->dim[axis])
            return false;
    }
    return true;
}

static void add_term(const convolution *c, const position tied[OPERANDS], double *sums)
{
    double term = 1;
    for (operand_role role = INPUT; role < OPERANDS; role++) {
        if (role == c->result)
            continue;

        const tensor *operand = &c->operands[role];
        float factor = operand->data[offset_of(operand, &tied[role])];
        term *= c->is_tf32 ? as_tf32(factor) : factor;
    }
    sums[offset_of(&c->operands[c->result], &tied[c->result])] += term;
}

/* A relative error of a few roundings. */
static double next_noise(void)
{
    enum { PERIOD = 7 };
    static unsigned calls;

    double noise = 1e-7 * (calls % PERIOD);
    calls++;
    return noise;
}

void convolve(const convolution *c)
{
    const tensor *filter = &c->operands[FILTER];
    const tensor *y = &c->operands[OUTPUT];
    const tensor *result = &c->operands[c->result];
    int64_t taps = filter->count / y->dim[CHANNEL_AXIS]; /* of one output channel */
    double *sums = zeroed(result->count * sizeof *sums);

    position tied[OPERANDS];
    for (int64_t i = 0; i < y->count; i++) {
        tied[OUTPUT] = position_of(y, i);
        for (int64_t tap = 0; tap < taps; tap++) {
            tied[FILTER] = position_of(filter, tied[OUTPUT].at[CHANNEL_AXIS] * taps + tap);
            if (find_input(c, &tied[OUTPUT], &tied[FILTER], &tied[INPUT]))
                add_term(c, tied, sums);
        }
    }

    double noise = c->is_noisy ? next_noise() : 0;
    for (int64_t i = 0; i < result->count; i++)
        result->data[i] = (float)(sums[i] * (1 + noise));
    free(sums);
}
