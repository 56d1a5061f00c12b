/* The parts of an optimiser step that are the same for all rules, for any back end's compiler. */
#ifndef CV_OPS_UPDATE_UPDATE_H
#define CV_OPS_UPDATE_UPDATE_H

#include "ops/update/rule.h"

CV_FORMULA cv_update cv_update_for(const cv_step_call *call, const cv_span *span)
{
    const cv_step_group *group = &call->groups[span->group];
    cv_update update;
    for (int i = 0; i < CV_MAX_COEFFICIENTS; i++)
        update.coefficients[i] = group->coefficients[i];
    update.slot_count = group->slot_count;
    update.is_complex = span->is_complex;
    update.divisor = call->status->divisor;
    update.clip = call->status->clip;
    return update;
}

/* From what a tensor's gradient has added up to. */
CV_FORMULA float cv_update_gradient(const cv_update *update, float sum)
{
    return sum / update->divisor * update->clip;
}

/* The moments of a weight that gets no gradient fade, and so does the weight under decay. They end at 0. */
CV_FORMULA void cv_drop_subnormals(const cv_update *update, cv_trainee *x)
{
    x->weight = cv_without_subnormal(x->weight);
    CV_UNROLL
    for (int slot = 0; slot < CV_MAX_SLOTS; slot++)
        if (slot < update->slot_count)
            x->slots[slot] = cv_without_subnormal(x->slots[slot]);
}

CV_FORMULA void cv_apply_rule(cv_update_rule *rule, const cv_update *update, cv_trainee *first, cv_trainee *second)
{
    rule(update, first, second);
    cv_drop_subnormals(update, first);
    cv_drop_subnormals(update, second);
}

#endif
