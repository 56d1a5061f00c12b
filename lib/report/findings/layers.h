/* What each layer of a model is, and what it costs. */
#ifndef CV_REPORT_FINDINGS_LAYERS_H
#define CV_REPORT_FINDINGS_LAYERS_H

#include "run/client.h"

/* A new list of {"name", "type", "shape", "complex", "parameters", "inputs", "share"}. The last is of the time of a
 * training step. */
json_t *cv_describe_layers(cv_experiment *e, cv_rank rank, cv_split_id split, cv_error *err);

#endif
