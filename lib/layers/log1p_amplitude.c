/* Compresses the modulus, and keeps the phase. */
#include "layers/layer.h"

static const cv_arg log1p_amplitude_args[] = {
    {.name = "scale",
     .type = CV_ARG_REAL,
     .range = CV_POSITIVE,
     .fallback = "1",
     .help = "The modulus at which compression sets in."},
    {0},
};

static cv_value log1p_amplitude_record(const cv_layer *layer, cv_value z)
{
    cv_graph *g = layer->g;
    double scale = cv_args_real(layer->args, "scale");

    cv_value modulus = cv_op_unary(g, CV_MAP_ABS, z);
    cv_value scaled = cv_op_times(g, modulus, 1 / scale);
    cv_value compressed = cv_op_unary(g, CV_MAP_LOG1P, scaled);

    cv_value phase = cv_op_unary(g, CV_MAP_SIGN, z);
    return cv_op_mul(g, phase, compressed);
}

const cv_layer_def cv_layer_log1p_amplitude = {
    .kind.name = "log1p_amplitude",
    .kind.help = "log(1 + |z| / scale) z / |z|, and 0 at 0.",
    .kind.args = log1p_amplitude_args,
    .record = log1p_amplitude_record,
    .example = "scale: 0.5",
};
