/* cvtrain eval: the loss, the samples and each metric of a model on one split. */
#include "base/spelling.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "eval/job.h"
#include "run/setup/dry_run.h"
#include "run/setup/start.h"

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

static bool open_split(cv_experiment *e, cv_split_id split, cv_error *err)
{
    if (cv_experiment_open_data(e, 1u << split, err))
        return true;

    if (e->checkpoint)
        cv_error_append(err, "; if the data has moved, say where with an override such as data.%s.x=PATH",
                        cv_split_names[split]);
    return false;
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
