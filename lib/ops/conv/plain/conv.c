/* The definition of convolutions, linear layers and their gradients: the algorithm follows from the window. */
#include "ops/conv/plain/algorithms.h"
#include "ops/conv/winograd_pass.h"

static const cv_kernel *algorithm_of(const cv_planned_call *planned)
{
    if (cv_takes_winograd(planned->call))
        return &CV_FOR_ISA(cv_winograd_definition);
    return &CV_FOR_ISA(cv_direct_definition);
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    return algorithm_of(planned)->plan(planned, err);
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    algorithm_of(planned)->run(planned, tile);
}

const cv_kernel CV_FOR_ISA(cv_conv_definition) = {.plan = plan, .run = run};
