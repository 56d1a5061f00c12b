/* Describing a rank, and comparing it with the others. */
#include "launch/handshake.h"
#include "device/cpu/processor.h"

#include "base/os/module.h"
#include "base/text.h"
#include "base/version.h"
#include "launch/cores.h"

#include <errno.h>
#include <fcntl.h>
#include <source_digest.h> /* which the build writes */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool hash_code(const char *path, cv_hash *hash, cv_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return cv_fail(err, "cannot read %s: %s", path, strerror(errno));

    bool ok = cv_hash_file(fd, hash);
    if (!ok)
        cv_fail(err, "cannot read %s: %s", path, strerror(errno));
    close(fd);
    return ok;
}

static bool hash_cuda_module(cv_hash *hash, cv_error *err)
{
    char *path = cv_module_path("cuda", err);
    if (!path)
        return false;

    bool ok = hash_code(path, hash, err);
    free(path);
    return ok;
}

static bool describe_process(cv_handshake *own, const cv_launch_settings *settings, cv_error *err)
{
    if (settings->uses_cuda && !hash_cuda_module(&own->cuda_module, err))
        return false;

    own->source = cv_hash_add_text((cv_hash){0}, CV_SOURCE_DIGEST);
    own->spec = settings->spec;
    own->data = settings->data;
    own->uses_cuda = settings->uses_cuda;
    own->may_call_libraries = settings->uses_cuda && settings->kernels != CV_OWN_KERNELS;
    own->insists_on_nccl = cv_equal(getenv("CVTRAIN_SHARED_GPU"), "nccl");

    gethostname(own->host, sizeof own->host - 1);
    own->cores = cv_cores_identity(own->host);
    own->pid = getpid();
    own->best_instruction_set = cv_cpu_instruction_set(err);
    return own->best_instruction_set >= 0;
}

static void describe_backend(cv_handshake *own, const cv_backend *backend)
{
    own->gpu = backend->identity;
    own->threads = backend->threads;
    own->deterministic = backend->deterministic;
    snprintf(own->device, sizeof own->device, "%s", backend->device);
    snprintf(own->instruction_set, sizeof own->instruction_set, "%s", backend->instruction_set);
    snprintf(own->processor, sizeof own->processor, "%s", backend->model);

    for (int i = 0; backend->libraries[i].name; i++) {
        cv_handshake_library *library = &own->libraries[i];
        snprintf(library->name, sizeof library->name, "%s", backend->libraries[i].name);
        snprintf(library->version, sizeof library->version, "%s", backend->libraries[i].version);
    }
}

bool cv_ranks_share_cores(const cv_handshake *a, const cv_handshake *b)
{
    return cv_hash_equal(a->cores, b->cores);
}

bool cv_ranks_share_a_gpu(const cv_handshake *a, const cv_handshake *b)
{
    return cv_hash_equal(a->gpu, b->gpu);
}

/* NULL if the two would compute alike. */
static const char *difference_between(const cv_handshake *a, const cv_handshake *b)
{
    if (!cv_hash_equal(a->source, b->source))
        return "build of cvtrain, from other sources,";
    if (!cv_hash_equal(a->spec, b->spec))
        return "spec or command line";
    if (!cv_hash_equal(a->data, b->data))
        return "set of data, by its sizes or its contents,";
    if (a->uses_cuda != b->uses_cuda)
        return "kind of device";
    if (!cv_hash_equal(a->cuda_module, b->cuda_module))
        return "build of the cuda module";
    if (a->may_call_libraries && !cv_equal(a->processor, b->processor))
        return "model of GPU";
    return NULL;
}

static bool compare_with_rank_0(const cv_handshake *all, int rank, cv_error *err)
{
    const cv_handshake *first = &all[0];
    const cv_handshake *other = &all[rank];

    const char *difference = difference_between(first, other);
    if (difference)
        return cv_refuse(err, "rank %d on %s has a different %s from rank 0 on %s", rank, other->host, difference,
                         first->host);

    for (int i = 0; i < CV_MAX_LIBRARIES; i++) {
        const cv_handshake_library *expected = &first->libraries[i];
        const cv_handshake_library *found = &other->libraries[i];
        bool is_used = first->may_call_libraries || cv_equal(expected->name, "nccl");
        if (!is_used || (cv_equal(found->name, expected->name) && cv_equal(found->version, expected->version)))
            continue;
        return cv_refuse(
            err, "rank %d on %s has a different version of a numerical library from rank 0 on %s: %s %s, and not %s %s",
            rank, other->host, first->host, found->name, found->version, expected->name, expected->version);
    }
    return true;
}

/* What is not filled in yet is zeros on every rank, and so compares equal. */
static bool gather_and_compare(cv_transport *transport, cv_handshake *all, cv_error *err)
{
    if (!cv_transport_gather(transport, all, sizeof *all, err))
        return false;

    for (int rank = 1; rank < transport->ranks; rank++) {
        if (!compare_with_rank_0(all, rank, err))
            return false;
    }
    return true;
}

bool cv_handshake_on_settings(cv_transport *transport, const cv_launch_settings *settings, cv_handshake *all,
                              cv_error *err)
{
    if (!describe_process(&all[transport->rank], settings, err))
        return false;
    return gather_and_compare(transport, all, err);
}

bool cv_handshake_on_backends(cv_transport *transport, const cv_backend *backend, cv_handshake *all, cv_error *err)
{
    describe_backend(&all[transport->rank], backend);
    return gather_and_compare(transport, all, err);
}

static json_t *report_of(const cv_handshake *handshake, int rank, const char *link_name)
{
    json_t *libraries = json_pack("{s:s}", "cvtrain", CV_VERSION);
    for (const cv_handshake_library *library = handshake->libraries; library->name[0]; library++)
        json_object_set_new(libraries, library->name, json_string(library->version));

    /* clang-format off */
    return json_pack("{s:i, s:i, s:s, s:s, s:s, s:s, s:s, s:i, s:b, s:o}",
                     "rank", rank,
                     "pid", handshake->pid,
                     "host", handshake->host,
                     "device", handshake->device,
                     "processor", handshake->processor,
                     "instruction_set", handshake->instruction_set,
                     "transport", link_name,
                     "threads", handshake->threads,
                     "deterministic", handshake->deterministic,
                     "libraries", libraries);
    /* clang-format on */
}

json_t *cv_handshake_reports(const cv_handshake *all, int ranks, const char *link_name, cv_error *err)
{
    json_t *reports = json_array();
    for (int rank = 0; rank < ranks; rank++) {
        if (json_array_append_new(reports, report_of(&all[rank], rank, link_name)) != 0) {
            json_decref(reports);
            cv_fail(err, "out of memory");
            return NULL;
        }
    }
    return reports;
}
