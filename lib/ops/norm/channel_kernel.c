/* The per-channel functions work on so few numbers that a plain loop serves every instruction set. */
#include "device/cpu/kernel.h"
#include "ops/norm/channel_formulas.h"

static void channel_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_channel *op = planned->call->attributes;
    for (int64_t c = 0; c < op->channels; c++)
        cv_channel_apply(op, tile->in, tile->out, c);
}

const cv_kernel cv_channel_kernel = {.run = channel_run};
