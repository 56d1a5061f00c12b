/* Layers of several inputs. A real one is promoted if another is complex. */
#include "layers/internal.h"

static cv_value combine(const cv_layer *layer, cv_value a, cv_value b)
{
    switch (layer->def->variant) {
    case CV_MAP_MUL:
        return cv_op_mul(layer->g, a, b);
    case CV_MAP_DIVIDE:
        return cv_op_div(layer->g, a, b);
    default:
        return cv_op_binary(layer->g, (cv_map_function)layer->def->variant, a, b);
    }
}

static cv_value fold_record(const cv_layer *layer, cv_value x)
{
    for (int i = 1; i < layer->input_count; i++)
        x = combine(layer, x, layer->inputs[i]);
    return x;
}

static const cv_arg concat_args[] = {
    {"dim", CV_ARG_INT, .fallback = "0", .help = "The axis to join along."},
    {0},
};

static cv_value concat_record(const cv_layer *layer, cv_value x)
{
    int axis;
    if (!cv_layer_get_axis(layer, cv_yaml_get(layer->args, "dim"), x, &axis))
        return x;
    for (int i = 1; i < layer->input_count; i++)
        x = cv_op_concat(layer->g, x, layer->inputs[i], axis);
    return x;
}

const cv_layer_def cv_layer_add = {{"add", .help = "The sum of its inputs, broadcast."},
                                   .record = fold_record,
                                   .arity = CV_TWO_OR_MORE_INPUTS,
                                   .variant = CV_MAP_ADD,
                                   .example = "from: [a, b]"};
const cv_layer_def cv_layer_sub = {{"sub", .help = "The first input less the second, broadcast."},
                                   .record = fold_record,
                                   .arity = CV_TWO_INPUTS,
                                   .variant = CV_MAP_SUB,
                                   .example = "from: [a, b]"};
const cv_layer_def cv_layer_mul = {{"mul", .help = "The product of its inputs, broadcast."},
                                   .record = fold_record,
                                   .arity = CV_TWO_OR_MORE_INPUTS,
                                   .variant = CV_MAP_MUL,
                                   .example = "from: [a, b]"};
const cv_layer_def cv_layer_div = {{"div", .help = "The first input over the second, broadcast."},
                                   .record = fold_record,
                                   .arity = CV_TWO_INPUTS,
                                   .variant = CV_MAP_DIVIDE,
                                   .example = "from: [a, b]"};
const cv_layer_def cv_layer_concat = {
    {"concat", "cat", .help = "Its inputs, end to end along one axis.", .args = concat_args},
    .record = concat_record,
    .arity = CV_TWO_OR_MORE_INPUTS,
    .example = "from: [a, b]"};
