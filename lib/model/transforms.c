/* Records the data's transforms and augmentations. The names of their tensors start with an underscore, since they are
 * not the model's. */
#include "model/transforms.h"

#include "model/lists.h"
#include "model/units.h"

#include <assert.h>

static bool check_no_parameters(const cv_builder *b)
{
    for (int i = 0; i < cv_graph_tensor_count(b->g); i++) {
        const cv_tensor *tensor = cv_store_find(b->source.store, cv_graph_tensor_name(b->g, i));
        if (!tensor->is_parameter)
            continue;

        assert(tensor->layer < b->model->layer_count);
        const cv_model_layer *owner = &b->model->layers[tensor->layer];
        return cv_yaml_refuse(owner->entry, b->err,
                              "%s has parameters, so it belongs in model.layers and not among the transforms",
                              owner->type);
    }
    return true;
}

static bool transform(cv_builder *b, const cv_yaml *list, const char *list_name, cv_wire *wire)
{
    if (cv_yaml_length(list) == 0)
        return true;

    if (!cv_list_record(b, list, list_name, wire))
        return false;
    return check_no_parameters(b);
}

static bool transform_target(cv_builder *b)
{
    const cv_yaml *list = b->source.target_transforms;
    cv_sample *sample = &b->sample;
    if (b->source.target_is_input)
        sample->target = sample->inputs.items[0];

    if (!sample->target.value && cv_yaml_length(list) > 0)
        return cv_yaml_refuse(list, b->err, "there are target_transforms, but the data has no y");

    cv_value untransformed = sample->target.value;
    if (!transform(b, list, "_target_transforms", &sample->target))
        return false;

    if (b->units.normalized && cv_yaml_length(list) > 0)
        b->model->untransformed_target = untransformed;
    return cv_units_check(b);
}

/* The augmentations are recorded for evaluation too, and their results dropped, so that all graphs of a spec have the
 * same layers and tensors. */
static bool augment(cv_builder *b)
{
    cv_sample unaugmented = b->sample;

    b->is_augmenting = true;
    if (!transform(b, b->source.augment, "_augment", &b->sample.inputs.items[0]))
        return false;
    b->is_augmenting = false;

    if (!b->source.training)
        b->sample = unaugmented;
    return true;
}

bool cv_transforms_record(cv_builder *b)
{
    b->is_transforming = true;
    if (!transform(b, b->source.transforms, "_transforms", &b->sample.inputs.items[0]))
        return false;
    if (!transform_target(b))
        return false;
    b->is_transforming = false;

    return augment(b);
}
