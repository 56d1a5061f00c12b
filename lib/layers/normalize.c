#include "layers/internal.h"

static const cv_arg normalize_args[] = {
    {"mean", CV_ARG_REAL, .many = true, .words = "auto sample", .fallback = "0",
     .help = "One number, or one for each channel."},
    {"std", CV_ARG_REAL, CV_POSITIVE, .many = true, .words = "auto sample", .fallback = "1",
     .help = "The same. A measured one is the root of the mean of |x - mean|^2, or 1 where that is 0."},
    {0},
};

static cv_value as_given(const cv_layer *layer, const char *key, cv_value x)
{
    const cv_yaml *given = cv_yaml_get(layer->args, key);
    int count = cv_yaml_length(given);
    if (count != 1 && count != x->shape.dim[0])
        return cv_graph_refuse(layer->g, "%s has %d numbers, but the input %s has %" PRId64 " channels", key, count,
                               cv_shape_text(x->shape).text, x->shape.dim[0]);
    float *values = cv_graph_alloc(layer->g, count, sizeof(float));
    for (int i = 0; values && i < count; i++) {
        const cv_yaml *item = cv_yaml_item(given, i);
        if (item->kind == CV_STRING)
            return cv_graph_refuse(layer->g, "%s: '%s' cannot stand in a list", key, item->text);
        values[i] = (float)item->real;
    }
    return cv_op_per_channel(layer->g, cv_graph_add_constant(layer->g, CV_F32, (cv_shape){1, {count}}, values),
                             x->shape.ndim);
}

static cv_value measured(const cv_layer *layer, const char *key, cv_init_rule rule, cv_value x)
{
    cv_tensor tensor = {key, rule == CV_INIT_MEAN ? x->dtype : CV_F32, {1, {x->shape.dim[0]}}, rule};
    return cv_op_per_channel(layer->g, cv_layer_add_measured_tensor(layer, tensor, x), x->shape.ndim);
}

static cv_value own_deviation(cv_graph *g, cv_value centred)
{
    cv_value root = cv_op_unary(g, CV_MAP_SQRT, cv_op_mean(g, cv_op_unary(g, CV_MAP_ABS2, centred), ~0u));
    return cv_op_binary(g, CV_MAP_ADD, root, cv_op_binary(g, CV_MAP_EQUAL, root, cv_op_fill(g, root->shape, 0)));
}

static cv_value normalize_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    cv_shape shape = x->shape;
    if (shape.ndim == 0)
        x = cv_op_reshape(g, x, (cv_shape){1, {1}});
    bool measures_mean = cv_yaml_is(layer->args, "mean", "auto");
    cv_value mean = measures_mean                               ? measured(layer, "mean", CV_INIT_MEAN, x)
                    : cv_yaml_is(layer->args, "mean", "sample") ? cv_op_mean(g, x, ~0u)
                                                                : as_given(layer, "mean", x);
    cv_value centred = cv_op_binary(g, CV_MAP_SUB, x, mean), deviation;
    if (!cv_yaml_is(layer->args, "std", "auto"))
        deviation = cv_yaml_is(layer->args, "std", "sample") ? own_deviation(g, centred) : as_given(layer, "std", x);
    else if (measures_mean) /* then one pass over the data serves both */
        deviation = measured(layer, "std", CV_INIT_DEVIATION, x);
    else
        deviation = measured(layer, "std", CV_INIT_ROOT_MEAN_SQUARE, centred);
    return cv_op_reshape(g, cv_op_div(g, centred, deviation), shape);
}

const cv_layer_def cv_layer_normalize = {
    {"normalize",
     .help = "(x - mean) / std. `auto` measures each channel over the training split before the first step; `sample` "
             "measures all of each sample. Tensors: `mean` and `std` where they are `auto`.",
     .args = normalize_args},
    .record = normalize_record,
    .example = "mean: sample, std: sample"};
