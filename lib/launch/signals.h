/* The signals that ask a job to stop. */
#ifndef CV_LAUNCH_SIGNALS_H
#define CV_LAUNCH_SIGNALS_H

#include "base/error.h"

#include <signal.h>
#include <stdbool.h>

/* SIGINT, SIGTERM, SIGUSR1 and SIGUSR2; and SIGHUP unless it is ignored, as under nohup. */
sigset_t cv_stop_signals(void);

/* Sets up the signals of a rank's process. If it `stops_gently`, a stop signal is only noted. */
void cv_stop_signals_catch(bool stops_gently, bool is_supervised);

/* The first that was noted, or 0. */
int cv_stop_signal_caught(void);

/* For a process that watches others. It blocks the stop signals and SIGCHLD, and returns them, to be taken one at a
 * time with sigtimedwait. Those that are pending when the mask is restored come too late to matter, and are dropped. */
sigset_t cv_watched_signals_block(sigset_t *previous_mask);
void cv_watched_signals_restore(const sigset_t *signals, const sigset_t *previous_mask);

/* The stop signals that such a process has taken. Start from zeros. */
typedef struct {
    int first;             /* or 0 */
    double interrupted_at; /* by SIGINT; 0 if never */
} cv_stop_requests;

/* False if the work must end at once: at a second SIGINT, or at any signal unless it `stops_gently`. */
bool cv_stop_requests_add(cv_stop_requests *requests, int number, bool stops_gently, cv_error *err);

#endif
