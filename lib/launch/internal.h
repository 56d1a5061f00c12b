#ifndef CV_LAUNCH_INTERNAL_H
#define CV_LAUNCH_INTERNAL_H

#include "launch/launch.h"

#include <signal.h>

/* The memory that a supervisor shares with its workers: this board, the transport's region, the brief and the result.
 * It is a System V segment that is removed as soon as it is made, so nothing outlives the run. Unlike a memfd, it does
 * not count against a limit on file size. */
typedef struct {
    _Alignas(64) atomic_uint heartbeat;
    cv_error error;
} cv_rank_board;

typedef struct {
    cv_launch_settings settings;
    int supervisor;
    size_t brief_at, result_at, result_room; /* both are JSON, and end with a NUL */
    bool is_muted;
    atomic_int stop_signal;
    cv_rank_board ranks[];
} cv_board;

static inline size_t cv_board_bytes(int ranks)
{
    return sizeof(cv_board) + ranks * sizeof(cv_rank_board);
}

json_t *cv_supervise(const cv_launch_settings *settings, const json_t *brief, cv_error *err);
/* NULL on failure. */
cv_board *cv_board_attach(int id);
/* Loads the CUDA module, first taking out of the environment what would change its arithmetic. */
const cv_cuda_functions *cv_cuda_load(bool is_on_one_host, cv_error *err);
/* SIGINT, SIGTERM, SIGUSR1 and SIGUSR2; and SIGHUP unless it is ignored, as under nohup. */
sigset_t cv_stop_signals(void);
/* How long a wait stays awake, with this many busy threads sharing the process's cores. */
double cv_spin_seconds(int busy_threads);
/* Takes a rank from a bare transport to the end of the job. `relayed` is where a supervisor posts signals, if any. */
json_t *cv_worker_run(cv_transport *transport, const cv_launch_settings *settings, const atomic_int *relayed,
                      const json_t *brief, cv_job *job, cv_error *err);

#endif
