#include "kernels/cpu/set.h"
#include "math/ways.h"
#include "ops/list.h"
#include "optim/list.h"

#ifdef CV_VECTORS
#include "ops/update/cpu/loop.h"
#else
#include "ops/update/plain/loop.h"
#endif

#define DECLARE_KERNELS(number, op, definition, fast_path, ...) \
    extern const cv_kernel CV_FOR_ISA(definition), CV_FOR_ISA(fast_path);
#define DEFINITION_ROW(number, op, definition, ...) [number] = &CV_FOR_ISA(definition),
#define FAST_PATH_ROW(number, op, definition, fast_path, ...) [number] = &CV_FOR_ISA(fast_path),

CV_PRIMITIVES(DECLARE_KERNELS)

const cv_kernel CV_FOR_ISA(cv_no_kernel) = {0};

static const cv_kernel *const definitions[CV_OP_COUNT] = {CV_PRIMITIVES(DEFINITION_ROW)};
#ifdef CV_VECTORS
static const cv_kernel *const fast_paths[CV_OP_COUNT] = {CV_PRIMITIVES(FAST_PATH_ROW)};
#endif

#define DEFINE_UPDATE(number, definition, rule)                                                                    \
    static bool definition##_kernel(const cv_step_call *call, const cv_span *span, const cv_update_target *target) \
    {                                                                                                              \
        cv_update update = cv_update_for(call, span);                                                              \
        return cv_update_with(rule, &update, target);                                                              \
    }
#define UPDATE_ROW(number, definition, rule) [number] = definition##_kernel,

CV_OPTIMIZERS(DEFINE_UPDATE)

static cv_update_kernel *const updates[CV_RULE_COUNT] = {CV_OPTIMIZERS(UPDATE_ROW)};

static void add_floats(float *restrict to, const float *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

static void add_doubles(double *restrict to, const double *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

static void add(void *to, const void *from, size_t bytes, cv_dtype dtype)
{
    if (dtype == CV_F64)
        add_doubles(to, from, bytes / sizeof(double));
    else
        add_floats(to, from, bytes / sizeof(float));
}

static double sum_squares(const float *values, int64_t count)
{
    double sum;
    cv_sum_by_ways(values, count, true, 1, &sum);
    return sum;
}

const cv_kernel_set CV_FOR_ISA(cv_kernel_set) = {
    .definitions = definitions,
#ifdef CV_VECTORS
    .fast_paths = fast_paths,
#endif
    .kernel_count = CV_OP_COUNT,
    .updates = updates,
    .update_count = CV_RULE_COUNT,
    .add = add,
    .sum_squares = sum_squares,
};
