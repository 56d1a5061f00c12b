/* The definition of attention: the formulas, for each token of each head. */
#include "device/cpu/kernel.h"
#include "ops/attention/formulas.h"

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const cv_attention *op = planned->call->attributes;
    planned->scratch_bytes = 2 * op->width * sizeof(float);
    return true;
}

static void run_forward(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_attention *op = planned->call->attributes;
    for (int64_t index = 0; index < tile->rows * op->heads; index++) {
        const cv_head head = cv_head_at(op, index, tile->in[0], tile->out[0], tile->out[1]);
        for (int64_t query = 0; query < op->tokens; query++)
            cv_attend(op, &head, query, tile->scratch);
    }
}

static void run_backward(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_attention *op = planned->call->attributes;
    const float *const in[] = {tile->in[0], tile->in[1], tile->in[2], tile->in[3]};

    for (int64_t index = 0; index < tile->rows * op->heads; index++) {
        const cv_head head = cv_head_with_gradients(op, index, in, tile->out[0]);
        for (int64_t token = 0; token < op->tokens; token++)
            cv_attend_grad(op, &head, token, tile->scratch);
    }
}

const cv_kernel CV_FOR_ISA(cv_attention_definition) = {.plan = plan, .run = run_forward};
const cv_kernel CV_FOR_ISA(cv_attention_grad_definition) = {.plan = plan, .run = run_backward};
