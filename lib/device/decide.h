/* Whether an optimiser step is taken, and with what gradient, for any back end's compiler. */
#ifndef CV_DEVICE_DECIDE_H
#define CV_DEVICE_DECIDE_H

#include "device/step_call.h"
#include "math/formula.h"

CV_FORMULA bool cv_is_finite(double value)
{
    return value - value == 0; /* NOLINT(misc-redundant-expression): false for NaN and the infinities */
}

/* Settles whether and how far to step. `squares` is the squared norm of the gradients' sums, and `culprit` the last
 * span in which that is not finite, or -1. */
CV_FORMULA void cv_step_decide(const cv_step_call *call, double squares, int culprit)
{
    cv_step_status *status = call->status;
    for (int i = 0; i < call->span_count && !status->failure; i++)
        if (call->spans[i].overflowed_at)
            status->failure = CV_UPDATE_NOT_FINITE;
    if (status->failure)
        return;

    if (!cv_is_finite(status->loss_sum))
        status->failure = CV_LOSS_NOT_FINITE;
    else if (culprit >= 0)
        status->failure = CV_GRADIENT_NOT_FINITE;
    status->span = culprit;
    status->failed_step = call->step;

    /* If every label was ignored, the gradient is 0. */
    double divisor = status->denominator > 0 ? status->denominator : 1;
    status->divisor = (float)divisor;

    /* As PyTorch's clip_grad_norm_ does it. */
    const double norm_eps = 1e-6;
    double norm = sqrt(squares) / divisor;
    status->clip = call->clip_limit > 0 ? (float)fmin(1.0, call->clip_limit / (norm + norm_eps)) : 1;

    status->norms.sum += norm;
    status->norms.steps++;

    status->loss_sum = 0;
    status->denominator = 0;
}

#endif
