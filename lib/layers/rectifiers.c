/* Activations that keep a part of their input, and scale the rest by a learned slope. */
#include "layers/internal.h"

static cv_value add_slope(const cv_layer *layer, const char *name, cv_value x, double start)
{
    cv_value slope =
        cv_layer_add_tensor(layer, (cv_tensor){name, CV_F32, {1, {1}}, CV_INIT_CONSTANT, start, .is_parameter = true});
    return x->shape.ndim ? slope : cv_op_reshape(layer->g, slope, x->shape);
}

static cv_value leak(cv_graph *g, cv_value x, cv_value kept, cv_value slope)
{
    return cv_op_binary(g, CV_MAP_ADD, kept, cv_op_mul(g, cv_op_binary(g, CV_MAP_SUB, x, kept), slope));
}

static cv_value zrelu_record(const cv_layer *layer, cv_value z)
{
    return cv_layer_expect_dtype(layer, z, CV_C64) ? cv_op_mul(layer->g, z, cv_op_unary(layer->g, CV_MAP_QUADRANT, z))
                                                   : z;
}

static cv_value zleaky_relu_record(const cv_layer *layer, cv_value z)
{
    cv_value slope = add_slope(layer, "a", z, 0.2);
    return leak(layer->g, z, zrelu_record(layer, z), slope);
}

static cv_value real_prelu(const cv_layer *layer, const char *name, cv_value x)
{
    cv_value slope = add_slope(layer, name, x, 0.25);
    return leak(layer->g, x, cv_op_unary(layer->g, CV_MAP_RELU, x), slope);
}

static cv_value prelu_record(const cv_layer *layer, cv_value z)
{
    if (z->dtype != CV_C64)
        return real_prelu(layer, "weight", z);
    cv_value re = real_prelu(layer, "act_real.weight", cv_op_real(layer->g, z));
    return cv_op_binary(layer->g, CV_MAP_COMPLEX, re, real_prelu(layer, "act_imag.weight", cv_op_imag(layer->g, z)));
}

const cv_layer_def cv_layer_zrelu = {{"zrelu", .help = "z in the open first quadrant, else 0."},
                                     .record = zrelu_record};
const cv_layer_def cv_layer_zleaky_relu = {
    {"zleaky_relu", .help = "z in the open first quadrant, else a z. Tensors: `a` (1), which starts at 0.2."},
    .record = zleaky_relu_record};
const cv_layer_def cv_layer_prelu = {{"prelu", "cprelu",
                                      .help = "x above 0, else weight x, on each part. Tensors: `weight` (1), or if "
                                              "complex `act_real.weight` and `act_imag.weight`; they start at 0.25."},
                                     .record = prelu_record};
