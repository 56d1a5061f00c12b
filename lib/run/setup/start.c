#include "run/setup/start.h"
#include "base/os/file.h"
#include "engine/measuring/measurement.h"
#include "params/initial.h"
#include "params/match.h"
#include "run/progress.h"
#include "run/setup/constants.h"
#include "run/setup/feed.h"
#include "run/setup/footprint.h"
#include "run/setup/network_weights.h"
#include "run/setup/sharing.h"

#include <stdlib.h>

/* NULL if there is none. */
static const char *starting_file(const cv_experiment *e)
{
    return e->config->model.weights ? e->config->model.weights : e->checkpoint;
}

/* A constant is taken from model.weights only for a checkpoint's spec. Any other spec names the constant's own file. */
static cv_matching matching_of(const cv_experiment *e)
{
    const cv_model_config *model = &e->config->model;
    return (cv_matching){
        .is_checkpoint = !model->weights,
        .skips_misfits = !model->strict,
        .by_order = model->match == CV_MATCH_BY_ORDER,
        .takes_constants = e->checkpoint != NULL,
    };
}

static bool check_file(const cv_experiment *e, const cv_store *store, cv_matching matching, cv_error *err)
{
    if (!starting_file(e))
        return true;

    cv_safetensors *file = cv_safetensors_read(starting_file(e), err);
    const cv_stored_tensor **matches = file ? cv_match_tensors(store, file, matching, err) : NULL;

    bool ok = matches != NULL;
    if (!ok)
        cv_yaml_locate(cv_config_locate(e->config, "model.weights"), err);
    free(matches);
    cv_safetensors_free(file);
    return ok;
}

static bool check_files(const cv_experiment *e, const cv_store *store, bool reports, cv_error *err)
{
    cv_network_weights networks;
    bool ok = cv_network_weights_open(&networks, &e->config->model, store, NULL, err);

    cv_matching matching = matching_of(e);
    matching.reports = reports;
    matching.others = networks.matches;
    ok = ok && check_file(e, store, matching, err);

    cv_network_weights_close(&networks);
    return ok;
}

bool cv_start_check(const cv_experiment *e, const cv_store *store, cv_error *err)
{
    return check_files(e, store, true, err);
}

bool cv_start_check_part(const cv_experiment *e, const cv_store *store, cv_error *err)
{
    const cv_model_config *model = &e->config->model;
    return check_files(e, store, model->weights && !model->networks, err);
}

/* Measuring the data */

static bool measure_split(cv_measurement *measurement, cv_feed *feed, cv_error *err)
{
    feed->skip(feed, cv_variants_unread_parts(&measurement->variants));
    int64_t batches = feed->seek(feed, 0, 0);
    cv_progress progress;
    cv_progress_point reached = {0};
    cv_progress_begin(&progress, "measuring the data", reached, batches, 0);

    while (reached.batches < batches) {
        const cv_batch *batch = feed->next(feed, err);
        if (!batch || !cv_measurement_add(measurement, batch, err))
            break;

        reached.batches++;
        reached.samples += batch->samples;
        cv_progress_update(&progress, reached);
    }

    cv_progress_end(&progress);
    return reached.batches == batches;
}

/* One pass over the data serves all the tensors that are measured on the same value. */
static bool set_measured(const cv_measurement *measurement, const cv_store *store, bool *is_filled, cv_error *err)
{
    for (int i = 0; i < store->count; i++) {
        const cv_tensor *tensor = &store->tensors[i];
        if (is_filled[i] || !cv_measurement_serves(measurement, tensor))
            continue;
        if (!cv_measurement_set(measurement, tensor, err))
            return false;
        is_filled[i] = true;
    }
    return true;
}

static bool measure(cv_context *context, cv_experiment *e, const cv_tensor *tensor, bool *is_filled, cv_error *err)
{
    if (!e->splits[CV_TRAIN].name)
        return cv_refuse(err, "%s is measured on data.train, but there is none", tensor->name);

    cv_split_feed feed;
    if (!cv_split_feed_describe(&feed, e, CV_TRAIN, CV_EVALUATING, err))
        return false;

    bool ok = false;
    cv_measurement measurement;
    if (!cv_measurement_open(&measurement, context, &feed.samples, tensor, err))
        goto done;
    if (!cv_split_feed_start(&feed, context, err))
        goto done;
    if (!measure_split(&measurement, &feed.base, err))
        goto done;
    ok = set_measured(&measurement, &context->store, is_filled, err);

done:
    cv_split_feed_stop(&feed);
    cv_measurement_close(&measurement);
    return ok;
}

/* Filling */

/* `stored` may be NULL. */
static bool fill_tensor(const cv_context *context, const cv_tensor *tensor, const cv_stored_tensor *stored,
                        cv_error *err)
{
    if (stored)
        return cv_store_load(&context->store, tensor, stored, err);
    if (tensor->source)
        return cv_constant_read(&context->store, tensor, err);
    return cv_store_draw(&context->store, tensor, context->config->seed, err);
}

/* `matches` may be NULL. */
static bool fill_all(cv_context *context, cv_experiment *e, const cv_stored_tensor **matches, bool *is_filled,
                     cv_error *err)
{
    const cv_store *store = &context->store;
    for (int i = 0; i < store->count; i++) {
        const cv_stored_tensor *stored = matches ? matches[i] : NULL;
        is_filled[i] = stored || !cv_tensor_is_measured(&store->tensors[i]);
        if (is_filled[i] && !fill_tensor(context, &store->tensors[i], stored, err))
            return false;
    }

    /* In order, since a later one may be measured on what an earlier one has scaled. */
    for (int i = 0; i < store->count; i++)
        if (!is_filled[i] && !measure(context, e, &store->tensors[i], is_filled, err))
            return false;
    return true;
}

/* `file` may be NULL. */
static bool start_from(cv_session *session, cv_experiment *e, const cv_safetensors *file, cv_matching matching,
                       cv_error *err)
{
    cv_context *context = &session->context;
    if (!cv_footprint_check(session, file ? file->size : 0, err))
        return false;

    const cv_stored_tensor **matches = NULL;
    if (file) {
        matches = cv_match_tensors(&context->store, file, matching, err);
        if (!matches)
            return false;
    }

    bool *is_filled = cv_alloc(context->store.count, sizeof(bool), err);
    bool ok = is_filled && fill_all(context, e, file ? matches : matching.others, is_filled, err);
    free(is_filled);
    free(matches);
    return ok;
}

bool cv_start_tensors(cv_session *session, cv_experiment *e, cv_error *err)
{
    cv_safetensors *file = NULL;
    if (!cv_share_safetensors(session->context.transport, starting_file(e), &file, err))
        return false;

    cv_context *context = &session->context;
    cv_network_weights networks;
    bool ok = cv_network_weights_open(&networks, &e->config->model, &context->store, context->transport, err);

    cv_matching matching = matching_of(e);
    matching.others = networks.matches;
    ok = ok && start_from(session, e, file, matching, err);

    cv_network_weights_close(&networks);
    cv_safetensors_free(file);
    return ok;
}

bool cv_start_from_checkpoint(cv_session *session, cv_experiment *e, const cv_safetensors *file, cv_error *err)
{
    return start_from(session, e, file, (cv_matching){.is_checkpoint = true}, err);
}
