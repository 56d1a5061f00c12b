/* Forks and execs a worker for each rank, and watches them. It does no arithmetic and opens no device. */
#include "launch/internal.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    pid_t pid; /* 0 once reaped */
    unsigned heartbeat;
    double silence;
} child;

typedef struct {
    cv_board *board;
    child *children;
    int ranks, alive;
    double first_interrupt;
} supervisor;

sigset_t cv_stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGUSR2);

    struct sigaction on_hang_up;
    sigaction(SIGHUP, NULL, &on_hang_up);
    if (on_hang_up.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    return signals;
}

/* The worker starts with the stop signals blocked, so none is lost before it has a handler. */
static bool spawn(supervisor *s, int rank, int board_id, cv_error *err)
{
    char rank_text[16], id_text[16];
    snprintf(rank_text, sizeof rank_text, "%d", rank);
    snprintf(id_text, sizeof id_text, "%d", board_id);
    pid_t pid = fork();
    if (pid < 0)
        return cv_fail(err, "cannot start rank %d: %s", rank, strerror(errno));
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execv("/proc/self/exe", (char *[]){"cvtrain", CV_WORKER_COMMAND, rank_text, id_text, NULL});
        cv_fail(&s->board->ranks[rank].error, "cannot start rank %d: %s", rank, strerror(errno));
        _exit(CV_FAILED);
    }
    s->children[rank].pid = pid;
    s->alive++;
    return true;
}

static bool reap(supervisor *s, cv_error *err)
{
    for (int rank = 0; rank < s->ranks; rank++) {
        int status = 0;
        pid_t pid = s->children[rank].pid;
        if (!pid || waitpid(pid, &status, WNOHANG) != pid)
            continue;
        s->children[rank].pid = 0;
        s->alive--;
        if (WIFSIGNALED(status))
            return cv_fail(err, "rank %d (pid %d) was killed by signal %d (%s)%s", rank, (int)pid, WTERMSIG(status),
                           strsignal(WTERMSIG(status)),
                           WTERMSIG(status) == SIGKILL ? ", which may mean that memory ran out" : "");
        if (WEXITSTATUS(status) == 0)
            continue;
        *err = s->board->ranks[rank].error;
        if (!err->status)
            cv_fail(err, "rank %d (pid %d) exited with status %d", rank, (int)pid, WEXITSTATUS(status));
        return false;
    }
    return true;
}

/* A rank that waits for another keeps its heartbeat, so the one that is named is the one at fault. */
static bool check_pulses(supervisor *s, double elapsed, cv_error *err)
{
    const double least = 0.5; /* several of a waiting rank's naps */
    for (int rank = 0; rank < s->ranks; rank++) {
        child *c = &s->children[rank];
        unsigned heartbeat = atomic_load(&s->board->ranks[rank].heartbeat);
        c->silence = heartbeat == c->heartbeat ? c->silence + elapsed : 0;
        c->heartbeat = heartbeat;
        if (c->pid && c->silence > s->board->settings.timeout && c->silence > least)
            return cv_fail(err,
                           "rank %d (pid %d) has been silent for %g seconds (trainer.timeout): it is frozen, or stuck",
                           rank, (int)c->pid, s->board->settings.timeout);
    }
    return true;
}

static bool take_signal(supervisor *s, int number, cv_error *err)
{
    const double echo = 0.02; /* `timeout` and its like signal the process and then its group */
    if (number <= 0 || number == SIGCHLD)
        return true;
    bool insists = number == SIGINT && s->first_interrupt > 0 && cv_seconds() - s->first_interrupt > echo;
    if (insists || !s->board->settings.stops_gently) {
        cv_error_set(err, CV_SIGNALLED + number, "stopped at once by signal %d (%s)", number, strsignal(number));
        return false;
    }
    if (number == SIGINT)
        s->first_interrupt = cv_seconds();
    if (!s->board->stop_signal)
        s->board->stop_signal = number;
    return true;
}

static bool watch(supervisor *s, const sigset_t *signals, cv_error *err)
{
    const struct timespec tick = {0, 100000000};
    for (double before = cv_seconds(); s->alive;) {
        if (!take_signal(s, sigtimedwait(signals, NULL, &tick), err) || !reap(s, err))
            return false;
        /* A long gap means that this process was suspended too, and is not held against the workers. */
        double now = cv_seconds();
        if (!check_pulses(s, now - before < 0.2 ? now - before : 0.2, err))
            return false;
        before = now;
    }
    return true;
}

static bool run_workers(supervisor *s, int board_id, cv_error *err)
{
    sigset_t signals = cv_stop_signals(), before;
    sigaddset(&signals, SIGCHLD);
    signal(SIGCHLD, SIG_DFL); /* if it was ignored, exit statuses would be lost */
    sigprocmask(SIG_BLOCK, &signals, &before);
    fflush(NULL);
    bool ok = true;
    for (int rank = 0; ok && rank < s->ranks; rank++)
        ok = spawn(s, rank, board_id, err);
    ok = ok && watch(s, &signals, err);
    for (int rank = 0; rank < s->ranks; rank++)
        if (s->children[rank].pid)
            kill(s->children[rank].pid, SIGKILL);
    for (int rank = 0; rank < s->ranks; rank++)
        if (s->children[rank].pid)
            waitpid(s->children[rank].pid, NULL, 0);
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue; /* too late to matter */
    sigprocmask(SIG_SETMASK, &before, NULL);
    return ok;
}

cv_board *cv_board_attach(int id)
{
    void *memory = shmat(id, NULL, 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

static cv_board *make_board(const cv_launch_settings *settings, const char *brief, int *id, cv_error *err)
{
    size_t brief_at = cv_board_bytes(settings->ranks) + cv_shm_bytes(settings->ranks), brief_bytes = strlen(brief) + 1;
    /* Only the pages that are used cost memory. */
    size_t result_room = (8 << 20) + (size_t)settings->ranks * 4096 + settings->result_bytes;
    *id = shmget(IPC_PRIVATE, brief_at + brief_bytes + result_room, IPC_CREAT | SHM_NORESERVE | 0600);
    cv_board *board = cv_board_attach(*id);
    if (!board)
        cv_fail(err, "cannot make shared memory for %d ranks: %s", settings->ranks, strerror(errno));
    shmctl(*id, IPC_RMID, NULL);
    if (!board)
        return NULL;
    *board =
        (cv_board){*settings, getpid(), brief_at, brief_at + brief_bytes, result_room, .is_muted = cv_log_is_muted()};
    memcpy((char *)board + brief_at, brief, brief_bytes);
    return board;
}

json_t *cv_supervise(const cv_launch_settings *settings, const json_t *brief, cv_error *err)
{
    json_t *result = NULL;
    int id = -1;
    char *text = json_dumps(brief, JSON_COMPACT);
    supervisor s = {.ranks = settings->ranks};
    if (text || cv_fail(err, "out of memory"))
        s.children = cv_alloc(s.ranks, sizeof(child), err);
    if (text && s.children)
        s.board = make_board(settings, text, &id, err);
    if (s.board && run_workers(&s, id, err)) {
        result = json_loads((char *)s.board + s.board->result_at, 0, NULL);
        if (!result)
            cv_fail(err, "rank 0 ended without a result");
    }
    if (s.board)
        shmdt(s.board);
    free(s.children);
    free(text);
    return result;
}
