/* Which signals stop a job, and how a rank notes them. */
#include "launch/signals.h"

#include <stdatomic.h>
#include <stddef.h>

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
