#include "engine/measuring/measurement.h"
#include "ops/ops.h"
#include "params/initial.h"

#include <assert.h>
#include <stdlib.h>

static cv_value watched_value(const cv_variant *variant, const cv_tensor *tensor)
{
    return cv_graph_find(variant->network->graph, tensor->name);
}

static bool record_moments(const void *owner, cv_variant *variant, cv_error *err)
{
    const cv_measurement *measurement = owner;
    const cv_config *config = measurement->variants.context->config;
    bool is_of_a_loss = !watched_value(variant, measurement->tensor);
    if (is_of_a_loss && !cv_variant_record_objectives(variant, config->phases, config->phase_count, err))
        return false;

    cv_value *moments = cv_variant_reserve_outputs(variant, &variant->request, 1, err);
    if (!moments)
        return false;

    cv_value watched = watched_value(variant, measurement->tensor);
    assert(watched);
    *moments = cv_op_moments(variant->network->graph, watched);
    variant->request.output_count = 1;
    return true;
}

bool cv_measurement_open(cv_measurement *measurement, cv_context *context, const cv_samples *samples,
                         const cv_tensor *tensor, cv_error *err)
{
    *measurement = (cv_measurement){.tensor = tensor};
    measurement->variants = (cv_variants){
        .context = context,
        .mode = CV_EVALUATING,
        .name = samples->split,
        .record = record_moments,
        .owner = measurement,
    };
    if (!cv_variants_open(&measurement->variants, samples, err))
        return false;

    size_t bytes = cv_type_bytes(measurement->variants.first->request.outputs[0]);
    measurement->sums = cv_alloc(1, bytes, err);
    measurement->of_batch = cv_alloc(1, bytes, err);
    return measurement->sums && measurement->of_batch;
}

/* The tensor has an entry for each channel, so the moments have one shape in all the variants. */
bool cv_measurement_add(cv_measurement *measurement, const cv_batch *batch, cv_error *err)
{
    const cv_variant *variant = cv_variants_run(&measurement->variants, batch, err);
    if (!variant)
        return false;

    cv_value moments = variant->request.outputs[0];
    cv_program_read(variant->pass.program, moments, 0, measurement->of_batch, 1);
    for (int64_t i = 0; i < cv_shape_count(moments->shape); i++)
        measurement->sums[i] += measurement->of_batch[i];

    cv_backend *backend = measurement->variants.context->placement.backend;
    return backend->ops->status(backend, err);
}

void cv_measurement_close(cv_measurement *measurement)
{
    cv_variants_close(&measurement->variants);
    free(measurement->sums);
    free(measurement->of_batch);
}

bool cv_measurement_serves(const cv_measurement *measurement, const cv_tensor *tensor)
{
    const cv_variant *first = measurement->variants.first;
    return watched_value(first, tensor) == watched_value(first, measurement->tensor);
}

bool cv_measurement_set(const cv_measurement *measurement, const cv_tensor *tensor, cv_error *err)
{
    assert(cv_measurement_serves(measurement, tensor));
    const cv_store *store = &measurement->variants.context->store;
    cv_dtype dtype = watched_value(measurement->variants.first, tensor)->dtype;
    return cv_store_set_measured(store, tensor, dtype, measurement->sums, err);
}
