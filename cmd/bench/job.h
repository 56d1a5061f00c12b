/* The ranks' side of cvtrain bench. */
#ifndef CV_BENCH_JOB_H
#define CV_BENCH_JOB_H

#include "cli/command.h"

cv_command_job cv_bench_job;

#endif
