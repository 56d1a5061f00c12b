/* cvtrain predict: checks that the model, the input and the output suit each other, and launches the ranks. */
#include "base/os/file.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "predict/inputs.h"
#include "predict/job.h"
#include "predict/new_data.h"
#include "predict/predictions.h"
#include "run/setup/constants.h"
#include "run/setup/feed.h"
#include "run/setup/splits.h"
#include "run/setup/start.h"

#include <stdio.h>

static bool check_output_is_not_read(const char *output, const char *checkpoint, const cv_split *split, cv_error *err)
{
    bool is_read = cv_file_is_same(output, checkpoint);
    for (const cv_source *source = split->sources; source < split->sources + CV_MAX_SOURCES; source++)
        for (int i = 0; !is_read && i < source->file_count; i++)
            is_read = cv_file_is_same(output, source->paths[i]);

    if (is_read)
        return cv_refuse(err, "%s is a file to read; write to another", output);
    return true;
}

/* A model that cannot be recorded has probably been given samples of the wrong type. */
static void describe_inputs(const cv_predict_inputs *inputs, cv_error *err)
{
    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        const cv_sample_part *part = &inputs->samples.parts[i];
        bool is_first_and_given = i == CV_X && inputs->source_of[i] != CV_NOT_GIVEN;
        if (is_first_and_given || part->replaces_entry)
            cv_error_append(err, "; %s has %s samples of shape %s", i == CV_X ? "the input" : part->name,
                            cv_dtype_name(part->dtype), cv_shape_text(part->shape).text);
    }
}

/* `*output` gets the type of one sample's prediction. */
static bool check_model(const cv_site *site, cv_experiment *e, const cv_predict_inputs *inputs, cv_type *output,
                        cv_error *err)
{
    bool ok = false;
    cv_store store = {0};
    cv_network_source source = {.config = e->config, .constants = cv_experiment_constants(e), .store = &store};
    cv_network *network = cv_network_create(&source, &inputs->samples, CV_EVALUATING, err);
    if (!network || (cv_site_is_lead(site) && !cv_start_check_part(e, &store, err))) {
        describe_inputs(inputs, err);
        goto done;
    }

    cv_value found = cv_network_find(network, e->shown_layer, err);
    if (!found)
        goto done;
    *output = *found;
    ok = cv_predict_inputs_check(inputs, network, found, err);

done:
    cv_network_free(network);
    cv_store_close(&store);
    return ok;
}

static bool check(const cv_invocation *invocation, cv_experiment *e, const char *path, cv_error *err)
{
    if (!check_output_is_not_read(path, invocation->operands[0], &e->splits[CV_TEST], err))
        return false;

    cv_split_feed feed;
    if (!cv_split_feed_describe(&feed, e, CV_TEST, CV_EVALUATING, err))
        return false;
    cv_predict_inputs inputs;
    if (!cv_predict_inputs_arrange(&inputs, e, &feed.samples, err))
        return false;

    cv_type output;
    if (!check_model(invocation->site, e, &inputs, &output, err))
        return false;

    cv_predictions unopened;
    return cv_predictions_choose(&unopened, path, e, &output, err);
}

static json_t *predict(const cv_invocation *invocation, cv_experiment *e, const char *path, cv_error *err)
{
    e->shown_layer = cv_option_value(invocation, "layer");
    if (!cv_ranks_choose_device(invocation->site, e, err))
        return NULL;
    if (!cv_experiment_open_data(e, 1u << CV_TEST, err))
        return NULL;
    if (!check(invocation, e, path, err))
        return NULL;

    json_t *arguments = json_pack("{s:s, s:s?, s:O?, s:I}", "output", path, "layer", e->shown_layer, "classes",
                                  e->classes, "label_offset", (json_int_t)e->label_offset);
    if (e->input_types)
        json_object_set(arguments, "inputs", e->input_types);
    return cv_ranks_launch(invocation, e, arguments, err);
}

static void print_outcome(json_t *result)
{
    printf("wrote %s: %lld samples\n", cv_result_text(result, "output"), cv_result_integer(result, "samples"));
}

static int run_predict(const cv_invocation *invocation, cv_error *err)
{
    const char *output = cv_option_value(invocation, "output");
    if (!output) {
        cv_refuse(err, "predict needs --input FILE and --output OUT; see `cvtrain predict --help`");
        return CV_COMMAND_ERROR;
    }

    cv_new_data data = {.input = cv_option_value(invocation, "input"), .words = invocation->overrides};
    if (!cv_option_whole_number(invocation, "samples", INT32_MAX, &data.samples, err))
        return CV_COMMAND_ERROR;

    cv_experiment *e = cv_predict_load(invocation->operands[0], &data, err);
    if (!e)
        return CV_COMMAND_ERROR;

    json_t *result = predict(invocation, e, output, err);
    cv_experiment_free(e);
    return cv_print_result(invocation, result, print_outcome);
}

const cv_command cv_command_predict = {
    .name = "predict",
    .summary = "Apply a model to new data.",
    .details = "The training source's options hold unless replaced, and the spec's transforms apply.\n"
               "A further named input is given as NAME=FILE, and its options as NAME.key=value.\n"
               "Only the inputs that the output reads are needed. NAME=FILE may also replace a named entry.",
    .operand = "CHECKPOINT",
    .takes_checkpoints = true,
    .keys = CV_SOURCE_KEYS,
    .options =
        {
            {"input", "FILE", .help = "A data file, or a glob in quotes."},
            {"samples", "N", .help = "In place of any file, for a model that reads none, such as a generator."},
            {"output", "OUT", .help = ".npy for the outputs, .csv for classes, or .png for the class map of a scene."},
            {"layer", "NAME", .help = "Take the output of this layer or block."},
            CV_RANK_OPTIONS,
        },
    .run = run_predict,
    .job = cv_predict_job,
};
