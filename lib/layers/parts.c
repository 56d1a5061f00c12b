/* Between complex and real, by parts. */
#include "layers/internal.h"

static cv_value real_record(const cv_layer *layer, cv_value z)
{
    return cv_op_real(layer->g, z);
}

static cv_value imag_record(const cv_layer *layer, cv_value z)
{
    return cv_layer_expect_dtype(layer, z, CV_C64) ? cv_op_imag(layer->g, z) : z;
}

static cv_value to_real_record(const cv_layer *layer, cv_value z)
{
    if (z->shape.ndim == 0)
        z = cv_op_reshape(layer->g, z, (cv_shape){1, {1}});
    cv_value re = cv_op_real(layer->g, z);
    return cv_op_concat(layer->g, re, imag_record(layer, z), 0);
}

static cv_value to_complex_record(const cv_layer *layer, cv_value x)
{
    if (x->dtype == CV_C64 || x->shape.ndim == 0 || x->shape.dim[0] % 2)
        return cv_graph_refuse(layer->g,
                               "needs a real input with an even number of channels, but this one is %s, of shape %s",
                               cv_dtype_name(x->dtype), cv_shape_text(x->shape).text);
    int64_t half = x->shape.dim[0] / 2;
    cv_value re = cv_op_narrow(layer->g, x, 0, 0, half);
    return cv_op_binary(layer->g, CV_MAP_COMPLEX, re, cv_op_narrow(layer->g, x, 0, half, half));
}

const cv_layer_def cv_layer_real = {{"real", .help = "The real part."}, .record = real_record};
const cv_layer_def cv_layer_imag = {{"imag", .help = "The imaginary part."}, .record = imag_record};
const cv_layer_def cv_layer_to_real = {{"to_real", .help = "Complex (C, ...) to real (2C, ...), real parts first."},
                                       .record = to_real_record};
const cv_layer_def cv_layer_to_complex = {
    {"to_complex", .help = "Real (2C, ...) to complex (C, ...), real parts first."}, .record = to_complex_record};
