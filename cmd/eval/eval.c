/* cvtrain eval: the loss, the samples and each metric of a model on one split. */
#include "base/log.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "cli/split_choice.h"
#include "eval/job.h"
#include "eval/leaks.h"

/* For a split that an override has given, and for a test split that may have been meant. */
static void note_unused_splits(const cv_invocation *invocation, const cv_config *config, cv_split_id scored)
{
    cv_split_id owner = cv_split_owner_in(config, scored);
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

static json_t *evaluate(const cv_invocation *invocation, cv_experiment *e, cv_error *err)
{
    const char *name = cv_option_value(invocation, "split");
    cv_split_id split = CV_VAL;
    if (!cv_split_find(e->config, name ? name : "val", &split, err))
        return NULL;

    if (!cv_ranks_choose_device(invocation->site, e, err))
        return NULL;
    if (!cv_split_open_checked(invocation->site, e, split, err))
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
