/* cvtrain inspect --stats: the size of each layer's output and gradient, for one batch. */
#ifndef CV_INSPECT_STATS_H
#define CV_INSPECT_STATS_H

#include "cli/command.h"

/* The operand is a checkpoint or a spec. */
bool cv_inspect_stats(const cv_invocation *invocation, cv_error *err);

#endif
