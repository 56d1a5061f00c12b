/* A forked worker's way in: from its command line to the board, the brief and the shared-memory transport. */
#include "launch/internal.h"

#include <sys/prctl.h>
#include <unistd.h>

static bool serve(cv_board *board, int rank, cv_job *job, cv_error *err)
{
    const double grace = 5; /* the supervisor can tell which rank is at fault, so its deadline comes first */
    cv_launch_settings settings = board->settings;
    settings.timeout += grace;
    cv_shm_settings shm = {rank, settings.ranks, (char *)board + cv_board_bytes(settings.ranks),
                           &board->ranks[rank].heartbeat,
                           cv_spin_seconds(settings.ranks * (int)cv_max(settings.threads, 1))};
    json_t *brief = json_loads((char *)board + board->brief_at, 0, NULL), *result = NULL;
    cv_transport *transport =
        brief || cv_fail(err, "rank %d cannot read its brief", rank) ? cv_shm_open(&shm, err) : NULL;
    if (transport) {
        result = cv_worker_run(transport, &settings, &board->stop_signal, brief, job, err);
        transport->close(transport, CV_OK);
    }
    bool ok = result && (rank > 0 ||
                         json_dumpb(result, (char *)board + board->result_at, board->result_room, JSON_COMPACT) <
                             board->result_room ||
                         cv_fail(err, "rank 0 cannot hand back its result"));
    json_decref(result);
    json_decref(brief);
    return ok;
}

int cv_worker_main(int argc, char **argv, cv_job *job)
{
    long rank = argc == 2 ? strtol(argv[0], NULL, 10) : -1;
    cv_board *board = rank >= 0 ? cv_board_attach((int)strtol(argv[1], NULL, 10)) : NULL;
    /* The death signal was set before exec. If the supervisor died even earlier, the parent is now another. */
    if (!board || board->supervisor != getppid() || rank >= board->settings.ranks) {
        cv_log("cvtrain: a worker has no supervisor; start runs with `cvtrain fit`");
        return CV_BAD_INPUT;
    }
    prctl(PR_SET_NAME, "cvtrain");
    cv_log_mute(board->is_muted || rank > 0);
    cv_error err = {0};
    if (serve(board, (int)rank, job, &err))
        return CV_OK;
    board->ranks[rank].error = err;
    return err.status;
}
