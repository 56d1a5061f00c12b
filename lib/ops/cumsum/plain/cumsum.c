#include "ops/cumsum/cumsum.h"
#include "device/cpu/share.h"

static void sum_lines(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_cumsum *op = context;
    for (int64_t line = begin; line < end; line++)
        cv_cumsum_line(op, tile->in[0], tile->out[0], line / op->inner, line % op->inner);
}

static void cumsum_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_cumsum *op = planned->call->attributes;
    cv_share(tile, tile->rows * op->outer * op->inner, op->length * CV_WORK_OF_A_SCALAR, sum_lines, op);
}

const cv_kernel CV_FOR_ISA(cv_cumsum_definition) = {.run = cumsum_run};
