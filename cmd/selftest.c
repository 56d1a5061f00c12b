#include "command.h"

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Leaves the line open. */
static void print_verdict(const json_t *check)
{
    const json_t *error = json_object_get(check, "error");
    printf("%-4s %-28s ", json_is_true(json_object_get(check, "passed")) ? "ok" : "FAIL", text_at(check, "name"));
    printf(json_is_null(error) ? "not finite" : "%.3f of the allowed error", json_number_value(error));
}

static void print_checks(json_t *result)
{
    size_t index, number;
    const char *name;
    json_t *item, *value;
    json_array_foreach (json_object_get(result, "workers"), index, item) {
        printf("rank %zu: %s, %s (%s), transport %s;", index, text_at(item, "device"), text_at(item, "processor"),
               text_at(item, "instruction_set"), text_at(item, "transport"));
        json_object_foreach (json_object_get(item, "libraries"), name, value)
            printf(" %s %s", name, json_string_value(value));
        putchar('\n');
    }

    puts("each primitive:");
    json_array_foreach (json_object_get(result, "primitives"), index, item) {
        print_verdict(item);
        printf(" in %lld calls\n", json_integer_value(json_object_get(item, "calls")));
    }

    puts("whole runs:");
    json_array_foreach (json_object_get(result, "cases"), index, item) {
        print_verdict(item);
        printf(" (%s); its bits %s\n", text_at(item, "worst"),
               json_is_true(json_object_get(item, "repeats")) ? "repeat" : "do not repeat");
        json_array_foreach (json_object_get(item, "engines"), number, value)
            printf("       %s\n", json_string_value(value));
    }
    puts(json_is_true(json_object_get(result, "passed")) ? "the self-test passed" : "the self-test FAILED");
}

static int run_selftest(const cv_invocation *call, cv_site *site, cv_error *err)
{
    json_t *result = cv_selftest(site, cv_invocation_get(call, "case"), call->overrides, err);
    bool has_failed = json_is_false(json_object_get(result, "passed"));
    int status = cv_report_result(call, site, result, print_checks);
    return has_failed ? CV_FAILED : status;
}

const cv_command cv_command_selftest = {
    .name = "selftest",
    .summary = "Check this machine's back end and transport against the plain CPU code.",
    .details = "It trains small networks that between them use every primitive. It compares the result of each call,\n"
               "and then the weights of two whole runs.",
    .operand_is_optional = true,
    .has_ranks = true,
    .options = {{"case", "N", NULL, "Only this network, counted from 1."}, CV_RANK_OPTIONS},
    .run = run_selftest,
};
