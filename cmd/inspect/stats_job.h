/* The work of cvtrain inspect --stats on its rank. */
#ifndef CV_INSPECT_STATS_JOB_H
#define CV_INSPECT_STATS_JOB_H

#include "cli/command.h"

/* From {"split"}, it gives {"phases": [{"name", "samples", "loss", "gradient_norm", "layers"}]}. A layer is {"name",
 * "type", "is_used", "rms", "zero_share", "gradient_norm"}, less the numbers that it does not have. One that is not
 * finite is null. */
json_t *cv_inspect_stats_job(cv_worker *worker, cv_experiment *e, const json_t *arguments, cv_error *err);

#endif
