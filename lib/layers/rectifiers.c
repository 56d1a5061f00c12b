/* Activations that pass a part of their input, and drop the rest or scale it by a learned slope. */
#include "layers/checks.h"
#include "layers/tensors.h"

static const double zleaky_relu_start = 0.2;
static const double prelu_start = 0.25;

/* Its shape is (1), as in PyTorch, but that must not give a single number an axis. */
static cv_value add_slope(const cv_layer *layer, const char *name, cv_value x, double start)
{
    cv_tensor tensor = {
        .name = name,
        .dtype = CV_F32,
        .shape = {1, {1}},
        .init = CV_INIT_CONSTANT,
        .init_value = start,
        .is_parameter = true,
    };
    cv_value slope = cv_layer_add_tensor(layer, tensor);

    if (x->shape.ndim == 0)
        return cv_op_reshape(layer->g, slope, x->shape);
    return slope;
}

/* passed + slope (x - passed) */
static cv_value leak(cv_graph *g, cv_value x, cv_value passed, cv_value slope)
{
    cv_value rest = cv_op_sub(g, x, passed);
    cv_value leaked = cv_op_mul(g, rest, slope);
    return cv_op_add(g, passed, leaked);
}

static cv_value zrelu_record(const cv_layer *layer, cv_value z)
{
    if (!cv_layer_expect_dtype(layer, z, CV_C64))
        return z;

    cv_value is_in_quadrant = cv_op_unary(layer->g, CV_MAP_QUADRANT, z);
    return cv_op_mul(layer->g, z, is_in_quadrant);
}

const cv_layer_def cv_layer_zrelu = {
    .kind.name = "zrelu",
    .kind.help = "z in the open first quadrant, else 0.",
    .record = zrelu_record,
};

static cv_value zleaky_relu_record(const cv_layer *layer, cv_value z)
{
    cv_value slope = add_slope(layer, "a", z, zleaky_relu_start);
    cv_value passed = zrelu_record(layer, z);
    return leak(layer->g, z, passed, slope);
}

const cv_layer_def cv_layer_zleaky_relu = {
    .kind.name = "zleaky_relu",
    .kind.help = "z in the open first quadrant, else a z. Tensors: `a` (1), which starts at 0.2.",
    .record = zleaky_relu_record,
};

static cv_value real_prelu(const cv_layer *layer, const char *slope_name, cv_value x)
{
    cv_value slope = add_slope(layer, slope_name, x, prelu_start);
    cv_value passed = cv_op_unary(layer->g, CV_MAP_RELU, x);
    return leak(layer->g, x, passed, slope);
}

static cv_value prelu_record(const cv_layer *layer, cv_value z)
{
    cv_graph *g = layer->g;
    if (z->dtype != CV_C64)
        return real_prelu(layer, "weight", z);

    cv_value re = cv_op_real(g, z);
    re = real_prelu(layer, "act_real.weight", re);

    cv_value im = cv_op_imag(g, z);
    im = real_prelu(layer, "act_imag.weight", im);

    return cv_op_binary(g, CV_MAP_COMPLEX, re, im);
}

const cv_layer_def cv_layer_prelu = {
    .kind.name = "prelu",
    .kind.aliases = "cprelu",
    .kind.help = "x above 0, else weight x, on each part. Tensors: `weight` (1), or if complex `act_real.weight` and "
                 "`act_imag.weight`; they start at 0.25.",
    .record = prelu_record,
};
