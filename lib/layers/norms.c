/* Normalisation. On complex input the first three whiten (re, im) pairs, after Trabelsi et al., "Deep Complex
 * Networks", with the tensors that torchcvnn has. On real input they are PyTorch's. */
#include "layers/internal.h"

#include <math.h>

/* One for each channel: 1, or for complex values I / sqrt 2. */
static cv_value add_spread(const cv_layer *layer, const char *name, cv_value x, bool is_parameter)
{
    int64_t channels = x->shape.dim[0];
    if (x->dtype == CV_C64)
        return cv_layer_add_tensor(
            layer, (cv_tensor){name, CV_F32, {3, {channels, 2, 2}}, CV_INIT_DIAGONAL, sqrt(0.5), is_parameter});
    return cv_layer_add_tensor(layer, (cv_tensor){name, CV_F32, {1, {channels}}, CV_INIT_CONSTANT, 1, is_parameter});
}

static cv_value add_centre(const cv_layer *layer, const char *name, cv_value x, bool is_parameter)
{
    return cv_layer_add_tensor(layer,
                               (cv_tensor){name, x->dtype, {1, {x->shape.dim[0]}}, .is_parameter = is_parameter});
}

static cv_value scale_and_shift(const cv_layer *layer, cv_value x)
{
    cv_value weight = add_spread(layer, "weight", x, true);
    return cv_op_channel_affine(layer->g, x, weight, add_centre(layer, "bias", x, true));
}

static const cv_arg batch_norm_args[] = {
    CV_EPS_ARG,
    {"momentum", CV_ARG_REAL, CV_ZERO_TO_ONE, .fallback = "0.1",
     .help = "The weight of a batch in the running statistics."},
    {"num_features", CV_ARG_INT, CV_POSITIVE, .help = "Checked against the input's channels, if given."},
    {0},
};

static cv_value batch_norm_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    if (!cv_layer_expect_an_axis(layer, x) || !cv_layer_expect_size(layer, "num_features", x->shape.dim[0]))
        return x;
    cv_value weight = add_spread(layer, "weight", x, true), bias = add_centre(layer, "bias", x, true);
    cv_value mean = add_centre(layer, "running_mean", x, false), variance = add_spread(layer, "running_var", x, false);
    bool learns = layer->training && !layer->is_frozen;
    x = cv_op_channels_last(g, x);
    cv_value statistics = learns ? cv_op_batch_statistics(g, x) : cv_op_running_statistics(g, mean, variance);
    if (learns)
        cv_op_track_statistics(g, statistics, mean, variance, cv_yaml_real(layer->args, "momentum"));
    return cv_op_whiten(g, x, statistics, weight, bias, cv_yaml_real(layer->args, "eps"));
}

static const cv_arg group_norm_args[] = {
    {"num_groups", CV_ARG_INT, CV_POSITIVE, .required = true, .help = "It must divide the channels."},
    CV_EPS_ARG,
    {"num_channels", CV_ARG_INT, CV_POSITIVE, .help = "Checked against the input, if given."},
    {0},
};

static cv_value group_norm_record(const cv_layer *layer, cv_value x)
{
    int64_t groups = cv_yaml_int(layer->args, "num_groups");
    if (!cv_layer_expect_an_axis(layer, x) || !cv_layer_expect_size(layer, "num_channels", x->shape.dim[0]))
        return x;
    if (x->shape.dim[0] % groups)
        return cv_graph_refuse(layer->g, "num_groups (%" PRId64 ") must divide the channels of the input %s", groups,
                               cv_shape_text(x->shape).text);
    return scale_and_shift(layer, cv_op_standardize_groups(layer->g, x, groups, cv_yaml_real(layer->args, "eps")));
}

static const cv_arg last_axis_args[] = {
    CV_EPS_ARG,
    {"normalized_shape", CV_ARG_INT, CV_POSITIVE, .help = "Checked against the input's last axis, if given."},
    {0},
};

static bool check_last_axis(const cv_layer *layer, cv_value x)
{
    return cv_layer_expect_an_axis(layer, x) &&
           cv_layer_expect_size(layer, "normalized_shape", x->shape.dim[x->shape.ndim - 1]);
}

/* The last axis becomes the channel axis and goes back, which moves no data. */
static cv_value layer_norm_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    if (!check_last_axis(layer, x))
        return x;
    int rank = x->shape.ndim, forth[CV_MAX_AXES], back[CV_MAX_AXES];
    for (int i = 0; i < rank; i++) {
        forth[i] = (i + rank - 1) % rank;
        back[i] = (i + 1) % rank;
    }
    x = cv_op_standardize_lines(g, x, cv_yaml_real(layer->args, "eps"));
    return cv_op_permute(g, scale_and_shift(layer, cv_op_permute(g, x, forth)), back);
}

static cv_value rms_norm_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    if (!check_last_axis(layer, x))
        return x;
    int last = x->shape.ndim - 1;
    cv_value weight = cv_layer_add_tensor(
        layer, (cv_tensor){"weight", CV_F32, {1, {x->shape.dim[last]}}, CV_INIT_CONSTANT, 1, .is_parameter = true});
    cv_value power = cv_op_mean(g, cv_op_unary(g, CV_MAP_ABS2, x), 1u << last);
    return cv_op_mul(
        g, cv_op_div(g, x, cv_op_unary(g, CV_MAP_SQRT, cv_op_plus(g, power, cv_yaml_real(layer->args, "eps")))),
        weight);
}

const cv_layer_def cv_layer_batch_norm = {
    {"batch_norm", "batch_norm1d batch_norm2d batch_norm3d",
     .help = "weight (V + eps I)^(-1/2) (x - mean) + bias for each channel, over the global batch. If complex, V is "
             "the covariance of (re, im) over max(n - 1, 1). Tensors: `weight` and `running_var`, (C) = 1 or if "
             "complex (C, 2, 2) = I / sqrt 2; `bias`, `running_mean`.",
     .args = batch_norm_args},
    .record = batch_norm_record};
const cv_layer_def cv_layer_group_norm = {{"group_norm",
                                           .help = "Whitens each group of channels within a sample, as batch_norm does "
                                                   "but with V over n. Tensors: `weight`, `bias`, as for batch_norm.",
                                           .args = group_norm_args},
                                          .record = group_norm_record,
                                          .example = "num_groups: 2"};
const cv_layer_def cv_layer_layer_norm = {{"layer_norm",
                                           .help = "Whitens each line of the last axis, as batch_norm does but with V "
                                                   "over n. Tensors: `weight`, `bias`, as for batch_norm.",
                                           .args = last_axis_args},
                                          .record = layer_norm_record};
const cv_layer_def cv_layer_rms_norm = {
    {"rms_norm", .help = "x weight / sqrt(mean |x|^2 + eps) along the last axis. Tensors: `weight` (F), real.",
     .args = last_axis_args},
    .record = rms_norm_record};
