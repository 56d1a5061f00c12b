#include "engine/divergence.h"
#include "engine/variants.h"
#include "ops/ops.h"

#include <inttypes.h>
#include <math.h>

static void blame(const cv_model_layer *layer, const char *what, int64_t step, cv_error *err)
{
    cv_fail(err,
            "step %" PRId64 ": %s of layer %s (%s) is not finite, so the step was not saved; try a lower "
            "optimizer.lr, or trainer.gradient_clip_val",
            step, what, layer->name, layer->type);
}

/* For each layer, a total that is 0 if its output is finite, and otherwise NaN. */
static bool record_probes(const void *owner, cv_variant *variant, cv_error *err)
{
    if (!cv_variant_record_objectives(variant, owner, 1, err))
        return false;

    cv_graph *g = variant->network->graph;
    const cv_model *model = &variant->network->model;
    cv_value *probes = cv_variant_reserve_outputs(variant, &variant->request, model->layer_count, err);
    if (!probes)
        return false;

    variant->request.output_count = model->layer_count;
    for (int i = 0; i < model->layer_count; i++) {
        /* What goes wrong within a scan shows in the scan's own output. */
        cv_value output = model->layers[i].output;
        cv_value zeros = cv_info(output)->loop ? cv_op_fill(g, (cv_shape){0}, 0) : cv_op_times(g, output, 0);
        probes[i] = cv_op_total(g, cv_op_unary(g, CV_MAP_ABS2, zeros));
    }
    return true;
}

/* No step has changed the weights since the failed one, so its batches give the same again. Returns the first layer
 * whose output is not finite, or the count of layers if it finds none. */
static int find_culprit(const cv_phase *phase, cv_failed_batches batches)
{
    /* The run has failed already, and another error would only hide why. */
    cv_error ignored;
    cv_variants probes = {
        .context = phase->context,
        .mode = CV_TRAINING,
        .name = "diagnosis",
        .record = record_probes,
        .owner = phase->config,
    };
    bool is_open = cv_variants_open(&probes, &phase->network->samples, &ignored);

    int culprit = phase->network->model.layer_count;
    for (int64_t i = 0; is_open && i < batches.count; i++) {
        const cv_batch *batch = batches.feed->next(batches.feed, &ignored);
        const cv_variant *variant = batch ? cv_variants_run(&probes, batch, &ignored) : NULL;
        if (!variant)
            break;

        const cv_model *model = &variant->network->model;
        for (int layer = 0; layer < cv_min(culprit, model->layer_count); layer++) {
            double probe = cv_pass_read_total(&variant->pass, variant->request.outputs[layer]);
            if (model->layers[layer].is_used && isnan(probe))
                culprit = layer;
        }
    }

    cv_variants_close(&probes);
    return culprit;
}

void cv_divergence_explain(const cv_phase *phase, const cv_step_outcome *outcome, cv_failed_batches batches,
                           cv_error *err)
{
    const cv_network *network = phase->network;
    const cv_model *model = &network->model;
    if (outcome->failure != CV_LOSS_NOT_FINITE) {
        const char *what = outcome->failure == CV_UPDATE_NOT_FINITE ? "the update" : "the gradient";
        blame(&model->layers[cv_network_layer_of(network, outcome->tensor)], what, outcome->step, err);
        return;
    }

    int culprit = find_culprit(phase, batches);
    if (culprit < model->layer_count)
        blame(&model->layers[culprit], "the output", outcome->step, err);
    else
        blame(&model->layers[model->layer_count - 1], "the loss on the output", outcome->step, err);
}
