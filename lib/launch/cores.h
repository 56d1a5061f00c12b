/* Sharing a host's cores among its ranks. */
#ifndef CV_LAUNCH_CORES_H
#define CV_LAUNCH_CORES_H

#include "base/hash.h"

/* Equal for the processes that may use the same cores of this `host`. */
cv_hash cv_cores_identity(const char *host);

/* This process is number `place` of the `sharers` that may use its cores, each with this many threads. If together they
 * fill the cores exactly, it binds itself to its share. Otherwise the scheduler knows better. */
void cv_cores_bind(int place, int sharers, int threads);

#endif
