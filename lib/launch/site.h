/* Where this process finds itself: alone, or as one of the ranks that a cluster's launcher started. */
#ifndef CV_LAUNCH_SITE_H
#define CV_LAUNCH_SITE_H

#include "comm/transport.h"
#include "launch/settings.h"
#include "launch/worker.h"

#include <jansson.h>

/* All zeros is a process that stands alone. */
typedef struct {
    cv_transport *cluster; /* NULL unless a launcher started several ranks */
} cv_site;

bool cv_site_open(cv_site *site, cv_error *err);

/* With a `status` other than 0, this ends the whole of a cluster's job. */
void cv_site_close(cv_site *site, int status);

/* Whether this is the process that speaks to the user and owns the run folder. */
bool cv_site_is_lead(const cv_site *site);

/* The number of ranks that a launch will have. `asked` is 0 for auto. */
int cv_site_ranks(const cv_site *site, int asked);

/* How many GPUs this host offers; if none, `why_not` says why. Unless it `insists`, it asks only where there is a sign
 * of one, since loading CUDA takes time. */
int cv_site_count_gpus(const cv_site *site, bool insists, cv_error *why_not);

/* Runs `job` on every rank. It must be the function that the program gives to cv_worker_main. */
json_t *cv_site_launch(cv_site *site, const cv_launch_settings *settings, const json_t *request, cv_job *job,
                       cv_error *err);

/* After a failure: hands it to the lead. Returns whether this process should report it. */
bool cv_site_share_failure(cv_site *site, const cv_error *err);

#endif
