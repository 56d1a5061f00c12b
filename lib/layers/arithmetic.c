/* Sums and products of several inputs. A real one is promoted if another is complex. */
#include "layers/layer.h"

typedef cv_value binary_op(cv_graph *g, cv_value a, cv_value b);

/* ((first op second) op third) and so on */
static cv_value fold(const cv_layer *layer, cv_value first, binary_op *op)
{
    cv_value result = first;
    for (int i = 1; i < layer->input_count; i++)
        result = op(layer->g, result, layer->inputs[i]);
    return result;
}

static cv_value add_record(const cv_layer *layer, cv_value x)
{
    return fold(layer, x, cv_op_add);
}

const cv_layer_def cv_layer_add = {
    .kind.name = "add",
    .kind.help = "The sum of its inputs, broadcast.",
    .arity = CV_TWO_OR_MORE_INPUTS,
    .record = add_record,
    .example = "from: [a, b]",
};

static cv_value sub_record(const cv_layer *layer, cv_value x)
{
    return cv_op_sub(layer->g, x, layer->inputs[1]);
}

const cv_layer_def cv_layer_sub = {
    .kind.name = "sub",
    .kind.help = "The first input less the second, broadcast.",
    .arity = CV_TWO_INPUTS,
    .record = sub_record,
    .example = "from: [a, b]",
};

static cv_value mul_record(const cv_layer *layer, cv_value x)
{
    return fold(layer, x, cv_op_mul);
}

const cv_layer_def cv_layer_mul = {
    .kind.name = "mul",
    .kind.help = "The product of its inputs, broadcast.",
    .arity = CV_TWO_OR_MORE_INPUTS,
    .record = mul_record,
    .example = "from: [a, b]",
};

static cv_value div_record(const cv_layer *layer, cv_value x)
{
    return cv_op_div(layer->g, x, layer->inputs[1]);
}

const cv_layer_def cv_layer_div = {
    .kind.name = "div",
    .kind.help = "The first input over the second, broadcast.",
    .arity = CV_TWO_INPUTS,
    .record = div_record,
    .example = "from: [a, b]",
};
