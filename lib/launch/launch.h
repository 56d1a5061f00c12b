/* Gets a job running on every rank. Alone, this process becomes the supervisor of workers that it forks and execs;
 * under mpirun or srun it is itself one rank.
 *
 *   site --+-- alone ----> supervisor -- fork and exec --> child --+--> worker: handshake, back end, job
 *          `-- in a cluster ---------------------------------------'
 */
#ifndef CV_LAUNCH_LAUNCH_H
#define CV_LAUNCH_LAUNCH_H

#include "launch/child.h"
#include "launch/settings.h"
#include "launch/site.h"
#include "launch/worker.h"

#endif
