/* cvtrain predict: checks that the model, the input and the output suit each other, and launches the ranks. */
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "cli/split_choice.h"
#include "predict/inputs.h"
#include "predict/job.h"
#include "predict/new_data.h"
#include "predict/output/predictions.h"
#include "predict/stream.h"
#include "run/setup/constants.h"
#include "run/setup/splits.h"
#include "run/setup/start.h"

#include <signal.h>
#include <stdio.h>

/* Checking the model against the output */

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

    if (inputs->samples.parts[CV_X].shape.ndim == 0)
        cv_error_append(err, "; if it is a recording, add window=N");
}

static bool check_output(const cv_destination *destination, const cv_predict_inputs *inputs, const cv_network *network,
                         cv_error *err)
{
    cv_value output = cv_network_find(network, destination->e->shown_layer, err);
    if (!output || !cv_predict_inputs_check(inputs, network, output, err))
        return false;
    return cv_predictions_check(destination, output, network->model.restored_target, err);
}

static bool check_model(const cv_site *site, cv_experiment *e, cv_split_id split, const cv_destination *destination,
                        cv_error *err)
{
    cv_split_feed feed;
    cv_predict_inputs inputs;
    if (!cv_predict_feed_describe(&feed, e, split, err) || !cv_predict_inputs_arrange(&inputs, e, &feed.samples, err))
        return false;

    cv_store store = {0};
    cv_network_source source = {.config = e->config, .constants = cv_experiment_constants(e), .store = &store};
    cv_network *network = cv_network_create(&source, &inputs.samples, CV_EVALUATING, err);

    bool ok = network && (!cv_site_is_lead(site) || cv_start_check_part(e, &store, err));
    if (ok)
        ok = check_output(destination, &inputs, network, err);
    else
        describe_inputs(&inputs, err);

    cv_network_free(network);
    cv_store_close(&store);
    return ok;
}

static bool check_paths(const char *checkpoint, const cv_destination *destination, cv_error *err)
{
    cv_guard guard = {.checkpoint = checkpoint};
    bool ok = true;
    for (int index = 0; index <= CV_GROUP; index++) {
        const cv_source *source = &destination->split->sources[index];
        for (int file = 0; ok && file < source->file_count; file++)
            ok = cv_guard_add_input(&guard, source->paths[file], err);
    }

    ok = ok && cv_destination_check_paths(destination, &guard, err);
    cv_guard_close(&guard);
    return ok;
}

/* The three kinds of input */

static cv_destination destination_of(const cv_invocation *invocation, const cv_experiment *e, cv_split_id split)
{
    const char *path = cv_option_value(invocation, "output");
    const cv_split *samples = &e->splits[split];
    return (cv_destination){
        .path = path,
        .e = e,
        .split = samples,
        .joins = cv_option_is_given(invocation, "join") || cv_ends_with(path, ".png"),
        .has_labels = samples->sources[CV_Y].exists || samples->target_is_input,
    };
}

/* The split is open. */
static json_t *launch(const cv_invocation *invocation, cv_experiment *e, cv_split_id split,
                      const cv_destination *destination, cv_error *err)
{
    if (!check_model(invocation->site, e, split, destination, err))
        return NULL;
    if (!check_paths(invocation->operands[0], destination, err))
        return NULL;

    /* clang-format off */
    json_t *arguments = json_pack("{s:s, s:b, s:b, s:i, s:s?, s:O*, s:I, s:O*}",
                                  "output", destination->path,
                                  "joins", destination->joins,
                                  "has_labels", destination->has_labels,
                                  "split", split,
                                  "layer", e->shown_layer,
                                  "classes", e->classes,
                                  "label_offset", (json_int_t)e->label_offset,
                                  "inputs", e->input_types);
    /* clang-format on */
    json_t *outcome = cv_ranks_launch(invocation, e, arguments, err);

    /* A rank that was killed has left its file unfinished. */
    if (!outcome)
        cv_files_remove_unfinished(destination->path);
    return outcome;
}

static json_t *predict_files(const cv_invocation *invocation, cv_experiment *e, cv_error *err)
{
    cv_destination destination = destination_of(invocation, e, CV_TEST);
    e->covers_edges = destination.joins;
    if (!cv_ranks_choose_device(invocation->site, e, err))
        return NULL;
    if (!cv_experiment_open_data(e, 1u << CV_TEST, err)) {
        cv_predict_blame_training(e, invocation->overrides, err);
        return NULL;
    }
    return launch(invocation, e, CV_TEST, &destination, err);
}

static json_t *predict_split(const cv_invocation *invocation, cv_experiment *e, cv_error *err)
{
    cv_split_id split;
    if (!cv_split_find(e->config, cv_option_value(invocation, "split"), &split, err))
        return NULL;
    if (!cv_ranks_choose_device(invocation->site, e, err))
        return NULL;
    if (!cv_split_open_checked(invocation->site, e, split, err))
        return NULL;

    /* The split has all the inputs that the model was trained on. */
    json_decref(e->input_types);
    e->input_types = NULL;

    cv_destination destination = destination_of(invocation, e, split);
    return launch(invocation, e, split, &destination, err);
}

static json_t *predict_stream(const cv_invocation *invocation, cv_experiment *e, cv_error *err)
{
    if (!cv_ranks_check_lone_cpu(invocation, "a stream", err))
        return NULL;

    cv_destination destination = destination_of(invocation, e, CV_TEST);
    return cv_predict_stream(e, &destination, err);
}

/* The command */

static bool check_options(const cv_invocation *invocation, cv_error *err)
{
    const char *output = cv_option_value(invocation, "output");
    if (!output)
        return cv_refuse(err, "predict needs --input FILE and --output OUT; see `cvtrain predict --help`");
    if (!cv_form_check_ending(output, err))
        return false;
    if (cv_path_is_a_stream(output) && cv_option_is_given(invocation, "json"))
        return cv_refuse(err, "--output - and --json would both write to standard output; drop one");
    if (!cv_option_is_given(invocation, "split"))
        return true;

    if (cv_option_is_given(invocation, "input") || cv_option_is_given(invocation, "samples"))
        return cv_refuse(err, "--split takes the place of --input and --samples; give only one of them");
    if (cv_option_is_given(invocation, "join") || cv_ends_with(output, ".png"))
        return cv_refuse(err, "a split may have only parts of a recording or a scene; to join the outputs or to map "
                              "them, give its files as --input");
    return true;
}

static cv_experiment *load(const cv_invocation *invocation, cv_error *err)
{
    const char *checkpoint = invocation->operands[0];
    if (cv_option_is_given(invocation, "split"))
        return cv_experiment_load(checkpoint, invocation->overrides, err);

    cv_new_data data = {
        .input = cv_option_value(invocation, "input"),
        .words = invocation->overrides,
        .may_differ_in_shape = cv_path_has_stem(cv_option_value(invocation, "output")),
    };
    if (!cv_option_whole_number(invocation, "samples", INT32_MAX, &data.samples, err))
        return NULL;
    return cv_predict_load(checkpoint, &data, err);
}

static json_t *predict(const cv_invocation *invocation, cv_experiment *e, cv_error *err)
{
    e->shown_layer = cv_option_value(invocation, "layer");
    if (cv_option_is_given(invocation, "split"))
        return predict_split(invocation, e, err);
    if (cv_path_is_a_stream(cv_option_value(invocation, "input")))
        return predict_stream(invocation, e, err);
    return predict_files(invocation, e, err);
}

static void print_outcome(json_t *result)
{
    const char *output = cv_result_text(result, "output");
    if (cv_path_is_a_stream(output))
        return;

    json_int_t files = cv_result_integer(result, "files");
    printf("wrote %s: %lld samples", output, cv_result_integer(result, "samples"));
    if (cv_path_has_stem(output))
        printf(", in %lld file%s", files, files == 1 ? "" : "s");
    putchar('\n');
}

static int run_predict(const cv_invocation *invocation, cv_error *err)
{
    if (!check_options(invocation, err))
        return CV_COMMAND_ERROR;
    cv_experiment *e = load(invocation, err);
    if (!e)
        return CV_COMMAND_ERROR;

    json_t *result = predict(invocation, e, err);
    cv_experiment_free(e);

    /* A reader such as `head` has had all that it wanted. */
    if (!result && err->status == CV_SIGNALLED + SIGPIPE)
        return CV_OK;
    return cv_print_result(invocation, result, print_outcome);
}

const cv_command cv_command_predict = {
    .name = "predict",
    .summary = "Apply a model to new data, a stream or a split.",
    .details = "The training source's options hold unless replaced, and the spec's transforms apply.\n"
               "A further named input is given as NAME=FILE, and its options as NAME.key=value.\n"
               "Only the inputs that the output reads are needed. NAME=FILE may also replace a named entry.\n"
               "An output ends in .npy, .h5, .mat, .wav, .cf32, .f32 or .csv, or for the class map of a scene .png.",
    .operand = "CHECKPOINT",
    .takes_checkpoints = true,
    .keys = CV_SOURCE_KEYS,
    .options =
        {
            {"input", "FILE", .help = "A data file, a glob in quotes, or - for raw samples of a dtype=TYPE."},
            {"split", "NAME", .choices = "train val test", .help = "In place of a file: a split, with its labels."},
            {"samples", "N", .help = "In place of any file, for a model that reads none, such as a generator."},
            {"output", "OUT", .help = "A file; one for each input, as in 'out/{stem}.wav'; or - for a stream."},
            {"join", .help = "Put windows or tiles back into one recording or scene."},
            {"layer", "NAME", .help = "Take the output of this layer or block."},
            CV_RANK_OPTIONS,
        },
    .run = run_predict,
    .job = cv_predict_job,
};
