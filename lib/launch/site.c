/* Tells a process that stands alone from one of several that a cluster's launcher started. */
#include "launch/internal.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* 0 if it is not set. */
static int number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

/* `srun --pty` makes a shell the first of a step's tasks, and what is typed there inherits that task's variables. The
 * ranks of an srun that is typed there inherit the terminal's in turn. They are tasks themselves, or the children of a
 * task whose input is a pipe. */
static bool is_in_a_slurm_shell(void)
{
    int task = number_in("SLURM_TASK_PID");
    if (!getenv("SLURM_PTY_PORT") || number_in("SLURM_PROCID") > 0 || task == getpid())
        return false;

    char input[32];
    struct stat status;
    snprintf(input, sizeof input, "/proc/%d/fd/0", task);
    return stat(input, &status) != 0 || !S_ISFIFO(status.st_mode);
}

/* By Open MPI's mpirun, a launcher that speaks PMI, or srun. A batch script outside srun has none of their variables.
 */
static int launched_ranks(void)
{
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return number_in("OMPI_COMM_WORLD_SIZE");

    /* Slurm may give its shell a PMI_SIZE too; MPICH's launcher sets the second variable as well. */
    if (is_in_a_slurm_shell() && !getenv("MPI_LOCALNRANKS"))
        return 1;
    return number_in(getenv("PMI_SIZE") ? "PMI_SIZE" : "SLURM_STEP_NUM_TASKS");
}

/* PyTorch's launchers give their processes no way to meet that cvtrain speaks, so each would train the whole run. A job
 * script may export their variables for other programs, and then start cvtrain with mpirun or srun. */
static bool check_launcher(int ranks, cv_error *err)
{
    int copies = number_in("WORLD_SIZE");
    bool is_torchrun = getenv("TORCHELASTIC_RUN_ID") != NULL;
    bool is_like_it = ranks <= 1 && (getenv("RANK") || getenv("LOCAL_RANK"));
    if (copies <= 1 || !(is_torchrun || is_like_it))
        return true;

    return cv_refuse(err,
                     "torchrun, or a launcher like it, started %d copies of cvtrain, and each would run alone; start "
                     "one with --ranks %d, or on several hosts use mpirun or srun. If this is the only copy, unset "
                     "WORLD_SIZE",
                     copies, copies);
}

bool cv_site_open(cv_site *site, cv_error *err)
{
    int ranks = launched_ranks();
    site->cluster = NULL;
    if (!check_launcher(ranks, err))
        return false;
    if (ranks <= 1)
        return true;

    cv_mpi_open_function *const *open_mpi = cv_module_symbol("mpi", "cv_mpi_open_v1", err);
    if (!open_mpi)
        cv_error_prefix(err, "a launcher started %d ranks", ranks);
    site->cluster = open_mpi ? (*open_mpi)(ranks, err) : NULL;
    if (!cv_site_is_lead(site))
        cv_log_mute(true);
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
    if (cv_site_is_lead(site))
        return true;
    bool is_delivered = site->cluster->alert(site->cluster, err);
    for (struct timespec wait = {3, 0}; nanosleep(&wait, &wait) != 0;)
        continue;
    return !is_delivered;
}

void cv_site_close(cv_site *site, int status)
{
    if (site->cluster)
        site->cluster->close(site->cluster, status);
    site->cluster = NULL;
}
