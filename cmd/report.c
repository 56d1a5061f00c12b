/* cvtrain report: runs checkpoints on one rank of the CPU, and has lib/report write the page. */
#include "report/report.h"
#include "cli/endings.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "eval/test_split.h"
#include "report/findings/layers.h"
#include "report/findings/outputs.h"
#include "run/setup/splits.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static cv_split_id split_to_show(const cv_config *config)
{
    if (config->data.splits[CV_VAL])
        return CV_VAL;
    if (config->data.splits[CV_TEST])
        return CV_TEST;
    return CV_TRAIN;
}

static json_t *examine_experiment(const cv_invocation *invocation, cv_experiment *e, bool describes_layers,
                                  cv_error *err)
{
    cv_split_id split = split_to_show(e->config);
    if (!cv_experiment_open_data(e, 1u << split, err))
        return NULL;
    json_t *arguments = json_pack("{s:i, s:b}", "split", split, "describes_layers", describes_layers);
    json_t *findings = cv_ranks_launch_on(invocation, e, arguments, 1, 0, err);
    if (!findings)
        return NULL;

    size_t cells = json_array_size(json_object_get(findings, "confusion"));
    int64_t classes = llround(sqrt((double)cells));
    json_object_set_new(findings, "classes", cv_experiment_class_names(e, classes));
    return findings;
}

static const cv_override on_the_cpu[] = {{"trainer.device", "cpu"}, {"trainer.precision", "fp32"}};

/* For this and the next, the context is the invocation. */
static bool test(const void *context, cv_history *run, cv_error *err)
{
    const cv_invocation *invocation = context;
    return cv_measure_test_split(invocation->site, run, (cv_overrides){on_the_cpu, CV_COUNT(on_the_cpu)}, err);
}

static json_t *examine(const void *context, const char *checkpoint, bool describes_layers, cv_error *err)
{
    cv_experiment *e = cv_experiment_load(checkpoint, (cv_overrides){on_the_cpu, CV_COUNT(on_the_cpu)}, err);
    if (!e)
        return NULL;

    json_t *findings = examine_experiment(context, e, describes_layers, err);
    cv_experiment_free(e);
    return findings;
}

/* For the caller to free. */
static char *choose_output(const cv_invocation *invocation, cv_error *err)
{
    if (cv_option_is_given(invocation, "output"))
        return cv_format(err, "%s", cv_option_value(invocation, "output"));
    if (invocation->operand_count == 1)
        return cv_format(err, "%s/report.html", invocation->operands[0]);
    return cv_format(err, "report.html");
}

static int run_report(const cv_invocation *invocation, cv_error *err)
{
    const char *given = cv_option_value(invocation, "output");
    if (given && !cv_check_ending("report", given, (const char *[]){".html", ".htm", NULL}, err))
        return CV_COMMAND_ERROR;
    char *output = choose_output(invocation, err);
    if (!output)
        return CV_COMMAND_ERROR;

    cv_examiner examiner = {.examine = examine, .test = test, .context = invocation};
    bool evaluates = !cv_option_is_given(invocation, "no-eval");
    bool ok = cv_report(invocation->operands, invocation->operand_count, output, evaluates ? &examiner : NULL, err);
    if (ok)
        puts(output);

    free(output);
    return ok ? CV_OK : CV_COMMAND_ERROR;
}

/* On the one rank: the findings of report/report.h, but for the "classes". */
static json_t *examine_job(cv_worker *worker, cv_experiment *e, const json_t *arguments, cv_error *err)
{
    cv_split_id split = (cv_split_id)cv_result_integer(arguments, "split");
    json_t *layers = NULL;
    if (cv_result_flag(arguments, "describes_layers")) {
        layers = cv_describe_layers(e, cv_rank_of(worker), split, err);
        if (!layers)
            return NULL;
    }

    json_t *findings = json_pack("{s:s, s:o*}", "split", cv_split_names[split], "layers", layers);
    if (!cv_describe_outputs(findings, e, cv_rank_of(worker), split, err)) {
        json_decref(findings);
        return NULL;
    }
    return findings;
}

const cv_command cv_command_report = {
    .name = "report",
    .summary = "Write one HTML page about a run, several runs or a sweep.",
    .details = "It leads with their table, to copy as LaTeX, Markdown or CSV, and needs no network.\n"
               "The best checkpoints are run on their data, if that can be found.",
    .operand = "DIR",
    .operand_repeats = true,
    .keys = CV_NO_KEYS,
    .options =
        {
            {"output", "FILE", .help = "report.html if left out; for one DIR, in that folder."},
            {"no-eval", .help = "Use the logs alone, and run no model."},
            CV_QUIET_OPTION,
        },
    .run = run_report,
    .job = examine_job,
    .ignores_launcher = true,
};
