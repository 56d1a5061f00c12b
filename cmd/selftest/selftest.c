/* cvtrain selftest: small networks that use every primitive, on the ranks and on the portable CPU code. */
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "selftest/cases.h"
#include "selftest/job.h"

#include <stdio.h>

static void print_worker(size_t rank, const json_t *worker)
{
    printf("rank %zu: %s, %s (%s), transport %s;", rank, cv_result_text(worker, "device"),
           cv_result_text(worker, "processor"), cv_result_text(worker, "instruction_set"),
           cv_result_text(worker, "transport"));

    const char *library;
    json_t *version;
    json_object_foreach (json_object_get(worker, "libraries"), library, version)
        printf(" %s %s", library, json_string_value(version));
    putchar('\n');
}

/* Leaves the line open. */
static void print_verdict(const json_t *check)
{
    printf("%-4s %-28s ", cv_result_flag(check, "passed") ? "ok" : "FAIL", cv_result_text(check, "name"));

    const json_t *error = json_object_get(check, "error");
    if (json_is_null(error))
        printf("not finite");
    else
        printf("%.3f of the allowed error", json_number_value(error));
}

static void print_primitive(const json_t *check)
{
    print_verdict(check);
    printf(" in %lld calls\n", cv_result_integer(check, "calls"));
}

static void print_case(const json_t *check)
{
    print_verdict(check);
    printf(" (%s); its bits %s\n", cv_result_text(check, "worst"),
           cv_result_flag(check, "repeats") ? "repeat" : "do not repeat");

    const json_t *engines = json_object_get(check, "engines");
    for (size_t i = 0; i < json_array_size(engines); i++)
        printf("       %s\n", json_string_value(json_array_get(engines, i)));
}

static void print_record(const json_t *check)
{
    bool passed = cv_result_flag(check, "passed");
    printf("%-4s %-28s %s, %s\n", passed ? "ok" : "FAIL", cv_result_text(check, "name"),
           cv_result_text(check, "digest"), passed ? "as on record" : "which is not the digest on record");
}

static void print_checks(json_t *result)
{
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(result, "workers"), index, item)
        print_worker(index, item);

    puts("each primitive:");
    json_array_foreach (json_object_get(result, "primitives"), index, item)
        print_primitive(item);

    puts("whole runs:");
    json_array_foreach (json_object_get(result, "cases"), index, item)
        print_case(item);

    json_t *records = json_object_get(result, "records");
    if (json_array_size(records) > 0)
        puts("the same bytes as any other machine:");
    json_array_foreach (records, index, item)
        print_record(item);

    puts(cv_result_flag(result, "passed") ? "the self-test passed" : "the self-test FAILED");
}

/* {"passed", "workers", "cases", "primitives", "records"} */
static json_t *run_checks(const cv_invocation *invocation, cv_error *err)
{
    int64_t only = 0;
    if (!cv_option_whole_number(invocation, "case", cv_selftest_case_count(), &only, err))
        return NULL;

    /* The ranks open each case themselves. The first one is sent, to carry the overrides of `trainer`. */
    cv_experiment *e = cv_selftest_open_case(0, invocation->overrides, err);
    if (!e)
        return NULL;

    json_t *result = NULL;
    if (cv_ranks_choose_device(invocation->site, e, err))
        result = cv_ranks_launch(invocation, e, json_pack("{s:i}", "case", (int)only), err);
    cv_experiment_free(e);
    return result;
}

static int run_selftest(const cv_invocation *invocation, cv_error *err)
{
    json_t *result = run_checks(invocation, err);
    bool has_failed = json_is_false(json_object_get(result, "passed"));
    int status = cv_print_result(invocation, result, print_checks);
    return has_failed ? CV_FAILED : status;
}

const cv_command cv_command_selftest = {
    .name = "selftest",
    .summary = "Check this machine's back end and transport against the plain CPU code and recorded results.",
    .details = "It trains small networks that between them use every primitive. It compares the result of each call,\n"
               "and then the weights of two whole runs. Runs of 20 steps must also have the digests on record,\n"
               "on a GPU too, unless trainer.kernels=libraries is given.",
    .options =
        {
            {"case", "N", .help = "Only this network, counted from 1."},
            CV_RANK_OPTIONS,
        },
    .run = run_selftest,
    .job = cv_selftest_job,
};
