/* The definition of the FFT: each line of each axis, by the passes of ops/fft/passes.h. */
#include "device/cpu/kernel.h"
#include "ops/fft/plan.h"

static void transform_axis(const cv_fft_plan *plan, const cv_fft_axis *axis, const cv_cvec *from, const cv_tile *tile)
{
    const cv_fft_line *line = &axis->line;
    cv_cvec *points = tile->scratch;
    cv_cvec *to = tile->out[0];

    for (int64_t index = 0; index < tile->rows * axis->outer * axis->inner; index++) {
        const int64_t first = index / axis->inner * line->length * axis->inner + index % axis->inner;
        for (int64_t t = 0; t < line->length; t++)
            points[line->places[t]] = cv_exchanged_if(plan->is_inverse, from[first + t * axis->inner]);

        cv_fft_transform(line, points);

        for (int64_t k = 0; k < line->length; k++)
            to[first + k * axis->inner] = cv_exchanged_if(plan->is_inverse, points[k]);
    }
}

static bool plan_fft(cv_planned_call *planned, cv_error *err)
{
    cv_fft_plan *plan = cv_fft_plan_create(planned->call->attributes, &planned->call->out[0].type, err);
    if (!plan)
        return false;

    planned->state = plan;
    for (int axis = 0; axis < plan->axis_count; axis++)
        planned->scratch_bytes = cv_max(planned->scratch_bytes, cv_fft_room(&plan->axes[axis].line) * sizeof(cv_cvec));
    return true;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_fft_plan *plan = planned->state;
    for (int axis = 0; axis < plan->axis_count; axis++)
        transform_axis(plan, &plan->axes[axis], axis == 0 ? tile->in[0] : tile->out[0], tile);
}

const cv_kernel CV_FOR_ISA(cv_fft_definition) = {.plan = plan_fft, .run = run};
