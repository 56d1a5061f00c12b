/* Gets a job running on every rank. Alone, this process becomes the supervisor of workers that it forks and execs;
 * under mpirun or srun it is itself one rank. */
#ifndef CV_LAUNCH_H
#define CV_LAUNCH_H

#include "comm/comm.h"

#include <jansson.h>

/* The first argument of a worker's command line. */
#define CV_WORKER_COMMAND "--worker"

typedef struct {
    int ranks; /* 0 for auto, as for threads */
    int threads;
    int slices; /* no rank needs more threads than it has slices */
    bool deterministic, uses_cuda, allows_tf32, uses_graphs;
    bool stops_gently; /* a signal asks the job to stop, and does not kill it */
    double timeout;
    size_t result_bytes; /* if the result may be larger than a few megabytes, by how much */
    cv_hash spec, data;  /* that all ranks must agree on */
} cv_launch_settings;

/* A rank that has applied its settings, bound its cores, and met the others. Only this module makes one, and nothing
 * else gives a job a back end, so no model can be built before those steps. */
typedef struct cv_worker cv_worker;
cv_backend *cv_worker_backend(const cv_worker *worker);
cv_transport *cv_worker_transport(const cv_worker *worker);
/* Moves the back end's memory between ranks. */
cv_transport *cv_worker_link(const cv_worker *worker);
/* A lone rank on the portable CPU kernels, to check another against. */
cv_worker *cv_worker_create_reference(cv_error *err);
/* The same, but it also tries each call on `worker`'s back end, and notes the differences. */
cv_worker *cv_worker_create_comparison(const cv_worker *worker, cv_primitive_error errors[CV_PRIMITIVE_COUNT],
                                       cv_error *err);
void cv_worker_free_reference(cv_worker *worker);
/* What each rank said of itself, as a list. Borrowed. */
json_t *cv_worker_reports(const cv_worker *worker);
/* The signal that has asked this rank to stop, or 0. */
int cv_worker_stop_signal(const cv_worker *worker);

/* Runs on each rank. Returns a new object, or NULL on failure; rank 0's is the launch's result. */
typedef json_t *cv_job(cv_worker *worker, const json_t *brief, cv_error *err);

/* Where this process finds itself. */
typedef struct {
    cv_transport *cluster; /* NULL unless a launcher started several ranks */
} cv_site;
bool cv_site_open(cv_site *site, cv_error *err);
/* Whether this is the process that speaks to the user and owns the run folder. */
bool cv_site_is_lead(const cv_site *site);
/* How many GPUs this host offers; if none, `why_not` says why. Unless it `insists`, it asks only where there is a sign
 * of one, since loading CUDA takes time. */
int cv_site_count_gpus(const cv_site *site, bool insists, cv_error *why_not);
/* The number of ranks that a launch will have. */
int cv_site_ranks(const cv_site *site, int asked);
/* `job` must be the function that the program gives to cv_worker_main. */
json_t *cv_site_launch(cv_site *site, const cv_launch_settings *settings, const json_t *brief, cv_job *job,
                       cv_error *err);
/* After a failure: hands it to the lead. Returns whether this process should report it. */
bool cv_site_share_failure(cv_site *site, const cv_error *err);
void cv_site_close(cv_site *site, int status);

/* Takes the arguments after CV_WORKER_COMMAND, and returns the exit status. */
int cv_worker_main(int argc, char **argv, cv_job *job);

#endif
