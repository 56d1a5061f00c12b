/* Writes a small network that suits the shapes of the samples:
 *
 *   vectors                          two linear units, and a linear head
 *   signals, images and volumes      units of convolution with pooling between them, and a linear head
 *   the same, with a y of x's shape  three units with no pooling, and a pointwise convolution */
#include "init/starter.h"

#include "run/setup/experiment.h"
#include "run/setup/splits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_CHANNELS = 16,     /* a longer first axis is not taken for channels; of a matrix, half of this */
    MOST_SPATIAL_AXES = 3,  /* as conv3d has */
    SHORTEST_SIGNAL = 24,   /* with fewer positions, there is nothing to convolve */
    LONG_SIGNAL = 64,       /* a longer one of one axis is pooled by 4, not 2 */
    POOLED_SIDE = 4,        /* what the head gets along each axis */
    MOST_STAGES = 4,        /* each is a unit and a pooling */
    LARGE_SAMPLE = 1 << 14, /* larger ones come in smaller batches */
    FEWEST_TO_HOLD_OUT = 5, /* samples, for a fifth of them to validate */
};

typedef struct {
    const cv_suggestion *suggestion;
    int64_t samples;
    const cv_source *x;
    const cv_source *y; /* x, if there are no targets */
    int64_t classes;
    cv_shape shape;   /* of the model's input: its channels, and then the spatial axes */
    int spatial_axes; /* 0 for a vector */
    bool keeps_shape; /* y has a value for each position of x */
    FILE *out;
} draft;

/* Such as [2, 128]. */
static cv_short_text list_of(cv_shape shape)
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

static void print_heading(const draft *d)
{
    fputs("# A first spec, from `cvtrain init`. Check that x and y are what you mean; `cvtrain inspect` on the data "
          "lists its arrays.\n",
          d->out);
    fprintf(d->out, "# It reads %" PRId64 " %s samples of shape %s.\n", d->samples,
            d->x->is_complex ? "complex" : "real", cv_shape_text(d->x->shape).text);
}

static void print_data(const draft *d)
{
    bool learns_to_denoise = !d->suggestion->has_y;
    fprintf(d->out, "data:\n  train:\n%s", d->suggestion->split);
    if (learns_to_denoise)
        fputs("    y: input # no targets were found, so the model learns to take noise out of x\n", d->out);
    if (d->samples >= FEWEST_TO_HOLD_OUT)
        fputs("  val: {from: train, fraction: 0.2} # these samples leave the training split\n", d->out);
    fprintf(d->out, "  batch_size: %d\n", cv_shape_count(d->x->shape) > LARGE_SAMPLE ? 8 : 32);

    fputs("  transforms:\n", d->out);
    if (!cv_shape_equal(d->x->shape, d->shape))
        fprintf(d->out, "    - {type: reshape, shape: %s} # axis 0 is the channel\n", list_of(d->shape).text);
    fputs("    - {type: normalize, mean: auto, std: auto} # measured once, and kept in the checkpoint\n", d->out);
    if (learns_to_denoise)
        fputs("  augment: [{type: noise, snr_db: 10}]\n", d->out);
}

static void print_unit(const draft *d)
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

static int64_t pooling_factor(const draft *d, int64_t length)
{
    if (d->keeps_shape || length / 2 < POOLED_SIDE)
        return 1;
    if (d->spatial_axes == 1 && length > LONG_SIGNAL)
        return 4;
    return 2;
}

/* Returns the input's shape with its spatial axes as the stages leave them. */
static cv_shape print_stages(const draft *d)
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
            fprintf(d->out, "    - {type: max_pool%dd, kernel_size: %s}\n", kernel.ndim, list_of(kernel).text);
        else if (stage >= fewest_stages)
            break;
    }
    return shape;
}

/* `dtype` is what its linear layer adds to its keys. */
static void print_linear_head(const draft *d, cv_shape reached, int64_t outputs, const char *dtype)
{
    if (d->classes && d->x->is_complex)
        fputs("    - abs # from here on, all is real\n", d->out);

    if (d->spatial_axes > 0) {
        cv_shape pooled = cv_shape_without(reached, 0);
        for (int i = 0; i < pooled.ndim; i++)
            pooled.dim[i] = cv_min(pooled.dim[i], POOLED_SIDE);
        fprintf(d->out, "    - {type: adaptive_avg_pool%dd, output_size: %s}\n", pooled.ndim, list_of(pooled).text);
        fputs("    - flatten\n", d->out);
    }

    fprintf(d->out, "    - {type: linear, out_features: %" PRId64 "%s}\n", outputs, dtype);
}

static void print_head(const draft *d, cv_shape reached)
{
    const char *dtype = d->y->is_complex && !d->x->is_complex ? ", dtype: complex" : "";
    if (d->classes) {
        print_linear_head(d, reached, d->classes, dtype);
        return;
    }

    /* With `y: input`, the target is x after its transforms. */
    cv_shape target = d->suggestion->has_y ? d->y->shape : d->shape;
    if (d->keeps_shape)
        fprintf(d->out, "    - {type: conv%dd, out_channels: %" PRId64 ", kernel_size: 1%s}\n", d->spatial_axes,
                d->shape.dim[0], dtype);
    else
        print_linear_head(d, reached, cv_shape_count(target), dtype);

    if (d->x->is_complex && !d->y->is_complex)
        fputs("    - real\n", d->out);
    if (cv_shape_squeezed(target).ndim > 1 && !cv_shape_equal(target, reached))
        fprintf(d->out, "    - {type: reshape, shape: %s}\n", list_of(target).text);
}

static void print_model(const draft *d)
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

static void print_training(const draft *d)
{
    if (d->classes)
        fputs("\nloss: cross_entropy\nmetrics: [accuracy]\n", d->out);
    else
        fputs("\nloss: mse\nmetrics: [nmse]\n", d->out);

    fputs("optimizer: {type: adamw, lr: 3e-3}\n"
          "lr_scheduler: {type: cosine, t_max: 10} # keep t_max equal to max_epochs\n"
          "trainer: {max_epochs: 10}\n",
          d->out);
}

static draft plan(const cv_suggestion *suggestion, const cv_split *split)
{
    draft d = {
        .suggestion = suggestion,
        .samples = split->samples,
        .x = &split->sources[CV_X],
        .y = &split->sources[suggestion->has_y ? CV_Y : CV_X],
        .classes = suggestion->classes,
    };
    d.shape = with_channels(d.x->shape);
    d.spatial_axes = d.shape.ndim - 1;

    bool y_is_like_x = cv_shape_equal(cv_shape_squeezed(d.x->shape), cv_shape_squeezed(d.y->shape));
    d.keeps_shape = y_is_like_x && !d.classes && d.spatial_axes > 0;
    return d;
}

static char *write_spec(const cv_suggestion *suggestion, const cv_split *split, cv_error *err)
{
    char *text = NULL;
    size_t size = 0;
    draft d = plan(suggestion, split);
    d.out = open_memstream(&text, &size);
    if (!d.out) {
        cv_fail(err, "out of memory");
        return NULL;
    }

    print_heading(&d);
    print_data(&d);
    print_model(&d);
    print_training(&d);
    fclose(d.out);
    return text;
}

char *cv_starter_spec(const cv_suggestion *suggestion, cv_error *err)
{
    char *probe = cv_format(err, "data:\n  train:\n%smodel: {layers: [identity]}\nloss: mse\n", suggestion->split);
    if (!probe)
        return NULL;
    cv_experiment *e = cv_experiment_parse("the guess", probe, (cv_overrides){0}, err);
    free(probe);
    if (!e)
        return NULL;

    char *text = NULL;
    if (cv_experiment_open_data(e, 1u << CV_TRAIN, err))
        text = write_spec(suggestion, &e->splits[CV_TRAIN], err);
    cv_experiment_free(e);
    return text;
}
