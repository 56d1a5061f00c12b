#include "command.h"

static int run_inspect(const cv_invocation *call, cv_site *site, cv_error *err)
{
    return cv_inspect(call->file, call->overrides, stdout, err) ? CV_OK : -1;
}

const cv_command cv_command_inspect = {
    .name = "inspect",
    .operand = "FILE",
    .summary = "Show what is in a spec, a checkpoint or a data file.",
    .details = "For a spec: each layer's output, parameters and FLOPs.\n"
               "For a data file: its arrays, and a data entry to paste. A raw file needs dtype=cf32_le or the like.",
    .run = run_inspect,
};
