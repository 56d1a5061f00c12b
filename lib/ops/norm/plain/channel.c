/* The per-channel functions, between the passes of a normalisation. */
#include "device/cpu/kernel.h"
#include "ops/norm/channel_formulas.h"

static void channel_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_channel *op = planned->call->attributes;
    for (int64_t c = 0; c < op->channels; c++)
        cv_channel_apply(op, tile->in, tile->out, c);
}

const cv_kernel CV_FOR_ISA(cv_channel_definition) = {.run = channel_run};
