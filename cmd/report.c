#include "command.h"

static int run_report(const cv_invocation *call, cv_site *site, cv_error *err)
{
    const char *output = cv_invocation_get(call, "output");
    char *beside = call->file_count == 1 ? cv_format(err, "%s/report.html", call->file) : NULL;
    if (!output)
        output = beside ? beside : "report.html";
    bool ok = cv_report(site, call->files, call->file_count, output, !cv_invocation_get(call, "no-eval"), err);
    if (ok)
        puts(output);
    free(beside);
    return ok ? CV_OK : -1;
}

const cv_command cv_command_report = {
    .name = "report",
    .operand = "DIR",
    .operand_repeats = true,
    .summary = "Write one HTML page about one or several runs.",
    .details =
        "The page needs no network. Each run's best checkpoint is run on its validation data, if that can be found.",
    .keys = CV_NO_KEYS,
    .options = {{"output", "FILE", NULL, "report.html if left out; for one run, in its folder."},
                {"no-eval", NULL, NULL, "Use the logs alone, and run no model."},
                CV_QUIET_OPTION},
    .run = run_report,
};
