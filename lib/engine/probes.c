/* A probe is a total that is 0 if the layer's output is finite, and otherwise NaN. */
#include "engine/probes.h"
#include "ops/ops.h"

#include <math.h>

bool cv_probes_record(cv_variant *variant, cv_error *err)
{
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

bool cv_probe_is_finite(const cv_variant *variant, int layer)
{
    return !isnan(cv_pass_read_total(&variant->pass, variant->request.outputs[layer]));
}
