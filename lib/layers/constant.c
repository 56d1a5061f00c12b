/* The array of a file as a layer. */
#include "layers/tensors.h"

#include <stdlib.h>

/* Asks what the file holds, and fills in the tensor's source, type and shape. */
static bool describe(const cv_layer *layer, cv_tensor *tensor, cv_error *err)
{
    char *full_name = cv_format(err, "%s.%s", layer->name, tensor->name);
    if (!full_name)
        return false;

    /* One that has been recorded before needs its file no more. */
    const cv_tensor *known = cv_store_find(layer->store, full_name);
    const cv_constants *constants = layer->constants;
    cv_type type;
    if (known && known->source) {
        tensor->source = known->source;
        type = (cv_type){.dtype = known->dtype, .shape = known->shape};
    } else {
        tensor->source = constants->describe(constants->context, full_name, layer->args, &type, err);
    }
    free(full_name);
    if (!tensor->source)
        return false;

    tensor->dtype = type.dtype;
    tensor->shape = type.shape;
    return true;
}

static cv_value constant_record(const cv_layer *layer, cv_value x)
{
    cv_tensor tensor = {.name = "value", .init = CV_INIT_SOURCE};
    cv_error err;
    if (!describe(layer, &tensor, &err))
        return cv_graph_refuse(layer->g, "%s", err.message);

    cv_value value = cv_layer_add_tensor(layer, tensor);
    return cv_op_for_each_sample(layer->g, value);
}

const cv_layer_def cv_layer_constant = {
    .kind.name = "constant",
    .kind.help = "A fixed tensor, such as a mask: the whole array of one file. It takes `files` and the other keys of "
                 "a data source, and reads no input. Tensors: `value`, which is not trained.",
    .arity = CV_NO_INPUT,
    .takes_a_source = true,
    .record = constant_record,
    .example = "files: mask.npy",
};
