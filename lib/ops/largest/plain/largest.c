#include "ops/largest/largest.h"
#include "device/cpu/share.h"

static void search_lines(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_along *op = context;
    float *y = tile->out[0];
    for (int64_t line = begin; line < end; line++)
        y[line] = cv_largest_of_line(op, tile->in[0], line / op->inner, line % op->inner);
}

static void largest_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_along *op = planned->call->attributes;
    cv_share(tile, tile->rows * op->outer * op->inner, op->in * CV_WORK_OF_A_SCALAR, search_lines, op);
}

const cv_kernel CV_FOR_ISA(cv_largest_definition) = {.run = largest_run};
