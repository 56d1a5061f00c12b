/* cvtrain predict: checks that the model, the input and the output suit each other, and launches the ranks. */
#include "base/os/file.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "predict/job.h"
#include "predict/new_data.h"
#include "predict/predictions.h"
#include "run/setup/dry_run.h"
#include "run/setup/start.h"

#include <stdio.h>

static bool check_output_is_not_read(const char *output, const char *checkpoint, const cv_source *x, cv_error *err)
{
    bool is_read = cv_file_is_same(output, checkpoint);
    for (int i = 0; !is_read && i < x->file_count; i++)
        is_read = cv_file_is_same(output, x->paths[i]);

    if (is_read)
        return cv_refuse(err, "%s is a file to read; write to another", output);
    return true;
}

/* `*output` gets the type of one sample's prediction. */
static bool check_model(const cv_site *site, cv_experiment *e, cv_type *output, cv_error *err)
{
    cv_dry_run *dry = cv_dry_run_create(e, CV_TEST, CV_DRY_FORWARD, err);
    if (!dry)
        return false;

    cv_value found = cv_network_find(dry->network, e->shown_layer, err);
    bool ok = found != NULL;
    if (ok)
        *output = *found;
    if (ok && cv_site_is_lead(site))
        ok = cv_start_check(e, &dry->store, err);

    cv_dry_run_free(dry);
    return ok;
}

static bool check(const cv_invocation *invocation, cv_experiment *e, const char *path, cv_error *err)
{
    const cv_source *x = &e->splits[CV_TEST].sources[CV_X];
    if (!check_output_is_not_read(path, invocation->operands[0], x, err))
        return false;

    cv_type output;
    if (!check_model(invocation->site, e, &output, err)) {
        cv_error_append(err, "; the input has %s samples of shape %s", x->is_complex ? "complex" : "real",
                        cv_shape_text(x->shape).text);
        return false;
    }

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
    return cv_ranks_launch(invocation, e, arguments, err);
}

static void print_outcome(json_t *result)
{
    printf("wrote %s: %lld samples\n", cv_result_text(result, "output"), cv_result_integer(result, "samples"));
}

static int run_predict(const cv_invocation *invocation, cv_error *err)
{
    const char *input = cv_option_value(invocation, "input");
    const char *output = cv_option_value(invocation, "output");
    if (!input || !output) {
        cv_refuse(err, "predict needs --input FILE and --output OUT; see `cvtrain predict --help`");
        return CV_COMMAND_ERROR;
    }

    cv_experiment *e = cv_predict_load(invocation->operands[0], input, invocation->overrides, err);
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
               "A further named input is given as NAME=FILE, and its options as NAME.key=value.",
    .operand = "CHECKPOINT",
    .takes_checkpoints = true,
    .keys = CV_SOURCE_KEYS,
    .options =
        {
            {"input", "FILE", .help = "A data file, or a glob in quotes."},
            {"output", "OUT", .help = ".npy for the outputs, .csv for classes, or .png for the class map of a scene."},
            {"layer", "NAME", .help = "Take the output of this layer or block."},
            CV_RANK_OPTIONS,
        },
    .run = run_predict,
    .job = cv_predict_job,
};
