/* A worker: a rank that has met the others, bound its cores and opened its back end, and is ready for a job. */
#ifndef CV_LAUNCH_WORKER_H
#define CV_LAUNCH_WORKER_H

#include "comm/transport.h"
#include "device/backend.h"
#include "kernels/comparison.h"
#include "launch/settings.h"

#include <jansson.h>
#include <stdatomic.h>

typedef struct cv_worker cv_worker;

/* Runs on each rank, with the same request. Returns a new object, or NULL on failure; rank 0's is the launch's result.
 */
typedef json_t *cv_job(cv_worker *worker, const json_t *request, cv_error *err);

/* Takes a rank from a bare transport to the end of its job. `relayed_signal` is where a supervisor posts a stop signal,
 * or NULL if there is no supervisor. */
json_t *cv_worker_run(cv_transport *transport, const cv_launch_settings *settings, const atomic_int *relayed_signal,
                      const json_t *request, cv_job *job, cv_error *err);

cv_backend *cv_worker_backend(const cv_worker *worker);

/* The transport moves the host's memory between ranks, and the link moves the back end's. On a CPU they are one. */
cv_transport *cv_worker_transport(const cv_worker *worker);
cv_transport *cv_worker_link(const cv_worker *worker);

/* What each rank said of itself, as a list. Borrowed. */
json_t *cv_worker_reports(const cv_worker *worker);

/* The signal that has asked this rank to stop, or 0. */
int cv_worker_stop_signal(const cv_worker *worker);

/* A lone rank on the portable CPU kernels, to check another against. */
cv_worker *cv_worker_create_reference(cv_error *err);

/* The same, but it also tries each call on `worker`'s back end, and notes the differences. */
cv_worker *cv_worker_create_comparison(const cv_worker *worker, cv_primitive_error *errors, cv_error *err);

/* For either of those. */
void cv_worker_free_reference(cv_worker *worker);

#endif
