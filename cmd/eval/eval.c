/* cvtrain eval: the loss, the samples and each metric of a model on one split. */
#include "base/log.h"
#include "base/spelling.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "eval/job.h"
#include "eval/leaks.h"
#include "run/setup/dry_run.h"
#include "run/setup/splits.h"
#include "run/setup/start.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool find_split(const cv_config *config, const char *name, cv_split_id *split, cv_error *err)
{
    cv_spelling spelling = {.word = name};
    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        if (!config->data.splits[id])
            continue;

        if (cv_equal(name, cv_split_names[id])) {
            *split = id;
            return true;
        }
        cv_spelling_offer(&spelling, cv_split_names[id]);
    }
    return cv_refuse(err, "the spec has no '%s' split; --split can be: %s", name, spelling.choices);
}

/* Such as `data.train.x.files=PATH`, for each part of a split that names files. */
static void append_overrides_of_files(const cv_yaml *node, const char *key, cv_error *err)
{
    for (int i = 0; node->kind == CV_MAP && i < node->count; i++) {
        cv_short_text inner;
        snprintf(inner.text, sizeof inner.text, "%.120s.%.60s", key, node->keys[i]->text);
        if (node->items[i]->kind != CV_MAP && cv_equal(node->keys[i]->text, "files"))
            cv_error_append(err, " %s=PATH", inner.text);
        else
            append_overrides_of_files(node->items[i], inner.text, err);
    }
}

static cv_split_id owner_of(const cv_config *config, cv_split_id split)
{
    cv_split_spec specs[CV_SPLIT_COUNT];
    cv_split_specs_read(config->data.section, specs);
    return cv_split_owner(specs, split);
}

static bool open_split(cv_experiment *e, cv_split_id split, cv_error *err)
{
    if (cv_experiment_open_data(e, 1u << split, err))
        return true;

    bool is_missing = strstr(err->message, strerror(ENOENT)) || strstr(err->message, "no file matches");
    if (!e->checkpoint || !is_missing)
        return false;

    cv_split_id owner = owner_of(e->config, split);
    cv_short_text key;
    snprintf(key.text, sizeof key.text, "data.%s", cv_split_names[owner]);
    cv_error_append(err, "; if the data has moved, say where with");
    append_overrides_of_files(e->config->data.splits[owner], key.text, err);
    return false;
}

/* For a split that an override has given, and for a test split that may have been meant. */
static void note_unused_splits(const cv_invocation *invocation, const cv_config *config, cv_split_id scored)
{
    cv_split_id owner = owner_of(config, scored);
    for (cv_split_id split = 0; split < CV_SPLIT_COUNT; split++) {
        if (split == scored || split == owner || !config->data.splits[split])
            continue;

        bool is_given = split == CV_TEST && !cv_option_is_given(invocation, "split");
        for (int i = 0; i < invocation->overrides.count; i++)
            is_given = is_given || cv_override_is_of_split(&invocation->overrides.items[i], split);
        if (is_given)
            cv_log("note: this scores %s, and not data.%s; for that, add --split %s", cv_split_names[scored],
                   cv_split_names[split], cv_split_names[split]);
    }
}

static bool check_model(const cv_site *site, cv_experiment *e, cv_split_id split, cv_error *err)
{
    cv_dry_run *dry = cv_dry_run_create(e, split, CV_DRY_EVALUATION, err);
    if (!dry)
        return false;

    bool weights_fit = true;
    if (cv_site_is_lead(site))
        weights_fit = cv_start_check(e, &dry->store, err);
    bool measures_data = cv_dry_run_measures(dry);
    cv_dry_run_free(dry);
    if (!weights_fit)
        return false;

    /* What `normalize` measures is in a checkpoint. A spec has to measure it first, on the training split. */
    if (measures_data && !e->checkpoint && e->config->data.splits[CV_TRAIN])
        return cv_experiment_open_data(e, 1u << split | 1u << CV_TRAIN, err);
    return true;
}

static json_t *evaluate(const cv_invocation *invocation, cv_experiment *e, cv_error *err)
{
    const char *name = cv_option_value(invocation, "split");
    cv_split_id split = CV_VAL;
    if (!find_split(e->config, name ? name : "val", &split, err))
        return NULL;

    if (!cv_ranks_choose_device(invocation->site, e, err))
        return NULL;
    if (!open_split(e, split, err))
        return NULL;
    if (!check_model(invocation->site, e, split, err))
        return NULL;

    note_unused_splits(invocation, e->config, split);
    cv_warn_of_leaks(e, split, invocation->overrides);
    return cv_ranks_launch(invocation, e, json_pack("{s:i}", "split", split), err);
}

static int run_eval(const cv_invocation *invocation, cv_error *err)
{
    cv_experiment *e = cv_experiment_load(invocation->operands[0], invocation->overrides, err);
    if (!e)
        return CV_COMMAND_ERROR;

    json_t *metrics = evaluate(invocation, e, err);
    cv_experiment_free(e);
    return cv_print_result(invocation, metrics, cv_print_metrics);
}

const cv_command cv_command_eval = {
    .name = "eval",
    .summary = "Measure the loss and metrics of a checkpoint.",
    .details = "It uses the spec stored in the checkpoint, and finds the data through the config.yaml beside it.\n"
               "Given a spec in place of a checkpoint, it measures the starting weights.",
    .operand = "CHECKPOINT",
    .takes_checkpoints = true,
    .options =
        {
            {"split", "NAME", .choices = "train val test", .help = "train, val or test; val if left out."},
            CV_RANK_OPTIONS,
        },
    .run = run_eval,
    .job = cv_eval_job,
};
