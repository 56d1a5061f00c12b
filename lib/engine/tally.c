#include "engine/tally.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

static cv_backend *backend_of(const cv_tally *tally)
{
    return tally->context->placement.backend;
}

static size_t sum_bytes(const cv_tally *tally)
{
    return tally->objective->sum_count * sizeof(double);
}

/* For each label: itself, its scores, and what the metrics take to rank it. */
static size_t bytes_for_each_label(const cv_objective *objective)
{
    size_t working_bytes = 0;
    for (int i = 0; i < objective->config->metric_count; i++)
        working_bytes = cv_max(working_bytes, objective->config->metrics[i].def->working_bytes);
    return (1 + objective->on_classes->classes) * sizeof(float) + working_bytes;
}

static bool allocate_scores(cv_tally *tally, cv_error *err)
{
    const cv_objective *objective = tally->objective;
    cv_scores *seen = &tally->observed.seen;
    seen->classes = objective->on_classes->classes;
    seen->pixels = cv_shape_count(objective->labels->shape);
    seen->ignored_label = objective->ignored_label;

    seen->scores = cv_alloc(tally->capacity, cv_type_bytes(objective->scores), err);
    seen->labels = cv_alloc(tally->capacity, cv_type_bytes(objective->labels), err);
    if (!seen->scores || !seen->labels)
        return false;

    tally->host_bytes = tally->capacity * seen->pixels * bytes_for_each_label(objective);
    tally->context->host_bytes += tally->host_bytes;
    return true;
}

bool cv_tally_open(cv_tally *tally, cv_context *context, const cv_objective *objective, const cv_samples *samples,
                   cv_error *err)
{
    *tally = (cv_tally){.context = context, .objective = objective, .capacity = samples->count};
    cv_backend *backend = backend_of(tally);

    tally->device_sums = backend->ops->alloc(backend, sum_bytes(tally), err);
    tally->observed.sums = cv_alloc(1, sum_bytes(tally), err);
    tally->slice_peaks = cv_alloc(samples->max_rows, sizeof(float), err);
    if (!tally->device_sums || !tally->observed.sums || !tally->slice_peaks)
        return false;
    return !objective->scores || allocate_scores(tally, err);
}

void cv_tally_close(cv_tally *tally)
{
    if (!tally->context)
        return;

    cv_backend *backend = backend_of(tally);
    backend->ops->release(backend, tally->device_sums, sum_bytes(tally));
    tally->context->host_bytes -= tally->host_bytes;

    free(tally->observed.sums);
    free(tally->observed.seen.scores);
    free(tally->observed.seen.labels);
    free(tally->slice_peaks);
    *tally = (cv_tally){0};
}

static void upload_sums(const cv_tally *tally)
{
    cv_backend *backend = backend_of(tally);
    backend->ops->upload(backend, tally->device_sums, tally->observed.sums, sum_bytes(tally));
}

void cv_tally_reset(cv_tally *tally)
{
    tally->observed.seen.samples = 0;
    tally->observed.peak = 0;
    memset(tally->observed.sums, 0, sum_bytes(tally));
    upload_sums(tally);
}

/* Adding a batch */

static void add_sums(const cv_tally *tally, const cv_pass *pass)
{
    double *sums = tally->device_sums;
    for (int i = 0; i < tally->objective->group_count; i++) {
        const cv_total_group *group = &tally->objective->groups[i];
        for (int k = 0; k < group->count; k++) {
            cv_program_accumulate(pass->program, group->totals[k], sums);
            sums += cv_shape_count(group->totals[k]->shape);
        }
    }
}

static bool raise_peak(cv_tally *tally, const cv_pass *pass, cv_error *err)
{
    const cv_placement *at = &tally->context->placement;

    /* Floats that are not negative have the order of their bits. */
    union {
        float value;
        int bits;
    } peak = {.value = (float)tally->observed.peak};

    for (int slice = 0; slice < at->slices; slice++) {
        int64_t rows = pass->batch->rows[at->first_slice + slice];
        cv_program_read(pass->program, tally->objective->peaks, slice, tally->slice_peaks, rows);
        for (int64_t row = 0; row < rows; row++)
            peak.value = fmaxf(peak.value, tally->slice_peaks[row]);
    }

    if (!cv_comm_max(at->comm, &peak.bits, err))
        return false;
    tally->observed.peak = peak.value;
    return true;
}

static bool append_scores(cv_tally *tally, cv_pass *pass, cv_error *err)
{
    const cv_scores *seen = &tally->observed.seen;
    assert(seen->samples + pass->batch->samples <= tally->capacity);

    int64_t labels_so_far = seen->samples * seen->pixels;
    if (!cv_pass_gather(pass, tally->objective->scores, seen->scores + labels_so_far * seen->classes, err))
        return false;
    return cv_pass_gather(pass, tally->objective->labels, seen->labels + labels_so_far, err);
}

bool cv_tally_add(cv_tally *tally, cv_pass *pass, cv_error *err)
{
    add_sums(tally, pass);
    if (tally->objective->peaks && !raise_peak(tally, pass, err))
        return false;
    if (tally->objective->scores && !append_scores(tally, pass, err))
        return false;

    tally->observed.seen.samples += pass->batch->samples;
    return true;
}

/* Reading it */

bool cv_tally_fetch(cv_tally *tally, cv_error *err)
{
    cv_backend *backend = backend_of(tally);
    backend->ops->download(backend, tally->observed.sums, tally->device_sums, sum_bytes(tally));
    return backend->ops->status(backend, err);
}

const double *cv_tally_loss_sums(const cv_tally *tally)
{
    return tally->observed.sums + tally->objective->group_of[0]->offset;
}

bool cv_tally_results(const cv_tally *tally, cv_results *results, cv_error *err)
{
    return cv_objective_results(tally->objective, &tally->observed, tally->context->transport, results, err);
}

/* Saving it */

static void list_sums(cv_tally *tally, const char *prefix, cv_state *state)
{
    cv_observations *observed = &tally->observed;
    cv_state_add_int(state, &observed->seen.samples, "%s.samples", prefix);
    if (tally->objective->peaks)
        cv_state_add_real(state, &observed->peak, "%s.peak", prefix);

    for (int i = 0; i < tally->objective->group_count; i++) {
        const cv_total_group *group = &tally->objective->groups[i];
        cv_state_add_doubles(state, observed->sums + group->offset, group->length, "%s.sums.%s", prefix, group->name);
    }
}

static void list_scores(cv_tally *tally, const char *prefix, cv_state *state)
{
    const cv_scores *seen = &tally->observed.seen;
    if (!seen->scores || !seen->samples)
        return;

    cv_shape of_scores = {.ndim = 3, .dim = {seen->samples, seen->classes, seen->pixels}};
    cv_state_add_floats(state, seen->scores, of_scores, "%s.scores", prefix);
    cv_state_add_floats(state, seen->labels, cv_shape_without(of_scores, 1), "%s.labels", prefix);
}

void cv_tally_list_state(cv_tally *tally, const char *prefix, cv_state *state)
{
    list_sums(tally, prefix, state);
    list_scores(tally, prefix, state);
}

/* The sums come first, because their count of samples gives the size of the scores. */
static bool restore_in_order(cv_tally *tally, const char *prefix, const cv_safetensors *file, cv_state *state)
{
    list_sums(tally, prefix, state);
    if (!cv_state_restore(state, file))
        return false;

    int64_t samples = tally->observed.seen.samples;
    if (samples < 0 || samples > tally->capacity)
        return cv_refuse(state->err, "%s is from a larger data set", file->path);

    list_scores(tally, prefix, state);
    return cv_state_restore(state, file);
}

bool cv_tally_restore(cv_tally *tally, const char *prefix, const cv_safetensors *file, cv_error *err)
{
    cv_state state = {.backend = backend_of(tally), .err = err};
    bool ok = restore_in_order(tally, prefix, file, &state);
    cv_state_close(&state);

    upload_sums(tally);
    return ok;
}
