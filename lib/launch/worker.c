/* A rank's start-up, which is the same however it was launched. */
#include "launch/worker.h"
#include "kernels/cpu.h"

#include "base/common.h"
#include "base/memory.h"
#include "base/os/machine.h"
#include "base/text.h"
#include "comm/staged.h"
#include "device/cpu/processor.h"
#include "launch/cores.h"
#include "launch/gpus.h"
#include "launch/handshake.h"
#include "launch/signals.h"

#include <stdio.h>
#include <stdlib.h>

struct cv_worker {
    cv_transport *transport;
    cv_transport *link;
    const char *link_name;
    cv_backend *backend;
    const cv_cuda_functions *cuda; /* NULL on a CPU */
    json_t *reports;
    const atomic_int *relayed_signal;
};

static cv_backend *open_cpu(const cv_transport *transport, const cv_handshake *all, const cv_launch_settings *settings,
                            cv_error *err)
{
    const cv_handshake *own = &all[transport->rank];

    /* Every instruction set gives the same bits. But the portable one has programs that exchange other things, so if
     * one rank needs it, all take it. */
    int instruction_set = own->best_instruction_set;
    for (int rank = 0; rank < transport->ranks; rank++)
        if (all[rank].best_instruction_set == CV_PORTABLE)
            instruction_set = CV_PORTABLE;

    int sharers = 0; /* of this rank's cores, itself among them */
    int place = 0;
    for (int rank = 0; rank < transport->ranks; rank++) {
        if (rank == transport->rank)
            place = sharers;
        if (cv_ranks_share_cores(&all[rank], own))
            sharers++;
    }

    int threads = settings->threads;
    if (threads == 0)
        threads = (int)cv_max(1, cv_core_count() / cv_max(sharers, 1));

    /* The time to spin depends on all the shared cores, so it is found before binding to some of them. */
    cv_backend_settings chosen = {
        .threads = threads,
        .threads_for_a_slice = (int)(threads / cv_ceil_div(settings->slices, transport->ranks)),
        .spin = cv_spin_seconds(sharers * threads),
        .deterministic = settings->deterministic,
        .instruction_set = instruction_set,
    };
    cv_cores_bind(place, sharers, threads);
    return cv_cpu_open(&chosen, err);
}

/* NCCL refuses two ranks on one GPU only if it takes them to be on one host. Otherwise it uses sockets. */
static void pose_as_another_host(int rank)
{
    char host[32];
    snprintf(host, sizeof host, "cvtrain-rank-%d", rank);
    setenv("NCCL_HOSTID", host, 1);
}

static cv_backend *open_cuda(cv_worker *worker, const cv_handshake *all, const cv_launch_settings *settings,
                             cv_error *err)
{
    const cv_transport *transport = worker->transport;
    const cv_handshake *own = &all[transport->rank];

    /* A host's ranks take its visible GPUs in turn. */
    int ranks_on_host = 0;
    int local_rank = 0;
    for (int rank = 0; rank < transport->ranks; rank++) {
        if (rank == transport->rank)
            local_rank = ranks_on_host;
        if (cv_equal(all[rank].host, own->host))
            ranks_on_host++;
    }

    if (all[0].insists_on_nccl)
        pose_as_another_host(transport->rank);
    worker->cuda = cv_cuda_load(ranks_on_host == transport->ranks, err);
    if (!worker->cuda)
        return NULL;

    cv_backend_settings chosen = {
        .deterministic = settings->deterministic,
        .local_rank = local_rank,
        .kernels = settings->kernels,
        .allows_tf32 = settings->allows_tf32,
        .uses_graphs = settings->uses_graphs,
        .timeout = settings->timeout,
    };
    return worker->cuda->open(&chosen, err);
}

static bool some_share_a_gpu(const cv_handshake *all, int ranks)
{
    for (int rank = 0; rank < ranks; rank++) {
        for (int other = 0; other < rank; other++) {
            if (cv_ranks_share_a_gpu(&all[rank], &all[other]))
                return true;
        }
    }
    return false;
}

static const char *transport_name(const cv_worker *worker)
{
    if (worker->transport->ranks == 1)
        return "none";
    return worker->relayed_signal ? "shared memory" : "mpi";
}

static bool open_link(cv_worker *worker, const cv_handshake *all, cv_error *err)
{
    int ranks = worker->transport->ranks;
    worker->link_name = transport_name(worker);

    if (!worker->cuda || ranks == 1) {
        worker->link = worker->transport;
    } else if (some_share_a_gpu(all, ranks) && !all[0].insists_on_nccl) {
        worker->link = cv_staged_open(worker->backend, worker->transport, err);
    } else {
        worker->link = worker->cuda->open_nccl(worker->backend, worker->transport, err);
        worker->link_name = "nccl";
    }
    return worker->link != NULL;
}

static bool start(cv_worker *worker, const cv_launch_settings *settings, cv_error *err)
{
    bool ok = false;
    cv_transport *transport = worker->transport;
    cv_handshake *all = cv_alloc(transport->ranks, sizeof *all, err);
    if (!all)
        goto done;
    if (!cv_handshake_on_settings(transport, settings, all, err))
        goto done;

    if (settings->uses_cuda)
        worker->backend = open_cuda(worker, all, settings, err);
    else
        worker->backend = open_cpu(transport, all, settings, err);
    if (!worker->backend)
        goto done;

    if (!cv_handshake_on_backends(transport, worker->backend, all, err))
        goto done;
    if (!open_link(worker, all, err))
        goto done;

    worker->reports = cv_handshake_reports(all, transport->ranks, worker->link_name, err);
    ok = worker->reports != NULL;

done:
    free(all);
    return ok;
}

json_t *cv_worker_run(cv_transport *transport, const cv_launch_settings *settings, const atomic_int *relayed_signal,
                      const json_t *request, cv_job *job, cv_error *err)
{
    transport->timeout = settings->timeout;
    cv_stop_signals_catch(settings->stops_gently, relayed_signal != NULL);

    json_t *result = NULL;
    cv_worker worker = {.transport = transport, .relayed_signal = relayed_signal};
    if (start(&worker, settings, err))
        result = job(&worker, request, err);

    json_decref(worker.reports);
    if (worker.link && worker.link != transport)
        worker.link->close(worker.link, result ? CV_OK : CV_FAILED);
    if (worker.backend)
        worker.backend->ops->close(worker.backend);
    return result;
}

cv_backend *cv_worker_backend(const cv_worker *worker)
{
    return worker->backend;
}

cv_transport *cv_worker_transport(const cv_worker *worker)
{
    return worker->transport;
}

cv_transport *cv_worker_link(const cv_worker *worker)
{
    return worker->link;
}

json_t *cv_worker_reports(const cv_worker *worker)
{
    return worker->reports;
}

int cv_worker_stop_signal(const cv_worker *worker)
{
    if (worker->relayed_signal) {
        int relayed = atomic_load(worker->relayed_signal);
        if (relayed != 0)
            return relayed;
    }
    return cv_stop_signal_caught();
}

cv_worker *cv_worker_create_reference(cv_error *err)
{
    cv_worker *worker = cv_alloc(1, sizeof *worker, err);
    if (!worker)
        return NULL;

    worker->transport = cv_transport_create_alone(err);
    if (!worker->transport)
        goto failed;
    worker->link = worker->transport;

    cv_backend_settings portable = {.threads = 1, .deterministic = true, .instruction_set = 0};
    worker->backend = cv_cpu_open(&portable, err);
    if (!worker->backend)
        goto failed;
    return worker;

failed:
    cv_worker_free_reference(worker);
    return NULL;
}

cv_worker *cv_worker_create_comparison(const cv_worker *worker, cv_primitive_error *errors, cv_error *err)
{
    cv_worker *reference = cv_worker_create_reference(err);
    if (!reference)
        return NULL;

    cv_backend *comparison = cv_comparison_open(reference->backend, worker->backend, errors, err);
    if (!comparison) {
        cv_worker_free_reference(reference);
        return NULL;
    }
    reference->backend = comparison;
    return reference;
}

void cv_worker_free_reference(cv_worker *worker)
{
    if (!worker)
        return;
    if (worker->backend)
        worker->backend->ops->close(worker->backend);
    if (worker->transport)
        worker->transport->close(worker->transport, CV_OK);
    free(worker);
}
