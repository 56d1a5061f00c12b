/* Which signals stop a job, and how a rank, or a process that watches others, notes them. */
#include "launch/signals.h"

#include "base/os/clock.h"

#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

/* `timeout` and its like signal a process and then its group, so two signals as close as this count as one. */
static const double ECHO_SECONDS = 0.02;

static atomic_int first_caught;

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

static void note_signal(int number)
{
    int none = 0;
    atomic_compare_exchange_strong(&first_caught, &none, number);
}

static void install_handlers(const sigset_t *signals, bool is_supervised)
{
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(signals, number) != 1)
            continue;

        /* With no supervisor to count them, the second SIGINT finds the default action. */
        struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
        if (number == SIGINT && !is_supervised)
            action.sa_flags |= SA_RESETHAND;
        sigaction(number, &action, NULL);
    }
}

void cv_stop_signals_catch(bool stops_gently, bool is_supervised)
{
    sigset_t signals = cv_stop_signals();
    if (stops_gently)
        install_handlers(&signals, is_supervised);

    signal(SIGPIPE, SIG_IGN); /* a closed log must not end training */

    /* A supervised rank starts with them blocked. Without handlers it leaves them so, for the supervisor to act on. */
    if (stops_gently || !is_supervised)
        sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

int cv_stop_signal_caught(void)
{
    return atomic_load(&first_caught);
}

sigset_t cv_watched_signals_block(sigset_t *previous_mask)
{
    sigset_t signals = cv_stop_signals();
    sigaddset(&signals, SIGCHLD);
    signal(SIGCHLD, SIG_DFL); /* if it was ignored, exit statuses would be lost */
    sigprocmask(SIG_BLOCK, &signals, previous_mask);
    return signals;
}

void cv_watched_signals_restore(const sigset_t *signals, const sigset_t *previous_mask)
{
    const struct timespec no_wait = {0};
    while (sigtimedwait(signals, NULL, &no_wait) > 0)
        continue;
    sigprocmask(SIG_SETMASK, previous_mask, NULL);
}

bool cv_stop_requests_add(cv_stop_requests *requests, int number, bool stops_gently, cv_error *err)
{
    bool is_second_interrupt =
        number == SIGINT && requests->interrupted_at > 0 && cv_seconds() - requests->interrupted_at > ECHO_SECONDS;
    if (is_second_interrupt || !stops_gently) {
        cv_error_set(err, CV_SIGNALLED + number, "stopped at once by signal %d (%s)", number, strsignal(number));
        return false;
    }

    if (number == SIGINT)
        requests->interrupted_at = cv_seconds();
    if (requests->first == 0)
        requests->first = number;
    return true;
}
