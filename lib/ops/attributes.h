/* A primitive's number with its attributes, by value, as the CUDA kernels take them. */
#ifndef CV_OPS_ATTRIBUTES_H
#define CV_OPS_ATTRIBUTES_H

#include "base/base.h"
#include "device/call.h"
#include "device/job.h"
#include "ops/copy/view.h"
#include "ops/norm/fused.h"
#include "ops/ops.h"
#include "ops/registry.h"

typedef struct {
    cv_op_kind kind;
    union {
        cv_map map;
        cv_view view;
        cv_gemm gemm;
        cv_window window;
        cv_fft fft;
        cv_lines lines;
        cv_activation activation;
        cv_channel channel;
        cv_along along;
        cv_groups groups;
        cv_draw draw;
    };
} cv_op;

static inline cv_op cv_op_of(const cv_call *call)
{
    cv_op op;
    memset(&op, 0, sizeof op);
    op.kind = (cv_op_kind)call->op->primitive;
    memcpy(&op.view, call->attributes, call->op->attribute_size);
    return op;
}

#endif
