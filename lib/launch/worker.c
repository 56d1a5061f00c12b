/* A rank's start-up, the same however it was launched: signals, cores, the back end's settings, and a meeting at which
 * the ranks check that they would compute the same thing. */
#include "launch/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

struct cv_worker {
    cv_transport *transport, *link;
    cv_backend *backend;
    const cv_cuda_functions *cuda;
    const char *link_name;
    json_t *reports;
    const atomic_int *relayed;
};

/* What a rank tells the others. It is sent twice: the second time, the back end is open. */
typedef struct {
    cv_hash build, kernels, spec, data, cores, gpu;
    int instruction_set, pid, threads;
    bool deterministic, uses_cuda, insists_on_nccl;
    char host[80], device[24], instruction_set_name[16], processor[96], libraries[CV_MAX_LIBRARIES + 1][2][48];
} greeting;

static atomic_int stop_signal;

static void note_signal(int number)
{
    int none = 0;
    atomic_compare_exchange_strong(&stop_signal, &none, number);
}

static void catch_signals(const cv_launch_settings *settings, bool is_supervised)
{
    sigset_t signals = cv_stop_signals();
    for (int number = 1; settings->stops_gently && number < NSIG; number++) {
        /* With no supervisor to count them, the second SIGINT finds the default action. */
        struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
        if (number == SIGINT && !is_supervised)
            action.sa_flags |= SA_RESETHAND;
        if (sigismember(&signals, number) == 1)
            sigaction(number, &action, NULL);
    }
    signal(SIGPIPE, SIG_IGN); /* a closed log must not end training */
    if (settings->stops_gently || !is_supervised)
        sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

double cv_spin_seconds(int busy_threads)
{
    return busy_threads <= cv_core_count() ? 1e-3 : 2e-5;
}

static bool hash_code(const char *path, cv_hash *hash, cv_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && cv_hash_file(fd, hash)) || cv_fail(err, "cannot read %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return ok;
}

/* The program holds the CPU's kernels, and the module the GPU's. */
static bool hash_build(greeting *own, bool uses_cuda, cv_error *err)
{
    if (!hash_code("/proc/self/exe", &own->build, err))
        return false;
    if (!uses_cuda)
        return true;

    char *module = cv_module_path("cuda", err);
    bool ok = module && hash_code(module, &own->kernels, err);
    free(module);
    return ok;
}

static bool introduce(greeting *own, const cv_launch_settings *settings, cv_error *err)
{
    if (!hash_build(own, settings->uses_cuda, err))
        return false;
    cpu_set_t allowed = {0};
    sched_getaffinity(0, sizeof allowed, &allowed);
    gethostname(own->host, sizeof own->host - 1);
    own->cores = cv_hash_add_text(cv_hash_add((cv_hash){0}, &allowed, sizeof allowed), own->host);
    own->spec = settings->spec;
    own->data = settings->data;
    own->pid = getpid();
    own->uses_cuda = settings->uses_cuda;
    own->insists_on_nccl = cv_equal(getenv("CVTRAIN_SHARED_GPU"), "nccl");
    own->instruction_set = cv_cpu_instruction_set(err);
    return own->instruction_set >= 0;
}

static bool same_hash(cv_hash a, cv_hash b)
{
    return a.low == b.low && a.high == b.high;
}

/* Ranks that together fill their cores take one share each. Otherwise the scheduler knows better. */
static void bind_cores(int place, int sharers, int threads)
{
    cpu_set_t allowed, own;
    if (sharers == 1 || sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) != sharers * threads)
        return;
    CPU_ZERO(&own);
    for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && seen++ / threads == place)
            CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
}

/* A host's ranks take its visible GPUs in turn. */
static cv_backend *open_cuda(cv_worker *worker, const greeting *all, const cv_launch_settings *settings, cv_error *err)
{
    const cv_transport *transport = worker->transport;
    cv_backend_settings chosen = {.deterministic = settings->deterministic,
                                  .allows_tf32 = settings->allows_tf32,
                                  .uses_graphs = settings->uses_graphs,
                                  .timeout = settings->timeout};
    int neighbours = 0;
    for (int rank = 0; rank < transport->ranks; rank++) {
        if (rank == transport->rank)
            chosen.local_rank = neighbours;
        neighbours += cv_equal(all[rank].host, all[transport->rank].host);
    }

    /* NCCL refuses two ranks on one GPU only if it takes them to be on one host. Otherwise it uses sockets. */
    if (all->insists_on_nccl) {
        char host[32];
        snprintf(host, sizeof host, "cvtrain-rank-%d", transport->rank);
        setenv("NCCL_HOSTID", host, 1);
    }

    worker->cuda = cv_cuda_load(neighbours == transport->ranks, err);
    return worker->cuda ? worker->cuda->open(&chosen, err) : NULL;
}

static bool open_link(cv_worker *worker, const greeting *all, cv_error *err)
{
    int ranks = worker->transport->ranks;
    bool shares_a_gpu = false;
    for (int rank = 0; rank < ranks; rank++)
        for (int other = 0; other < rank; other++)
            shares_a_gpu = shares_a_gpu || same_hash(all[rank].gpu, all[other].gpu);
    worker->link = worker->transport;
    worker->link_name = ranks == 1 ? "none" : worker->relayed ? "shared memory" : "mpi";
    if (!worker->cuda || ranks == 1)
        return true;

    bool uses_nccl = !shares_a_gpu || all->insists_on_nccl;
    if (uses_nccl)
        worker->link_name = "nccl";
    cv_link_open_function *open = uses_nccl ? worker->cuda->open_nccl : cv_staged_open;
    worker->link = open(worker->backend, worker->transport, err);
    return worker->link != NULL;
}

/* All ranks use the best instruction set that all have. */
static cv_backend *open_cpu(const greeting *all, const cv_transport *transport, const cv_launch_settings *settings,
                            cv_error *err)
{
    const greeting *own = &all[transport->rank];
    cv_backend_settings chosen = {settings->threads, 0, settings->deterministic, own->instruction_set};
    int sharers = 1, place = 0;
    for (int rank = 0; rank < transport->ranks; rank++) {
        chosen.instruction_set = (int)cv_min(chosen.instruction_set, all[rank].instruction_set);
        if (rank == transport->rank || !same_hash(all[rank].cores, own->cores))
            continue;
        sharers++;
        place += rank < transport->rank;
    }
    if (!chosen.threads)
        chosen.threads =
            (int)cv_max(1, cv_min(cv_core_count() / sharers, cv_ceil_div(settings->slices, transport->ranks)));
    chosen.spin = cv_spin_seconds(sharers * chosen.threads);
    bind_cores(place, sharers, chosen.threads);
    return cv_cpu_open(&chosen, err);
}

static void describe_backend(greeting *own, const cv_backend *backend)
{
    own->threads = backend->threads;
    own->gpu = backend->identity;
    own->deterministic = backend->deterministic;
    snprintf(own->device, sizeof own->device, "%s", backend->device);
    snprintf(own->instruction_set_name, sizeof own->instruction_set_name, "%s", backend->instruction_set);
    snprintf(own->processor, sizeof own->processor, "%s", backend->model);
    for (int i = 0; backend->libraries[i].name; i++) {
        snprintf(own->libraries[i][0], sizeof own->libraries[i][0], "%s", backend->libraries[i].name);
        snprintf(own->libraries[i][1], sizeof own->libraries[i][1], "%s", backend->libraries[i].version);
    }
}

/* NULL if the two would compute alike. */
static const char *difference_between(const greeting *a, const greeting *b)
{
    if (!same_hash(a->build, b->build))
        return "build of cvtrain";
    if (!same_hash(a->spec, b->spec))
        return "spec or command line";
    if (!same_hash(a->data, b->data))
        return "set of data, by its sizes or its contents,";
    if (a->uses_cuda != b->uses_cuda)
        return "kind of device";
    if (!same_hash(a->kernels, b->kernels))
        return "build of the cuda module";
    if (a->uses_cuda && !cv_equal(a->processor, b->processor))
        return "model of GPU";
    return NULL;
}

static bool compare_libraries(const greeting *all, int rank, cv_error *err)
{
    for (int i = 0; i < CV_MAX_LIBRARIES; i++) {
        const char(*first)[48] = all->libraries[i], (*other)[48] = all[rank].libraries[i];
        if (memcmp(first, other, sizeof all->libraries[i]) == 0)
            continue;
        return cv_refuse(
            err, "rank %d on %s has a different version of a numerical library from rank 0 on %s: %s %s, and not %s %s",
            rank, all[rank].host, all->host, other[0], other[1], first[0], first[1]);
    }
    return true;
}

static bool compare(const greeting *all, int ranks, bool backends_are_open, cv_error *err)
{
    for (int rank = 1; rank < ranks; rank++) {
        const greeting *other = &all[rank];
        const char *what = difference_between(all, other);
        if (what)
            return cv_refuse(err, "rank %d on %s has a different %s from rank 0 on %s", rank, other->host, what,
                             all->host);
        if (!compare_libraries(all, rank, err))
            return false;

        if (backends_are_open && !cv_equal(other->processor, all->processor))
            cv_log(
                "note: rank %d has the processor %s and rank 0 has %s; the promise of equal bytes holds for one model",
                rank, other->processor, all->processor);
    }
    return true;
}

static json_t *report_of(const greeting *g, int rank, const char *link)
{
    json_t *libraries = json_pack("{ss}", "cvtrain", CV_VERSION);
    for (int i = 0; g->libraries[i][0][0]; i++)
        json_object_set_new(libraries, g->libraries[i][0], json_string(g->libraries[i][1]));
    return json_pack("{sisisssssssssssisbso}", "rank", rank, "pid", g->pid, "host", g->host, "device", g->device,
                     "processor", g->processor, "instruction_set", g->instruction_set_name, "transport", link,
                     "threads", g->threads, "deterministic", g->deterministic, "libraries", libraries);
}

static bool start(cv_worker *worker, const cv_launch_settings *settings, cv_error *err)
{
    cv_transport *transport = worker->transport;
    greeting *all = cv_alloc(transport->ranks, sizeof *all, err);
    bool ok = all && introduce(&all[transport->rank], settings, err) &&
              cv_transport_gather(transport, all, sizeof *all, err) && compare(all, transport->ranks, false, err);
    if (ok)
        worker->backend =
            settings->uses_cuda ? open_cuda(worker, all, settings, err) : open_cpu(all, transport, settings, err);
    if (worker->backend)
        describe_backend(&all[transport->rank], worker->backend);
    ok = worker->backend && cv_transport_gather(transport, all, sizeof *all, err) &&
         compare(all, transport->ranks, true, err) && open_link(worker, all, err);
    worker->reports = json_array();
    for (int rank = 0; ok && rank < transport->ranks; rank++)
        ok = json_array_append_new(worker->reports, report_of(&all[rank], rank, worker->link_name)) == 0 ||
             cv_fail(err, "out of memory");
    free(all);
    return ok;
}

json_t *cv_worker_run(cv_transport *transport, const cv_launch_settings *settings, const atomic_int *relayed,
                      const json_t *brief, cv_job *job, cv_error *err)
{
    cv_worker worker = {.transport = transport, .relayed = relayed};
    transport->timeout = settings->timeout;
    catch_signals(settings, relayed != NULL);
    json_t *result = start(&worker, settings, err) ? job(&worker, brief, err) : NULL;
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

json_t *cv_worker_reports(const cv_worker *worker)
{
    return worker->reports;
}

int cv_worker_stop_signal(const cv_worker *worker)
{
    int relayed = worker->relayed ? atomic_load(worker->relayed) : 0;
    return relayed ? relayed : atomic_load(&stop_signal);
}

cv_transport *cv_worker_link(const cv_worker *worker)
{
    return worker->link;
}

cv_worker *cv_worker_create_reference(cv_error *err)
{
    /* A lone rank sends nothing, so its transport needs only a bell and a heartbeat. */
    static cv_eventcount bell;
    static atomic_uint heartbeat;
    cv_worker *worker = cv_alloc(1, sizeof *worker, err);
    if (!worker)
        return NULL;
    worker->transport = worker->link = cv_shm_open(&(cv_shm_settings){0, 1, &bell, &heartbeat, 0}, err);
    if (worker->transport)
        worker->backend = cv_cpu_open(&(cv_backend_settings){.threads = 1, .deterministic = true}, err);
    if (worker->backend)
        return worker;
    cv_worker_free_reference(worker);
    return NULL;
}

cv_worker *cv_worker_create_comparison(const cv_worker *worker, cv_primitive_error errors[CV_PRIMITIVE_COUNT],
                                       cv_error *err)
{
    cv_worker *reference = cv_worker_create_reference(err);
    cv_backend *comparison = reference ? cv_comparison_open(reference->backend, worker->backend, errors, err) : NULL;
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
