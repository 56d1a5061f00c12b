#include "kernels/cpu/set.h"
#include "device/cpu/simd/buffers.h"
#include "ops/list.h"
#include "ops/update/cpu/loop.h"
#include "optim/list.h"

#define DECLARE_KERNEL(number, definition, kernel, ...) extern const cv_kernel kernel;
#define KERNEL_ROW(number, definition, kernel, ...) [number] = &(kernel),

CV_PRIMITIVES(DECLARE_KERNEL)

static const cv_kernel *const kernels[CV_OP_COUNT] = {CV_PRIMITIVES(KERNEL_ROW)};

#define DEFINE_UPDATE(number, definition, rule)                                                                    \
    static bool definition##_kernel(const cv_step_call *call, const cv_span *span, const cv_update_target *target) \
    {                                                                                                              \
        cv_update update = cv_update_for(call, span);                                                              \
        return cv_update_with(rule, &update, target);                                                              \
    }
#define UPDATE_ROW(number, definition, rule) [number] = definition##_kernel,

CV_OPTIMIZERS(DEFINE_UPDATE)

static cv_update_kernel *const updates[CV_RULE_COUNT] = {CV_OPTIMIZERS(UPDATE_ROW)};

const cv_kernel_set CV_FOR_ISA(cv_kernel_set) = {
    .kernels = kernels,
    .kernel_count = CV_OP_COUNT,
    .updates = updates,
    .update_count = CV_RULE_COUNT,
    .add = CV_FOR_ISA(cv_add_buffers),
    .sum_squares = CV_FOR_ISA(cv_sum_squares),
};
