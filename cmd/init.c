#include "command.h"

#include <unistd.h>

static int run_init(const cv_invocation *call, cv_site *site, cv_error *err)
{
    char *text = cv_starter_spec(call->file, cv_invocation_get(call, "y"), call->overrides, err);
    const char *output = cv_invocation_get(call, "output");
    if (!output && isatty(STDOUT_FILENO))
        output = "spec.yaml";
    bool ok = text && (!output || !cv_file_exists(output) ||
                       cv_refuse(err, "%s is there already; choose another --output", output));
    if (ok && !output)
        fputs(text, stdout);
    ok = ok && (!output || cv_file_replace(output, &(cv_bytes){text, strlen(text)}, 1, err));
    if (ok && output)
        cv_log("wrote %s; to train it: cvtrain fit %s", output, output);
    free(text);
    return ok ? CV_OK : -1;
}

const cv_command cv_command_init = {
    .name = "init",
    .operand = "DATAFILE",
    .summary = "Write a commented spec that trains on a data file.",
    .details = "It guesses what is x and what is y, so read what it writes.",
    .keys = CV_SOURCE_KEYS,
    .options = {{"y", "FILE", NULL, "The targets, if they are in another file."},
                {"output", "FILE", NULL, "If left out: spec.yaml, or standard output if that is redirected."},
                CV_QUIET_OPTION},
    .run = run_init,
};
