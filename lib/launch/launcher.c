/* The variables by which launchers make themselves known, and the ways in which those mislead. */
#include "launch/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_set(const char *variable)
{
    return getenv(variable) != NULL;
}

/* 0 if it is not set. */
static int number_in(const char *variable)
{
    const char *text = getenv(variable);
    if (!text)
        return 0;
    return (int)strtol(text, NULL, 10);
}

static bool reads_from_a_pipe(int pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd/0", pid);

    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    return S_ISFIFO(status.st_mode);
}

/* `srun --pty` makes a shell the first of its Slurm tasks, and what is typed there inherits that task's variables. The
 * ranks of an srun that is typed there inherit the terminal's in turn. They are tasks themselves, or the children of a
 * task whose input is a pipe. */
static bool is_in_a_slurm_shell(void)
{
    if (!is_set("SLURM_PTY_PORT") || number_in("SLURM_PROCID") > 0)
        return false;

    int task_pid = number_in("SLURM_TASK_PID");
    return task_pid != getpid() && !reads_from_a_pipe(task_pid);
}

/* A batch script outside srun has none of these variables. */
static int launched_ranks(void)
{
    if (is_set("OMPI_COMM_WORLD_SIZE"))
        return number_in("OMPI_COMM_WORLD_SIZE");

    /* Slurm may give its shell a PMI_SIZE too; MPICH's launcher sets MPI_LOCALNRANKS as well. */
    if (is_in_a_slurm_shell() && !is_set("MPI_LOCALNRANKS"))
        return 1;

    if (is_set("PMI_SIZE"))
        return number_in("PMI_SIZE");
    return number_in("SLURM_STEP_NUM_TASKS");
}

/* PyTorch's launchers give their processes no way to meet that cvtrain speaks, so each would train the whole run. A job
 * script may export their variables for other programs, and then start cvtrain with mpirun or srun. */
static bool refuse_torchrun(int ranks, cv_error *err)
{
    int copies = number_in("WORLD_SIZE");
    bool is_torchrun = is_set("TORCHELASTIC_RUN_ID");
    bool is_like_it = ranks <= 1 && (is_set("RANK") || is_set("LOCAL_RANK"));
    if (copies <= 1 || !(is_torchrun || is_like_it))
        return true;

    return cv_refuse(err,
                     "torchrun, or a launcher like it, started %d copies of cvtrain, and each would run alone; start "
                     "one with --ranks %d, or on several hosts use mpirun or srun. If this is the only copy, unset "
                     "WORLD_SIZE",
                     copies, copies);
}

bool cv_launcher_count_ranks(int *ranks, cv_error *err)
{
    *ranks = launched_ranks();
    return refuse_torchrun(*ranks, err);
}
