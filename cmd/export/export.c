/* cvtrain export: to ONNX, or as a state dict, by the output's ending. */
#include "cli/endings.h"
#include "cli/guard.h"
#include "cli/invocation.h"
#include "export/inputs.h"
#include "export/onnx/onnx.h"
#include "export/state_dict.h"

/* The model is recorded once as it is, which shows the types of its entries, and then with inputs in their place. */
static cv_network *record_for_inputs(cv_inference *inference, cv_export_inputs *inputs, cv_error *err)
{
    cv_rows types[CV_MAX_SOURCES] = {0};
    for (int i = 0; i < inference->input_count; i++)
        types[i].type = inputs->items[i].type;
    const cv_variant *whole = cv_inference_prepare(inference, types, err);
    if (!whole)
        return NULL;

    cv_samples samples = whole->network->samples;
    cv_sample_part *part = &samples.parts[CV_Y + 1];
    for (cv_export_input *entry = inputs->items + inference->input_count; entry < inputs->items + inputs->count;
         entry++) {
        cv_value own = cv_network_find(whole->network, entry->name, err);
        if (!own)
            return NULL;
        cv_export_input_complete(entry, own->dtype, own->shape);

        while (part->exists)
            part++;
        *part = (cv_sample_part){.exists = true, .name = entry->name, .replaces_entry = true};
        part->dtype = entry->type.dtype;
        part->shape = entry->type.shape;
    }
    return cv_context_record(&inference->session->context, &samples, CV_EVALUATING, err);
}

static bool check_entries_are_read(const cv_network *network, cv_value output, cv_error *err)
{
    cv_needs needs;
    if (!cv_network_find_needs(network, output, &needs, err))
        return false;

    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        const cv_sample_part *part = &network->samples.parts[i];
        if (part->replaces_entry && !needs.reads[i])
            return cv_refuse(err, "--from: '%s' is no entry of model.layers that the output reads", part->name);
    }
    return true;
}

static bool write_onnx(const cv_invocation *invocation, cv_inference *inference, cv_error *err)
{
    cv_export_inputs inputs = {0};
    if (!cv_export_inputs_settle(&inputs, invocation, inference, err))
        return false;
    cv_network *network = record_for_inputs(inference, &inputs, err);
    if (!network)
        return false;

    const cv_experiment *e = inference->e;
    cv_onnx_source source = {
        .context = &inference->session->context,
        .network = network,
        .output = cv_network_find(network, e->shown_layer, err),
        .classes = e->classes,
    };
    bool ok = source.output && check_entries_are_read(network, source.output, err);
    ok = ok && cv_export_onnx(&source, invocation->operands[1], err);

    cv_network_free(network);
    return ok;
}

static bool export_onnx(const cv_invocation *invocation, cv_error *err)
{
    cv_experiment *e = cv_experiment_load_model(invocation->operands[0], (cv_overrides){0}, err);
    if (!e)
        return false;
    e->shown_layer = cv_option_value(invocation, "layer");

    cv_inference *inference = cv_inference_create(e, 1, err);
    bool ok = inference && write_onnx(invocation, inference, err);

    cv_inference_free(inference);
    cv_experiment_free(e);
    return ok;
}

static bool export_tensors(const cv_invocation *invocation, cv_error *err)
{
    for (const cv_option *option = invocation->command->options; option->name; option++)
        if (cv_option_is_given(invocation, option->name))
            return cv_refuse(err, "--%s is for an .onnx file; %s would get all the model's tensors", option->name,
                             invocation->operands[1]);
    return cv_export_state_dict(invocation->operands[0], invocation->operands[1], err);
}

static bool check_output(const char *checkpoint, const char *path, cv_error *err)
{
    cv_guard guard = {.checkpoint = checkpoint};
    bool replaces_nothing = cv_guard_check(&guard, path, err);
    cv_guard_close(&guard);
    if (!replaces_nothing)
        return false;

    if (cv_check_ending("export", path, (const char *[]){".onnx", ".safetensors", NULL}, err))
        return true;
    if (cv_ends_with_any(path, (const char *[]){".pt", ".pth", ".ckpt", NULL}))
        cv_error_append(err, "; torch.load could not read it, so use .safetensors and safetensors.torch.load_file");
    return false;
}

static int run_export(const cv_invocation *invocation, cv_error *err)
{
    if (!check_output(invocation->operands[0], invocation->operands[1], err))
        return CV_COMMAND_ERROR;

    bool is_onnx = cv_ends_with(invocation->operands[1], ".onnx");
    bool ok = is_onnx ? export_onnx(invocation, err) : export_tensors(invocation, err);
    return ok ? CV_OK : CV_COMMAND_ERROR;
}

const cv_command cv_command_export = {
    .name = "export",
    .summary = "Write the model for ONNX runtimes, or its tensors alone for PyTorch.",
    .details = "OUT.onnx has the transforms inside, and takes any batch size. A complex tensor has a last axis of 2.\n"
               "OUT.safetensors is ready for a strict load_state_dict: each batch norm gets a num_batches_tracked.",
    .operand = "CHECKPOINT",
    .second_operand = "OUT",
    .takes_checkpoints = true,
    .keys = CV_NO_KEYS,
    .options =
        {
            {"layer", "NAME", .help = "For ONNX: end at the output of this layer or block."},
            {"from", "NAMES", .help = "For ONNX: make inputs of these entries of model.layers."},
            {"shape", "SHAPE", .help = "For ONNX: another shape of sample, as in 2,64,64 or 'kspace=8,64,64 mask=64'."},
        },
    .run = run_export,
};
