/* What an optimiser's update rule sees. A rule is a formula, which every back end's compiler puts into its own loop. */
#ifndef CV_OPS_UPDATE_RULE_H
#define CV_OPS_UPDATE_RULE_H

#include "device/step_call.h"
#include "ops/map/formulas.h"

/* One real number that is being trained. A rule changes its weight and its slots. Slots that are not in use come as 0,
 * and what is written to them is dropped. */
typedef struct {
    float weight;
    float gradient; /* of the mean loss, and clipped */
    float slots[CV_MAX_SLOTS];
} cv_trainee;

/* What is the same for a whole tensor. */
typedef struct {
    float coefficients[CV_MAX_COEFFICIENTS];
    int slot_count;
    bool is_complex;
    float divisor, clip;
} cv_update;

/* It takes two numbers at a time: the parts of one complex weight, or two real weights. */
typedef void cv_update_rule(const cv_update *update, cv_trainee *first, cv_trainee *second);

#endif
