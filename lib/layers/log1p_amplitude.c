#include "layers/internal.h"

static const cv_arg log1p_amplitude_args[] = {
    {"scale", CV_ARG_REAL, CV_POSITIVE, .fallback = "1", .help = "The modulus at which compression sets in."},
    {0},
};

static cv_value log1p_amplitude_record(const cv_layer *layer, cv_value z)
{
    cv_graph *g = layer->g;
    cv_value modulus = cv_op_times(g, cv_op_unary(g, CV_MAP_ABS, z), 1 / cv_yaml_real(layer->args, "scale"));
    cv_value compressed = cv_op_unary(g, CV_MAP_LOG1P, modulus);
    return cv_op_mul(g, cv_op_unary(g, CV_MAP_SIGN, z), compressed);
}

const cv_layer_def cv_layer_log1p_amplitude = {
    {"log1p_amplitude", .help = "log(1 + |z| / scale) z / |z|, and 0 at 0.", .args = log1p_amplitude_args},
    .record = log1p_amplitude_record,
    .example = "scale: 0.5"};
