#include "command.h"

static int run_eval(const cv_invocation *call, cv_site *site, cv_error *err)
{
    const char *split = cv_invocation_get(call, "split");
    cv_experiment *experiment = cv_experiment_load(call->file, call->overrides, err);
    json_t *figures = experiment ? cv_eval(site, experiment, split ? split : "val", err) : NULL;
    cv_experiment_free(experiment);
    return cv_report_result(call, site, figures, cv_print_figures);
}

const cv_command cv_command_eval = {
    .name = "eval",
    .operand = "CHECKPOINT",
    .summary = "Measure the loss and metrics of a checkpoint.",
    .details = "It uses the spec stored in the checkpoint, and finds the data through the config.yaml beside it.\n"
               "Given a spec in place of a checkpoint, it measures the starting weights.",
    .has_ranks = true,
    .options = {{"split", "NAME", NULL, "train, val or test; val if left out."}, CV_RANK_OPTIONS},
    .run = run_eval,
};
