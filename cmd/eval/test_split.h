/* The test figures of a run, for a table of runs. */
#ifndef CV_EVAL_TEST_SPLIT_H
#define CV_EVAL_TEST_SPLIT_H

#include "cli/command.h"
#include "study/history.h"

/* Gives the run what `eval --split test` measures for the checkpoint that it is judged by. If it has those figures
 * already, and the split's data is the same, they stay. It writes nothing. */
bool cv_measure_test_split(cv_site *site, cv_history *run, cv_overrides overrides, cv_error *err);

#endif
