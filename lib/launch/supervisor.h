/* The supervisor of the workers on one host. */
#ifndef CV_LAUNCH_SUPERVISOR_H
#define CV_LAUNCH_SUPERVISOR_H

#include "base/error.h"
#include "launch/settings.h"

#include <jansson.h>

/* Starts this program again for each rank, and returns rank 0's result. When one rank fails or falls silent, it ends
 * them all. No worker outlives the call. */
json_t *cv_supervise(const cv_launch_settings *settings, const json_t *request, cv_error *err);

#endif
