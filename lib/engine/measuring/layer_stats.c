/* The squares are taken on the host, in double. In float, those of outputs that explode or vanish, which is what these
 * numbers are there to show, would overflow or be 0. */
#include "engine/measuring/layer_stats.h"
#include "ir/graph.h"

#include <math.h>
#include <stdlib.h>

static double sum_squares(const float *values, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (double)values[i] * values[i];
    return sum;
}

/* Outputs */

static bool is_within_scan(const cv_model_layer *layer)
{
    return cv_info(layer->output)->loop;
}

/* The objective is recorded too, since the networks that only a loss uses add their layers then. */
static bool request_outputs(const void *owner, cv_variant *variant, cv_error *err)
{
    if (!cv_variant_record_objectives(variant, owner, 1, err))
        return false;

    const cv_model *model = &variant->network->model;
    cv_program_request *request = &variant->request;
    cv_value *outputs = cv_variant_reserve_outputs(variant, request, model->layer_count, err);
    if (!outputs)
        return false;

    for (int i = 0; i < model->layer_count; i++)
        if (!is_within_scan(&model->layers[i]))
            outputs[request->output_count++] = model->layers[i].output;
    return true;
}

static void describe_output(cv_layer_stats *stats, cv_value output, const float *values, int64_t rows)
{
    int parts = cv_dtype_parts(output->dtype);
    int64_t floats = rows * cv_type_floats(output);
    double elements = (double)floats / parts;

    int64_t zeros = 0;
    for (int64_t i = 0; i < floats; i += parts)
        if (values[i] == 0 && values[i + parts - 1] == 0)
            zeros++;

    stats->has_output = true;
    stats->rms = sqrt(sum_squares(values, floats) / elements);
    stats->zero_share = (double)zeros / elements;
}

static bool measure_output(cv_layer_stats *stats, cv_pass *pass, cv_value output, cv_error *err)
{
    float *values = cv_pass_alloc_batch(pass, output, err);
    if (!values)
        return false;

    bool ok = true;
    bool is_shared = output->scope == CV_SHARED;
    if (is_shared)
        cv_program_read(pass->program, output, 0, values, 1);
    else
        ok = cv_pass_gather(pass, output, values, err);

    if (ok)
        describe_output(stats, output, values, is_shared ? 1 : pass->batch->samples);
    free(values);
    return ok;
}

static bool measure_outputs(cv_phase_stats *stats, const cv_phase *phase, const cv_batch *batch, cv_error *err)
{
    cv_variants variants = {
        .context = phase->context,
        .mode = CV_TRAINING,
        .name = "statistics",
        .record = request_outputs,
        .owner = phase->config,
    };
    cv_variant *variant = NULL;
    if (cv_variants_open(&variants, &stats->network->samples, err))
        variant = cv_variants_run(&variants, batch, err);

    bool ok = variant != NULL;
    for (int i = 0; ok && i < stats->network->model.layer_count; i++) {
        const cv_model_layer *layer = &variant->network->model.layers[i];
        if (!is_within_scan(layer))
            ok = measure_output(&stats->layers[i], &variant->pass, layer->output, err);
    }

    cv_variants_close(&variants);
    return ok;
}

/* Gradients */

/* The store's whole buffer, for the caller to free. It leaves zeros there, for the next phase. */
static float *take_gradients(const cv_store *store, cv_error *err)
{
    cv_backend *backend = store->backend;
    size_t bytes = store->floats * sizeof(float);
    float *gradients = cv_alloc(1, bytes, err);
    float *zeros = cv_alloc(1, bytes, err);

    bool ok = gradients && zeros;
    if (ok) {
        backend->ops->download(backend, gradients, store->gradients, bytes);
        backend->ops->upload(backend, store->gradients, zeros, bytes);
        ok = backend->ops->status(backend, err);
    }

    free(zeros);
    if (ok)
        return gradients;
    free(gradients);
    return NULL;
}

/* `gradients` are those of the loss's sum, and `divisor` makes that its mean. */
static void describe_gradients(cv_phase_stats *stats, const cv_store *store, const cv_program *program,
                               const float *gradients, double divisor)
{
    const cv_graph *g = stats->network->graph;
    for (int number = 0; number < cv_graph_tensor_count(g); number++) {
        if (!cv_program_gives_gradient(program, number))
            continue;

        const cv_tensor *tensor = cv_store_find(store, cv_graph_tensor_name(g, number));
        double norm = sqrt(sum_squares(gradients + tensor->offset, tensor->count)) / divisor;

        cv_layer_stats *layer = &stats->layers[cv_network_layer_of(stats->network, tensor)];
        layer->has_gradient = true;
        layer->gradient_norm = hypot(layer->gradient_norm, norm);
        stats->gradient_norm = hypot(stats->gradient_norm, norm);
    }
}

static bool measure_gradients(cv_phase_stats *stats, cv_phase *phase, const cv_program *program, cv_feed *feed,
                              cv_error *err)
{
    if (!cv_phase_add_gradients(phase, feed, 1, err))
        return false;
    if (!cv_tally_fetch(&phase->tally, err))
        return false;

    const cv_store *store = &phase->context->store;
    float *gradients = take_gradients(store, err);
    if (!gradients)
        return false;

    /* As in a step, if every label was ignored, the gradient is 0. */
    const double *sums = cv_tally_loss_sums(&phase->tally);
    double divisor = sums[CV_DENOMINATOR] > 0 ? sums[CV_DENOMINATOR] : 1;
    stats->loss = sums[CV_TERMS] / divisor;
    describe_gradients(stats, store, program, gradients, divisor);

    free(gradients);
    return true;
}

bool cv_phase_stats_measure(cv_phase_stats *stats, cv_phase *phase, cv_feed *feed, cv_arena *arena, cv_error *err)
{
    const cv_batch *batch = feed->next(feed, err);
    if (!batch)
        return false;
    const cv_variant *variant = cv_variants_get(&phase->variants, batch, err);
    if (!variant)
        return false;

    *stats = (cv_phase_stats){.network = variant->network, .samples = batch->samples};
    stats->layers = cv_arena_alloc(arena, variant->network->model.layer_count + 1, sizeof *stats->layers, err);
    if (!stats->layers)
        return false;
    if (!measure_outputs(stats, phase, batch, err))
        return false;

    feed->go_back(feed, 1);
    return measure_gradients(stats, phase, variant->pass.program, feed, err);
}
