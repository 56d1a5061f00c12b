#include "engine/predictor.h"
#include "base/finite.h"
#include "engine/probes.h"

#include <inttypes.h>

static bool request_output(const void *owner, cv_variant *variant, cv_error *err)
{
    const cv_predictor *predictor = owner;
    cv_value *outputs = cv_variant_reserve_outputs(variant, &variant->request, 2, err);
    if (!outputs)
        return false;

    outputs[0] = cv_network_find(variant->network, predictor->layer, err);
    outputs[1] = variant->network->model.restored_target;
    variant->request.output_count = predictor->gives_labels ? 2 : 1;
    variant->request.has_fixed_tensors = true;
    return outputs[0] != NULL;
}

bool cv_predictor_open(cv_predictor *predictor, cv_context *context, const cv_samples *samples, cv_error *err)
{
    predictor->variants = (cv_variants){
        .context = context,
        .mode = CV_EVALUATING,
        .name = samples->split,
        .record = request_output,
        .owner = predictor,
    };
    return cv_variants_open(&predictor->variants, samples, err);
}

void cv_predictor_close(cv_predictor *predictor)
{
    cv_variants_close(&predictor->variants);
}

/* An output that is not finite */

static bool record_probes(const void *owner, cv_variant *variant, cv_error *err)
{
    return cv_probes_record(variant, err);
}

/* Goes back from a layer for as long as one of the inputs is not finite. So it passes by an infinity that is meant,
 * such as that of a mask before a softmax. */
static int trace_back(const cv_variant *probed, int layer)
{
    const cv_model_layer *layers = probed->network->model.layers;
    int k = 0;
    while (k < layers[layer].input_count) {
        int input = layers[layer].inputs[k++];
        if (input != CV_FROM_DATA && !cv_probe_is_finite(probed, input)) {
            layer = input;
            k = 0;
        }
    }
    return layer;
}

static int find_culprit(const cv_predictor *predictor, const cv_network *network, const cv_batch *batch)
{
    int culprit = cv_network_layer_giving(network, predictor->layer);
    if (culprit < 0)
        culprit = network->model.layer_count - 1;

    /* The prediction has failed already, and another error would only hide why. */
    cv_error ignored;
    cv_variants probes = {
        .context = predictor->variants.context,
        .mode = CV_EVALUATING,
        .name = "diagnosis",
        .record = record_probes,
    };
    if (cv_variants_open(&probes, &network->samples, &ignored) && cv_variants_run(&probes, batch, &ignored))
        culprit = trace_back(probes.first, culprit);

    cv_variants_close(&probes);
    return culprit;
}

bool cv_predictor_run(cv_predictor *predictor, cv_variant *variant, const cv_batch *batch, int64_t first_sample,
                      float *outputs, cv_error *err)
{
    cv_value output = cv_predictor_output(variant);
    if (!cv_pass_run(&variant->pass, batch, err))
        return false;
    if (!cv_pass_gather(&variant->pass, output, outputs, err))
        return false;

    int64_t floats = cv_type_floats(output);
    int64_t bad_row = cv_first_row_not_finite(outputs, batch->samples, floats);
    if (bad_row < 0)
        return true;

    const cv_network *network = variant->network;
    const cv_model_layer *culprit = &network->model.layers[find_culprit(predictor, network, batch)];
    return cv_fail(err,
                   "sample %" PRId64 ": the output of layer %s (%s) is not finite; is the input scaled as the "
                   "training data was?",
                   first_sample + bad_row, culprit->name, culprit->type);
}
