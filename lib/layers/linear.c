/* The fully connected layer. */
#include "layers/arguments.h"
#include "layers/axes.h"
#include "layers/checks.h"
#include "layers/tensors.h"

static const cv_arg linear_args[] = {
    {.name = "out_features",
     .type = CV_ARG_INT,
     .range = CV_POSITIVE,
     .required = true,
     .help = "Length of the output's last axis."},
    {.name = "in_features", .type = CV_ARG_INT, .range = CV_POSITIVE, .help = "Checked against the input, if given."},
    CV_BIAS_ARG,
    CV_DTYPE_ARG,
    CV_INIT_ARG,
    {0},
};

static cv_value linear_record(const cv_layer *layer, cv_value x)
{
    x = cv_at_least_1d(layer->g, x);
    if (!cv_layer_expect_size(layer, "in_features", cv_last_axis_length(x)))
        return x;

    x = cv_layer_cast(layer, x);
    return cv_layer_project(layer, x, cv_args_int(layer->args, "out_features"), "weight", "bias");
}

const cv_layer_def cv_layer_linear = {
    .kind.name = "linear",
    .kind.help = "x weight^T + bias on the last axis, with no conjugate. Tensors: `weight` (out, in), `bias`.",
    .kind.args = linear_args,
    .record = linear_record,
    .example = "out_features: 7",
};
