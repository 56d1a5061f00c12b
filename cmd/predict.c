#include "command.h"

static void print_result(json_t *result)
{
    printf("wrote %s: %lld samples\n", json_string_value(json_object_get(result, "output")),
           json_integer_value(json_object_get(result, "samples")));
}

static int run_predict(const cv_invocation *call, cv_site *site, cv_error *err)
{
    cv_predict_options options = {cv_invocation_get(call, "input"), cv_invocation_get(call, "output"),
                                  cv_invocation_get(call, "layer")};
    if (!options.input || !options.output) {
        cv_refuse(err, "predict needs --input FILE and --output OUT; see `cvtrain predict --help`");
        return -1;
    }
    return cv_report_result(call, site, cv_predict(site, call->file, &options, call->overrides, err), print_result);
}

const cv_command cv_command_predict = {
    .name = "predict",
    .operand = "CHECKPOINT",
    .summary = "Apply a model to new data.",
    .details = "The training source's options hold unless replaced, and the spec's transforms apply.\n"
               "A further named input is given as NAME=FILE, and its options as NAME.key=value.",
    .keys = CV_SOURCE_KEYS,
    .has_ranks = true,
    .options = {{"input", "FILE", NULL, "A data file, or a glob in quotes."},
                {"output", "OUT", NULL,
                 ".npy for the outputs, .csv for classes, or .png for the class map of a scene."},
                {"layer", "NAME", NULL, "Take the output of this layer or block."},
                CV_RANK_OPTIONS},
    .run = run_predict,
};
