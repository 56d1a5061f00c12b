#include "engine/measurement.h"
#include "ops/ops.h"
#include "params/initial.h"

#include <assert.h>
#include <stdlib.h>

bool cv_measurement_open(cv_measurement *measurement, cv_context *context, const cv_samples *samples,
                         const cv_tensor *tensor, cv_error *err)
{
    *measurement = (cv_measurement){.network = cv_context_record(context, samples, CV_EVALUATING, err)};
    if (!measurement->network)
        return false;

    cv_graph *g = measurement->network->graph;
    measurement->watched = cv_graph_find(g, tensor->name);
    assert(measurement->watched);
    measurement->moments = cv_op_moments(g, measurement->watched);

    cv_program_request request = {.outputs = &measurement->moments, .output_count = 1};
    if (!cv_pass_open(&measurement->pass, context, measurement->network, request, samples->split, err))
        return false;

    measurement->sums = cv_alloc(1, cv_type_bytes(measurement->moments), err);
    measurement->of_batch = cv_alloc(1, cv_type_bytes(measurement->moments), err);
    return measurement->sums && measurement->of_batch;
}

bool cv_measurement_add(cv_measurement *measurement, const cv_batch *batch, cv_error *err)
{
    if (!cv_pass_run(&measurement->pass, batch, err))
        return false;

    cv_program_read(measurement->pass.program, measurement->moments, 0, measurement->of_batch, 1);
    for (int64_t i = 0; i < cv_shape_count(measurement->moments->shape); i++)
        measurement->sums[i] += measurement->of_batch[i];

    cv_backend *backend = measurement->pass.context->placement.backend;
    return backend->ops->status(backend, err);
}

void cv_measurement_close(cv_measurement *measurement)
{
    cv_pass_close(&measurement->pass);
    cv_network_free(measurement->network);
    free(measurement->sums);
    free(measurement->of_batch);
}

bool cv_measurement_serves(const cv_measurement *measurement, const cv_tensor *tensor)
{
    return cv_graph_find(measurement->network->graph, tensor->name) == measurement->watched;
}

bool cv_measurement_set(const cv_measurement *measurement, const cv_tensor *tensor, cv_error *err)
{
    assert(cv_measurement_serves(measurement, tensor));
    const cv_store *store = &measurement->pass.context->store;
    return cv_store_set_measured(store, tensor, measurement->watched->dtype, measurement->sums, err);
}
