/* The optimisers' rules, for any back end's compiler. They take two floats at a time: one complex weight, which
 * PyTorch treats as two real ones, or two real weights. */
#ifndef CV_UPDATE_H
#define CV_UPDATE_H

#include "ops/formulas.h"
#include "ops/ops.h"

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

CV_FORMULA cv_complex cv_update_pair(const cv_update *u, cv_complex weight, cv_complex sum,
                                     float re_slots[CV_MAX_SLOTS], float im_slots[CV_MAX_SLOTS])
{
    float re = cv_update_gradient(u, sum.re, weight.re), im = cv_update_gradient(u, sum.im, weight.im);
    if (u->rule == CV_UPDATE_SGD)
        return cv_complex_of(cv_update_sgd(u, weight.re, re, re_slots), cv_update_sgd(u, weight.im, im, im_slots));
    float both = re * re + im * im;
    return cv_complex_of(cv_update_adam(u, weight.re, re, u->shares_square ? both : re * re, re_slots),
                         cv_update_adam(u, weight.im, im, u->shares_square ? both : im * im, im_slots));
}

#endif
