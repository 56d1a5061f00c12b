/* Does for a lone process with a supervisor what it does for a cluster's rank with MPI. */
#include "launch/site.h"

#include "base/log.h"
#include "base/os/module.h"
#include "comm/modules.h"
#include "launch/gpus.h"
#include "launch/launcher.h"
#include "launch/supervisor.h"

#include <time.h>

/* How long a rank that has failed leaves rank 0 to report for all and end the job. */
enum { REPORTING_SECONDS = 3 };

bool cv_site_open(cv_site *site, cv_error *err)
{
    site->cluster = NULL;
    int ranks = 0;
    if (!cv_launcher_count_ranks(&ranks, err))
        return false;
    if (ranks <= 1)
        return true;

    cv_mpi_open_function *const *open_mpi = cv_module_symbol("mpi", "cv_mpi_open_v1", err);
    if (!open_mpi) {
        cv_error_prefix(err, "a launcher started %d ranks", ranks);
        return false;
    }
    site->cluster = (*open_mpi)(ranks, err);
    if (!site->cluster)
        return false;

    if (!cv_site_is_lead(site))
        cv_log_mute(true);
    return true;
}

void cv_site_close(cv_site *site, int status)
{
    if (site->cluster)
        site->cluster->close(site->cluster, status);
    site->cluster = NULL;
}

bool cv_site_is_lead(const cv_site *site)
{
    return !site->cluster || site->cluster->rank == 0;
}

int cv_site_ranks(const cv_site *site, int asked)
{
    if (site->cluster)
        return site->cluster->ranks;
    return asked != 0 ? asked : 1;
}

int cv_site_count_gpus(const cv_site *site, bool insists, cv_error *why_not)
{
    why_not->status = CV_OK;
    if (!insists && !cv_gpus_are_likely())
        return 0;

    if (site->cluster)
        return cv_gpus_count(why_not);
    return cv_gpus_count_in_child(why_not);
}

json_t *cv_site_launch(cv_site *site, const cv_launch_settings *settings, const json_t *request, cv_job *job,
                       cv_error *err)
{
    cv_launch_settings actual = *settings;
    actual.ranks = cv_site_ranks(site, settings->ranks);
    if (settings->ranks != 0 && settings->ranks != actual.ranks)
        cv_log("note: the launcher started %d ranks, so trainer.ranks (%d) does not apply", actual.ranks,
               settings->ranks);

    if (site->cluster)
        return cv_worker_run(site->cluster, &actual, NULL, request, job, err);
    return cv_supervise(&actual, request, err);
}

bool cv_site_share_failure(cv_site *site, const cv_error *err)
{
    if (cv_site_is_lead(site))
        return true;

    bool is_delivered = site->cluster->alert(site->cluster, err);
    struct timespec remaining = {.tv_sec = REPORTING_SECONDS};
    while (nanosleep(&remaining, &remaining) != 0)
        continue;

    /* A rank that cannot reach rank 0 speaks for itself. */
    return !is_delivered;
}
