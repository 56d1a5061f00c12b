/* Trains each network on the ranks' back end and transport, and on the portable CPU code alone, and compares them: each
 * primitive by itself, and then the weights after an epoch. Unless NVIDIA's libraries are called, the primitives must
 * agree exactly, and longer runs must have the digests that are on record. */
#include "selftest/job.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "ops/registry.h"
#include "selftest/cases.h"
#include "selftest/records.h"
#include "selftest/trial.h"

#include <stdlib.h>

typedef struct {
    cv_worker *worker;
    cv_worker *reference;
    cv_worker *comparison;
    cv_primitive_error *errors; /* by duty */
    double tolerance;           /* of a whole run */
    bool has_own_arithmetic;    /* no library is called, so all bits must be the CPU's */
    json_t *cases;
} selftest;

/* This goes first, since a failure here names the primitive. */
static bool compare_primitives(const selftest *test, cv_experiment *e, cv_error *err)
{
    cv_trial trial = {0};
    bool ok = cv_trial_run(&trial, e, cv_rank_of(test->comparison), 1, err);
    cv_trial_close(&trial);
    return ok;
}

enum { FIRST, REPEAT, REFERENCE, TRIALS };

static json_t *judge_trials(const selftest *test, const char *name, const cv_trial trials[TRIALS])
{
    cv_trial_error worst = cv_trial_worst_error(&trials[FIRST], &trials[REFERENCE], test->tolerance);
    bool repeats = cv_trials_have_same_bits(&trials[FIRST], &trials[REPEAT]);
    bool must_repeat = cv_worker_backend(test->worker)->deterministic;
    bool passed = worst.share <= 1 && (repeats || !must_repeat);

    return json_pack("{s:s, s:b, s:o, s:s, s:b, s:o}", "name", name, "passed", passed, "error",
                     cv_json_number(worst.share), "worst", worst.where, "repeats", repeats, "engines",
                     cv_session_engines_json(trials[FIRST].session));
}

static bool compare_runs(const selftest *test, cv_experiment *e, const char *name, cv_error *err)
{
    cv_trial trials[TRIALS] = {0};
    bool ok = true;
    for (int i = 0; ok && i < TRIALS; i++)
        ok = cv_trial_run(&trials[i], e, cv_rank_of(i == REFERENCE ? test->reference : test->worker), 1, err);

    if (ok && json_array_append_new(test->cases, judge_trials(test, name, trials)) != 0)
        ok = cv_fail(err, "out of memory");

    for (int i = 0; i < TRIALS; i++)
        cv_trial_close(&trials[i]);
    return ok;
}

static bool run_case(const selftest *test, int index, cv_error *err)
{
    const char *name = cv_selftest_case_name(index);
    cv_experiment *e = cv_selftest_open_case(index, (cv_overrides){0}, err);
    bool ok = e && compare_primitives(test, e, err) && compare_runs(test, e, name, err);
    cv_experiment_free(e);

    if (!ok)
        cv_error_prefix(err, "case %d (%s)", index + 1, name);
    return ok;
}

static bool run_all_cases(const selftest *test, cv_error *err)
{
    for (int index = 0; index < cv_selftest_case_count(); index++)
        if (!run_case(test, index, err))
            return false;

    for (int duty = 0; duty < cv_duty_count(); duty++)
        if (test->errors[duty].calls == 0)
            return cv_fail(err, "the self-test has no case for the primitive %s", cv_duty_name(duty).text);
    return true;
}

static json_t *judge_primitives(const selftest *test)
{
    /* One call must be ten times as close as a whole run. */
    double tolerance = test->tolerance / 10;

    json_t *list = json_array();
    for (int duty = 0; duty < cv_duty_count(); duty++) {
        const cv_primitive_error *error = &test->errors[duty];
        if (error->calls == 0)
            continue;
        const bool passed = error->worst <= (test->has_own_arithmetic ? 0 : tolerance);
        json_array_append_new(list, json_pack("{s:s, s:b, s:o, s:I}", "name", cv_duty_name(duty).text, "passed", passed,
                                              "error", cv_json_number(error->worst / tolerance), "calls",
                                              (json_int_t)error->calls));
    }
    return list;
}

static bool all_passed(const json_t *checks)
{
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (!cv_result_flag(json_array_get(checks, i), "passed"))
            return false;
    return true;
}

/* `only` is a case counted from 1, or 0 for all. */
static json_t *run(selftest *test, int only, cv_error *err)
{
    test->errors = cv_alloc(cv_duty_count(), sizeof *test->errors, err);
    if (!test->errors)
        return NULL;
    test->reference = cv_worker_create_reference(err);
    if (!test->reference)
        return NULL;
    test->comparison = cv_worker_create_comparison(test->worker, test->errors, err);
    if (!test->comparison)
        return NULL;

    bool ok = only ? run_case(test, only - 1, err) : run_all_cases(test, err);
    if (!ok)
        return NULL;

    json_t *records = test->has_own_arithmetic ? cv_selftest_check_records(test->worker, only, err) : json_array();
    if (!records)
        return NULL;

    json_t *primitives = judge_primitives(test);
    bool passed = all_passed(test->cases) && all_passed(primitives) && all_passed(records);
    return json_pack("{s:b, s:O, s:O, s:o, s:o}", "passed", passed, "workers", cv_worker_reports(test->worker), "cases",
                     test->cases, "primitives", primitives, "records", records);
}

json_t *cv_selftest_job(cv_worker *worker, cv_experiment *e, const json_t *arguments, cv_error *err)
{
    /* These networks are too small for `kernels: auto` to give any call to a library. */
    const bool is_on_cpu = cv_equal(cv_worker_backend(worker)->device, "cpu");
    selftest test = {
        .worker = worker,
        .has_own_arithmetic = is_on_cpu || e->config->trainer.kernels != CV_LIBRARY_KERNELS,
        .tolerance = e->config->trainer.precision == CV_PRECISION_TF32 ? 0.1 : 1e-3,
        .cases = json_array(),
    };
    json_t *result = run(&test, (int)cv_result_integer(arguments, "case"), err);

    json_decref(test.cases);
    cv_worker_free_reference(test.comparison);
    cv_worker_free_reference(test.reference);
    free(test.errors);
    return result;
}
