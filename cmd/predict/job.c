/* Runs a split through the model, batch by batch, and has rank 0 write the outputs. The arguments are
 *
 *   {"output", "joins", "has_labels", "split", "layer", and from the checkpoint "classes", "label_offset", "inputs"} */
#include "predict/job.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "predict/inputs.h"
#include "predict/output/predictions.h"
#include "run/client.h"
#include "run/setup/start.h"

#include <stdlib.h>

/* For a batch of outputs or labels. It grows with their shape. */
typedef struct {
    float *values;
    size_t sample_bytes;
} gathered;

typedef struct {
    cv_session *session;
    cv_split_feed feed;
    cv_predict_inputs inputs;
    cv_predictor predictor;
    gathered outputs, labels;

    bool writes; /* only rank 0 does */
    cv_predictions predictions;
} prediction;

static bool prepare(prediction *p, cv_experiment *e, cv_split_id split, cv_error *err)
{
    cv_context *context = &p->session->context;
    if (!cv_predict_feed_describe(&p->feed, e, split, err))
        return false;
    if (!cv_predict_inputs_arrange(&p->inputs, e, &p->feed.samples, err))
        return false;

    p->predictor.layer = e->shown_layer;
    p->predictor.gives_labels = p->predictions.destination.has_labels;
    if (!cv_predictor_open(&p->predictor, context, &p->inputs.samples, err))
        return false;

    if (!cv_split_feed_start(&p->feed, context, err))
        return false;
    return cv_start_tensors(p->session, e, err);
}

static bool make_room(gathered *room, const cv_variant *variant, cv_value value, cv_error *err)
{
    if (room->values && cv_type_bytes(value) <= room->sample_bytes)
        return true;

    free(room->values);
    room->values = cv_pass_alloc_batch(&variant->pass, value, err);
    room->sample_bytes = cv_type_bytes(value);
    return room->values != NULL;
}

static bool gather_labels(prediction *p, cv_variant *variant, cv_rows *labels, cv_error *err)
{
    cv_value label = cv_predictor_label(variant);
    if (!make_room(&p->labels, variant, label, err))
        return false;

    *labels = (cv_rows){.values = p->labels.values, .type = *label};
    return cv_pass_gather(&variant->pass, label, p->labels.values, err);
}

static bool predict_batch(prediction *p, cv_progress_point *reached, cv_error *err)
{
    const cv_batch *given = p->feed.base.next(&p->feed.base, err);
    if (!given)
        return false;
    cv_batch batch = cv_predict_inputs_batch(&p->inputs, given);
    cv_variant *variant = cv_variants_get(&p->predictor.variants, &batch, err);
    if (!variant)
        return false;

    cv_value output = cv_predictor_output(variant);
    if (!make_room(&p->outputs, variant, output, err))
        return false;
    if (!cv_predictor_run(&p->predictor, variant, &batch, reached->samples, p->outputs.values, err))
        return false;

    cv_rows labels = {0};
    if (p->predictor.gives_labels && !gather_labels(p, variant, &labels, err))
        return false;

    reached->batches++;
    reached->samples += batch.samples;
    cv_rows outputs = {.values = p->outputs.values, .type = *output};
    return !p->writes || cv_predictions_add(&p->predictions, outputs, labels, batch.samples, err);
}

static bool predict_all(prediction *p, cv_error *err)
{
    int64_t batches = p->feed.base.seek(&p->feed.base, 0, 0);
    cv_progress progress;
    cv_progress_point reached = {0};
    cv_progress_begin(&progress, "predicting", reached, batches, 0);

    bool ok = true;
    while (ok && reached.batches < batches) {
        ok = predict_batch(p, &reached, err);
        cv_progress_update(&progress, reached);
    }

    cv_progress_end(&progress);
    return ok;
}

static bool predict(prediction *p, cv_experiment *e, cv_split_id split, cv_error *err)
{
    bool is_whole = prepare(p, e, split, err) && predict_all(p, err);
    if (!cv_predictions_close(&p->predictions, is_whole, err))
        return false;

    /* No rank exits before the files are whole. */
    int nothing = 0;
    return cv_comm_max(p->session->context.placement.comm, &nothing, err);
}

/* A rank has the spec, but has not read the checkpoint. The open splits borrow the names of any classes that it has. */
static void adopt_metadata(cv_experiment *e, const json_t *arguments)
{
    e->shown_layer = cv_result_text(arguments, "layer");
    e->input_types = json_incref(json_object_get(arguments, "inputs"));
    e->label_offset = cv_result_integer(arguments, "label_offset");
    if (!e->classes)
        e->classes = json_incref(json_object_get(arguments, "classes"));
}

json_t *cv_predict_job(cv_worker *worker, cv_experiment *e, const json_t *arguments, cv_error *err)
{
    adopt_metadata(e, arguments);
    cv_split_id split = (cv_split_id)cv_result_integer(arguments, "split");
    bool joins = json_is_true(json_object_get(arguments, "joins"));

    prediction p = {
        .session = cv_client_open_session(e, cv_rank_of(worker), err),
        .writes = cv_worker_transport(worker)->rank == 0,
        .predictions.destination =
            {
                .path = cv_result_text(arguments, "output"),
                .e = e,
                .split = &e->splits[split],
                .joins = joins,
                .has_labels = json_is_true(json_object_get(arguments, "has_labels")),
            },
    };
    bool ok = p.session && predict(&p, e, split, err);

    free(p.outputs.values);
    free(p.labels.values);
    cv_split_feed_stop(&p.feed);
    cv_predictor_close(&p.predictor);
    cv_session_free(p.session);
    return ok ? cv_predictions_outcome(&p.predictions) : NULL;
}
