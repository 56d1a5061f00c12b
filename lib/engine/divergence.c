#include "engine/divergence.h"
#include "engine/probes.h"

#include <inttypes.h>

static void blame(const cv_model_layer *layer, const char *what, int64_t step, cv_error *err)
{
    cv_fail(err,
            "step %" PRId64 ": %s of layer %s (%s) is not finite, so the step was not saved; try a lower "
            "optimizer.lr, or trainer.gradient_clip_val",
            step, what, layer->name, layer->type);
}

static bool record_probes(const void *owner, cv_variant *variant, cv_error *err)
{
    return cv_variant_record_objectives(variant, owner, 1, err) && cv_probes_record(variant, err);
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
        for (int layer = 0; layer < cv_min(culprit, model->layer_count); layer++)
            if (model->layers[layer].is_used && !cv_probe_is_finite(variant, layer))
                culprit = layer;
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
