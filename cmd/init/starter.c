/* Opens the training split as it was guessed, and writes a spec that suits what it finds. */
#include "init/starter.h"

#include "base/log.h"
#include "data/guess/names.h"
#include "data/guess/quote.h"
#include "init/mri.h"
#include "init/network.h"
#include "run/setup/splits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LARGE_SAMPLE = 1 << 14, /* larger ones come in smaller batches */
    FEWEST_TO_HOLD_OUT = 5, /* samples or files, for a fifth of them to validate */
};

typedef struct {
    const cv_guess *guess;
    const char *folder;
    const cv_split *train;
    cv_draft_network network;
    FILE *out;
} draft;

/* The user's own options call for the general spec. */
static bool is_mri(const cv_guess *guess)
{
    return guess->roles.target == CV_TARGET_IMAGES && !guess->roles.y->is_of_targets && guess->source->count == 1;
}

static bool has_split(const cv_guess *guess, cv_split_id split)
{
    /* fastMRI's test volumes have no images. */
    if (is_mri(guess))
        return guess->data.patterns[split] && split != CV_TEST;
    return cv_guess_has_split(guess, split);
}

static void print_split(const cv_guess *guess, cv_split_id split, const char *folder, FILE *out)
{
    if (is_mri(guess)) {
        cv_mri_print_split(guess, split, folder, out);
        return;
    }

    cv_suggest_split(guess, split, folder, out);
    if (!cv_guess_has_y(guess))
        fputs("    y: input # no targets were found, so the model learns to take noise out of x\n", out);
}

/* Validation */

static bool is_cut_into_neighbours(const draft *d)
{
    cv_cut_way way = d->train->sources[CV_X].cut.way;
    return way == CV_BY_WINDOW || way == CV_BY_TILE;
}

/* Each class must keep some of its files. */
static bool holds_out_files(const draft *d)
{
    int files = d->train->sources[CV_X].file_count;
    if (is_mri(d->guess))
        return files > 1;

    bool has_labels_by_file = d->train->sources[CV_Y].pairing == CV_PAIRED_BY_FILE;
    if (d->train->sources[CV_X].cut.follows_annotations)
        return files > 1 && !d->train->groups;

    int64_t kinds = has_labels_by_file ? cv_max(1, d->network.classes) : 1;
    return is_cut_into_neighbours(d) && !d->train->groups && files >= FEWEST_TO_HOLD_OUT * kinds;
}

static bool has_several_people(const draft *d)
{
    const cv_array_summary *group = d->guess->roles.group;
    bool has_people = group && d->train->groups && cv_sounds_like_a_person(group->key);
    return has_people && cv_max(group->text_count, group->number_count) > 1;
}

/* Neighbours in time are alike, so a validation split of random ones would flatter the model. */
static void print_validation(const draft *d)
{
    bool has_classes = d->network.classes > 0 && !d->network.keeps_shape;
    const char *stratify = has_classes ? ", stratify: true" : "";
    bool has_annotations = d->train->sources[CV_X].cut.follows_annotations;

    if (holds_out_files(d)) {
        if (!is_mri(d->guess))
            fputs("    group: file\n", d->out);
        fprintf(d->out, "  val: {from: train, fraction: 0.2, by: group%s} # whole files leave the training split\n",
                has_annotations ? "" : stratify);
    } else if (has_several_people(d)) {
        fputs("  val: {from: train, fraction: 0.2, by: group} # whole groups leave the training split\n", d->out);
    } else if (d->train->samples < FEWEST_TO_HOLD_OUT) {
        return;
    } else if (is_cut_into_neighbours(d) || d->guess->has_time || is_mri(d->guess)) {
        fprintf(d->out, "  val: {from: train, fraction: 0.2, by: time%s} # the last fifth leaves the training split\n",
                is_cut_into_neighbours(d) ? "" : stratify);
    } else {
        fprintf(d->out, "  val: {from: train, fraction: 0.2%s} # these samples leave the training split\n", stratify);
    }
}

static void print_splits(const draft *d, bool may_hold_out)
{
    fputs("data:\n", d->out);
    print_split(d->guess, CV_TRAIN, d->folder, d->out);
    if (has_split(d->guess, CV_VAL))
        print_split(d->guess, CV_VAL, d->folder, d->out);
    else if (may_hold_out)
        print_validation(d);

    if (has_split(d->guess, CV_TEST))
        print_split(d->guess, CV_TEST, d->folder, d->out);
}

/* The rest of the spec */

static void print_heading(const draft *d)
{
    const cv_source *x = d->network.x;
    const char *kind = x->is_complex ? "complex" : "real";
    const char *others = x->shape_count > 1 ? " or smaller" : "";

    fputs("# A first spec, from `cvtrain init`. Check that x and y are what you mean; `cvtrain inspect` on the data "
          "lists its arrays.\n",
          d->out);
    fprintf(d->out, "# It reads %" PRId64 " %s samples of shape %s%s.\n", d->train->samples, kind,
            cv_shape_text(x->shape).text, others);
    cv_suggest_omissions(d->guess, "# ", d->out);
}

static void print_class_names(const draft *d)
{
    int64_t count;
    const float *numbers = cv_guess_class_numbers(d->guess, &count);
    if (!numbers)
        return;

    fputs("  classes: ", d->out);
    cv_print_whole_numbers(numbers, count, d->out);
    fputc('\n', d->out);
}

/* Samples of different shapes only ever gain a first axis. */
static void print_reshape(const cv_source *source, cv_shape to, FILE *out)
{
    if (cv_shape_equal(source->shape, to))
        return;

    if (source->shape_count > 1)
        fputs("    - input[None] # axis 0 is the channel\n", out);
    else
        fprintf(out, "    - {type: reshape, shape: %s} # axis 0 is the channel\n", cv_list_of(to).text);
}

static void print_transforms(const draft *d)
{
    static const char normalize[] = "    - {type: normalize, mean: auto, std: auto";
    static const char restore[] = ", restore: true} # predictions and metrics are in the data's own units\n";
    const cv_draft_network *network = &d->network;

    fputs("  transforms:\n", d->out);
    print_reshape(network->x, network->shape, d->out);
    if (!cv_guess_has_y(d->guess)) {
        fprintf(d->out, "%s%s  augment: [{type: noise, snr_db: 10}]\n", normalize, restore);
        return;
    }

    fprintf(d->out, "%s} # measured once, and kept in the checkpoint\n", normalize);
    if (network->classes)
        return;

    fputs("  target_transforms:\n", d->out);
    print_reshape(network->y, network->target, d->out);
    fprintf(d->out, "%s%s", normalize, restore);
}

static void print_model(const draft *d)
{
    const cv_draft_network *network = &d->network;
    fprintf(d->out, "  batch_size: %d\n", cv_shape_count(network->x->shape) > LARGE_SAMPLE ? 8 : 32);
    if (network->x->shape_count > 1)
        fputs("  mixed_shapes: true # a batch has samples of one shape\n", d->out);
    print_class_names(d);
    print_transforms(d);
    cv_draft_network_print(network);

    if (network->classes)
        fprintf(d->out, "\nloss: cross_entropy\nmetrics: [accuracy%s]\n", network->keeps_shape ? ", miou" : "");
    else
        fputs("\nloss: mse\nmetrics: [nmse]\n", d->out);
}

static void print_spec(const draft *d, bool may_hold_out)
{
    print_heading(d);
    print_splits(d, may_hold_out);
    if (is_mri(d->guess))
        cv_mri_print_model(d->guess, d->out);
    else
        print_model(d);

    fputs("optimizer: {type: adamw, lr: 3e-3}\n"
          "lr_scheduler: {type: plateau, factor: 0.5, patience: 2, min_lr: 1e-5} # it suits a run of any length\n"
          "trainer: {max_epochs: 10}\n",
          d->out);
}

/* Looking at the data */

static void print_probe(const draft *d, bool may_hold_out)
{
    print_splits(d, may_hold_out);
    fputs("  mixed_shapes: true\nmodel: {layers: [identity]}\nloss: mse\n", d->out);
}

static char *print_to_text(draft d, void (*print)(const draft *, bool), bool may_hold_out, cv_error *err)
{
    char *text = NULL;
    size_t size = 0;
    d.out = open_memstream(&text, &size);
    if (!d.out) {
        cv_fail(err, "out of memory");
        return NULL;
    }

    d.network.out = d.out;
    print(&d, may_hold_out);
    fclose(d.out);
    return text;
}

static cv_experiment *open_probe(draft d, bool may_hold_out, cv_error *err)
{
    d.folder = NULL;
    char *text = print_to_text(d, print_probe, may_hold_out, err);
    cv_experiment *e = text ? cv_experiment_parse("the guess", text, (cv_overrides){0}, err) : NULL;
    free(text);

    if (e && !cv_experiment_open_data(e, 1u << CV_TRAIN, err)) {
        cv_experiment_free(e);
        return NULL;
    }
    return e;
}

/* A few windows may be too few for a fifth of them to be held out. */
static bool can_hold_out(const draft *d)
{
    if (!is_cut_into_neighbours(d) || holds_out_files(d) || has_split(d->guess, CV_VAL))
        return true;

    bool was_muted = cv_log_is_muted();
    cv_error reason;
    cv_log_mute(true);
    cv_experiment *e = open_probe(*d, true, &reason);
    cv_log_mute(was_muted);

    if (!e)
        cv_log("note: the spec has no validation, since a window or tile is longer than the last fifth of the data");
    cv_experiment_free(e);
    return e != NULL;
}

static cv_draft_network plan_network(const cv_guess *guess, const cv_split *train)
{
    const cv_source *x = &train->sources[CV_X];
    const cv_source *y = &train->sources[CV_Y];
    int64_t classes;
    cv_guess_class_numbers(guess, &classes);
    if (y->text_count > 0)
        classes = y->text_count;

    bool has_positions = classes > 0 && y->floats > 1 && guess->roles.target != CV_TARGET_ONE_HOT;
    return cv_draft_network_plan(x, y->exists ? y : x, classes, has_positions);
}

char *cv_starter_spec(const cv_guess *guess, const char *folder, cv_error *err)
{
    draft d = {.guess = guess, .folder = folder};
    cv_experiment *e = open_probe(d, false, err);
    if (!e)
        return NULL;

    d.train = &e->splits[CV_TRAIN];
    d.network = plan_network(guess, d.train);
    char *text = print_to_text(d, print_spec, can_hold_out(&d), err);

    cv_experiment_free(e);
    return text;
}
