/* The way in for a worker that a supervisor has started, as `cvtrain --worker RANK CONTROL_ID`. */
#ifndef CV_LAUNCH_CHILD_H
#define CV_LAUNCH_CHILD_H

#include "launch/worker.h"

#define CV_WORKER_COMMAND "--worker"

/* Takes the arguments after CV_WORKER_COMMAND, and returns the exit status. */
int cv_worker_main(int argc, char **argv, cv_job *job);

#endif
