#include "command.h"

static void print_summary(json_t *summary)
{
    const char *status = json_string_value(json_object_get(summary, "status"));
    bool is_early = strcmp(status, "early_stopped") == 0;
    json_t *figures = json_object_get(summary, "metrics");
    json_int_t epochs = json_integer_value(json_object_get(summary, "epochs")),
               steps = json_integer_value(json_object_get(summary, "steps"));
    printf("%s after %lld epoch%s and %lld step%s; the run is in %s\n", is_early ? "stopped early" : status, epochs,
           epochs == 1 ? "" : "s", steps, steps == 1 ? "" : "s", json_string_value(json_object_get(summary, "folder")));
    if (json_object_get(summary, "signal")) {
        printf("to go on, run the same command with --resume\n");
        return;
    }
    static const char *const bookkeeping[] = {"epoch", "step", "lr", "train_samples", "val_samples", "seconds"};
    for (int i = 0; i < CV_COUNT(bookkeeping); i++)
        json_object_del(figures, bookkeeping[i]);
    cv_print_figures(figures);
}

static int run_fit(const cv_invocation *call, cv_site *site, cv_error *err)
{
    cv_fit_options options = {cv_invocation_get(call, "out"), cv_invocation_get(call, "resume") != NULL,
                              cv_invocation_get(call, "resume-from")};
    cv_experiment *experiment = cv_experiment_load(call->file, call->overrides, err);
    json_t *summary = experiment ? cv_fit(site, experiment, &options, err) : NULL;
    cv_experiment_free(experiment);
    return cv_report_result(call, site, summary, print_summary);
}

const cv_command cv_command_fit = {
    .name = "fit",
    .operand = "SPEC",
    .summary = "Train the model of a YAML spec.",
    .details = "The checkpoint is the same, byte for byte, on any number of ranks and threads.\n"
               "Ctrl-C, SIGTERM, SIGHUP, SIGUSR1 and SIGUSR2 finish the step and save.\n"
               "A second Ctrl-C stops at once.",
    .has_ranks = true,
    .options =
        {
            {"out", "DIR", NULL, "The run folder; a new runs/NAME/N if left out."},
            {"resume", NULL, NULL, "Go on from the folder's last checkpoint, or start if it has none."},
            {"resume-from", "CHECKPOINT", NULL, "Go on from this checkpoint."},
            CV_RANK_OPTIONS,
        },
    .run = run_fit,
};
