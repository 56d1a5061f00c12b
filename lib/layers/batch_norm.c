/* Batch norm over the global batch. On complex input it whitens each channel's (re, im) pairs, after Trabelsi et
 * al., "Deep Complex Networks", with the tensors that torchcvnn has. On real input it is PyTorch's. */
#include "layers/internal.h"

#include <math.h>

static const cv_arg batch_norm_args[] = {
    {"eps", CV_ARG_REAL, CV_POSITIVE, .fallback = "1e-5", .help = "Added to the variances."},
    {"momentum", CV_ARG_REAL, CV_ZERO_TO_ONE, .fallback = "0.1",
     .help = "The weight of a batch in the running statistics."},
    {"num_features", CV_ARG_INT, CV_POSITIVE, .help = "Checked against the input's channels, if given."},
    {0},
};

static cv_value batch_norm_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    if (x->shape.rank == 0) return cv_graph_refuse(g, "needs an input with a channel axis, not a single number");
    int64_t channels = x->shape.dim[0];
    if (!cv_layer_expect_size(layer, "num_features", channels)) return x;
    cv_shape vector = {1, {channels}};
    cv_tensor spread = {"weight", CV_F32, vector, CV_INIT_CONSTANT, 1, .is_parameter = true};
    if (x->dtype == CV_C64)
        spread =
            (cv_tensor){"weight", CV_F32, {3, {channels, 2, 2}}, CV_INIT_DIAGONAL, sqrt(0.5), .is_parameter = true};
    cv_value weight = cv_layer_add_tensor(layer, spread);
    cv_value bias = cv_layer_add_tensor(layer, (cv_tensor){"bias", x->dtype, vector, .is_parameter = true});
    cv_value mean = cv_layer_add_tensor(layer, (cv_tensor){"running_mean", x->dtype, vector, .is_parameter = false});
    spread.name = "running_var";
    spread.is_parameter = false;
    cv_value variance = cv_layer_add_tensor(layer, spread);

    cv_value statistics = layer->training ? cv_op_batch_statistics(g, x) : cv_op_running_statistics(g, mean, variance);
    if (layer->training) cv_op_track_statistics(g, statistics, mean, variance, cv_node_real(layer->args, "momentum"));
    return cv_op_whiten(g, x, statistics, weight, bias, cv_node_real(layer->args, "eps"));
}

const cv_layer_def cv_layer_batch_norm = {
    {"batch_norm", "batch_norm1d batch_norm2d batch_norm3d",
     "weight (V + eps I)^(-1/2) (x - mean) + bias for each channel.", batch_norm_args},
    .record = batch_norm_record,
};
