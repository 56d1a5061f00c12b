/* The ranks' side of cvtrain selftest. */
#ifndef CV_SELFTEST_JOB_H
#define CV_SELFTEST_JOB_H

#include "cli/command.h"

cv_command_job cv_selftest_job;

#endif
