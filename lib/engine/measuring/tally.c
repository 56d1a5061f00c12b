#include "engine/measuring/tally.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static cv_backend *backend_of(const cv_tally *tally)
{
    return tally->context->placement.backend;
}

static size_t sum_bytes(const cv_tally *tally)
{
    return tally->objective->sum_count * sizeof(double);
}

static int metric_count(const cv_tally *tally)
{
    return tally->objective->config->metric_count;
}

static bool is_per_group(const cv_tally *tally, int metric)
{
    return tally->objective->config->metrics[metric].per == CV_PER_GROUP;
}

static bool allocate_scores(cv_tally *tally, int index, cv_error *err)
{
    const cv_metric *metric = &tally->objective->metrics[index];
    cv_scores *seen = &tally->observed.scores[index];
    seen->classes = metric->compared.classes;
    seen->pixels = cv_shape_count(metric->compared.labels->shape);
    seen->ignored_label = metric->compared.ignored_label;

    seen->scores = cv_alloc(tally->capacity, cv_type_bytes(metric->scores), err);
    seen->labels = cv_alloc(tally->capacity, cv_type_bytes(metric->compared.labels), err);
    if (!seen->scores || !seen->labels)
        return false;
    if (is_per_group(tally, index)) {
        seen->groups = cv_alloc(tally->capacity, sizeof(float), err);
        if (!seen->groups)
            return false;
    }

    /* For each label: itself, its scores, and what the metric takes to rank it. */
    size_t working_bytes = tally->objective->config->metrics[index].def->working_bytes;
    size_t bytes = tally->capacity * seen->pixels * ((1 + seen->classes) * sizeof(float) + working_bytes);
    tally->host_bytes += bytes;
    tally->context->host_bytes += bytes;
    return true;
}

static bool allocate_parts(cv_tally *tally, int index, int groups, cv_error *err)
{
    int64_t totals = cv_shape_count(tally->objective->metrics[index].by_sample->shape) - 1;
    return cv_parts_create(&tally->observed.parts[index], is_per_group(tally, index) ? groups : 1, totals, err);
}

static bool allocate_batch(cv_tally *tally, const cv_samples *samples, cv_error *err)
{
    int64_t widest = 1;
    for (int i = 0; i < metric_count(tally); i++)
        if (tally->objective->metrics[i].by_sample)
            widest = cv_max(widest, cv_shape_count(tally->objective->metrics[i].by_sample->shape));

    int64_t most_samples = samples->max_rows * tally->context->placement.all_slices;
    tally->batch_values = cv_alloc(most_samples, widest * sizeof(float), err);
    tally->batch_groups = cv_alloc(most_samples, sizeof(float), err);
    return tally->batch_values && tally->batch_groups;
}

bool cv_tally_open(cv_tally *tally, cv_context *context, const cv_objective *objective, const cv_samples *samples,
                   cv_error *err)
{
    *tally = (cv_tally){.context = context, .objective = objective, .capacity = samples->count};
    cv_backend *backend = backend_of(tally);

    tally->device_sums = backend->ops->alloc(backend, sum_bytes(tally), err);
    tally->observed.sums = cv_alloc(1, sum_bytes(tally), err);
    if (!tally->device_sums || !tally->observed.sums || !allocate_batch(tally, samples, err))
        return false;

    for (int i = 0; i < metric_count(tally); i++) {
        if (objective->metrics[i].scores && !allocate_scores(tally, i, err))
            return false;
        if (objective->metrics[i].by_sample && !allocate_parts(tally, i, samples->group_count, err))
            return false;
    }
    return true;
}

void cv_tally_close(cv_tally *tally)
{
    if (!tally->context)
        return;

    cv_backend *backend = backend_of(tally);
    backend->ops->release(backend, tally->device_sums, sum_bytes(tally));
    tally->context->host_bytes -= tally->host_bytes;

    free(tally->observed.sums);
    for (int i = 0; i < CV_MAX_METRICS; i++) {
        free(tally->observed.scores[i].scores);
        free(tally->observed.scores[i].labels);
        free(tally->observed.scores[i].groups);
        free(tally->observed.parts[i].table);
    }
    free(tally->batch_values);
    free(tally->batch_groups);
    *tally = (cv_tally){0};
}

static void upload_sums(const cv_tally *tally)
{
    cv_backend *backend = backend_of(tally);
    backend->ops->upload(backend, tally->device_sums, tally->observed.sums, sum_bytes(tally));
}

static void set_samples(cv_tally *tally, int64_t samples)
{
    tally->observed.samples = samples;
    for (int i = 0; i < metric_count(tally); i++)
        tally->observed.scores[i].samples = samples;
}

void cv_tally_reset(cv_tally *tally)
{
    set_samples(tally, 0);
    memset(tally->observed.peaks, 0, sizeof tally->observed.peaks);
    memset(tally->observed.sums, 0, sum_bytes(tally));
    upload_sums(tally);
    for (int i = 0; i < metric_count(tally); i++)
        cv_parts_reset(&tally->observed.parts[i]);
}

/* Adding a batch */

static void write_ranges(cv_tally *tally, int metric, cv_value input, cv_pass *pass, const cv_batch *batch)
{
    const cv_placement *at = &tally->context->placement;
    for (int slice = 0; slice < at->slices; slice++) {
        const float *groups = batch->groups + slice * batch->room;
        int64_t rows = batch->rows[at->first_slice + slice];
        for (int64_t row = 0; row < rows; row++)
            tally->batch_values[row] = (float)sqrt(cv_parts_peak(&tally->observed.parts[metric], (int64_t)groups[row]));
        cv_program_write(pass->program, input, slice, tally->batch_values, rows);
    }
}

bool cv_tally_prepare(cv_tally *tally, const cv_objective *objective, cv_pass *pass, const cv_batch *batch,
                      cv_error *err)
{
    if (!cv_objectives_check_alike(tally->objective, objective, err))
        return false;

    for (int i = 0; i < metric_count(tally); i++)
        if (objective->metrics[i].range)
            write_ranges(tally, i, objective->metrics[i].range, pass, batch);
    return true;
}

static void add_sums(const cv_tally *tally, const cv_objective *objective, const cv_pass *pass)
{
    double *sums = tally->device_sums;
    for (int i = 0; i < objective->group_count; i++) {
        const cv_total_group *group = &objective->groups[i];
        for (int k = 0; k < group->count; k++) {
            cv_program_accumulate(pass->program, group->totals[k], sums);
            sums += cv_shape_count(group->totals[k]->shape);
        }
    }
}

static bool raise_peak(cv_tally *tally, int index, const cv_metric *metric, cv_pass *pass, cv_error *err)
{
    if (!cv_pass_gather(pass, metric->peaks, tally->batch_values, err))
        return false;

    /* GCC 12 for ARM crashes on this loop if it has fmax. */
    double *peak = &tally->observed.peaks[index];
    for (int64_t row = 0; row < pass->batch->samples; row++)
        if (tally->batch_values[row] > *peak)
            *peak = tally->batch_values[row];
    return true;
}

static bool append_scores(cv_tally *tally, int index, const cv_metric *metric, cv_pass *pass, cv_error *err)
{
    const cv_scores *seen = &tally->observed.scores[index];
    assert(seen->samples + pass->batch->samples <= tally->capacity);
    if (seen->groups && !cv_pass_gather_groups(pass, seen->groups + seen->samples, err))
        return false;

    int64_t labels_so_far = seen->samples * seen->pixels;
    if (!cv_pass_gather(pass, metric->scores, seen->scores + labels_so_far * seen->classes, err))
        return false;
    return cv_pass_gather(pass, metric->compared.labels, seen->labels + labels_so_far, err);
}

/* Every rank adds the whole batch in its order, so the sums do not depend on the ranks. */
static bool add_to_parts(cv_tally *tally, int index, const cv_metric *metric, cv_pass *pass, cv_error *err)
{
    if (is_per_group(tally, index) && !cv_pass_gather_groups(pass, tally->batch_groups, err))
        return false;
    if (!cv_pass_gather(pass, metric->by_sample, tally->batch_values, err))
        return false;

    cv_metric_by_part by_part = cv_objective_metric_by_part(tally->objective, index);
    int64_t floats = cv_shape_count(metric->by_sample->shape);
    for (int64_t row = 0; row < pass->batch->samples; row++) {
        int64_t group = (int64_t)tally->batch_groups[row];
        cv_parts_add(&tally->observed.parts[index], &by_part, group, tally->batch_values + row * floats);
    }
    return true;
}

bool cv_tally_add(cv_tally *tally, const cv_objective *objective, cv_pass *pass, cv_error *err)
{
    add_sums(tally, objective, pass);
    for (int i = 0; i < metric_count(tally); i++) {
        const cv_metric *metric = &objective->metrics[i];
        if (metric->peaks && !raise_peak(tally, i, metric, pass, err))
            return false;
        if (metric->scores && !append_scores(tally, i, metric, pass, err))
            return false;
        if (metric->by_sample && !add_to_parts(tally, i, metric, pass, err))
            return false;
    }

    set_samples(tally, tally->observed.samples + pass->batch->samples);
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

bool cv_tally_columns(const cv_config *config, const cv_tally *const *tallies, cv_results *results, cv_error *err)
{
    for (int phase = 0; phase < config->phase_count; phase++) {
        const cv_tally *tally = tallies[phase];
        cv_results own;
        if (!cv_objective_results(tally->objective, &tally->observed, tally->context->transport, &own, err))
            return false;

        results->samples = own.samples;
        for (int i = 0; i < config->column_count; i++)
            if (config->columns[i].phase == phase)
                results->values[i] = own.values[config->columns[i].result];
    }
    return true;
}

/* Saving it */

/* The first metric of a kind has PREFIX.peak, say, and a later one PREFIX.peak.NAME. This is that ending. */
static cv_short_text suffix_of(const cv_tally *tally, int index)
{
    const cv_metric_config *metrics = tally->objective->config->metrics;
    const cv_metric_def *def = metrics[index].def;

    cv_short_text suffix = {""};
    for (int earlier = 0; earlier < index; earlier++) {
        const cv_metric_def *other = metrics[earlier].def;
        if ((def->needs_peak && other->needs_peak) || (def->from_scores && other->from_scores))
            snprintf(suffix.text, sizeof suffix.text, ".%s", metrics[index].name);
    }
    return suffix;
}

static void list_sums(cv_tally *tally, const char *prefix, cv_state *state)
{
    cv_observations *observed = &tally->observed;
    cv_state_add_int(state, &observed->samples, "%s.samples", prefix);
    for (int i = 0; i < metric_count(tally); i++)
        if (tally->objective->metrics[i].peaks)
            cv_state_add_real(state, &observed->peaks[i], "%s.peak%s", prefix, suffix_of(tally, i).text);

    for (int i = 0; i < metric_count(tally); i++) {
        const cv_parts *parts = &observed->parts[i];
        const char *name = tally->objective->config->metrics[i].name;
        if (parts->table)
            cv_state_add_doubles(state, parts->table, parts->rows * parts->width, "%s.parts.%s", prefix, name);
    }

    for (int i = 0; i < tally->objective->group_count; i++) {
        const cv_total_group *group = &tally->objective->groups[i];
        cv_state_add_doubles(state, observed->sums + group->offset, group->length, "%s.sums.%s", prefix, group->name);
    }
}

static void list_scores(cv_tally *tally, const char *prefix, cv_state *state)
{
    for (int i = 0; i < metric_count(tally); i++) {
        const cv_scores *seen = &tally->observed.scores[i];
        if (!seen->scores || !seen->samples)
            continue;

        cv_short_text suffix = suffix_of(tally, i);
        cv_shape of_scores = {.ndim = 3, .dim = {seen->samples, seen->classes, seen->pixels}};
        cv_state_add_floats(state, seen->scores, of_scores, "%s.scores%s", prefix, suffix.text);
        cv_state_add_floats(state, seen->labels, cv_shape_without(of_scores, 1), "%s.labels%s", prefix, suffix.text);
        if (seen->groups)
            cv_state_add_floats(state, seen->groups, (cv_shape){1, {seen->samples}}, "%s.groups%s", prefix,
                                suffix.text);
    }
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

    int64_t samples = tally->observed.samples;
    if (samples < 0 || samples > tally->capacity)
        return cv_refuse(state->err, "%s is from a larger data set", file->path);

    set_samples(tally, samples);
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
