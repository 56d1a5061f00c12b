/* Times real training steps. The times and the traffic are rank 0's, and the memory is all the ranks' together. */
#include "bench/job.h"
#include "base/os/clock.h"
#include "base/os/machine.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "run/client.h"
#include "run/setup/start.h"

#include <stdlib.h>

enum { WARM_UP_STEPS = 3, HEAVIEST_LAYERS = 5 };

typedef struct {
    cv_session *session;
    cv_split_feed feed;
    int64_t epoch_batches;
} bench;

/* Stepping */

static bool begin_epoch(bench *b, cv_error *err)
{
    int64_t epoch = b->session->position.epoch;
    if (!cv_session_seek(b->session, &b->feed.base, &b->epoch_batches, err))
        return false;
    if (b->epoch_batches == 0)
        return cv_refuse(err, CV_NO_FULL_BATCH, epoch + 1);
    return true;
}

/* Goes on into the next epoch if need be. */
static bool take_step(bench *b, cv_error *err)
{
    cv_session *session = b->session;
    if (session->position.batch == b->epoch_batches) {
        if (!cv_session_check(session, &b->feed.base, err))
            return false;
        cv_session_end_epoch(session);
        if (!begin_epoch(b, err))
            return false;
    }

    return cv_session_train_step(session, &b->feed.base, b->epoch_batches, err);
}

/* It waits for the device at the end. */
static bool take_steps(bench *b, int64_t steps, cv_error *err)
{
    for (int64_t step = 0; step < steps; step++)
        if (!take_step(b, err))
            return false;
    return cv_session_check(b->session, &b->feed.base, err);
}

/* Measuring */

/* What a step spends its time on. */
enum { DATA, COMPUTE, EXCHANGE, UPDATE, ACTIVITIES };
static const char *const activity_names[ACTIVITIES] = {"data", "compute", "exchange", "update"};

typedef struct {
    double wall_seconds;
    double seconds[ACTIVITIES];
    int64_t samples;
    cv_traffic traffic;
} reading;

static reading read_meters(const bench *b)
{
    reading now = {
        .wall_seconds = cv_seconds(),
        .seconds[DATA] = b->feed.seconds,
        .samples = b->session->samples,
        .traffic = cv_comm_traffic(b->session->context.placement.comm),
    };

    for (int i = 0; i < b->session->phase_count; i++) {
        const cv_phase *phase = b->session->phases[i];
        now.seconds[COMPUTE] += phase->program_seconds.compute;
        now.seconds[EXCHANGE] += phase->program_seconds.exchange;
        now.seconds[UPDATE] += phase->update_seconds;
    }
    return now;
}

static bool add_up_peak_memory(cv_transport *transport, double *bytes, cv_error *err)
{
    double peaks[CV_MAX_RANKS];
    peaks[transport->rank] = cv_peak_memory_bytes();
    if (!cv_transport_gather(transport, peaks, sizeof(double), err))
        return false;

    *bytes = 0;
    for (int rank = 0; rank < transport->ranks; rank++)
        *bytes += peaks[rank];
    return true;
}

typedef struct {
    const char *name, *type;
    double share;
} timed_layer;

/* Keeps the list in order, with each name once. */
static void offer_layer(timed_layer heaviest[HEAVIEST_LAYERS], const cv_session *session, const char *name,
                        const char *type)
{
    for (int place = 0; place < HEAVIEST_LAYERS; place++)
        if (cv_equal(heaviest[place].name, name))
            return;

    timed_layer layer = {.name = name, .type = type, .share = cv_layer_times_share(session, name)};
    for (int place = 0; place < HEAVIEST_LAYERS; place++) {
        if (layer.share > heaviest[place].share) {
            timed_layer displaced = heaviest[place];
            heaviest[place] = layer;
            layer = displaced;
        }
    }
}

static json_t *list_heaviest_layers(const cv_session *session)
{
    timed_layer heaviest[HEAVIEST_LAYERS] = {0};
    for (int phase = 0; phase < session->phase_count; phase++) {
        const cv_model *model = &session->phases[phase]->network->model;
        for (int i = 0; i < model->layer_count; i++)
            offer_layer(heaviest, session, model->layers[i].name, model->layers[i].type);
    }
    offer_layer(heaviest, session, "loss", "loss");

    json_t *layers = json_array();
    for (const timed_layer *layer = heaviest; layer < heaviest + HEAVIEST_LAYERS && layer->name; layer++)
        json_array_append_new(
            layers, json_pack("{s:s, s:s, s:f}", "name", layer->name, "type", layer->type, "share", layer->share));
    return layers;
}

static int slowest_first(const void *first, const void *second)
{
    const cv_kernel_time *a = first;
    const cv_kernel_time *b = second;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

/* One more step, in which a GPU runs and times its kernels one by one. */
static json_t *time_kernels(bench *b, cv_error *err)
{
    cv_backend *backend = b->session->context.placement.backend;
    if (!backend->queue)
        return json_array();

    cv_kernel_time times[CV_MAX_KERNELS] = {0};
    backend->kernel_times = times;
    bool ok = take_steps(b, 1, err);
    backend->kernel_times = NULL;
    if (!ok)
        return NULL;

    json_t *kernels = json_array();
    qsort(times, CV_MAX_KERNELS, sizeof *times, slowest_first);
    for (const cv_kernel_time *time = times; time < times + CV_MAX_KERNELS; time++)
        if (time->name)
            json_array_append_new(kernels, json_pack("{s:s, s:I, s:f}", "name", time->name, "calls",
                                                     (json_int_t)time->calls, "ms", 1e3 * time->seconds));
    return kernels;
}

static json_t *describe_steps(const bench *b, int64_t steps, reading before, reading after, cv_error *err)
{
    const cv_context *context = &b->session->context;
    double peak_bytes;
    if (!add_up_peak_memory(context->transport, &peak_bytes, err))
        return NULL;
    cv_short_text digest;
    if (!cv_store_digest(&context->store, &digest, err))
        return NULL;

    double seconds = after.wall_seconds - before.wall_seconds;
    json_t *shares = json_object();
    for (int i = 0; i < ACTIVITIES; i++)
        json_object_set_new(shares, activity_names[i], json_real((after.seconds[i] - before.seconds[i]) / seconds));

    double exchanges = (double)(after.traffic.exchanges - before.traffic.exchanges);
    double sent_bytes = (double)(after.traffic.sent_bytes - before.traffic.sent_bytes);
    json_t *result = json_object();
    json_object_set_new(result, "ranks", json_integer(context->transport->ranks));
    json_object_set_new(result, "threads", json_integer(context->placement.backend->threads));
    json_object_set_new(result, "step_ms", json_real(1e3 * seconds / (double)steps));
    json_object_set_new(result, "samples_per_s", json_real((double)(after.samples - before.samples) / seconds));
    json_object_set_new(result, "digest", json_string(digest.text));
    json_object_set_new(result, "peak_memory_mb", json_real(peak_bytes / 1e6));
    json_object_set_new(result, "exchanges_per_step", json_real(exchanges / (double)steps));
    json_object_set_new(result, "sent_bytes_per_step", json_real(sent_bytes / (double)steps));
    json_object_set_new(result, "phases", shares);
    return result;
}

static json_t *time_steps(bench *b, int64_t steps, cv_error *err)
{
    if (!begin_epoch(b, err) || !take_steps(b, WARM_UP_STEPS, err))
        return NULL;

    if (!cv_layer_times_start(b->session, err))
        return NULL;
    reading before = read_meters(b);
    bool ok = take_steps(b, steps, err);
    reading after = read_meters(b);

    json_t *result = ok ? describe_steps(b, steps, before, after, err) : NULL;
    json_t *kernels = result ? time_kernels(b, err) : NULL;
    if (!kernels) {
        json_decref(result);
        return NULL;
    }

    json_object_set_new(result, "layers", list_heaviest_layers(b->session));
    json_object_set_new(result, "kernels", kernels);
    return result;
}

static json_t *start_and_time(bench *b, cv_experiment *e, int64_t steps, cv_error *err)
{
    if (!cv_client_open_training(b->session, e, CV_TRAIN, &b->feed, err))
        return NULL;
    if (!cv_start_tensors(b->session, e, err))
        return NULL;
    return time_steps(b, steps, err);
}

json_t *cv_bench_job(cv_worker *worker, cv_experiment *e, const json_t *arguments, cv_error *err)
{
    /* One thread cannot generate samples as fast as a GPU uses them. */
    bool is_on_a_gpu = cv_worker_backend(worker)->queue != NULL;
    if (is_on_a_gpu && !cv_split_draw_beforehand(&e->splits[CV_TRAIN], &e->arena, err))
        return NULL;

    bench b = {.session = cv_client_open_session(e, cv_rank_of(worker), err)};
    if (!b.session)
        return NULL;

    json_t *result = start_and_time(&b, e, cv_result_integer(arguments, "steps"), err);
    cv_split_feed_stop(&b.feed);
    cv_session_free(b.session);
    return result;
}
