/* A forked worker's way in: from its command line to the board, the brief and the shared-memory transport. */
#include "launch/internal.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static void *map_all(int fd, int protection, size_t *size)
{
    struct stat status;
    if (fstat(fd, &status) != 0) return NULL;
    *size = status.st_size;
    void *data = mmap(NULL, *size, protection, MAP_SHARED, fd, 0);
    return data == MAP_FAILED ? NULL : data;
}

json_t *cv_json_read(int fd)
{
    size_t size = 0;
    char *text = map_all(fd, PROT_READ, &size);
    if (!text) return NULL;
    json_t *value = json_loadb(text, size, 0, NULL);
    munmap(text, size);
    return value;
}

static bool serve(cv_board *board, int rank, cv_job *job, cv_error *err)
{
    const double grace = 5; /* the supervisor can tell which rank is at fault, so its deadline comes first */
    cv_launch_settings settings = board->settings;
    settings.timeout += grace;
    cv_shm_settings shm = {rank, settings.ranks, (char *)board + cv_board_bytes(settings.ranks),
                           &board->ranks[rank].pulse,
                           cv_spin_seconds(settings.ranks * (int)cv_max(settings.threads, 1))};
    json_t *brief = cv_json_read(board->brief_fd), *result = NULL;
    cv_transport *transport =
        brief || cv_fail(err, "rank %d cannot read its brief", rank) ? cv_shm_open(&shm, err) : NULL;
    if (transport) {
        result = cv_worker_run(transport, &settings, &board->stop_signal, brief, job, err);
        transport->close(transport, CV_OK);
    }
    bool ok = result && (rank > 0 || json_dumpfd(result, board->result_fd, JSON_COMPACT) == 0 ||
                         cv_fail(err, "rank 0 cannot hand back its result"));
    json_decref(result);
    json_decref(brief);
    return ok;
}

int cv_worker_main(int argc, char **argv, cv_job *job)
{
    size_t size = 0;
    long rank = argc == 2 ? strtol(argv[0], NULL, 10) : -1;
    cv_board *board = rank >= 0 ? map_all((int)strtol(argv[1], NULL, 10), PROT_READ | PROT_WRITE, &size) : NULL;
    /* The death signal was set before exec. If the supervisor died even earlier, the parent is now another. */
    if (!board || size < sizeof *board || board->supervisor != getppid() || rank >= board->settings.ranks) {
        cv_log("cvtrain: a worker has no supervisor; start runs with `cvtrain fit`");
        return CV_BAD_INPUT;
    }
    prctl(PR_SET_NAME, "cvtrain");
    cv_log_mute(board->is_muted || rank > 0);
    cv_error err = {0};
    if (serve(board, (int)rank, job, &err)) return CV_OK;
    board->ranks[rank].error = err;
    return err.status;
}
