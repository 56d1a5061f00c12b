#include "sweep/jobs.h"

#include "base/log.h"
#include "base/names.h"
#include "base/os/clock.h"
#include "launch/signals.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct timespec TICK = {.tv_nsec = 100000000};

typedef struct {
    pid_t pid; /* 0 while it is idle */
    int task;
    FILE *notes;    /* the task's standard error */
    cv_error error; /* the task's process sets it */
} job;

typedef struct {
    const cv_jobs *plan;
    job *jobs; /* in memory that the tasks share */
    int started, running;

    sigset_t own_mask; /* from before the signals were blocked */
    cv_stop_requests stop;
    cv_names shown_notes;
} pool;

static _Noreturn void work(const pool *p, int number, pid_t parent)
{
    job *own = &p->jobs[number];
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(CV_FAILED);
    dup2(fileno(own->notes), STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &p->own_mask, NULL);

    cv_error err = {0};
    if (!p->plan->work(p->plan->context, own->task, number, &err))
        own->error = err;
    _exit(CV_OK);
}

static bool start_task(pool *p, int number, cv_error *err)
{
    job *idle = &p->jobs[number];
    *idle = (job){.task = p->plan->tasks[p->started]};
    idle->notes = fdopen(memfd_create("notes", MFD_CLOEXEC), "r");
    if (!idle->notes)
        return cv_fail(err, "cannot start a job: %s", strerror(errno));

    fflush(NULL); /* so that the task inherits no unwritten output */
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0)
        work(p, number, parent);
    if (pid < 0) {
        cv_fail(err, "cannot start a job: %s", strerror(errno));
        fclose(idle->notes);
        return false;
    }

    idle->pid = pid;
    p->started++;
    p->running++;
    if (p->plan->started)
        p->plan->started(p->plan->context, idle->task);
    return true;
}

static bool start_tasks(pool *p, cv_error *err)
{
    for (int number = 0; number < p->plan->job_count && p->started < p->plan->task_count; number++)
        if (p->jobs[number].pid == 0 && !start_task(p, number, err))
            return false;
    return true;
}

static void show_new_notes(pool *p, FILE *notes)
{
    char *line = NULL;
    size_t room = 0;
    rewind(notes);
    while (getline(&line, &room, notes) > 0) {
        int known = p->shown_notes.count;
        cv_error ignored;
        if (cv_names_add(&p->shown_notes, line, strlen(line), &ignored) >= known)
            fputs(line, stderr);
    }
    free(line);
}

/* `status` is from waitpid. */
static cv_error outcome_of(const job *ended, int status)
{
    cv_error outcome = ended->error;
    if (WIFEXITED(status) && WEXITSTATUS(status) != CV_OK)
        cv_fail(&outcome, "its process exited with status %d", WEXITSTATUS(status));
    if (!WIFSIGNALED(status))
        return outcome;

    int number = WTERMSIG(status);
    sigset_t stop_signals = cv_stop_signals();
    const char *hint = number == SIGKILL ? ", which may mean that memory ran out" : "";
    cv_fail(&outcome, "its process was ended by signal %d (%s)%s", number, strsignal(number), hint);
    if (sigismember(&stop_signals, number))
        outcome.status = CV_SIGNALLED + number;
    return outcome;
}

static bool reap_tasks(pool *p, cv_error *err)
{
    for (int number = 0; number < p->plan->job_count; number++) {
        job *busy = &p->jobs[number];
        int status = 0;
        if (busy->pid == 0 || waitpid(busy->pid, &status, WNOHANG) != busy->pid)
            continue;

        busy->pid = 0;
        p->running--;
        show_new_notes(p, busy->notes);
        fclose(busy->notes);

        cv_error outcome = outcome_of(busy, status);
        if (p->plan->ended) {
            p->plan->ended(p->plan->context, busy->task, &outcome);
        } else if (outcome.status != CV_OK && !p->stop.first) {
            *err = outcome;
            return false;
        }
    }
    return true;
}

static void signal_tasks(const pool *p, int signal)
{
    for (int number = 0; number < p->plan->job_count; number++)
        if (p->jobs[number].pid != 0)
            kill(p->jobs[number].pid, signal);
}

/* Ctrl-C has reached the tasks already, and a run would take one more SIGINT for a second Ctrl-C. So they get SIGTERM.
 * They get it at every tick, since one that is between two pieces of work can miss it. */
static bool watch_tasks(pool *p, const sigset_t *signals, cv_error *err)
{
    while (true) {
        if (p->stop.first)
            signal_tasks(p, SIGTERM);
        else if (!start_tasks(p, err))
            return false;
        if (p->running == 0)
            return true;

        int number = sigtimedwait(signals, NULL, &TICK);
        bool is_stop_signal = number > 0 && number != SIGCHLD;
        if (is_stop_signal && !cv_stop_requests_add(&p->stop, number, true, err))
            return false;

        if (!reap_tasks(p, err))
            return false;
        if (p->plan->tick)
            p->plan->tick(p->plan->context);
    }
}

static void kill_tasks(const pool *p)
{
    signal_tasks(p, SIGKILL);
    for (int number = 0; number < p->plan->job_count; number++) {
        if (p->jobs[number].pid == 0)
            continue;
        waitpid(p->jobs[number].pid, NULL, 0);
        fclose(p->jobs[number].notes);
    }
}

bool cv_jobs_run(const cv_jobs *jobs, cv_error *err)
{
    size_t bytes = jobs->job_count * sizeof(job);
    pool p = {.plan = jobs};
    p.jobs = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (p.jobs == MAP_FAILED)
        return cv_fail(err, "out of memory");

    sigset_t signals = cv_watched_signals_block(&p.own_mask);
    bool ok = watch_tasks(&p, &signals, err);
    kill_tasks(&p);
    cv_watched_signals_restore(&signals, &p.own_mask);

    cv_names_free(&p.shown_notes);
    munmap(p.jobs, bytes);
    if (!ok || !p.stop.first)
        return ok;

    cv_error_set(err, CV_SIGNALLED + p.stop.first, "stopped by signal %d (%s)", p.stop.first, strsignal(p.stop.first));
    return false;
}
