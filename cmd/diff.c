#include "command.h"

static int run_diff(const cv_invocation *call, cv_site *site, cv_error *err)
{
    bool are_equal = false;
    return !cv_diff(call->files[0], call->files[1], stdout, &are_equal, err) ? -1 : are_equal ? CV_OK : CV_FAILED;
}

const cv_command cv_command_diff = {
    .name = "diff",
    .operand = "CHECKPOINT",
    .second_operand = "OTHER",
    .summary = "Show which tensors and spec keys differ between two checkpoints.",
    .details = "It exits with 0 if all the tensors are equal, and with 1 if not.",
    .keys = CV_NO_KEYS,
    .run = run_diff,
};
