/* The self-test's small networks. Between them they use every primitive. */
#ifndef CV_SELFTEST_CASES_H
#define CV_SELFTEST_CASES_H

#include "run/setup/experiment.h"

int cv_selftest_case_count(void);
const char *cv_selftest_case_name(int index);

/* With its training split open. */
cv_experiment *cv_selftest_open_case(int index, cv_overrides overrides, cv_error *err);
/* The same from a spec, which it frees. That may be NULL after an error. */
cv_experiment *cv_selftest_open_spec(char *spec, cv_overrides overrides, cv_error *err);

#endif
