/* The per-channel steps work on so few numbers that a plain loop serves every instruction set. */
#include "ops/channels.h"
#include "device/cpu/cpu.h"

static void channel_run(cv_step *step, const cv_tile *tile)
{
    const cv_channel *op = &step->call->op.channel;
    for (int64_t c = 0; c < op->channels; c++)
        cv_channel_apply(op, tile->in, tile->out, c);
}

const cv_kernel cv_channel_kernel = {.run = channel_run};
