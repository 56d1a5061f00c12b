#include "command.h"

static int run_export(const cv_invocation *call, cv_site *site, cv_error *err)
{
    return cv_export(call->files[0], call->files[1], err) ? CV_OK : -1;
}

const cv_command cv_command_export = {
    .name = "export",
    .operand = "CHECKPOINT",
    .second_operand = "OUT.safetensors",
    .summary = "Write the model's tensors alone, for PyTorch.",
    .details = "They are ready for a strict load_state_dict: each batch norm also gets a num_batches_tracked.",
    .keys = CV_NO_KEYS,
    .run = run_export,
};
