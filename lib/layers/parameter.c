/* Layers that read no input. */
#include "layers/internal.h"

static const cv_arg parameter_args[] = {
    {"shape", CV_ARG_INT, CV_POSITIVE, .many = true, .required = true, .help = "The tensor's shape."},
    {"dtype", CV_ARG_WORD, .words = "real complex", .fallback = "complex", .help = "The tensor's type."},
    CV_INIT_ARG,
    {0},
};

static cv_value parameter_record(const cv_layer *layer, cv_value x)
{
    cv_shape shape;
    if (!cv_layer_get_shape(layer, "shape", &shape))
        return x;
    cv_dtype dtype = cv_yaml_is(layer->args, "dtype", "real") ? CV_F32 : CV_C64;
    return cv_op_for_each_sample(layer->g, cv_layer_add_weight(layer, "weight", dtype, shape, 1, 1));
}

static cv_value constant_record(const cv_layer *layer, cv_value x)
{
    cv_error err;
    cv_type type;
    char *name = cv_format(&err, "%s.value", layer->name);
    const cv_yaml *source =
        name ? layer->constants->describe(layer->constants->context, name, layer->args, &type, &err) : NULL;
    free(name);
    if (!source)
        return cv_graph_refuse(layer->g, "%s", err.message);
    return cv_op_for_each_sample(layer->g, cv_layer_add_tensor(layer, (cv_tensor){"value", type.dtype, type.shape,
                                                                                  CV_INIT_SOURCE, .source = source}));
}

const cv_layer_def cv_layer_parameter = {
    {"parameter", .help = "A learned tensor, the same for every sample. It reads no input. Tensors: `weight`.",
     .args = parameter_args},
    .record = parameter_record,
    .arity = CV_NO_INPUT,
    .example = "shape: [2, 2]"};
const cv_layer_def cv_layer_constant = {
    {"constant", .help = "A fixed tensor, such as a mask: the whole array of one file. It takes `files` and the other "
                         "keys of a data source, and reads no input. Tensors: `value`, which is not trained."},
    .record = constant_record,
    .arity = CV_NO_INPUT,
    .takes_a_source = true,
    .example = "files: mask.npy"};
