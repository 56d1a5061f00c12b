/* Every optimiser. Its file has the update rule, which each back end compiles, and then the definition, which only
 * registry.c asks for. */
#ifndef CV_OPTIM_LIST_H
#define CV_OPTIM_LIST_H

#include "optim/rules/adam.h"
#include "optim/rules/rmsprop.h"
#include "optim/rules/sgd.h"

/* X(the rule's number, the definition, the rule) */
#define CV_OPTIMIZERS(X)                       \
    X(CV_RULE_SGD, cv_sgd, cv_sgd_update)      \
    X(CV_RULE_ADAM, cv_adam, cv_adam_update)   \
    X(CV_RULE_ADAMW, cv_adamw, cv_adam_update) \
    X(CV_RULE_RMSPROP, cv_rmsprop, cv_rmsprop_update)

#define CV_RULE_NUMBER(number, ...) number,
enum { CV_OPTIMIZERS(CV_RULE_NUMBER) CV_RULE_COUNT };

#endif
