/* Averaging into a given size, one spatial axis at a time. */
#include "layers/arguments.h"
#include "layers/axes.h"
#include "layers/checks.h"

static const cv_arg adaptive_pool_args[] = {
    {.name = "output_size",
     .type = CV_ARG_INT,
     .range = CV_POSITIVE,
     .many = true,
     .required = true,
     .help = "Length of each spatial axis."},
    {0},
};

static cv_value average_into(cv_graph *g, cv_value x, int axis, int64_t size)
{
    int64_t n = x->shape.dim[axis];
    int64_t taps = cv_ceil_div(n, size) + 1; /* both ends of a stretch are rounded outwards */
    cv_tap *table = cv_graph_alloc(g, size * taps, sizeof *table);
    if (!table)
        return x;

    for (int64_t i = 0; i < size; i++) {
        int64_t begin = i * n / size;
        int64_t count = cv_ceil_div((i + 1) * n, size) - begin;

        cv_tap *row = table + i * taps;
        for (int64_t t = 0; t < taps; t++) {
            row[t].index = t < count ? (int32_t)(begin + t) : CV_NO_TAP;
            row[t].weight = 1 / (float)count;
        }
    }
    return cv_op_resample(g, x, axis, size, taps, table);
}

static cv_value adaptive_pool_record(const cv_layer *layer, cv_value x)
{
    int ndim = layer->def->ndim;
    cv_shape wanted = x->shape;
    if (!cv_layer_expect_spatial_axes(layer, x))
        return x;
    if (!cv_layer_get_sizes(layer, "output_size", ndim, wanted.dim + 1))
        return x;

    /* One mean serves all the axes that shrink to a single entry. */
    unsigned collapsed = 0;
    for (int axis = 1; axis <= ndim; axis++)
        if (wanted.dim[axis] == 1)
            collapsed |= cv_axis_bit(axis);
    if (collapsed)
        x = cv_op_mean(layer->g, x, collapsed);

    for (int axis = 1; axis <= ndim; axis++)
        if (wanted.dim[axis] != x->shape.dim[axis])
            x = average_into(layer->g, x, axis, wanted.dim[axis]);
    return x;
}

static const char adaptive_pool_help[] =
    "Along an axis of length n, output i is the mean of entries floor(i n / size) up to ceil((i + 1) n / size).";

const cv_layer_def cv_layer_adaptive_avg_pool1d = {
    .kind.name = "adaptive_avg_pool1d",
    .kind.help = adaptive_pool_help,
    .kind.args = adaptive_pool_args,
    .record = adaptive_pool_record,
    .ndim = 1,
    .example = "output_size: 2",
    .example_shape = {2, {4, 7}},
};

const cv_layer_def cv_layer_adaptive_avg_pool2d = {
    .kind.name = "adaptive_avg_pool2d",
    .kind.help = adaptive_pool_help,
    .kind.args = adaptive_pool_args,
    .record = adaptive_pool_record,
    .ndim = 2,
    .example = "output_size: 2",
};

const cv_layer_def cv_layer_adaptive_avg_pool3d = {
    .kind.name = "adaptive_avg_pool3d",
    .kind.help = adaptive_pool_help,
    .kind.args = adaptive_pool_args,
    .record = adaptive_pool_record,
    .ndim = 3,
    .example = "output_size: 2",
    .example_shape = {4, {2, 4, 3, 5}},
};
