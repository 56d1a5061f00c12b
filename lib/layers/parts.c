/* From complex to real by parts. */
#include "layers/internal.h"

static cv_value real_record(const cv_layer *layer, cv_value z)
{
    return z->dtype == CV_C64 ? cv_op_unary(layer->g, CV_MAP_REAL, z) : z;
}

static cv_value imag_record(const cv_layer *layer, cv_value z)
{
    if (z->dtype != CV_C64) return cv_graph_refuse(layer->g, "needs a complex input, but this one is real");
    return cv_op_unary(layer->g, CV_MAP_REAL, cv_op_times_i(layer->g, z, -1));
}

static cv_value to_real_record(const cv_layer *layer, cv_value z)
{
    cv_graph *g = layer->g;
    if (z->shape.rank == 0) z = cv_op_reshape(g, z, (cv_shape){1, {1}});
    cv_value re = cv_op_pad(g, real_record(layer, z), 0, 0, z->shape.dim[0]);
    cv_value im = cv_op_pad(g, imag_record(layer, z), 0, z->shape.dim[0], 0);
    return cv_op_binary(g, CV_MAP_ADD, re, im);
}

const cv_layer_def cv_layer_real = {{"real", .help = "The real part."}, .record = real_record};
const cv_layer_def cv_layer_imag = {{"imag", .help = "The imaginary part."}, .record = imag_record};
const cv_layer_def cv_layer_to_real = {{"to_real", .help = "Complex (C, ...) to real (2C, ...), real parts first."},
                                       .record = to_real_record};
