/* The optimisers' rules, for any back end's compiler. They take two floats at a time: one complex weight, which
 * PyTorch treats as two real ones, or two real weights. */
#ifndef CV_UPDATE_H
#define CV_UPDATE_H

#include "ops/attributes.h"
#include "ops/map/formulas.h"

CV_FORMULA bool cv_is_finite(double value)
{
    return value - value == 0; /* NOLINT(misc-redundant-expression): false for NaN and the infinities */
}

/* Settles whether and how far to step, given the gradient's squared norm and the last span in which it is not finite.
 */
CV_FORMULA void cv_step_decide(const cv_step_job *job, double squares, int culprit)
{
    cv_step_status *status = job->status;
    for (int i = 0; i < job->span_count && !status->failure; i++)
        if (job->spans[i].overflowed_at)
            status->failure = CV_UPDATE_NOT_FINITE;
    if (status->failure)
        return;
    status->failure = !cv_is_finite(status->loss[0]) ? CV_LOSS_NOT_FINITE
                      : culprit >= 0                 ? CV_GRADIENT_NOT_FINITE
                                                     : CV_STEP_FINE;
    status->span = culprit;
    status->failed_step = job->step;
    double divisor = status->loss[1] > 0 ? status->loss[1] : 1; /* if every label was ignored, the gradient is 0 */
    status->divisor = (float)divisor;
    status->clip = job->clip_limit > 0 ? (float)fmin(1.0, job->clip_limit / (sqrt(squares) / divisor + 1e-6)) : 1;
    status->loss[0] = status->loss[1] = 0;
}

CV_FORMULA cv_update cv_update_for(const cv_step_job *job, const cv_span *span)
{
    cv_update update = job->update;
    update.divisor = job->status->divisor;
    update.clip = job->status->clip;
    update.shares_square = update.shares_square && span->is_complex;
    return update;
}

CV_FORMULA float cv_update_gradient(const cv_update *u, float sum, float weight)
{
    return sum / u->divisor * u->clip + u->weight_decay * weight;
}

/* `slots` holds the momentum. */
CV_FORMULA float cv_update_sgd(const cv_update *u, float weight, float g, float slots[CV_MAX_SLOTS])
{
    slots[0] = u->keep * slots[0] + u->take * g;
    return weight - u->rate * (u->nesterov ? g + u->keep * slots[0] : slots[0]);
}

/* `slots` holds the running means of g and of `square`, and the largest that the second has been. */
CV_FORMULA float cv_update_adam(const cv_update *u, float weight, float g, float square, float slots[CV_MAX_SLOTS])
{
    slots[0] = u->keep * slots[0] + u->take * g;
    slots[1] = u->keep_square * slots[1] + u->take_square * square;
    slots[2] = u->amsgrad && slots[2] > slots[1] ? slots[2] : slots[1];
    return weight * u->shrink - u->rate * (slots[0] / (sqrtf(slots[2]) * u->square_correction + u->eps));
}

/* `slots` holds the momentum, and the running means of g^2 and of g. */
CV_FORMULA float cv_update_rmsprop(const cv_update *u, float weight, float g, float slots[CV_MAX_SLOTS])
{
    slots[1] = u->keep_square * slots[1] + u->take_square * g * g;
    slots[2] = u->centered ? u->keep_square * slots[2] + u->take_square * g : 0;
    float variance = slots[1] - slots[2] * slots[2];
    slots[0] = u->keep * slots[0] + g / (sqrtf(variance < 0 ? 0 : variance) + u->eps);
    return weight - u->rate * slots[0];
}

CV_FORMULA cv_complex cv_update_pair(const cv_update *u, cv_complex weight, cv_complex sum,
                                     float re_slots[CV_MAX_SLOTS], float im_slots[CV_MAX_SLOTS])
{
    float re = cv_update_gradient(u, sum.re, weight.re), im = cv_update_gradient(u, sum.im, weight.im);
    if (u->rule == CV_UPDATE_SGD)
        return cv_complex_of(cv_update_sgd(u, weight.re, re, re_slots), cv_update_sgd(u, weight.im, im, im_slots));
    if (u->rule == CV_UPDATE_RMSPROP)
        return cv_complex_of(cv_update_rmsprop(u, weight.re, re, re_slots),
                             cv_update_rmsprop(u, weight.im, im, im_slots));
    float both = re * re + im * im;
    return cv_complex_of(cv_update_adam(u, weight.re, re, u->shares_square ? both : re * re, re_slots),
                         cv_update_adam(u, weight.im, im, u->shares_square ? both : im * im, im_slots));
}

#endif
