/* Timing real training steps. The times and traffic are rank 0's; memory is all the ranks' together. */
#include "train/trainer.h"

enum { WARM_UP_STEPS = 3, HEAVIEST_LAYERS = 5 };
enum { DATA, COMPUTE, EXCHANGE, UPDATE, PHASES };

typedef struct {
    double wall, phases[PHASES];
    cv_traffic traffic;
} clock_reading;

static clock_reading read_clocks(const cv_trainer *t)
{
    cv_program_seconds program = cv_program_time(t->main.program);
    return (clock_reading){cv_seconds(),
                           {t->main.data_seconds, program.compute, program.exchange, t->update_seconds},
                           cv_comm_traffic(t->comm)};
}

/* Goes on into further epochs as needed. Adds the samples seen to `*samples`. */
static bool take_steps(cv_trainer *t, int64_t steps, int64_t *batches, int64_t *samples, cv_error *err)
{
    cv_counters *at = &t->counters;
    for (; steps > 0; steps--) {
        if (at->batch == *batches) {
            if (!cv_trainer_check(t, err))
                return false;
            at->epoch += at->step > 0;
            at->batch = 0;
            *batches = cv_loader_seek(t->main.loader, at->epoch, 0);
            if (!*batches)
                return cv_refuse(err, CV_NO_FULL_BATCH, at->epoch + 1);
        }
        t->main.tally.seen.samples = 0;
        if (!cv_trainer_step(t, *batches, err))
            return false;
        *samples += t->main.tally.seen.samples;
    }
    return cv_trainer_check(t, err);
}

static bool total_peak_memory(const cv_trainer *t, double *bytes, cv_error *err)
{
    char *status = cv_file_read("/proc/self/status", 1 << 16, NULL, err);
    double *peaks = status ? cv_alloc(t->transport->ranks, sizeof(double), err) : NULL;
    const char *line = peaks ? strstr(status, "VmHWM:") : NULL;
    if (line)
        peaks[t->transport->rank] = 1024 * strtod(line + strlen("VmHWM:"), NULL);
    bool ok = peaks && cv_transport_gather(t->transport, peaks, sizeof(double), err);
    *bytes = 0;
    for (int rank = 0; ok && rank < t->transport->ranks; rank++)
        *bytes += peaks[rank];
    free(peaks);
    free(status);
    return ok;
}

/* Uses up `times`, whose last entry is for the loss and metrics. */
static json_t *heaviest_layers(const cv_model *model, atomic_llong *times)
{
    json_t *layers = json_array();
    double total = 0;
    for (int i = 0; i <= model->layer_count; i++)
        total += (double)times[i];
    for (int place = 0; place < HEAVIEST_LAYERS; place++) {
        int top = 0;
        for (int i = 1; i <= model->layer_count; i++)
            if (times[i] > times[top])
                top = i;
        if (!times[top])
            break;
        bool is_layer = top < model->layer_count;
        json_array_append_new(layers, json_pack("{sssssf}", "name", is_layer ? model->layers[top].name : "loss", "type",
                                                is_layer ? model->layers[top].type : "loss", "share",
                                                (double)times[top] / total));
        times[top] = 0;
    }
    return layers;
}

static int compare_times(const void *a, const void *b)
{
    double first = ((const cv_kernel_time *)a)->seconds, second = ((const cv_kernel_time *)b)->seconds;
    return (first < second) - (first > second);
}

/* One more step, in which a GPU runs and times its kernels one by one. The slowest come first. */
static json_t *time_kernels(cv_trainer *t, int64_t *batches, cv_error *err)
{
    if (!t->backend->queue)
        return json_array();

    cv_kernel_time times[CV_MAX_KERNELS] = {0};
    int64_t samples = 0;
    t->backend->kernel_times = times;
    bool ok = take_steps(t, 1, batches, &samples, err);
    t->backend->kernel_times = NULL;
    if (!ok)
        return NULL;

    json_t *kernels = json_array();
    qsort(times, CV_MAX_KERNELS, sizeof *times, compare_times);
    for (const cv_kernel_time *time = times; time < times + CV_MAX_KERNELS; time++)
        if (time->name)
            json_array_append_new(kernels, json_pack("{sssIsf}", "name", time->name, "calls", (json_int_t)time->calls,
                                                     "ms", 1e3 * time->seconds));
    return kernels;
}

static json_t *time_steps(cv_trainer *t, int64_t steps, atomic_llong *layer_times, cv_error *err)
{
    static const char *const phase_names[PHASES] = {"data", "compute", "exchange", "update"};
    int64_t batches = 0, samples = 0;
    if (!take_steps(t, WARM_UP_STEPS, &batches, &samples, err))
        return NULL;
    samples = 0;
    t->backend->layer_nanoseconds = layer_times;
    clock_reading before = read_clocks(t);
    bool ok = take_steps(t, steps, &batches, &samples, err);
    clock_reading after = read_clocks(t);
    t->backend->layer_nanoseconds = NULL;
    double seconds = after.wall - before.wall, memory;
    cv_short_text digest;
    if (!ok || !total_peak_memory(t, &memory, err) || !cv_state_digest(t, &digest, err))
        return NULL;
    json_t *kernels = time_kernels(t, &batches, err);
    if (!kernels)
        return NULL;

    json_t *phases = json_object();
    for (int i = 0; i < PHASES; i++)
        json_object_set_new(phases, phase_names[i], json_real((after.phases[i] - before.phases[i]) / seconds));
    return json_pack("{sisisfsfsssfsfsfsososo}", "ranks", t->transport->ranks, "threads", t->backend->threads,
                     "step_ms", 1e3 * seconds / (double)steps, "samples_per_s", (double)samples / seconds, "digest",
                     digest.text, "peak_memory_mb", memory / 1e6, "exchanges_per_step",
                     (double)(after.traffic.exchanges - before.traffic.exchanges) / (double)steps,
                     "sent_bytes_per_step",
                     (double)(after.traffic.sent_bytes - before.traffic.sent_bytes) / (double)steps, "phases", phases,
                     "layers", heaviest_layers(&t->main.network->model, layer_times), "kernels", kernels);
}

json_t *cv_bench_job(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err)
{
    /* One thread cannot generate samples as fast as a GPU uses them. */
    bool is_on_a_gpu = cv_worker_backend(worker)->queue != NULL;
    if (is_on_a_gpu && !cv_split_draw_beforehand(&e->splits[CV_TRAIN], &e->arena, err))
        return NULL;

    cv_trainer *t = cv_trainer_create(worker, e, CV_TRAIN, CV_FOR_TRAINING, err);
    atomic_llong *layer_times = t ? cv_alloc(t->main.network->model.layer_count + 1, sizeof *layer_times, err) : NULL;
    json_t *result = layer_times && cv_state_initialise(t, err)
                         ? time_steps(t, json_integer_value(json_object_get(task, "steps")), layer_times, err)
                         : NULL;
    free(layer_times);
    cv_trainer_free(t);
    return result;
}
