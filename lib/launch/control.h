/* The control block: the memory that a supervisor shares with its workers.
 *
 *   | cv_control | a cv_rank_status for each rank | the transport's region | the request | room for the result |
 *
 * The request and the result are JSON, and each ends with a NUL. */
#ifndef CV_LAUNCH_CONTROL_H
#define CV_LAUNCH_CONTROL_H

#include "base/error.h"
#include "launch/settings.h"

#include <jansson.h>
#include <stdatomic.h>

/* What a rank writes and the supervisor reads. Each starts a cache line, so that heartbeats do not contend. */
typedef struct {
    _Alignas(64) atomic_uint heartbeat;
    cv_error error; /* set before the rank exits with a failure */
} cv_rank_status;

typedef struct {
    int id; /* by which a worker attaches */
    int supervisor_pid;
    cv_launch_settings settings;
    bool log_is_muted;

    /* In bytes from the start of the block. */
    size_t request_at;
    size_t result_at;
    size_t result_room;

    atomic_int stop_signal; /* the first that the supervisor was sent, or 0 */
    cv_rank_status ranks[];
} cv_control;

/* For the supervisor. */
cv_control *cv_control_create(const cv_launch_settings *settings, const json_t *request, cv_error *err);
json_t *cv_control_read_result(const cv_control *control, cv_error *err);
void cv_control_free(cv_control *control);

/* For a worker. Attaching gives NULL, with errno, if there is no such block. */
cv_control *cv_control_attach(int id);
void *cv_control_transport_region(cv_control *control);
json_t *cv_control_read_request(const cv_control *control, int rank, cv_error *err);
bool cv_control_write_result(cv_control *control, const json_t *result, cv_error *err);

#endif
