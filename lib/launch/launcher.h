/* Telling from the environment whether a cluster's launcher started this process. */
#ifndef CV_LAUNCH_LAUNCHER_H
#define CV_LAUNCH_LAUNCHER_H

#include "base/error.h"

/* How many ranks were started by Open MPI's mpirun, a launcher that speaks PMI, or srun; at most 1 if there is no such
 * launcher. One whose processes could not meet is refused. */
bool cv_launcher_count_ranks(int *ranks, cv_error *err);

#endif
