/* Looking up rows, and adding up their gradients. */
#include "ops/lookup/lookup.h"
#include "device/cpu/kernel.h"

#include <string.h>

static void lookup_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_lookup op = *(const cv_lookup *)planned->call->attributes;
    const float *labels = tile->in[0];
    const float *table = tile->in[1];
    float *y = tile->out[0];

    for (int64_t i = 0; i < tile->rows * op.labels; i++) {
        int64_t row = cv_lookup_row(&op, labels[i]);
        if (row == CV_NO_ROW && table)
            planned->failure = "an embedding was given a label that is not a whole number from 0 to num_embeddings - 1";
        if (row == CV_NO_ROW && !table)
            planned->failure = "one_hot was given a label that is not a whole number from 0 to num_classes - 1";

        for (int64_t column = 0; column < op.width; column++)
            y[i * op.width + column] = cv_lookup_entry(&op, table, row, column);
    }
}

static bool lookup_grad_plan(cv_planned_call *planned, cv_error *err)
{
    const cv_lookup *op = planned->call->attributes;
    planned->carry_bytes = op->rows * op->width * sizeof(double);
    return true;
}

/* The sums are carried from a slice's first tile to its last. */
static void lookup_grad_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_lookup op = *(const cv_lookup *)planned->call->attributes;
    const float *labels = tile->in[0];
    const float *dy = tile->in[1];
    double *sums = tile->carry;

    if (tile->first)
        memset(sums, 0, op.rows * op.width * sizeof *sums);

    for (int64_t i = 0; i < tile->rows * op.labels; i++) {
        int64_t row = cv_lookup_row(&op, labels[i]);
        if (row == CV_NO_ROW)
            continue;
        for (int64_t column = 0; column < op.width; column++)
            sums[row * op.width + column] += dy[i * op.width + column];
    }

    if (tile->last) {
        float *gradient = tile->out[0];
        for (int64_t i = 0; i < op.rows * op.width; i++)
            gradient[i] = (float)sums[i];
    }
}

const cv_kernel CV_FOR_ISA(cv_lookup_definition) = {.run = lookup_run};
const cv_kernel CV_FOR_ISA(cv_lookup_grad_definition) = {.plan = lookup_grad_plan, .run = lookup_grad_run};
