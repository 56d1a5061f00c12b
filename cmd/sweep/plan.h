/* What a sweep's command line asks for. */
#ifndef CV_SWEEP_PLAN_H
#define CV_SWEEP_PLAN_H

#include "cli/command.h"
#include "study/study.h"

/* Start from zeros, and close it even if making it fails. */
typedef struct {
    const cv_invocation *invocation;
    const char *folder;
    bool resumes;

    cv_sweep sweep;
    cv_study study;              /* a run for each combination */
    cv_trainer_config *trainers; /* by run */

    int *chosen; /* the runs that are this process's to do: all, or that of --index */
    int chosen_count;
    int jobs;
    int gpus; /* that the jobs share */

    cv_override *fixed; /* the overrides that all runs have; the swept ones have no value here */
    cv_arena arena;
} cv_sweep_plan;

/* It loads every combination's spec, and opens no data. */
bool cv_sweep_plan_make(cv_sweep_plan *plan, const cv_invocation *invocation, cv_error *err);
void cv_sweep_plan_close(cv_sweep_plan *plan);

/* A run's experiment. `threads` is 0 to follow the spec. */
cv_experiment *cv_sweep_plan_load(const cv_sweep_plan *plan, int run, int threads, cv_error *err);

/* Puts "with seed=0 optimizer.lr=0.1" in front of the message. */
void cv_sweep_plan_blame(const cv_sweep_plan *plan, int run, cv_error *err);

#endif
