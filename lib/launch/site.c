/* Tells a process that stands alone from one of several that a cluster's launcher started. */
#include "launch/internal.h"

#include <time.h>

static int launched_ranks(void)
{
    /* Open MPI's mpirun, launchers that speak PMI, and srun. A batch script outside srun has none of them. */
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (int i = 0; i < CV_COUNT(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (size) return (int)strtol(size, NULL, 10);
    }
    return 1;
}

bool cv_site_open(cv_site *site, cv_error *err)
{
    int ranks = launched_ranks();
    site->cluster = NULL;
    if (ranks <= 1) return true;
    cv_mpi_open_function *const *open_mpi = cv_module_symbol("mpi", "cv_mpi_open_v1", err);
    if (!open_mpi) cv_error_prefix(err, "a launcher started %d ranks", ranks);
    site->cluster = open_mpi ? (*open_mpi)(ranks, err) : NULL;
    if (!cv_site_is_lead(site)) cv_log_mute(true);
    return site->cluster != NULL;
}

bool cv_site_is_lead(const cv_site *site)
{
    return !site->cluster || site->cluster->rank == 0;
}

int cv_site_ranks(const cv_site *site, int asked)
{
    return site->cluster ? site->cluster->ranks : asked ? asked : 1;
}

json_t *cv_site_launch(cv_site *site, const cv_launch_settings *settings, const json_t *brief, cv_job *job,
                       cv_error *err)
{
    cv_launch_settings settled = *settings;
    settled.ranks = cv_site_ranks(site, settings->ranks);
    if (settings->ranks && settings->ranks != settled.ranks)
        cv_log("note: the launcher started %d ranks, so trainer.ranks (%d) does not apply", settled.ranks,
               settings->ranks);
    return site->cluster ? cv_worker_run(site->cluster, &settled, NULL, brief, job, err)
                         : cv_supervise(&settled, brief, err);
}

/* Rank 0 reports for all and then ends the job, so the others leave it time to. One that cannot reach it speaks itself.
 */
bool cv_site_share_failure(cv_site *site, const cv_error *err)
{
    if (cv_site_is_lead(site)) return true;
    bool is_delivered = site->cluster->alert(site->cluster, err);
    for (struct timespec wait = {3, 0}; nanosleep(&wait, &wait) != 0;) continue;
    return !is_delivered;
}

void cv_site_close(cv_site *site, int status)
{
    if (site->cluster) site->cluster->close(site->cluster, status);
    site->cluster = NULL;
}
