/* Layers that give each spatial axis a new length, one axis at a time. */
#include "layers/internal.h"

#include <math.h>

static const cv_arg adaptive_args[] = {
    {"output_size", CV_ARG_INT, CV_POSITIVE, .many = true, .required = true, .help = "Length of each spatial axis."},
    {0},
};

static cv_value average_into(cv_graph *g, cv_value x, int axis, int64_t length)
{
    int64_t n = x->shape.dim[axis], taps = cv_ceil_div(n, length) + 1;
    cv_tap *table = cv_graph_alloc(g, length * taps, sizeof *table);
    for (int64_t i = 0; table && i < length; i++) {
        int64_t begin = i * n / length, count = cv_ceil_div((i + 1) * n, length) - begin;
        for (int64_t t = 0; t < taps; t++)
            table[i * taps + t] = (cv_tap){t < count ? (int32_t)(begin + t) : -1, 1 / (float)count};
    }
    return cv_op_resample(g, x, axis, length, taps, table);
}

static cv_value adaptive_record(const cv_layer *layer, cv_value x)
{
    int64_t sizes[3] = {0};
    int rank = layer->def->variant;
    if (!cv_layer_expect_axes(layer, x, rank) || !cv_layer_get_sizes(layer, "output_size", rank, sizes))
        return x;
    unsigned whole = 0;
    for (int i = 0; i < rank; i++)
        whole |= (unsigned)(sizes[i] == 1) << (1 + i);
    if (whole)
        x = cv_op_mean(layer->g, x, whole);
    for (int i = 0; i < rank; i++)
        if (sizes[i] != x->shape.dim[1 + i])
            x = average_into(layer->g, x, 1 + i, sizes[i]);
    return x;
}

static const cv_arg upsample_args[] = {
    {"scale_factor", CV_ARG_REAL, CV_POSITIVE, .many = true, .help = "An axis of length n gets floor(n scale_factor)."},
    {"size", CV_ARG_INT, CV_POSITIVE, .many = true, .help = "The new lengths, in place of a scale_factor."},
    {"mode", CV_ARG_WORD, .words = "nearest linear bilinear trilinear", .fallback = "nearest",
     .help = "The last three are the same: linear along each axis."},
    {"align_corners", CV_ARG_BOOL, .fallback = "false",
     .help = "Whether the first and last entries stay where they are."},
    {0},
};

/* `step` is the distance between two outputs, in entries of the input. */
static cv_value interpolate(const cv_layer *layer, cv_value x, int axis, int64_t length, double step)
{
    int64_t last = x->shape.dim[axis] - 1, taps = cv_yaml_is(layer->args, "mode", "nearest") ? 1 : 2;
    cv_tap *table = cv_graph_alloc(layer->g, length * taps, sizeof *table);
    for (int64_t i = 0; table && taps == 1 && i < length; i++)
        table[i] = (cv_tap){(int32_t)cv_min((int64_t)((float)i * (float)step), last), 1};
    for (int64_t i = 0; table && taps == 2 && i < length; i++) {
        double at = cv_yaml_int(layer->args, "align_corners") ? (double)(i * last) / (double)cv_max(length - 1, 1)
                                                              : fmax(0, step * ((double)i + 0.5) - 0.5);
        int64_t below = cv_min((int64_t)at, last);
        float share = below < last ? (float)(at - (double)below) : 0;
        table[2 * i] = (cv_tap){(int32_t)below, 1 - share};
        table[2 * i + 1] = (cv_tap){share > 0 ? (int32_t)below + 1 : -1, share};
    }
    return cv_op_resample(layer->g, x, axis, length, taps, table);
}

static cv_value upsample_record(const cv_layer *layer, cv_value x)
{
    const cv_yaml *factors = cv_yaml_get(layer->args, "scale_factor");
    int rank = x->shape.ndim - 1, count = cv_yaml_length(factors);
    int64_t sizes[CV_MAX_AXES] = {0};
    if (rank < 1)
        return cv_graph_refuse(layer->g, "needs an input of shape (channels, ...), not %s",
                               cv_shape_text(x->shape).text);
    if (!factors == !cv_yaml_get(layer->args, "size"))
        return cv_graph_refuse(layer->g, "needs either scale_factor or size");
    if (factors && count != 1 && count != rank)
        return cv_graph_refuse(layer->g, "scale_factor needs one number or %d, not %d", rank, count);
    for (int i = rank - 1; i >= 0 && cv_layer_get_sizes(layer, "size", rank, sizes); i--) {
        double n = (double)x->shape.dim[1 + i],
               factor = factors ? cv_yaml_item(factors, i % count)->real : (double)sizes[i] / n;
        if (factors)
            sizes[i] = (int64_t)fmin(n * factor, 0x1p40);
        if (sizes[i] < 1)
            return cv_graph_refuse(layer->g, "this scale_factor leaves nothing of the input %s",
                                   cv_shape_text(layer->inputs[0]->shape).text);
        if (factor != 1)
            x = interpolate(layer, x, 1 + i, sizes[i], 1 / factor);
    }
    return x;
}

static const char adaptive_help[] =
    "Along an axis of length n, output i is the mean of entries floor(i n / size) up to ceil((i + 1) n / size).";

const cv_layer_def cv_layer_adaptive_avg_pool1d = {
    {"adaptive_avg_pool1d", .help = adaptive_help, .args = adaptive_args},
    .record = adaptive_record,
    .variant = 1,
    .example = "output_size: 2",
    .example_shape = {2, {4, 7}}};
const cv_layer_def cv_layer_adaptive_avg_pool2d = {
    {"adaptive_avg_pool2d", .help = adaptive_help, .args = adaptive_args},
    .record = adaptive_record,
    .variant = 2,
    .example = "output_size: 2"};
const cv_layer_def cv_layer_adaptive_avg_pool3d = {
    {"adaptive_avg_pool3d", .help = adaptive_help, .args = adaptive_args},
    .record = adaptive_record,
    .variant = 3,
    .example = "output_size: 2",
    .example_shape = {4, {2, 4, 3, 5}}};
const cv_layer_def cv_layer_upsample = {
    {"upsample", .help = "Resizes every axis after the first, as torch.nn.Upsample does.", .args = upsample_args},
    .record = upsample_record,
    .example = "scale_factor: 2, mode: linear"};
