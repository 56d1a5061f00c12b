/* The signals that ask a job to stop. */
#ifndef CV_LAUNCH_SIGNALS_H
#define CV_LAUNCH_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* SIGINT, SIGTERM, SIGUSR1 and SIGUSR2; and SIGHUP unless it is ignored, as under nohup. */
sigset_t cv_stop_signals(void);

/* Sets up the signals of a rank's process. If it `stops_gently`, a stop signal is only noted. */
void cv_stop_signals_catch(bool stops_gently, bool is_supervised);

/* The first that was noted, or 0. */
int cv_stop_signal_caught(void);

#endif
