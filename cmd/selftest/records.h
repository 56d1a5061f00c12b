/* Runs whose results are on record. On any processor, with any compiler and on any ranks, they must come out the same.
 */
#ifndef CV_SELFTEST_RECORDS_H
#define CV_SELFTEST_RECORDS_H

#include "cli/ranks.h"

/* For each run, {"name", "passed", "digest"}. `only` is a case counted from 1, or 0 for all. */
json_t *cv_selftest_check_records(cv_worker *worker, int only, cv_error *err);

#endif
