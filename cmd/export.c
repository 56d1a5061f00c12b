/* cvtrain export. */
#include "base/spelling.h"
#include "cli/invocation.h"
#include "export/onnx/onnx.h"
#include "export/state_dict.h"
#include "run/inference.h"
#include "run/setup/feed.h"
#include "run/setup/splits.h"

#include <ctype.h>
#include <stdlib.h>

/* --shape and --from */

static bool skip_prefix(const char **text, const char *prefix)
{
    if (!cv_starts_with(*text, prefix))
        return false;
    *text += strlen(prefix);
    return true;
}

/* Such as 2,64,64. An empty text is a shape with no axes. */
static bool parse_lengths(const char *text, cv_shape *shape)
{
    *shape = (cv_shape){0};
    while (*text) {
        if (shape->ndim > 0 && !skip_prefix(&text, ","))
            return false;
        if (!isdigit((unsigned char)*text) || shape->ndim == CV_MAX_AXES)
            return false;

        char *end;
        int64_t length = strtoll(text, &end, 10);
        if (length < 1 || length > CV_MAX_ELEMENTS)
            return false;
        shape->dim[shape->ndim++] = length;
        text = end;
    }
    return true;
}

/* An input that the ONNX file may have: one of the model's, or an entry that --from names. */
typedef struct {
    const char *name;
    bool has_dtype, has_shape;
    cv_type type;
} file_input;

/* The first are those that the inference takes, in its order. */
typedef struct {
    file_input items[CV_MAX_SOURCES];
    int count;
} file_inputs;

/* With no name, it is the first. */
static file_input *find_input(file_inputs *inputs, const char *name)
{
    for (int i = 0; i < inputs->count; i++)
        if (!name || cv_equal(name, inputs->items[i].name))
            return &inputs->items[i];
    return NULL;
}

static bool refuse_input(const file_inputs *inputs, const char *name, cv_error *err)
{
    if (inputs->count == 0)
        return cv_refuse(err, "--shape: the output reads no input");

    cv_spelling spelling = {.word = name};
    for (int i = 0; i < inputs->count; i++)
        cv_spelling_offer(&spelling, inputs->items[i].name);
    cv_refuse(err, "--shape: the output reads no input '%s'", name);
    cv_spelling_explain(&spelling, err);
    return false;
}

/* [NAME=][real:|complex:]LENGTHS */
static bool read_shape(const cv_inference *inference, file_inputs *inputs, char *word, cv_error *err)
{
    const char *name = strchr(word, '=') ? strsep(&word, "=") : NULL;
    file_input *input = find_input(inputs, name);
    if (!input)
        return refuse_input(inputs, name, err);

    const char *lengths = word;
    if (skip_prefix(&lengths, "real:"))
        input->type.dtype = CV_F32;
    else if (skip_prefix(&lengths, "complex:"))
        input->type.dtype = CV_C64;
    input->has_dtype |= lengths != word;
    input->has_shape = true;

    if (!*word || !parse_lengths(lengths, &input->type.shape))
        return cv_refuse(err, "--shape needs up to %d lengths above 0, as in 2,64,64 or NAME=2,64,64, not '%s'",
                         CV_MAX_AXES, word);
    return true;
}

static bool read_entry(const cv_inference *inference, file_inputs *inputs, char *name, cv_error *err)
{
    int parts = inputs->count - inference->input_count;
    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        const cv_sample_part *part = &inference->samples.parts[i];
        if (part->exists && cv_equal(name, part->name))
            return cv_refuse(err, "--from: '%s' is an input already", name);
        parts += part->exists || i == CV_Y;
    }
    if (parts == CV_MAX_SOURCES)
        return cv_refuse(err, "--from: a model can have at most %d inputs", CV_MAX_SOURCES - 1);

    if (!find_input(inputs, name))
        inputs->items[inputs->count++] = (file_input){.name = name};
    return true;
}

typedef bool word_reader(const cv_inference *inference, file_inputs *inputs, char *word, cv_error *err);

/* The words of an option, which may be NULL, are parted by spaces. They last as long as the experiment. */
static bool read_words(const cv_inference *inference, const char *option, word_reader *read, file_inputs *inputs,
                       cv_error *err)
{
    char *rest = cv_arena_format(&inference->e->arena, err, "%s", option ? option : "");
    if (!rest)
        return false;

    while (rest) {
        char *word = strsep(&rest, " ");
        if (*word && !read(inference, inputs, word, err))
            return false;
    }
    return true;
}

/* What the options leave open */

static void complete(file_input *input, cv_dtype dtype, cv_shape shape)
{
    if (!input->has_dtype)
        input->type.dtype = dtype;
    if (!input->has_shape)
        input->type.shape = shape;
    input->has_dtype = true;
    input->has_shape = true;
}

static void complete_from_samples(const cv_inference *inference, const cv_samples *samples, file_inputs *inputs)
{
    for (int i = 0; i < inference->input_count; i++) {
        const cv_sample_part *part = &samples->parts[inference->inputs[i]];
        complete(&inputs->items[i], part->dtype, part->shape);
    }
}

/* A checkpoint of format 1 does not have its inputs' types, but its data may still be where it was. */
static bool complete_from_data(const cv_inference *inference, file_inputs *inputs, cv_error *err)
{
    cv_split_feed feed;
    cv_experiment *e = cv_experiment_load(inference->e->checkpoint, (cv_overrides){0}, err);
    bool ok = e && cv_experiment_open_data(e, 1u << CV_TRAIN, err);
    ok = ok && cv_split_feed_describe(&feed, e, CV_TRAIN, CV_EVALUATING, err);
    if (ok)
        complete_from_samples(inference, &feed.samples, inputs);

    cv_experiment_free(e);
    return ok;
}

static bool complete_from_training(const cv_inference *inference, file_inputs *inputs, cv_error *err)
{
    if (inference->knows_types)
        complete_from_samples(inference, &inference->samples, inputs);

    for (int i = 0; i < inference->input_count; i++) {
        const char *name = inputs->items[i].name;
        if (inputs->items[i].has_dtype || complete_from_data(inference, inputs, err))
            continue;

        cv_error_prefix(err,
                        "give the type of one sample of '%s', as in --shape %s=complex:2,64,64 or --shape %s=real:128; "
                        "the checkpoint is too old to have it, and its data cannot be opened",
                        name, name, name);
        return false;
    }
    return true;
}

/* Exporting */

static bool settle_inputs(const cv_invocation *invocation, const cv_inference *inference, file_inputs *inputs,
                          cv_error *err)
{
    for (int i = 0; i < inference->input_count; i++)
        inputs->items[inputs->count++] = (file_input){.name = cv_inference_input_name(inference, i)};

    if (!read_words(inference, cv_option_value(invocation, "from"), read_entry, inputs, err))
        return false;
    if (!read_words(inference, cv_option_value(invocation, "shape"), read_shape, inputs, err))
        return false;
    return complete_from_training(inference, inputs, err);
}

/* The model is recorded once as it is, which shows the types of its entries, and then with inputs in their place. */
static cv_network *record_for_inputs(cv_inference *inference, file_inputs *inputs, cv_error *err)
{
    cv_rows types[CV_MAX_SOURCES] = {0};
    for (int i = 0; i < inference->input_count; i++)
        types[i].type = inputs->items[i].type;
    const cv_variant *whole = cv_inference_prepare(inference, types, err);
    if (!whole)
        return NULL;

    cv_samples samples = whole->network->samples;
    cv_sample_part *part = &samples.parts[CV_Y + 1];
    for (file_input *entry = inputs->items + inference->input_count; entry < inputs->items + inputs->count; entry++) {
        cv_value own = cv_network_find(whole->network, entry->name, err);
        if (!own)
            return NULL;
        complete(entry, own->dtype, own->shape);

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
    file_inputs inputs = {0};
    if (!settle_inputs(invocation, inference, &inputs, err))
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

static int run_export(const cv_invocation *invocation, cv_error *err)
{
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
