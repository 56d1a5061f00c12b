/* Forks and execs a worker for each rank, and watches them. It does no arithmetic and opens no device. */
#include "launch/supervisor.h"

#include "base/memory.h"
#include "base/os/clock.h"
#include "launch/child.h"
#include "launch/control.h"
#include "launch/signals.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* How often the heartbeats are read. */
static const struct timespec TICK = {.tv_nsec = 100000000};

/* A longer gap between two readings means that this process was suspended too, and is not held against the workers. */
static const double LONGEST_TICK_SECONDS = 0.2;

/* A waiting rank's heartbeat stops for a nap at a time, so however short the timeout, several naps are allowed. */
static const double LEAST_SILENCE_SECONDS = 0.5;

typedef struct {
    pid_t pid;          /* 0 unless it has been started and not yet reaped */
    unsigned heartbeat; /* as last read */
    double silence;     /* seconds since that changed */
} child_process;

typedef struct {
    cv_control *control;
    child_process *children;
    int ranks;
    int running;
    cv_stop_requests stop;
} supervisor_state;

static bool start_child(supervisor_state *supervisor, int rank, cv_error *err)
{
    char rank_text[16];
    char id_text[16];
    snprintf(rank_text, sizeof rank_text, "%d", rank);
    snprintf(id_text, sizeof id_text, "%d", supervisor->control->id);
    char *arguments[] = {"cvtrain", CV_WORKER_COMMAND, rank_text, id_text, NULL};

    pid_t pid = fork();
    if (pid < 0)
        return cv_fail(err, "cannot start rank %d: %s", rank, strerror(errno));
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execv("/proc/self/exe", arguments);
        cv_fail(&supervisor->control->ranks[rank].error, "cannot start rank %d: %s", rank, strerror(errno));
        _exit(CV_FAILED);
    }

    supervisor->children[rank].pid = pid;
    supervisor->running++;
    return true;
}

/* `status` is from waitpid. */
static bool check_exit(const supervisor_state *supervisor, int rank, pid_t pid, int status, cv_error *err)
{
    if (WIFSIGNALED(status)) {
        int number = WTERMSIG(status);
        const char *hint = number == SIGKILL ? ", which may mean that memory ran out" : "";
        return cv_fail(err, "rank %d (pid %d) was killed by signal %d (%s)%s", rank, (int)pid, number,
                       strsignal(number), hint);
    }
    if (WEXITSTATUS(status) == 0)
        return true;

    const cv_error *reported = &supervisor->control->ranks[rank].error;
    if (reported->status == CV_OK)
        return cv_fail(err, "rank %d (pid %d) exited with status %d", rank, (int)pid, WEXITSTATUS(status));
    *err = *reported;
    return false;
}

static bool reap_children(supervisor_state *supervisor, cv_error *err)
{
    for (int rank = 0; rank < supervisor->ranks; rank++) {
        pid_t pid = supervisor->children[rank].pid;
        if (pid == 0)
            continue;
        int status = 0;
        if (waitpid(pid, &status, WNOHANG) != pid)
            continue;

        supervisor->children[rank].pid = 0;
        supervisor->running--;
        if (!check_exit(supervisor, rank, pid, status, err))
            return false;
    }
    return true;
}

/* A rank that waits for another goes on with its heartbeat, so the one that is named is the one at fault. */
static bool check_heartbeats(supervisor_state *supervisor, double elapsed, cv_error *err)
{
    double timeout = supervisor->control->settings.timeout;
    for (int rank = 0; rank < supervisor->ranks; rank++) {
        child_process *child = &supervisor->children[rank];
        unsigned heartbeat = atomic_load(&supervisor->control->ranks[rank].heartbeat);
        if (heartbeat == child->heartbeat)
            child->silence += elapsed;
        else
            child->silence = 0;
        child->heartbeat = heartbeat;

        bool is_silent = child->silence > timeout && child->silence > LEAST_SILENCE_SECONDS;
        if (child->pid != 0 && is_silent)
            return cv_fail(err,
                           "rank %d (pid %d) has been silent for %g seconds (trainer.timeout): it is frozen, or stuck",
                           rank, (int)child->pid, timeout);
    }
    return true;
}

/* A job that stops gently is asked to, until a second SIGINT. False if it must end at once. */
static bool relay_stop_signal(supervisor_state *supervisor, int number, cv_error *err)
{
    cv_control *control = supervisor->control;
    if (!cv_stop_requests_add(&supervisor->stop, number, control->settings.stops_gently, err))
        return false;

    if (atomic_load(&control->stop_signal) == 0)
        atomic_store(&control->stop_signal, number);
    return true;
}

static bool watch_children(supervisor_state *supervisor, const sigset_t *signals, cv_error *err)
{
    double last_reading = cv_seconds();
    while (supervisor->running > 0) {
        int number = sigtimedwait(signals, NULL, &TICK);
        bool is_stop_signal = number > 0 && number != SIGCHLD;
        if (is_stop_signal && !relay_stop_signal(supervisor, number, err))
            return false;
        if (!reap_children(supervisor, err))
            return false;

        double now = cv_seconds();
        double elapsed = now - last_reading;
        last_reading = now;
        if (elapsed > LONGEST_TICK_SECONDS)
            elapsed = LONGEST_TICK_SECONDS;
        if (!check_heartbeats(supervisor, elapsed, err))
            return false;
    }
    return true;
}

static bool run_children(supervisor_state *supervisor, const sigset_t *signals, cv_error *err)
{
    fflush(NULL); /* so that no child inherits unwritten output */
    for (int rank = 0; rank < supervisor->ranks; rank++) {
        if (!start_child(supervisor, rank, err))
            return false;
    }
    return watch_children(supervisor, signals, err);
}

static void kill_children(const supervisor_state *supervisor)
{
    for (int rank = 0; rank < supervisor->ranks; rank++) {
        if (supervisor->children[rank].pid != 0)
            kill(supervisor->children[rank].pid, SIGKILL);
    }
    for (int rank = 0; rank < supervisor->ranks; rank++) {
        if (supervisor->children[rank].pid != 0)
            waitpid(supervisor->children[rank].pid, NULL, 0);
    }
}

/* The signals are blocked, and taken one at a time. The workers inherit the mask, so none of theirs is lost before they
 * have a handler. */
static bool run_with_signals_blocked(supervisor_state *supervisor, cv_error *err)
{
    sigset_t previous_mask;
    sigset_t signals = cv_watched_signals_block(&previous_mask);

    bool ok = run_children(supervisor, &signals, err);
    kill_children(supervisor);

    cv_watched_signals_restore(&signals, &previous_mask);
    return ok;
}

json_t *cv_supervise(const cv_launch_settings *settings, const json_t *request, cv_error *err)
{
    json_t *result = NULL;
    supervisor_state supervisor = {.ranks = settings->ranks};
    supervisor.children = cv_alloc(settings->ranks, sizeof(child_process), err);
    if (!supervisor.children)
        goto done;
    supervisor.control = cv_control_create(settings, request, err);
    if (!supervisor.control)
        goto done;

    if (run_with_signals_blocked(&supervisor, err))
        result = cv_control_read_result(supervisor.control, err);

done:
    cv_control_free(supervisor.control);
    free(supervisor.children);
    return result;
}
