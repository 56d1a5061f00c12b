/* Joining inputs along an axis. A real one is promoted if another is complex. */
#include "layers/arguments.h"

static const cv_arg concat_args[] = {
    {.name = "dim", .type = CV_ARG_INT, .fallback = "0", .help = "The axis to join along."},
    {0},
};

static cv_value concat_record(const cv_layer *layer, cv_value x)
{
    int axis;
    if (!cv_layer_get_axis(layer, cv_args_get(layer->args, "dim"), x, &axis))
        return x;

    for (int i = 1; i < layer->input_count; i++)
        x = cv_op_concat(layer->g, x, layer->inputs[i], axis);
    return x;
}

const cv_layer_def cv_layer_concat = {
    .kind.name = "concat",
    .kind.aliases = "cat",
    .kind.help = "Its inputs, end to end along one axis.",
    .kind.args = concat_args,
    .arity = CV_TWO_OR_MORE_INPUTS,
    .record = concat_record,
    .example = "from: [a, b]",
};
