/* Runs the new data through the model, batch by batch, and gathers the outputs on rank 0. */
#include "predict/job.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "predict/inputs.h"
#include "predict/predictions.h"
#include "run/client.h"
#include "run/setup/start.h"

#include <stdlib.h>

typedef struct {
    cv_session *session;
    cv_split_feed feed;
    cv_predict_inputs inputs;
    cv_batch batch; /* the latest */
    cv_variants variants;
    cv_value output; /* of the first variant */
    float *outputs;  /* of a batch */

    bool writes; /* only rank 0 does */
    cv_predictions predictions;
} predictor;

static bool request_output(const void *owner, cv_variant *variant, cv_error *err)
{
    const cv_experiment *e = owner;
    cv_value *output = cv_variant_reserve_outputs(variant, &variant->request, 1, err);
    if (!output)
        return false;

    variant->request.output_count = 1;
    *output = cv_network_find(variant->network, e->shown_layer, err);
    return *output != NULL;
}

static bool prepare(predictor *p, cv_experiment *e, cv_error *err)
{
    cv_context *context = &p->session->context;
    if (!cv_split_feed_describe(&p->feed, e, CV_TEST, CV_EVALUATING, err))
        return false;
    if (!cv_predict_inputs_arrange(&p->inputs, e, &p->feed.samples, err))
        return false;

    p->variants = (cv_variants){
        .context = context,
        .mode = CV_EVALUATING,
        .name = p->feed.samples.split,
        .record = request_output,
        .owner = e,
    };
    if (!cv_variants_open(&p->variants, &p->inputs.samples, err))
        return false;
    p->output = p->variants.first->request.outputs[0];
    p->outputs = cv_pass_alloc_batch(&p->variants.first->pass, p->output, err);
    if (!p->outputs)
        return false;

    p->feed.sampling.keeps_order = true;
    if (!cv_split_feed_start(&p->feed, context, err))
        return false;
    return cv_start_tensors(p->session, e, err);
}

static bool predict_batch(predictor *p, cv_error *err)
{
    const cv_batch *batch = p->feed.base.next(&p->feed.base, err);
    if (!batch)
        return false;

    p->batch = cv_predict_inputs_batch(&p->inputs, batch);
    cv_variant *variant = cv_variants_run(&p->variants, &p->batch, err);
    if (!variant)
        return false;

    cv_value output = variant->request.outputs[0];
    if (!cv_shape_equal(output->shape, p->output->shape))
        return cv_refuse(
            err, "the outputs have the shapes %s and %s, which one file cannot hold; predict each input by itself",
            cv_shape_text(p->output->shape).text, cv_shape_text(output->shape).text);
    if (!cv_pass_gather(&variant->pass, output, p->outputs, err))
        return false;

    return !p->writes || cv_predictions_add(&p->predictions, p->outputs, batch->samples, err);
}

static bool predict_all(predictor *p, cv_error *err)
{
    int64_t batches = p->feed.base.seek(&p->feed.base, 0, 0);
    cv_progress progress;
    cv_progress_point reached = {0};
    cv_progress_begin(&progress, "predicting", reached, batches, 0);

    while (reached.batches < batches && predict_batch(p, err)) {
        reached.batches++;
        reached.samples += p->batch.samples;
        cv_progress_update(&progress, reached);
    }

    cv_progress_end(&progress);
    return reached.batches == batches;
}

static bool predict_into(predictor *p, const cv_experiment *e, const char *path, cv_error *err)
{
    if (!p->writes)
        return predict_all(p, err);

    if (!cv_predictions_choose(&p->predictions, path, e, p->output, err))
        return false;
    bool is_whole = cv_predictions_open(&p->predictions, path, e, err) && predict_all(p, err);
    return cv_predictions_close(&p->predictions, is_whole, err);
}

static bool predict(predictor *p, cv_experiment *e, const json_t *arguments, cv_error *err)
{
    if (!prepare(p, e, err))
        return false;
    if (!predict_into(p, e, cv_result_text(arguments, "output"), err))
        return false;

    /* No rank exits before the file is whole. */
    int nothing = 0;
    return cv_comm_max(p->session->context.placement.comm, &nothing, err);
}

json_t *cv_predict_job(cv_worker *worker, cv_experiment *e, const json_t *arguments, cv_error *err)
{
    e->shown_layer = cv_result_text(arguments, "layer");
    json_decref(e->classes);
    e->classes = json_incref(json_object_get(arguments, "classes"));
    e->input_types = json_incref(json_object_get(arguments, "inputs"));
    e->label_offset = cv_result_integer(arguments, "label_offset");

    predictor p = {
        .session = cv_client_open_session(e, cv_rank_of(worker), err),
        .writes = cv_worker_transport(worker)->rank == 0,
    };
    bool ok = p.session && predict(&p, e, arguments, err);

    free(p.outputs);
    cv_split_feed_stop(&p.feed);
    cv_variants_close(&p.variants);
    cv_session_free(p.session);
    if (!ok)
        return NULL;

    json_int_t samples = e->splits[CV_TEST].samples;
    return json_pack("{s:I, s:s}", "samples", samples, "output", cv_result_text(arguments, "output"));
}
