#include "report/findings/layers.h"
#include "base/os/clock.h"
#include "run/setup/start.h"

static bool run_phases(cv_session *session, const cv_batch *batch, cv_error *err)
{
    for (int i = 0; i < session->phase_count; i++)
        if (!cv_phase_run(session->phases[i], batch, err))
            return false;
    return true;
}

/* The first batch, forward and backward, over and over for a moment. The first run warms the caches, and is not timed.
 */
static bool time_layers(cv_session *session, cv_feed *feed, cv_error *err)
{
    const double moment = 0.3;
    if (feed->seek(feed, 0, 0) == 0)
        return cv_layer_times_start(session, err);

    const cv_batch *batch = feed->next(feed, err);
    double start = cv_seconds();
    if (!batch || !run_phases(session, batch, err) || !cv_layer_times_start(session, err))
        return false;

    do {
        if (!run_phases(session, batch, err))
            return false;
    } while (cv_seconds() - start < moment);
    return true;
}

static int64_t count_parameters(const cv_store *store, const cv_network *network, int layer)
{
    int64_t count = 0;
    for (int i = 0; i < store->count; i++) {
        const cv_tensor *tensor = &store->tensors[i];
        if (tensor->is_parameter && cv_network_layer_of(network, tensor) == layer)
            count += cv_shape_count(tensor->shape);
    }
    return count;
}

static json_t *describe_layer(const cv_session *session, const cv_network *network, int number)
{
    const cv_model_layer *layer = &network->model.layers[number];
    json_int_t parameters = count_parameters(&session->context.store, network, number);
    double share = cv_layer_times_share(session, layer->name);

    json_t *inputs = json_array();
    for (int i = 0; i < layer->input_count; i++)
        json_array_append_new(inputs, json_integer(layer->inputs[i]));

    return json_pack("{s:s, s:s, s:s, s:b, s:I, s:o, s:f}", "name", layer->name, "type", layer->type, "shape",
                     cv_shape_text(layer->output->shape).text, "complex", layer->output->dtype == CV_C64, "parameters",
                     parameters, "inputs", inputs, "share", share);
}

/* Of the last phase's network. */
static json_t *time_and_describe(cv_session *session, cv_feed *feed, cv_error *err)
{
    if (!time_layers(session, feed, err))
        return NULL;

    const cv_network *network = cv_session_main_phase(session)->network;
    json_t *layers = json_array();
    for (int i = 0; i < network->model.layer_count; i++)
        json_array_append_new(layers, describe_layer(session, network, i));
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
