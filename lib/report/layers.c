#include "report/layers.h"
#include "base/os/clock.h"
#include "run/setup/start.h"

#include <stdlib.h>

/* The first batch, forward and backward, over and over for a moment. The first run warms the caches, and is not timed.
 */
static bool time_layers(cv_session *session, cv_feed *feed, atomic_llong *nanoseconds, cv_error *err)
{
    const double moment = 0.3;
    cv_pass *pass = &cv_session_main_phase(session)->pass;
    if (feed->seek(feed, 0, 0) == 0)
        return true;
    const cv_batch *batch = feed->next(feed, err);
    double start = cv_seconds();
    if (!batch || !cv_pass_run(pass, batch, err))
        return false;

    cv_backend *backend = session->context.placement.backend;
    backend->layer_nanoseconds = nanoseconds;
    bool ok;
    do
        ok = cv_pass_run(pass, batch, err);
    while (ok && cv_seconds() - start < moment);
    backend->layer_nanoseconds = NULL;
    return ok;
}

static json_t *describe_layer(const cv_session *session, int number, double share)
{
    const cv_model_layer *layer = &session->network->model.layers[number];
    json_int_t parameters = cv_store_count_parameters(&session->context.store, number);

    json_t *inputs = json_array();
    for (int i = 0; i < layer->input_count; i++)
        json_array_append_new(inputs, json_integer(layer->inputs[i]));

    return json_pack("{s:s, s:s, s:s, s:b, s:I, s:o, s:f}", "name", layer->name, "type", layer->type, "shape",
                     cv_shape_text(layer->output->shape).text, "complex", layer->output->dtype == CV_C64, "parameters",
                     parameters, "inputs", inputs, "share", share);
}

static json_t *time_and_describe(cv_session *session, cv_feed *feed, cv_error *err)
{
    /* The last entry is for the loss and the metrics. */
    int layer_count = session->network->model.layer_count;
    atomic_llong *times = cv_alloc(layer_count + 1, sizeof *times, err);
    if (!times || !time_layers(session, feed, times, err)) {
        free(times);
        return NULL;
    }

    double total = 1; /* never 0 */
    for (int i = 0; i <= layer_count; i++)
        total += (double)times[i];

    json_t *layers = json_array();
    for (int i = 0; i < layer_count; i++)
        json_array_append_new(layers, describe_layer(session, i, (double)times[i] / total));
    free(times);
    return layers;
}

json_t *cv_describe_layers(cv_experiment *e, cv_rank rank, cv_split_id split, cv_error *err)
{
    cv_session *session = cv_client_open_session(e, rank, err);
    if (!session)
        return NULL;

    json_t *layers = NULL;
    cv_split_feed feed;
    if (cv_client_open_training(session, e, split, &feed, err) && cv_start_tensors(session, e, err))
        layers = time_and_describe(session, &feed.base, err);

    cv_split_feed_stop(&feed);
    cv_session_free(session);
    return layers;
}
