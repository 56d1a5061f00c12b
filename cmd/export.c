/* cvtrain export. */
#include "cli/command.h"
#include "export/state_dict.h"

static int run_export(const cv_invocation *invocation, cv_error *err)
{
    if (!cv_export_state_dict(invocation->operands[0], invocation->operands[1], err))
        return CV_COMMAND_ERROR;
    return CV_OK;
}

const cv_command cv_command_export = {
    .name = "export",
    .summary = "Write the model's tensors alone, for PyTorch.",
    .details = "They are ready for a strict load_state_dict: each batch norm also gets a num_batches_tracked.",
    .operand = "CHECKPOINT",
    .second_operand = "OUT.safetensors",
    .takes_checkpoints = true,
    .keys = CV_NO_KEYS,
    .run = run_export,
};
