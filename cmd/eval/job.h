/* The ranks' side of cvtrain eval. */
#ifndef CV_EVAL_JOB_H
#define CV_EVAL_JOB_H

#include "cli/command.h"

cv_command_job cv_eval_job;

#endif
