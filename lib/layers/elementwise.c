/* Layers that are one elementwise function, which is their variant. */
#include "layers/internal.h"

static cv_value unary_record(const cv_layer *layer, cv_value x)
{
    return cv_op_unary(layer->g, (cv_map_function)layer->def->variant, x);
}

static cv_value fold_record(const cv_layer *layer, cv_value x)
{
    for (int i = 1; i < layer->input_count; i++)
        x = cv_op_binary(layer->g, (cv_map_function)layer->def->variant, x, layer->inputs[i]);
    return x;
}

static cv_value identity_record(const cv_layer *layer, cv_value x)
{
    return x;
}

const cv_layer_def cv_layer_identity = {{"identity", .help = "Its input."}, .record = identity_record};
const cv_layer_def cv_layer_abs = {
    {"abs", "mod", .help = "|z|, with a gradient of 0 at 0."}, .variant = CV_MAP_ABS, .record = unary_record};
const cv_layer_def cv_layer_cardioid = {
    {"cardioid", .help = "(1 + cos arg z) z / 2."}, .variant = CV_MAP_CARDIOID, .record = unary_record};
const cv_layer_def cv_layer_relu = {
    {"relu", "crelu", .help = "max(x, 0) on each part."}, .variant = CV_MAP_RELU, .record = unary_record};
const cv_layer_def cv_layer_add = {
    {"add", .help = "The sum of its inputs, broadcast."}, CV_TWO_OR_MORE_INPUTS, CV_MAP_ADD, fold_record};
const cv_layer_def cv_layer_sub = {
    {"sub", .help = "The first input less the second, broadcast."}, CV_TWO_INPUTS, CV_MAP_SUB, fold_record};
