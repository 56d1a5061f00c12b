/* Writes a small network that suits the shapes of the samples:
 *
 *   vectors                            two linear units, and a linear head
 *   signals, images and volumes        units of convolution with pooling between them, and a linear head
 *   the same, with a y at each place   three units with no pooling, and a pointwise convolution */
#include "init/network.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_CHANNELS = 16,    /* a longer first axis is not taken for channels; of a matrix, half of this */
    MOST_SPATIAL_AXES = 3, /* as conv3d has */
    SHORTEST_SIGNAL = 24,  /* with fewer positions, there is nothing to convolve */
    LONG_SIGNAL = 64,      /* a longer one of one axis is pooled by 4, not 2 */
    POOLED_SIDE = 4,       /* what the head gets along each axis */
    MOST_STAGES = 4,       /* each is a unit and a pooling */
};

cv_short_text cv_list_of(cv_shape shape)
{
    cv_short_text list = {"["};
    size_t length = 1;
    for (int i = 0; i < shape.ndim && length < sizeof list.text; i++) {
        const char *after = i + 1 < shape.ndim ? ", " : "]";
        length += snprintf(list.text + length, sizeof list.text - length, "%" PRId64 "%s", shape.dim[i], after);
    }
    return list;
}

/* A short first axis is taken for the channels. What is too small or has too many axes to convolve is made a vector. */
static cv_shape with_channels(cv_shape given)
{
    cv_shape shape = cv_shape_squeezed(given);
    int64_t most_channels = shape.ndim > 2 ? MOST_CHANNELS : MOST_CHANNELS / 2;
    bool has_channels = shape.ndim >= 2 && shape.dim[0] <= most_channels;
    if (!has_channels)
        shape = cv_shape_in_rows(1, shape);

    int spatial_axes = shape.ndim - 1;
    bool has_convolution = spatial_axes >= 1 && spatial_axes <= MOST_SPATIAL_AXES;
    if (has_convolution && cv_shape_count(cv_shape_without(shape, 0)) >= SHORTEST_SIGNAL)
        return shape;
    return (cv_shape){.ndim = 1, .dim = {cv_shape_count(given)}};
}

/* The same for samples of different shapes, whose first axis is the channels only if all have as many. */
static cv_shape with_common_channels(const cv_source *x)
{
    bool has_channels = x->shape.ndim >= 2 && x->shape.dim[0] <= MOST_CHANNELS;
    for (int i = 0; i < x->shape_count; i++)
        has_channels = has_channels && x->shapes[i].dim[0] == x->shape.dim[0];
    return has_channels ? x->shape : cv_shape_in_rows(1, x->shape);
}

static void print_unit(const cv_draft_network *d)
{
    fputs("  blocks:\n    unit:\n", d->out);
    if (d->spatial_axes > 0)
        fprintf(d->out, "      - {type: conv%dd, out_channels: $width, kernel_size: 3, padding: same, bias: false}\n",
                d->spatial_axes);
    else
        fputs("      - {type: linear, out_features: $width, bias: false}\n", d->out);
    fputs("      - batch_norm\n", d->out);
    fprintf(d->out, "      - %s\n", d->x->is_complex ? "cardioid" : "relu");
}

static int64_t pooling_factor(const cv_draft_network *d, int64_t length)
{
    if (d->keeps_shape || d->x->shape_count > 1 || length / 2 < POOLED_SIDE)
        return 1;
    if (d->spatial_axes == 1 && length > LONG_SIGNAL)
        return 4;
    return 2;
}

/* Returns the input's shape with its spatial axes as the stages leave them. */
static cv_shape print_stages(const cv_draft_network *d)
{
    int fewest_stages = d->keeps_shape ? 3 : 2;
    cv_shape shape = d->shape;

    for (int stage = 1; stage <= MOST_STAGES; stage++) {
        bool is_narrow = stage <= 2 || d->keeps_shape;
        fprintf(d->out, "    - {type: unit, width: %d}\n", is_narrow ? 16 : 32);

        cv_shape kernel = {.ndim = d->spatial_axes};
        for (int i = 0; i < kernel.ndim; i++) {
            kernel.dim[i] = pooling_factor(d, shape.dim[1 + i]);
            shape.dim[1 + i] /= kernel.dim[i];
        }

        if (cv_shape_count(kernel) > 1)
            fprintf(d->out, "    - {type: max_pool%dd, kernel_size: %s}\n", kernel.ndim, cv_list_of(kernel).text);
        else if (stage >= fewest_stages)
            break;
    }
    return shape;
}

/* `dtype` is what its linear layer adds to its keys. */
static void print_linear_head(const cv_draft_network *d, cv_shape reached, int64_t outputs, const char *dtype)
{
    if (d->spatial_axes > 0) {
        cv_shape pooled = cv_shape_without(reached, 0);
        for (int i = 0; i < pooled.ndim; i++)
            pooled.dim[i] = cv_min(pooled.dim[i], POOLED_SIDE);
        fprintf(d->out, "    - {type: adaptive_avg_pool%dd, output_size: %s}\n", pooled.ndim, cv_list_of(pooled).text);
        fputs("    - flatten\n", d->out);
    }

    fprintf(d->out, "    - {type: linear, out_features: %" PRId64 "%s}\n", outputs, dtype);
}

static void print_head(const cv_draft_network *d, cv_shape reached)
{
    const char *dtype = d->y->is_complex && !d->x->is_complex ? ", dtype: complex" : "";
    if (d->classes && d->x->is_complex)
        fputs("    - abs # from here on, all is real\n", d->out);

    if (d->keeps_shape)
        fprintf(d->out, "    - {type: conv%dd, out_channels: %" PRId64 ", kernel_size: 1%s}\n", d->spatial_axes,
                d->classes ? d->classes : d->target.dim[0], dtype);
    else
        print_linear_head(d, reached, d->classes ? d->classes : cv_shape_count(d->target), dtype);
    if (d->classes)
        return;

    if (d->x->is_complex && !d->y->is_complex)
        fputs("    - real\n", d->out);
    if (!d->keeps_shape && cv_shape_squeezed(d->target).ndim > 1)
        fprintf(d->out, "    - {type: reshape, shape: %s}\n", cv_list_of(d->target).text);
}

void cv_draft_network_print(const cv_draft_network *d)
{
    fputs("\nmodel: # `cvtrain help` lists the layers, and `cvtrain inspect` on this file shows their shapes\n",
          d->out);
    print_unit(d);

    fputs("  layers:\n", d->out);
    cv_shape reached = d->shape;
    if (d->spatial_axes > 0)
        reached = print_stages(d);
    else
        fputs("    - {type: unit, width: 64, repeat: 2}\n", d->out);
    print_head(d, reached);
}

/* x's shape as (channels, positions), if it ends in the positions that y has. */
static cv_shape with_positions_of(cv_shape x, cv_shape y)
{
    cv_shape positions = cv_shape_squeezed(y);
    return cv_shape_in_rows(cv_shape_count(x) / cv_shape_count(positions), positions);
}

/* `shape` as (channels, positions), if it ends in the input's positions; otherwise of no axes. */
static cv_shape at_each_position(cv_shape shape, cv_shape input)
{
    cv_shape positions = cv_shape_without(input, 0);
    cv_shape own = cv_shape_squeezed(shape);
    if (own.ndim == positions.ndim)
        own = cv_shape_in_rows(1, own);

    bool ends_in_them = positions.ndim > 0 && own.ndim > 0 && cv_shape_equal(cv_shape_without(own, 0), positions);
    return ends_in_them ? own : (cv_shape){0};
}

cv_draft_network cv_draft_network_plan(const cv_source *x, const cv_source *y, int64_t classes, bool has_positions)
{
    cv_draft_network d = {.x = x, .y = y, .classes = classes, .keeps_shape = has_positions};
    if (has_positions)
        d.shape = with_positions_of(x->shape, y->shape);
    else
        d.shape = x->shape_count > 1 ? with_common_channels(x) : with_channels(x->shape);
    d.spatial_axes = d.shape.ndim - 1;
    if (classes)
        return d;

    d.target = at_each_position(y->shape, d.shape);
    d.keeps_shape = d.target.ndim > 0;
    if (!d.keeps_shape)
        d.target = y == x ? d.shape : y->shape;
    return d;
}
