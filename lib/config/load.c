/* Checks a spec against the schema, and settles the values that a row of a table cannot describe. */
#include "config/load.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"
#include "config/columns.h"
#include "config/compose/vars.h"
#include "config/draft.h"
#include "config/networks.h"
#include "config/phases.h"
#include "config/schema.h"

#include <math.h>
#include <string.h>

/* The file's name without its ending. */
static bool set_default_name(cv_arena *arena, cv_yaml *root, const char *path, cv_error *err)
{
    if (cv_yaml_get(root, "name"))
        return true;

    const char *file = cv_path_name(path);
    const char *dot = strrchr(file, '.');
    int length = dot && dot > file ? (int)(dot - file) : (int)strlen(file);
    const char *stem = cv_arena_format(arena, err, "%.*s", length, file);

    cv_yaml *name = cv_yaml_scalar(arena, stem, root, err);
    if (!name)
        return false;
    name->kind = CV_STRING;
    return cv_yaml_set(arena, root, "name", name, err);
}

/* `weights: {path: p, strict: false}` is another way to write those two keys of `model`. */
static bool unfold_weights(cv_arena *arena, cv_yaml *model, cv_error *err)
{
    const cv_yaml *weights = cv_yaml_get(model, "weights");
    if (!weights || weights->kind != CV_MAP)
        return true;

    cv_yaml *options = cv_yaml_long_form(arena, weights, "path", err);
    if (!options)
        return false;
    if (!cv_yaml_get(options, "path"))
        return cv_yaml_refuse(weights, err, "model.weights needs the key 'path'");

    for (int i = 0; i < options->count; i++) {
        cv_yaml key = *options->keys[i];
        if (cv_equal(key.text, "path"))
            key.text = "weights";

        cv_yaml *own_key = cv_yaml_copy(arena, &key, err);
        if (!own_key)
            return false;
        cv_yaml_remove(model, key.text);
        if (!cv_yaml_append(arena, model, own_key, options->items[i], err))
            return false;
    }
    return true;
}

/* Either those that set variables, or all the others. */
static bool apply_overrides(cv_arena *arena, const cv_written_spec *written, bool of_variables, cv_error *err)
{
    for (int i = 0; i < written->overrides.count; i++) {
        const cv_override *override = &written->overrides.items[i];
        bool is_of_variables = cv_equal(override->key, "vars") || cv_starts_with(override->key, "vars.");
        if (is_of_variables != of_variables)
            continue;

        if (!cv_yaml_override(arena, written->root, override->key, override->value, err))
            return false;
    }
    return true;
}

/* Makes the changes that come before any key is checked. */
static bool amend(cv_arena *arena, const cv_written_spec *written, cv_error *err)
{
    cv_yaml *root = written->root;
    if (root->kind != CV_MAP)
        return cv_refuse(err, "%s: a spec is a mapping with the keys data, model and loss; this holds %s",
                         written->path, cv_yaml_describe(root).text);

    /* The other overrides may reach into a variable's value. */
    if (!apply_overrides(arena, written, true, err))
        return false;
    if (!apply_overrides(arena, written, false, err))
        return false;

    const cv_yaml *extends = cv_yaml_get(root, "extends");
    if (extends)
        return cv_yaml_refuse(extends, err, "'extends' can stand only in a spec's file");
    if (!cv_spec_expand_vars(arena, root, err))
        return false;

    if (!set_default_name(arena, root, written->path, err))
        return false;
    return unfold_weights(arena, cv_yaml_get(root, "model"), err);
}

/* A layer that was a bare name may have been given keys by an override. It is written out in full, to be handed on. */
static bool spell_out_layers(cv_arena *arena, cv_yaml *node, cv_error *err)
{
    for (int i = 0; i < node->count; i++) {
        if (node->kind == CV_LIST && node->items[i]->kind == CV_MAP)
            node->items[i] = cv_yaml_long_form(arena, node->items[i], "type", err);
        if (!node->items[i])
            return false;
        if (!spell_out_layers(arena, node->items[i], err))
            return false;
    }
    return true;
}

/* Such as 0.0 or 1e3. But as in Lightning, 1 is one batch and 1.0 is all of them. */
static bool is_count_written_as_real(const cv_yaml *node)
{
    const double largest_exact = 0x1p53;
    if (node->kind != CV_REAL || node->real != floor(node->real))
        return false;
    return node->real == 0 || (node->real > 1 && node->real < largest_exact);
}

static bool read_batch_limit(const cv_config_draft *draft, const char *key, int least_count, cv_batch_limit *limit)
{
    *limit = (cv_batch_limit){.kind = CV_ALL_BATCHES};
    cv_yaml *node = cv_yaml_get(cv_yaml_get(draft->tree, "trainer"), key);
    if (!node)
        return true;

    if (is_count_written_as_real(node)) {
        node->kind = CV_INT;
        node->integer = (int64_t)node->real;
    }

    if (node->kind == CV_INT && node->integer >= least_count) {
        *limit = (cv_batch_limit){.kind = CV_BATCH_COUNT, .count = node->integer};
        return true;
    }
    if (node->kind == CV_REAL && node->real > 0 && node->real <= 1) {
        if (node->real < 1)
            *limit = (cv_batch_limit){.kind = CV_BATCH_FRACTION, .fraction = node->real};
        return true;
    }
    return cv_yaml_refuse(node, draft->err, "'%s' must be a count of %d or more, or a fraction up to 1.0, not %s", key,
                          least_count, cv_yaml_describe(node).text);
}

static bool read_time_limit(const cv_yaml *node, double *seconds, cv_error *err)
{
    *seconds = INFINITY;
    if (!node || (node->kind == CV_STRING && cv_duration_parse(node->text, seconds)))
        return true;
    return cv_yaml_refuse(node, err, "'max_time' must be HH:MM:SS or DD:HH:MM:SS, such as \"01:30:00\", not %s",
                          cv_yaml_describe(node).text);
}

static bool settle_length(const cv_config_draft *draft)
{
    cv_trainer_config *trainer = &draft->config->trainer;
    if (!read_batch_limit(draft, "limit_train_batches", 1, &trainer->limit_train_batches))
        return false;
    if (!read_batch_limit(draft, "limit_val_batches", 0, &trainer->limit_val_batches))
        return false;

    cv_yaml *section = cv_yaml_get(draft->tree, "trainer");
    const cv_yaml *max_time = cv_args_get(section, "max_time");
    if (!read_time_limit(max_time, &trainer->max_time, draft->err))
        return false;

    if (max_time || cv_args_get(section, "max_steps"))
        return true;
    return cv_config_draft_default(draft, section, "max_epochs", "1");
}

static void fill_fields(cv_config *config, const cv_yaml *tree)
{
    /* A field keeps its value if its key is absent. */
    cv_trainer_config *trainer = &config->trainer;
    trainer->max_epochs = CV_UNLIMITED;
    trainer->max_steps = CV_UNLIMITED;
    config->model.strict = true;
    cv_args_fill(tree, config);

    trainer->ranks.is_auto = trainer->ranks.value == 0;
    trainer->threads.is_auto = trainer->threads.value == 0;
    trainer->slices.is_auto = trainer->slices.value == 0;

    const cv_batch_limit *val_limit = &trainer->limit_val_batches;
    bool validation_is_off = val_limit->kind == CV_BATCH_COUNT && val_limit->count == 0;
    config->validates = config->data.splits[CV_VAL] && !validation_is_off;

    config->early_stopping.is_on = cv_args_get(tree, "early_stopping") != NULL;
    config->ema.is_on = cv_args_get(tree, "ema") != NULL;
    config->data.section = cv_args_get(tree, "data");
    config->tree = tree;
}

static bool check_kernels(const cv_config *config, cv_error *err)
{
    const cv_trainer_config *trainer = &config->trainer;
    if (trainer->kernels != CV_OWN_KERNELS || (trainer->precision == CV_PRECISION_FP32 && trainer->deterministic))
        return true;

    const char *setting = trainer->deterministic ? "precision: tf32" : "deterministic: false";
    return cv_yaml_refuse(
        cv_yaml_get(cv_yaml_get(config->tree, "trainer"), "kernels"), err,
        "kernels: portable calls none of NVIDIA's libraries, and '%s' concerns only those; drop one of the two",
        setting);
}

const cv_config *cv_config_load(cv_arena *arena, const cv_written_spec *written, cv_error *err)
{
    cv_config *config = cv_arena_alloc(arena, 1, sizeof *config, err);
    if (!config)
        return NULL;
    if (!amend(arena, written, err))
        return NULL;

    cv_yaml *tree = cv_args_resolve(arena, written->root, cv_spec_args, "the spec", err);
    if (!tree)
        return NULL;
    if (!spell_out_layers(arena, tree, err))
        return NULL;

    cv_config_draft draft = {
        .config = config,
        .tree = tree,
        .is_stored = written->is_stored,
        .arena = arena,
        .err = err,
    };
    if (!settle_length(&draft))
        return NULL;
    if (!cv_data_resolve(arena, cv_yaml_get(tree, "data"), err))
        return NULL;

    if (!cv_config_resolve_networks(&draft, written->read_stored_spec))
        return NULL;

    fill_fields(config, tree);
    if (!check_kernels(config, err))
        return NULL;
    if (!cv_config_resolve_phases(&draft))
        return NULL;
    if (!cv_config_resolve_columns(&draft))
        return NULL;
    return config;
}
