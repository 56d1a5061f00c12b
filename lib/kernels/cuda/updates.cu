#include "kernels/cuda/updates.h"
#include "ops/update/cuda/loop.cuh"

#define DEFINE_UPDATE(number, definition, rule)                  \
    CV_KERNEL void definition##_kernel(const cv_step_call *call) \
    {                                                            \
        cv_update_span<rule>(call);                              \
    }
#define UPDATE_ROW(number, definition, rule) {.address = CV_ADDRESS(definition##_kernel), .name = "update"},

CV_OPTIMIZERS(DEFINE_UPDATE)

const cv_cuda_kernel cv_cuda_updates[CV_RULE_COUNT] = {CV_OPTIMIZERS(UPDATE_ROW)};
