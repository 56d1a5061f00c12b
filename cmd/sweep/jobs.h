/* Doing tasks side by side, each in a process of its own, so that one's crash ends no other. */
#ifndef CV_SWEEP_JOBS_H
#define CV_SWEEP_JOBS_H

#include "base/error.h"

typedef struct {
    const int *tasks; /* in the order in which they start */
    int task_count;
    int job_count; /* how many at once */
    void *context;

    /* In the task's process. `job` is below `job_count`, and no two tasks have the same at one time. */
    bool (*work)(void *context, int task, int job, cv_error *err);

    /* In this process, and each may be NULL. `outcome` has the status CV_OK if the task succeeded. Without `ended`, the
     * first failure ends all the tasks, and is the error. */
    void (*started)(void *context, int task);
    void (*ended)(void *context, int task, const cv_error *outcome);
    void (*tick)(void *context); /* several times a second */
} cv_jobs;

/* What the tasks write to standard error is shown as each ends, and no line twice. After a stop signal, no more tasks
 * start, those that are running are asked to stop, and the error's status tells the signal. */
bool cv_jobs_run(const cv_jobs *jobs, cv_error *err);

#endif
