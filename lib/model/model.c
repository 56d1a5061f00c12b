/* Records the data's transforms and then the model, and finds which layers the results rest on. */
#include "model/model.h"

#include "model/lists.h"
#include "model/transforms.h"

#include <assert.h>

/* A layer reads only earlier ones, so one pass backwards reaches all that `last` rests on. */
static void mark_used(cv_model *model, int last)
{
    if (last == CV_FROM_DATA)
        return;
    assert(model->layers);

    model->layers[last].is_used = true;
    for (int i = last; i >= 0; i--) {
        const cv_model_layer *layer = &model->layers[i];
        if (!layer->is_used)
            continue;

        for (int k = 0; k < layer->input_count; k++)
            if (layer->inputs[k] != CV_FROM_DATA)
                model->layers[layer->inputs[k]].is_used = true;
    }
}

static cv_sample sample_of(const cv_model_source *source)
{
    cv_sample sample = {
        .inputs.count = source->input_count,
        .target = {.value = source->target, .layer = CV_FROM_DATA},
    };
    for (int i = 0; i < source->input_count; i++)
        sample.inputs.items[i] = (cv_wire){
            .name = source->input_names[i],
            .value = source->inputs[i],
            .layer = CV_FROM_DATA,
        };
    return sample;
}

bool cv_model_record(cv_model *model, cv_graph *g, const cv_model_source *source, cv_arena *arena, cv_error *err)
{
    *model = (cv_model){0};
    if (!cv_blocks_check(source->blocks, err))
        return false;
    if (source->layers->count == 0)
        return cv_yaml_refuse(source->layers, err, "the model has no layers; for a baseline, use [identity]");

    cv_builder b = {.source = source, .model = model, .g = g, .arena = arena, .err = err, .sample = sample_of(source)};
    if (!cv_transforms_record(&b))
        return false;

    cv_wire wire = b.sample.inputs.items[0];
    if (!cv_list_record(&b, source->layers, "", &wire))
        return false;

    model->output = wire.value;
    model->target = b.sample.target.value;
    mark_used(model, wire.layer);
    mark_used(model, b.sample.target.layer);
    return true;
}
