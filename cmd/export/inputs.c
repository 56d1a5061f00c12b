#include "export/inputs.h"

#include "base/spelling.h"
#include "cli/invocation.h"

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

/* With no name, it is the first. */
static cv_export_input *find_input(cv_export_inputs *inputs, const char *name)
{
    for (int i = 0; i < inputs->count; i++)
        if (!name || cv_equal(name, inputs->items[i].name))
            return &inputs->items[i];
    return NULL;
}

static bool refuse_input(const cv_export_inputs *inputs, const char *name, cv_error *err)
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
static bool read_shape(const cv_inference *inference, cv_export_inputs *inputs, char *word, cv_error *err)
{
    const char *name = strchr(word, '=') ? strsep(&word, "=") : NULL;
    cv_export_input *input = find_input(inputs, name);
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

static bool read_entry(const cv_inference *inference, cv_export_inputs *inputs, char *name, cv_error *err)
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
        inputs->items[inputs->count++] = (cv_export_input){.name = name};
    return true;
}

typedef bool word_reader(const cv_inference *inference, cv_export_inputs *inputs, char *word, cv_error *err);

/* The words of an option, which may be NULL, are parted by spaces. They last as long as the experiment. */
static bool read_words(const cv_inference *inference, const char *option, word_reader *read, cv_export_inputs *inputs,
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

void cv_export_input_complete(cv_export_input *input, cv_dtype dtype, cv_shape shape)
{
    if (!input->has_dtype)
        input->type.dtype = dtype;
    if (!input->has_shape)
        input->type.shape = shape;
    input->has_dtype = true;
    input->has_shape = true;
}

static bool complete_from_training(const cv_inference *inference, cv_export_inputs *inputs, cv_error *err)
{
    const char *untyped = NULL;
    for (int i = inference->input_count - 1; i >= 0; i--)
        if (!inputs->items[i].has_dtype)
            untyped = inputs->items[i].name;
    if (!untyped && !inference->knows_types)
        return true;

    cv_type trained[CV_MAX_SOURCES];
    if (!cv_inference_trained_types(inference, trained, err)) {
        cv_error_prefix(err,
                        "give the type of one sample of '%s', as in --shape %s=complex:2,64,64 or --shape %s=real:128",
                        untyped, untyped, untyped);
        return false;
    }

    for (int i = 0; i < inference->input_count; i++)
        cv_export_input_complete(&inputs->items[i], trained[i].dtype, trained[i].shape);
    return true;
}

bool cv_export_inputs_settle(cv_export_inputs *inputs, const cv_invocation *invocation, const cv_inference *inference,
                             cv_error *err)
{
    for (int i = 0; i < inference->input_count; i++)
        inputs->items[inputs->count++] = (cv_export_input){.name = cv_inference_input_name(inference, i)};

    if (!read_words(inference, cv_option_value(invocation, "from"), read_entry, inputs, err))
        return false;
    if (!read_words(inference, cv_option_value(invocation, "shape"), read_shape, inputs, err))
        return false;
    return complete_from_training(inference, inputs, err);
}
