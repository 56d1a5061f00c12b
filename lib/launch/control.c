/* The control block is System V shared memory that is removed as soon as it is made, so nothing outlives the run; Linux
 * still lets the workers attach it. Unlike a memfd, it does not count against a limit on file size. */
#include "launch/control.h"

#include "base/log.h"
#include "comm/shm.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

/* Room for the result. It can be generous, since only the pages that are used cost memory. */
enum { RESULT_BYTES = 8 << 20, RESULT_BYTES_PER_RANK = 4096 };

static size_t transport_region_at(int ranks)
{
    return sizeof(cv_control) + ranks * sizeof(cv_rank_status);
}

cv_control *cv_control_attach(int id)
{
    void *memory = shmat(id, NULL, 0);
    if ((intptr_t)memory == -1)
        return NULL;
    return memory;
}

cv_control *cv_control_create(const cv_launch_settings *settings, const json_t *request, cv_error *err)
{
    char *request_text = json_dumps(request, JSON_COMPACT);
    if (!request_text) {
        cv_fail(err, "out of memory");
        return NULL;
    }

    size_t request_at = transport_region_at(settings->ranks) + cv_shm_bytes(settings->ranks);
    size_t request_bytes = strlen(request_text) + 1;
    size_t result_at = request_at + request_bytes;
    size_t result_room = RESULT_BYTES + (size_t)settings->ranks * RESULT_BYTES_PER_RANK + settings->result_bytes;

    int id = shmget(IPC_PRIVATE, result_at + result_room, IPC_CREAT | SHM_NORESERVE | 0600);
    cv_control *control = cv_control_attach(id);
    if (!control) {
        cv_fail(err, "cannot make shared memory for %d ranks: %s", settings->ranks, strerror(errno));
        goto done;
    }

    *control = (cv_control){
        .id = id,
        .supervisor_pid = getpid(),
        .settings = *settings,
        .log_is_muted = cv_log_is_muted(),
        .request_at = request_at,
        .result_at = result_at,
        .result_room = result_room,
    };
    memcpy((char *)control + request_at, request_text, request_bytes);

done:
    shmctl(id, IPC_RMID, NULL);
    free(request_text);
    return control;
}

void cv_control_free(cv_control *control)
{
    if (control)
        shmdt(control);
}

void *cv_control_transport_region(cv_control *control)
{
    return (char *)control + transport_region_at(control->settings.ranks);
}

json_t *cv_control_read_request(const cv_control *control, int rank, cv_error *err)
{
    json_t *request = json_loads((const char *)control + control->request_at, 0, NULL);
    if (!request)
        cv_fail(err, "rank %d cannot read its request", rank);
    return request;
}

bool cv_control_write_result(cv_control *control, const json_t *result, cv_error *err)
{
    /* The room starts as zeros, so a text that does not fill it has its NUL. */
    size_t length = json_dumpb(result, (char *)control + control->result_at, control->result_room, JSON_COMPACT);
    if (length >= control->result_room)
        return cv_fail(err, "rank 0 cannot hand back its result");
    return true;
}

json_t *cv_control_read_result(const cv_control *control, cv_error *err)
{
    json_t *result = json_loads((const char *)control + control->result_at, 0, NULL);
    if (!result)
        cv_fail(err, "rank 0 ended without a result");
    return result;
}
