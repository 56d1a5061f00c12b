/* The keys of a spec, and the checks that span several of them. */
#include "train/experiment.h"

#include <math.h>

enum { MAX_THREADS = 1024 };

static const cv_arg data_args[] = {
    {"train", CV_ARG_MAP, .help = "The training split."},
    {"val", CV_ARG_MAP, .help = "The validation split."},
    {"test", CV_ARG_MAP, .help = "A split for `eval` alone."},
    {"batch_size", CV_ARG_INT, CV_POSITIVE, .fallback = "64", .help = "Global: the same on any number of ranks."},
    {"shuffle", CV_ARG_BOOL, .fallback = "true", .help = "Shuffles the training split."},
    {"drop_last", CV_ARG_BOOL, .fallback = "false", .help = "Leaves out training batches that are not full."},
    {"sharding", CV_ARG_WORD, .words = "global by_file", .fallback = "global",
     .help = "Index all rows, or stream files."},
    {"shuffle_buffer", CV_ARG_INT, CV_POSITIVE, .fallback = "1024", .help = "Rows in each lane, under by_file."},
    {"transforms", CV_ARG_LIST, .fallback = "[]", .help = "Layers without parameters, applied to x in every split."},
    {"target_transforms", CV_ARG_LIST, .fallback = "[]", .help = "The same for y."},
    {"augment", CV_ARG_LIST, .fallback = "[]", .help = "Random changes to training samples, after the transforms."},
    {0},
};

static const cv_arg model_args[] = {
    {"weights", CV_ARG_PATH, .help = "A safetensors file to start from."},
    {"strict", CV_ARG_BOOL, .help = "False loads those of its tensors that fit, and lists the rest. True if left out."},
    {"match", CV_ARG_WORD, .words = "name order",
     .help = "`order` pairs its modules with the layers by order and shape, whatever their names."},
    {"blocks", CV_ARG_MAP, .help = "Named lists of layers, usable as types."},
    {"layers", CV_ARG_LIST, .required = true, .help = "The model."},
    {0},
};

static const cv_arg trainer_args[] = {
    {"max_epochs", CV_ARG_INT, CV_POSITIVE, .help = "1, or unlimited if max_steps is given."},
    {"max_steps", CV_ARG_INT, CV_POSITIVE, .limit = INT64_MAX, .help = "Optimiser steps."},
    {"ranks", CV_ARG_INT, CV_POSITIVE, .limit = CV_MAX_RANKS, .words = "auto", .fallback = "auto",
     .help = "Processes."},
    {"threads", CV_ARG_INT, CV_POSITIVE, .limit = MAX_THREADS, .words = "auto", .fallback = "auto",
     .help = "In each rank."},
    {"device", CV_ARG_WORD, .words = "auto cpu cuda", .fallback = "auto", .help = "Where to compute."},
    {"slices", CV_ARG_INT, CV_POSITIVE, .limit = CV_MAX_SLICES, .words = "auto", .fallback = "auto",
     .help = "The parts of a batch."},
    {"deterministic", CV_ARG_BOOL, .fallback = "true", .help = "False allows algorithms to be picked by timing."},
    {"precision", CV_ARG_WORD, .words = "fp32 tf32", .fallback = "fp32", .help = "Of products."},
    {"cuda_graphs", CV_ARG_BOOL, .fallback = "true", .help = "Replays launches as CUDA graphs; the bits are the same."},
    {"accumulate_grad_batches", CV_ARG_INT, CV_POSITIVE, .fallback = "1", .help = "Batches in a step."},
    {"gradient_clip_val", CV_ARG_REAL, CV_NOT_NEGATIVE,
     .help = "The largest 2-norm of the whole gradient; 0 for none."},
    {"limit_train_batches", CV_ARG_ANY, .help = "A count, or a fraction, of an epoch's batches."},
    {"limit_val_batches", CV_ARG_ANY, .help = "The same; 0 turns validation off."},
    {"check_val_every_n_epoch", CV_ARG_INT, CV_POSITIVE, .fallback = "1",
     .help = "The last epoch is always validated."},
    {"timeout", CV_ARG_REAL, CV_POSITIVE, .fallback = "600", .help = "Seconds that a rank may be silent."},
    {0},
};

static const cv_arg early_stopping_args[] = {
    CV_MONITOR_ARGS,
    {"patience", CV_ARG_INT, CV_NOT_NEGATIVE, .fallback = "3", .help = "Checks in a row that may fail to improve."},
    {"min_delta", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0", .help = "An improvement is larger than this."},
    {0},
};

static const cv_arg checkpoint_args[] = {
    CV_MONITOR_ARGS,
    {"every_n_steps", CV_ARG_INT, CV_POSITIVE, .help = "Also saves within an epoch."},
    {0},
};

const cv_arg cv_spec_args[] = {
    {"name", CV_ARG_TEXT, .help = "The file's name, if left out."},
    {"seed", CV_ARG_INT, CV_NOT_NEGATIVE, .limit = INT64_MAX, .fallback = "0", .help = "Of weights and shuffling."},
    {"data", CV_ARG_SECTION, .members = data_args, .required = true},
    {"model", CV_ARG_SECTION, .members = model_args, .required = true},
    {"loss", CV_ARG_ANY, .required = true},
    {"metrics", CV_ARG_ANY, .fallback = "[]"},
    {"optimizer", CV_ARG_ANY, .fallback = "adam"},
    {"lr_scheduler", .type = CV_ARG_ANY},
    {"trainer", CV_ARG_SECTION, .members = trainer_args, .fallback = "{}"},
    {"early_stopping", CV_ARG_SECTION, .members = early_stopping_args},
    {"checkpoint", CV_ARG_SECTION, .members = checkpoint_args, .fallback = "{}"},
    {0},
};

bool cv_spec_has_section(const char *key)
{
    const cv_arg *arg = cv_spec_args;
    while (arg->name && !cv_equal(arg->name, key))
        arg++;
    return arg->name != NULL;
}

static bool set_word(cv_experiment *e, cv_yaml *map, const char *key, const char *word, cv_error *err)
{
    return cv_yaml_set(&e->arena, map, key, cv_yaml_scalar(&e->arena, word, map, err), err);
}

static const void *resolve_typed(cv_experiment *e, const char *key, const cv_registry *registry, cv_error *err)
{
    cv_yaml *args = NULL;
    const cv_kind *kind = cv_registry_resolve(registry, &e->arena, cv_yaml_get(e->spec, key), &args, err);
    return kind && cv_yaml_set(&e->arena, e->spec, key, args, err) ? kind : NULL;
}

static bool resolve_losses(cv_experiment *e, cv_error *err)
{
    const cv_yaml *given = cv_yaml_get(e->spec, "loss");
    cv_yaml *list = cv_yaml_create(&e->arena, CV_LIST, given, err), *args = NULL;
    e->loss_count = cv_yaml_length(given);
    if (e->loss_count < 1 || e->loss_count > CV_MAX_LOSSES)
        return cv_yaml_refuse(given, err, "a list of losses has 1 to %d entries", CV_MAX_LOSSES);
    for (int i = 0; list && i < e->loss_count; i++) {
        e->losses[i] =
            (const cv_loss_def *)cv_registry_resolve(&cv_losses, &e->arena, cv_yaml_item(given, i), &args, err);
        if (!e->losses[i] || !cv_yaml_append(&e->arena, list, NULL, args, err))
            return false;
    }
    return cv_yaml_set(&e->arena, e->spec, "loss", e->loss_count == 1 ? args : list, err);
}

static bool resolve_choices(cv_experiment *e, cv_error *err)
{
    cv_yaml *optimizer = cv_yaml_long_form(&e->arena, cv_yaml_get(e->spec, "optimizer"), "type", err);
    if (!cv_yaml_set(&e->arena, e->spec, "optimizer", optimizer, err))
        return false;
    if (!cv_yaml_get(optimizer, "type") && !set_word(e, optimizer, "type", "adam", err))
        return false;
    if (resolve_losses(e, err))
        e->optimizer = resolve_typed(e, "optimizer", &cv_optimizers, err);
    if (!e->optimizer || !e->optimizer->check(cv_yaml_get(e->spec, "optimizer"), err))
        return false;
    if (!cv_yaml_get(e->spec, "lr_scheduler"))
        return true;
    e->schedule = resolve_typed(e, "lr_scheduler", &cv_schedules, err);
    return e->schedule != NULL;
}

static bool resolve_metrics(cv_experiment *e, cv_error *err)
{
    const cv_yaml *given = cv_yaml_get(e->spec, "metrics");
    cv_yaml *names = cv_yaml_create(&e->arena, CV_LIST, given, err), *args = NULL;
    for (int i = 0; names && i < cv_yaml_length(given); i++) {
        const cv_yaml *entry = cv_yaml_item(given, i);
        const cv_metric_def *metric =
            (const cv_metric_def *)cv_registry_resolve(&cv_metrics, &e->arena, entry, &args, err);
        if (!metric || !cv_yaml_append(&e->arena, names, NULL, cv_yaml_get(args, "type"), err))
            return false;
        for (int k = 0; k < i; k++)
            if (e->metrics[k] == metric)
                return cv_yaml_refuse(entry, err, "the metric %s is listed twice", metric->kind.name);
        e->metrics[e->metric_count++] = metric;
    }
    return cv_yaml_set(&e->arena, e->spec, "metrics", names, err);
}

/* The parts of a list are loss_mse and so on, and a second of a kind is loss_mse_2. */
static bool name_figures(cv_experiment *e, cv_error *err)
{
    e->figure_names[e->figure_count++] = "loss";
    for (int i = 0; i < e->metric_count; i++)
        e->figure_names[e->figure_count++] = e->metrics[i]->kind.name;
    for (int i = 0; e->loss_count > 1 && i < e->loss_count; i++) {
        int number = 1;
        for (int k = 0; k < i; k++)
            number += e->losses[k] == e->losses[i];
        e->figure_names[e->figure_count] =
            cv_arena_format(&e->arena, err, number > 1 ? "loss_%s_%d" : "loss_%s", e->losses[i]->kind.name, number);
        if (!e->figure_names[e->figure_count++])
            return false;
    }
    return true;
}

static bool resolve_monitor(cv_experiment *e, const char *key, cv_monitor *monitor, cv_error *err)
{
    cv_yaml *section = cv_yaml_get(e->spec, key);
    if (!section)
        return true;
    if (!cv_yaml_get(section, "monitor") &&
        !set_word(e, section, "monitor", e->validates ? "val_loss" : "train_loss", err))
        return false;
    const cv_yaml *given = cv_yaml_get(section, "monitor");
    cv_spelling spelling = {.word = given->text};
    for (int split = CV_TRAIN; split <= CV_VAL; split++)
        for (int figure = 0; figure < e->figure_count; figure++) {
            const char *name = cv_arena_format(&e->arena, err, "%s_%s", cv_split_names[split], e->figure_names[figure]);
            if (!name)
                return false;
            cv_spelling_offer(&spelling, name);
            if (!cv_equal(name, given->text))
                continue;
            if (split == CV_VAL && !e->validates && !e->checkpoint)
                return cv_yaml_refuse(given, err, "%s.monitor is %s, but there is no validation", key, name);
            const char *natural =
                figure && figure <= e->metric_count && e->metrics[figure - 1]->maximises ? "max" : "min";
            if (!cv_yaml_get(section, "mode") && !set_word(e, section, "mode", natural, err))
                return false;
            *monitor = (cv_monitor){split, figure, cv_yaml_is(section, "mode", "max")};
            return true;
        }
    return cv_yaml_refuse(given, err, "%s.monitor is '%s', which is not logged; with these metrics the choices are %s",
                          key, given->text, spelling.choices);
}

/* As in Lightning, 1 is one batch and 1.0 is all of them. */
static bool check_limit(const cv_experiment *e, const char *key, int least, cv_error *err)
{
    cv_yaml *limit = cv_yaml_get(e->trainer, key);
    if (limit && limit->kind == CV_REAL && (limit->real > 1 || limit->real == 0) && limit->real < 0x1p53 &&
        limit->real == floor(limit->real))
        *limit = (cv_yaml){CV_INT,
                           limit->line,
                           limit->column,
                           0,
                           limit->origin,
                           limit->text,
                           .integer = (int64_t)limit->real,
                           .real = limit->real};
    if (!limit || (limit->kind == CV_INT && limit->integer >= least) ||
        (limit->kind == CV_REAL && limit->real > 0 && limit->real <= 1))
        return true;
    return cv_yaml_refuse(limit, err, "'%s' must be a count of %d or more, or a fraction up to 1.0, not %s", key, least,
                          cv_yaml_describe(limit).text);
}

/* `weights: {path: p, strict: false}` is another way to write the two keys of `model`. */
static bool unfold_weights(cv_arena *arena, cv_yaml *model, cv_error *err)
{
    const cv_yaml *weights = cv_yaml_get(model, "weights");
    if (!weights || weights->kind != CV_MAP)
        return true;
    cv_yaml *options = cv_yaml_long_form(arena, weights, "path", err);
    if (options && !cv_yaml_get(options, "path"))
        return cv_yaml_refuse(weights, err, "model.weights needs the key 'path'");
    for (int i = 0; options && i < options->count; i++) {
        bool is_path = cv_equal(options->keys[i]->text, "path");
        cv_yaml_remove(model, is_path ? "weights" : options->keys[i]->text);
        if (is_path ? !cv_yaml_set(arena, model, "weights", options->items[i], err)
                    : !cv_yaml_append(arena, model, options->keys[i], options->items[i], err))
            return false;
    }
    return options != NULL;
}

/* A layer that was a bare name may have been given keys by an override. It is written out in full, to be handed on. */
static bool spell_out_layers(cv_arena *arena, cv_yaml *node, cv_error *err)
{
    for (int i = 0; i < node->count; i++) {
        if (node->kind == CV_LIST && node->items[i]->kind == CV_MAP)
            node->items[i] = cv_yaml_long_form(arena, node->items[i], "type", err);
        if (!node->items[i] || !spell_out_layers(arena, node->items[i], err))
            return false;
    }
    return true;
}

bool cv_experiment_resolve(cv_experiment *e, const cv_yaml *written, cv_error *err)
{
    if (!unfold_weights(&e->arena, cv_yaml_get(written, "model"), err))
        return false;
    e->spec = cv_args_resolve(&e->arena, written, cv_spec_args, "the spec", err);
    if (!e->spec || !spell_out_layers(&e->arena, e->spec, err))
        return false;
    e->data = cv_yaml_get(e->spec, "data");
    e->trainer = cv_yaml_get(e->spec, "trainer");
    if (!check_limit(e, "limit_train_batches", 1, err) || !check_limit(e, "limit_val_batches", 0, err))
        return false;
    if (!cv_yaml_get(e->trainer, "max_epochs") && !cv_yaml_get(e->trainer, "max_steps") &&
        !set_word(e, e->trainer, "max_epochs", "1", err))
        return false;
    const cv_yaml *val_limit = cv_yaml_get(e->trainer, "limit_val_batches");
    e->validates = cv_yaml_get(e->data, "val") && !(val_limit && val_limit->real == 0);
    return cv_data_resolve(&e->arena, e->data, err) && resolve_choices(e, err) && resolve_metrics(e, err) &&
           name_figures(e, err) &&
           (!e->schedule || e->schedule->rate || resolve_monitor(e, "lr_scheduler", &e->plateau, err)) &&
           resolve_monitor(e, "checkpoint", &e->best, err) && resolve_monitor(e, "early_stopping", &e->stopping, err);
}
