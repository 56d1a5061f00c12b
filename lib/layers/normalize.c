/* Centring and scaling by numbers that are given, measured over the training split, or each sample's own. */
#include "layers/arguments.h"
#include "layers/axes.h"
#include "layers/tensors.h"

#include <inttypes.h>

static const cv_arg normalize_args[] = {
    {.name = "mean",
     .type = CV_ARG_REAL,
     .many = true,
     .words = "auto sample",
     .fallback = "0",
     .help = "One number, or one for each channel."},
    {.name = "std",
     .type = CV_ARG_REAL,
     .range = CV_POSITIVE,
     .many = true,
     .words = "auto sample",
     .fallback = "1",
     .help = "The same. A measured one is the root of the mean of |x - mean|^2, or 1 where that is 0."},
    {.name = "restore",
     .type = CV_ARG_BOOL,
     .implied = "false",
     .help = "As the last of data.target_transforms: predictions and metrics are in y's own units again."},
    {0},
};

/* The numbers of an argument, shaped to broadcast against x. */
static cv_value given_numbers(const cv_layer *layer, const char *key, cv_value x)
{
    cv_graph *g = layer->g;
    const cv_yaml *given = cv_args_get(layer->args, key);
    int count = cv_yaml_length(given);
    int64_t channels = x->shape.dim[0];
    if (count != 1 && count != channels)
        return cv_graph_refuse(g, "%s has %d numbers, but the input %s has %" PRId64 " channels", key, count,
                               cv_shape_text(x->shape).text, channels);

    float *numbers = cv_graph_alloc(g, count, sizeof *numbers);
    if (!numbers)
        return x;
    for (int i = 0; i < count; i++) {
        const cv_yaml *item = cv_yaml_item(given, i);
        if (item->kind == CV_STRING)
            return cv_graph_refuse(g, "%s: '%s' cannot stand in a list", key, item->text);
        numbers[i] = (float)item->real;
    }

    cv_value constant = cv_graph_add_constant(g, CV_F32, (cv_shape){1, {count}}, numbers);
    return cv_op_per_channel(g, constant, x->shape.ndim);
}

/* A tensor with a statistic of each channel of `watched`, shaped to broadcast against it. */
static cv_value measured_numbers(const cv_layer *layer, const char *name, cv_init_rule statistic, cv_value watched)
{
    cv_tensor tensor = {
        .name = name,
        .dtype = statistic == CV_INIT_MEAN ? watched->dtype : CV_F32,
        .shape = {1, {watched->shape.dim[0]}},
        .init = statistic,
    };
    cv_value measured = cv_layer_add_measured_tensor(layer, tensor, watched);
    return cv_op_per_channel(layer->g, measured, watched->shape.ndim);
}

/* The root mean square of all of a sample, or 1 where that is 0. */
static cv_value own_deviation(cv_graph *g, cv_value centred)
{
    cv_value squares = cv_op_unary(g, CV_MAP_ABS2, centred);
    cv_value variance = cv_op_mean(g, squares, CV_ALL_AXES);
    cv_value deviation = cv_op_unary(g, CV_MAP_SQRT, variance);

    cv_value zero = cv_op_fill(g, deviation->shape, 0);
    cv_value is_zero = cv_op_binary(g, CV_MAP_EQUAL, deviation, zero);
    return cv_op_add(g, deviation, is_zero);
}

static cv_value mean_of(const cv_layer *layer, cv_value x)
{
    if (cv_args_is(layer->args, "mean", "auto"))
        return measured_numbers(layer, "mean", CV_INIT_MEAN, x);
    if (cv_args_is(layer->args, "mean", "sample"))
        return cv_op_mean(layer->g, x, CV_ALL_AXES);
    return given_numbers(layer, "mean", x);
}

static cv_value deviation_of(const cv_layer *layer, cv_value x, cv_value centred)
{
    if (cv_args_is(layer->args, "std", "sample"))
        return own_deviation(layer->g, centred);
    if (!cv_args_is(layer->args, "std", "auto"))
        return given_numbers(layer, "std", x);

    /* If both watch x, one pass over the data serves both. */
    if (cv_args_is(layer->args, "mean", "auto"))
        return measured_numbers(layer, "std", CV_INIT_DEVIATION, x);
    return measured_numbers(layer, "std", CV_INIT_ROOT_MEAN_SQUARE, centred);
}

static void offer_units(const cv_layer *layer, cv_units units)
{
    if (!layer->units)
        cv_graph_refuse(layer->g, "restore is for data.target_transforms");
    else if (layer->units->normalized)
        cv_graph_refuse(layer->g, "only one normalize can have restore");
    else if (cv_args_is(layer->args, "mean", "sample") || cv_args_is(layer->args, "std", "sample"))
        cv_graph_refuse(layer->g, "restore cannot undo `sample`, since a prediction has no y to measure");
    else
        *layer->units = units;
}

static cv_value normalize_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    cv_shape shape = x->shape;
    x = cv_at_least_1d(g, x);

    cv_value mean = mean_of(layer, x);
    cv_value centred = cv_op_sub(g, x, mean);
    cv_value deviation = deviation_of(layer, x, centred);
    cv_value normalized = cv_op_reshape(g, cv_op_div(g, centred, deviation), shape);

    cv_units units = {
        .normalized = normalized, .mean = mean, .deviation = deviation, .shape = x->shape, .args = layer->args};
    if (cv_layer_is_set(layer, "restore"))
        offer_units(layer, units);
    return normalized;
}

const cv_layer_def cv_layer_normalize = {
    .kind.name = "normalize",
    .kind.help = "(x - mean) / std. `auto` measures each channel over the training split before the first step; "
                 "`sample` measures all of each sample. Tensors: `mean` and `std` where they are `auto`.",
    .kind.args = normalize_args,
    .record = normalize_record,
    .example = "mean: sample, std: sample",
};
