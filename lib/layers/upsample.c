/* Resizing by interpolation, one spatial axis at a time. */
#include "layers/arguments.h"
#include "layers/checks.h"

#include <math.h>

static const cv_arg upsample_args[] = {
    {.name = "scale_factor",
     .type = CV_ARG_REAL,
     .range = CV_POSITIVE,
     .many = true,
     .help = "An axis of length n gets floor(n scale_factor)."},
    {.name = "size",
     .type = CV_ARG_INT,
     .range = CV_POSITIVE,
     .many = true,
     .help = "The new lengths, in place of a scale_factor."},
    {.name = "mode",
     .type = CV_ARG_WORD,
     .words = "nearest linear bilinear trilinear",
     .fallback = "nearest",
     .help = "The last three are the same: linear along each axis."},
    {.name = "align_corners",
     .type = CV_ARG_BOOL,
     .fallback = "false",
     .help = "Whether the first and last entries stay where they are."},
    {0},
};

/* In the next two, `spacing` is the distance between two outputs, in entries of the input. */

static cv_value resize_nearest(cv_graph *g, cv_value x, int axis, int64_t size, double spacing)
{
    cv_tap *table = cv_graph_alloc(g, size, sizeof *table);
    if (!table)
        return x;

    int64_t last = x->shape.dim[axis] - 1;
    for (int64_t i = 0; i < size; i++) {
        float position = (float)i * (float)spacing; /* in float, to pick the entry that PyTorch picks */
        table[i] = (cv_tap){.index = (int32_t)cv_min((int64_t)position, last), .weight = 1};
    }
    return cv_op_resample(g, x, axis, size, 1, table);
}

static cv_value resize_linear(cv_graph *g, cv_value x, int axis, int64_t size, double spacing, bool aligns_corners)
{
    enum { TAPS = 2 };
    cv_tap *table = cv_graph_alloc(g, size * TAPS, sizeof *table);
    if (!table)
        return x;

    int64_t last = x->shape.dim[axis] - 1;
    for (int64_t i = 0; i < size; i++) {
        /* Unless the corners are aligned, entry i is a cell whose centre is at i + 1/2. */
        double position = fmax(0, spacing * ((double)i + 0.5) - 0.5);
        if (aligns_corners)
            position = (double)(i * last) / (double)cv_max(size - 1, 1);

        int64_t below = cv_min((int64_t)position, last);
        float share_above = below < last ? (float)(position - (double)below) : 0;
        int32_t above = share_above > 0 ? (int32_t)below + 1 : CV_NO_TAP;

        cv_tap *row = table + i * TAPS;
        row[0] = (cv_tap){.index = (int32_t)below, .weight = 1 - share_above};
        row[1] = (cv_tap){.index = above, .weight = share_above};
    }
    return cv_op_resample(g, x, axis, size, TAPS, table);
}

/* The new length of each spatial axis, and the factor by which it is stretched. A scale_factor is used as it is given,
 * and not as the rounded length would have it. */
typedef struct {
    int64_t sizes[CV_MAX_AXES];
    double factors[CV_MAX_AXES];
} resizing;

static bool read_sizes(const cv_layer *layer, cv_shape spatial, resizing *plan)
{
    if (!cv_layer_get_sizes(layer, "size", spatial.ndim, plan->sizes))
        return false;

    for (int i = 0; i < spatial.ndim; i++)
        plan->factors[i] = (double)plan->sizes[i] / (double)spatial.dim[i];
    return true;
}

static bool read_factors(const cv_layer *layer, cv_shape spatial, resizing *plan)
{
    const cv_yaml *given = cv_args_get(layer->args, "scale_factor");
    int count = cv_yaml_length(given);
    if (count != 1 && count != spatial.ndim) {
        cv_graph_refuse(layer->g, "scale_factor needs one number or %d, not %d", spatial.ndim, count);
        return false;
    }

    for (int i = 0; i < spatial.ndim; i++) {
        plan->factors[i] = cv_yaml_item(given, count == 1 ? 0 : i)->real;
        plan->sizes[i] = (int64_t)fmin((double)spatial.dim[i] * plan->factors[i], (double)CV_MAX_ELEMENTS);
    }
    return true;
}

static bool read_resizing(const cv_layer *layer, cv_shape spatial, resizing *plan)
{
    bool has_factors = cv_args_get(layer->args, "scale_factor") != NULL;
    bool has_sizes = cv_args_get(layer->args, "size") != NULL;
    if (has_factors == has_sizes) {
        cv_graph_refuse(layer->g, "needs either scale_factor or size");
        return false;
    }

    if (has_factors)
        return read_factors(layer, spatial, plan);
    return read_sizes(layer, spatial, plan);
}

static cv_value resize_axis(const cv_layer *layer, cv_value x, int axis, int64_t size, double factor)
{
    if (size < 1)
        return cv_graph_refuse(layer->g, "this scale_factor leaves nothing of the input %s",
                               cv_layer_input_text(layer).text);
    if (factor == 1)
        return x;

    if (cv_args_is(layer->args, "mode", "nearest"))
        return resize_nearest(layer->g, x, axis, size, 1 / factor);
    return resize_linear(layer->g, x, axis, size, 1 / factor, cv_args_bool(layer->args, "align_corners"));
}

static cv_value upsample_record(const cv_layer *layer, cv_value x)
{
    if (x->shape.ndim < 2)
        return cv_graph_refuse(layer->g, "needs an input of shape (channels, ...), not %s",
                               cv_shape_text(x->shape).text);

    cv_shape spatial = cv_shape_without(x->shape, 0);
    resizing plan = {0};
    if (!read_resizing(layer, spatial, &plan))
        return x;

    for (int i = spatial.ndim - 1; i >= 0; i--)
        x = resize_axis(layer, x, 1 + i, plan.sizes[i], plan.factors[i]);
    return x;
}

const cv_layer_def cv_layer_upsample = {
    .kind.name = "upsample",
    .kind.help = "Resizes every axis after the first, as torch.nn.Upsample does.",
    .kind.args = upsample_args,
    .record = upsample_record,
    .example = "scale_factor: 2, mode: linear",
};
