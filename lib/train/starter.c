/* A first spec for a data file: a small network that suits the shapes of its samples. */
#include "train/network.h"
#include "train/train.h"

enum { MOST_CHANNELS = 16, SHORTEST_SIGNAL = 24, MOST_STAGES = 4, POOLED_SIDE = 4 };

typedef struct {
    const cv_split *split;
    int64_t classes;
    cv_shape shape; /* of a sample, with its channels first */
    bool maps_to_itself;
    FILE *out;
} draft;

static void print_sizes(const char *before, cv_shape shape, const char *after, FILE *out)
{
    fprintf(out, "%s[", before);
    for (int i = 0; i < shape.ndim; i++)
        fprintf(out, "%s%" PRId64, i ? ", " : "", shape.dim[i]);
    fprintf(out, "]%s", after);
}

/* A short first axis is taken for the channels. What is too small or has too many axes to convolve is made a vector. */
static cv_shape with_channels(cv_shape given)
{
    cv_shape shape = cv_shape_squeezed(given);
    if (shape.ndim < 2 || shape.dim[0] > (shape.ndim > 2 ? MOST_CHANNELS : MOST_CHANNELS / 2))
        shape = cv_shape_in_rows(1, shape);
    bool is_a_signal =
        shape.ndim > 1 && shape.ndim <= 4 && cv_shape_count(cv_shape_without(shape, 0)) >= SHORTEST_SIGNAL;
    return is_a_signal ? shape : (cv_shape){1, {cv_shape_count(given)}};
}

static void print_data(const draft *d, const cv_suggestion *suggestion)
{
    const cv_source *x = &d->split->sources[CV_X];
    fprintf(d->out,
            "# A first spec, from `cvtrain init`. Check that x and y are what you mean; `cvtrain inspect` on the data "
            "lists its arrays.\n# It reads %" PRId64 " %s samples of shape %s.\ndata:\n  train:\n%s",
            d->split->samples, x->is_complex ? "complex" : "real", cv_shape_text(x->shape).text, suggestion->split);
    if (!suggestion->has_y)
        fputs("    y: input # no targets were found, so the model learns to take noise out of x\n", d->out);
    if (d->split->samples >= 5)
        fputs("  val: {from: train, fraction: 0.2} # these samples leave the training split\n", d->out);
    fprintf(d->out, "  batch_size: %d\n  transforms:\n", cv_shape_count(x->shape) > 1 << 14 ? 8 : 32);
    if (!cv_shape_equal(x->shape, d->shape))
        print_sizes("    - {type: reshape, shape: ", d->shape, "} # axis 0 is the channel\n", d->out);
    fputs("    - {type: normalize, mean: auto, std: auto} # measured once, and kept in the checkpoint\n", d->out);
    if (!suggestion->has_y)
        fputs("  augment: [{type: noise, snr_db: 10}]\n", d->out);
}

/* Returns the shape that the stages leave. */
static cv_shape print_stages(const draft *d)
{
    cv_shape shape = d->shape;
    for (int stage = 0; stage < MOST_STAGES; stage++) {
        cv_shape pool = cv_shape_without(shape, 0);
        for (int i = 0; i < pool.ndim; i++) {
            pool.dim[i] = d->maps_to_itself || pool.dim[i] < (int64_t)2 * POOLED_SIDE ? 1
                          : pool.ndim == 1 && pool.dim[i] > 64                        ? 4
                                                                                      : 2;
            shape.dim[1 + i] /= pool.dim[i];
        }
        fprintf(d->out, "    - {type: unit, width: %d}\n", stage < 2 || d->maps_to_itself ? 16 : 32);
        if (cv_shape_count(pool) == 1 && stage > d->maps_to_itself)
            break;
        if (cv_shape_count(pool) == 1)
            continue;
        fprintf(d->out, "    - {type: max_pool%dd, ", pool.ndim);
        print_sizes("kernel_size: ", pool, "}\n", d->out);
    }
    return shape;
}

static void print_head(const draft *d, const cv_source *y, cv_shape reached)
{
    bool is_complex = d->split->sources[CV_X].is_complex;
    const char *dtype = y->is_complex && !is_complex ? ", dtype: complex" : "";
    cv_shape target = d->split->sources[CV_Y].exists ? y->shape : d->shape, pooled = cv_shape_without(reached, 0);
    if (d->maps_to_itself) {
        fprintf(d->out, "    - {type: conv%dd, out_channels: %" PRId64 ", kernel_size: 1%s}\n", pooled.ndim,
                d->shape.dim[0], dtype);
    } else {
        if (is_complex && d->classes)
            fputs("    - abs # from here on, all is real\n", d->out);
        for (int i = 0; i < pooled.ndim; i++)
            pooled.dim[i] = cv_min(pooled.dim[i], POOLED_SIDE);
        if (pooled.ndim)
            fprintf(d->out, "    - {type: adaptive_avg_pool%dd, ", pooled.ndim);
        if (pooled.ndim)
            print_sizes("output_size: ", pooled, "}\n    - flatten\n", d->out);
        fprintf(d->out, "    - {type: linear, out_features: %" PRId64 "%s}\n",
                d->classes ? d->classes : cv_shape_count(target), dtype);
    }
    if (!d->classes && is_complex && !y->is_complex)
        fputs("    - real\n", d->out);
    if (!d->classes && cv_shape_squeezed(target).ndim > 1 && !cv_shape_equal(target, reached))
        print_sizes("    - {type: reshape, shape: ", target, "}\n", d->out);
}

static void print_spec(draft *d, const cv_suggestion *suggestion)
{
    const cv_source *x = &d->split->sources[CV_X], *y = suggestion->has_y ? &d->split->sources[CV_Y] : x;
    int rank = d->shape.ndim - 1;
    d->maps_to_itself = !d->classes && rank && cv_shape_equal(cv_shape_squeezed(x->shape), cv_shape_squeezed(y->shape));
    print_data(d, suggestion);
    fputs("\nmodel: # `cvtrain help` lists the layers, and `cvtrain inspect` on this file shows their shapes\n  "
          "blocks:\n    unit:\n",
          d->out);
    fprintf(d->out,
            rank ? "      - {type: conv%dd, out_channels: $width, kernel_size: 3, padding: same, bias: false}\n"
                 : "      - {type: linear, out_features: $width, bias: false}\n",
            rank);
    fprintf(d->out, "      - batch_norm\n      - %s\n  layers:\n", x->is_complex ? "cardioid" : "relu");
    if (!rank)
        fputs("    - {type: unit, width: 64, repeat: 2}\n", d->out);
    print_head(d, y, rank ? print_stages(d) : d->shape);
    fprintf(d->out, "\nloss: %s\nmetrics: [%s]\n", d->classes ? "cross_entropy" : "mse",
            d->classes ? "accuracy" : "nmse");
    fputs("optimizer: {type: adamw, lr: 3e-3}\nlr_scheduler: {type: cosine, t_max: 10} # keep t_max equal to "
          "max_epochs\ntrainer: {max_epochs: 10}\n",
          d->out);
}

static char *write_spec(const cv_suggestion *suggestion, cv_error *err)
{
    char *text = cv_format(err, "data:\n  train:\n%smodel: {layers: [identity]}\nloss: mse\n", suggestion->split);
    cv_experiment *e = text ? cv_experiment_parse("the guess", text, (cv_overrides){0}, err) : NULL;
    free(text);
    text = NULL;
    size_t size;
    FILE *out = e && cv_experiment_open_data(e, 1u << CV_TRAIN, err) ? open_memstream(&text, &size) : NULL;
    if (out) {
        const cv_split *split = &e->splits[CV_TRAIN];
        print_spec(&(draft){split, suggestion->classes, with_channels(split->sources[CV_X].shape), .out = out},
                   suggestion);
        fclose(out);
    }
    cv_experiment_free(e);
    return text;
}

/* Paths are made absolute, since the spec may be saved anywhere. */
char *cv_starter_spec(const char *path, const char *labels, cv_overrides options, cv_error *err)
{
    cv_arena arena = {0};
    cv_suggestion suggestion = {0};
    char *whole = realpath(path, NULL), *whole_labels = labels ? realpath(labels, NULL) : NULL, *text = NULL;
    const cv_yaml *source = cv_source_from_words(&arena, NULL, whole ? whole : path, options, err);
    if (source && cv_source_describe(source, whole_labels ? whole_labels : labels, NULL, &suggestion, err) &&
        (suggestion.split ||
         cv_refuse(err, "%s holds no array that could be samples; `cvtrain inspect` says what it has", path)) &&
        (!labels || suggestion.has_y ||
         cv_refuse(err, "no array of %s has an entry for each sample of %s; `cvtrain inspect` shows their shapes",
                   labels, path)))
        text = write_spec(&suggestion, err);
    free(suggestion.split);
    free(whole);
    free(whole_labels);
    cv_arena_free(&arena);
    return text;
}
