#include "optim/registry.h"

#define CV_OPTIMIZER_DEFINITIONS
#include "optim/list.h"

#define KIND(number, definition, rule) [number] = &(definition).kind,

static const cv_kind *const kinds[CV_RULE_COUNT + 1] = {CV_OPTIMIZERS(KIND)};

const cv_registry cv_optimizers = {.noun = "optimizer", .kinds = kinds};

int cv_optimizer_rule(const cv_optimizer_def *def)
{
    for (int rule = 0; rule < CV_RULE_COUNT; rule++)
        if (kinds[rule] == &def->kind)
            return rule;
    return -1;
}
