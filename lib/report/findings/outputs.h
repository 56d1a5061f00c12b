/* What a model makes of a split. */
#ifndef CV_REPORT_FINDINGS_OUTPUTS_H
#define CV_REPORT_FINDINGS_OUTPUTS_H

#include "run/client.h"

/* Gives `findings` the lists "sections", as in report/findings/sections.h, and "confusion", the matrix row by row.
 * Either is empty where it does not apply. Classes that are not those of y also get their names, as "class_numbers". */
bool cv_describe_outputs(json_t *findings, cv_experiment *e, cv_rank rank, cv_split_id split, cv_error *err);

#endif
