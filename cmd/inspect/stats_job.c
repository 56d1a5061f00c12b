#include "inspect/stats_job.h"

#include "cli/output.h"
#include "cli/ranks.h"
#include "run/client.h"
#include "run/setup/start.h"

static json_t *describe_layer(const char *name, const char *type, bool is_used, const cv_layer_stats *stats)
{
    json_t *layer = json_pack("{s:s, s:s, s:b}", "name", name, "type", type, "is_used", is_used);
    if (stats->has_output) {
        json_object_set_new(layer, "rms", cv_json_number(stats->rms));
        json_object_set_new(layer, "zero_share", cv_json_number(stats->zero_share));
    }
    if (stats->has_gradient)
        json_object_set_new(layer, "gradient_norm", cv_json_number(stats->gradient_norm));
    return layer;
}

static json_t *describe_phase(const char *name, const cv_phase_stats *stats)
{
    const cv_model *model = &stats->network->model;
    json_t *layers = json_array();
    for (int i = 0; i < model->layer_count; i++) {
        const cv_model_layer *layer = &model->layers[i];
        json_array_append_new(layers, describe_layer(layer->name, layer->type, layer->is_used, &stats->layers[i]));
    }

    const cv_layer_stats *of_loss = &stats->layers[model->layer_count];
    if (of_loss->has_gradient)
        json_array_append_new(layers, describe_layer("loss", "", true, of_loss));

    return json_pack("{s:s?, s:I, s:o, s:o, s:o}", "name", name, "samples", (json_int_t)stats->samples, "loss",
                     cv_json_number(stats->loss), "gradient_norm", cv_json_number(stats->gradient_norm), "layers",
                     layers);
}

/* Each has the first batch of the first epoch. */
static bool add_phases(json_t *phases, cv_session *session, cv_feed *feed, cv_arena *arena, cv_error *err)
{
    for (int i = 0; i < session->phase_count; i++) {
        if (feed->seek(feed, 0, 0) == 0)
            return cv_refuse(err, CV_NO_FULL_BATCH, (int64_t)1);

        cv_phase *phase = session->phases[i];
        cv_phase_stats stats;
        if (!cv_phase_stats_measure(&stats, phase, feed, arena, err))
            return false;
        json_array_append_new(phases, describe_phase(phase->config->name, &stats));
    }
    return true;
}

json_t *cv_inspect_stats_job(cv_worker *worker, cv_experiment *e, const json_t *arguments, cv_error *err)
{
    cv_session *session = cv_client_open_session(e, cv_rank_of(worker), err);
    if (!session)
        return NULL;

    json_t *result = NULL;
    json_t *phases = json_array();
    cv_split_feed feed;
    if (!cv_client_open_training(session, e, (cv_split_id)cv_result_integer(arguments, "split"), &feed, err))
        goto done;
    if (!cv_start_tensors(session, e, err))
        goto done;
    if (add_phases(phases, session, &feed.base, &e->arena, err))
        result = json_pack("{s:O}", "phases", phases);

done:
    json_decref(phases);
    cv_split_feed_stop(&feed);
    cv_session_free(session);
    return result;
}
