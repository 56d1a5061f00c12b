/* From a worker's command line to the control block, the request and the shared-memory transport. */
#include "launch/child.h"

#include "base/common.h"
#include "base/log.h"
#include "base/os/machine.h"
#include "comm/shm.h"
#include "launch/control.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Added to a worker's timeout. The supervisor can tell which rank is at fault, so its deadline should come first. */
enum { GRACE_SECONDS = 5 };

static cv_transport *open_transport(cv_control *control, int rank, cv_error *err)
{
    int ranks = control->settings.ranks;
    int threads = (int)cv_max(control->settings.threads, 1);
    cv_shm_settings settings = {
        .rank = rank,
        .ranks = ranks,
        .region = cv_control_transport_region(control),
        .heartbeat = &control->ranks[rank].heartbeat,
        .spin = cv_spin_seconds(ranks * threads),
    };
    return cv_shm_open(&settings, err);
}

static bool serve(cv_control *control, int rank, cv_job *job, cv_error *err)
{
    bool ok = false;
    json_t *result = NULL;
    json_t *request = cv_control_read_request(control, rank, err);
    if (!request)
        goto done;
    cv_transport *transport = open_transport(control, rank, err);
    if (!transport)
        goto done;

    cv_launch_settings settings = control->settings;
    settings.timeout += GRACE_SECONDS;
    result = cv_worker_run(transport, &settings, &control->stop_signal, request, job, err);
    transport->close(transport, CV_OK);
    if (!result)
        goto done;

    if (rank == 0 && !cv_control_write_result(control, result, err))
        goto done;
    ok = true;

done:
    json_decref(result);
    json_decref(request);
    return ok;
}

/* NULL unless the arguments are those of a living supervisor. */
static cv_control *find_supervisor(int argc, char **argv, int *rank)
{
    if (argc != 2)
        return NULL;
    long given_rank = strtol(argv[0], NULL, 10);
    if (given_rank < 0)
        return NULL;

    cv_control *control = cv_control_attach((int)strtol(argv[1], NULL, 10));
    if (!control || given_rank >= control->settings.ranks)
        return NULL;

    /* The death signal was set before exec. If the supervisor died even earlier, the parent is another process. */
    if (control->supervisor_pid != getppid())
        return NULL;

    *rank = (int)given_rank;
    return control;
}

int cv_worker_main(int argc, char **argv, cv_job *job)
{
    int rank = 0;
    cv_control *control = find_supervisor(argc, argv, &rank);
    if (!control) {
        cv_log("cvtrain: a worker has no supervisor; start runs with `cvtrain fit`");
        return CV_BAD_INPUT;
    }

    prctl(PR_SET_NAME, "cvtrain"); /* it would be "exe", after /proc/self/exe */
    cv_log_mute(control->log_is_muted || rank > 0);

    cv_error err = {0};
    if (!serve(control, rank, job, &err)) {
        control->ranks[rank].error = err;
        return err.status;
    }
    return CV_OK;
}
