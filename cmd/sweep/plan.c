#include "sweep/plan.h"

#include "base/log.h"
#include "cli/invocation.h"
#include "launch/launcher.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_JOBS = 1024 };

/* Where there are several specs, this is the first of the swept keys. */
static const char spec_key[] = "spec";

/* A run's experiment */

static const char *swept_value(const cv_sweep_plan *plan, int run, const char *key)
{
    for (int i = 0; i < plan->sweep.key_count; i++)
        if (cv_equal(plan->sweep.keys[i].key, key))
            return cv_sweep_value(&plan->sweep, run, i);
    return NULL;
}

cv_experiment *cv_sweep_plan_load(const cv_sweep_plan *plan, int run, int threads, cv_error *err)
{
    const cv_invocation *invocation = plan->invocation;
    int count = invocation->overrides.count;
    cv_override *overrides = cv_alloc(count + 1, sizeof *overrides, err);
    if (!overrides)
        return NULL;

    for (int i = 0; i < count; i++) {
        overrides[i] = plan->fixed[i];
        if (!overrides[i].value)
            overrides[i].value = swept_value(plan, run, overrides[i].key);
    }

    char thread_count[16];
    snprintf(thread_count, sizeof thread_count, "%d", threads);
    if (threads > 0)
        overrides[count++] = (cv_override){.key = "trainer.threads", .value = thread_count};

    const char *spec = invocation->operand_count > 1 ? swept_value(plan, run, spec_key) : invocation->operands[0];
    cv_experiment *e = cv_experiment_load(spec, (cv_overrides){overrides, count}, err);
    free(overrides);
    return e;
}

void cv_sweep_plan_blame(const cv_sweep_plan *plan, int run, cv_error *err)
{
    if (plan->sweep.key_count == 0)
        return;

    cv_error words = {.message = "with"};
    for (int i = 0; i < plan->sweep.key_count; i++)
        cv_error_append(&words, " %s=%.80s", plan->sweep.keys[i].key, cv_sweep_value(&plan->sweep, run, i));
    cv_error_prefix(err, "%s", words.message);
}

/* The grid */

/* The later of the two would overrule the other, and so make equal runs look different. */
static bool check_stands_alone(cv_overrides overrides, int swept, cv_error *err)
{
    const char *key = overrides.items[swept].key;
    for (int i = 0; i < overrides.count; i++) {
        const char *other = overrides.items[i].key;
        bool replaces_whole = i > swept && cv_starts_with(key, other) && key[strlen(other)] == '.';
        if (i != swept && (cv_equal(key, other) || replaces_whole))
            return cv_refuse(err, "%s is swept, but %s= sets it too", key, other);
    }
    return true;
}

static bool add_override(cv_sweep_plan *plan, int index, cv_error *err)
{
    cv_overrides overrides = plan->invocation->overrides;
    const cv_override *written = &overrides.items[index];
    cv_swept_key swept;
    if (!cv_swept_key_parse(&swept, written->key, written->value, &plan->arena, err))
        return false;

    plan->fixed[index] = *written;
    if (swept.count == 1)
        return true;

    plan->fixed[index].value = NULL;
    return check_stands_alone(overrides, index, err) && cv_sweep_add(&plan->sweep, swept, err);
}

static bool make_grid(cv_sweep_plan *plan, cv_error *err)
{
    const cv_invocation *invocation = plan->invocation;
    cv_swept_key specs = {.key = spec_key, .values = invocation->operands, .count = invocation->operand_count};
    if (specs.count > 1 && !cv_sweep_add(&plan->sweep, specs, err))
        return false;

    plan->fixed = cv_arena_alloc(&plan->arena, invocation->overrides.count, sizeof *plan->fixed, err);
    if (!plan->fixed)
        return false;
    for (int i = 0; i < invocation->overrides.count; i++)
        if (!add_override(plan, i, err))
            return false;

    plan->study.is_a_sweep = true;
    return cv_study_add_sweep(&plan->study, &plan->sweep, plan->folder, err);
}

static bool load_specs(cv_sweep_plan *plan, cv_error *err)
{
    for (int run = 0; run < plan->study.run_count; run++) {
        cv_experiment *e = cv_sweep_plan_load(plan, run, 0, err);
        if (!e) {
            cv_sweep_plan_blame(plan, run, err);
            return false;
        }
        plan->trainers[run] = e->config->trainer;
        cv_experiment_free(e);
    }
    return true;
}

/* The specs' warnings come later, when each is shown only once. */
static bool check_specs(cv_sweep_plan *plan, cv_error *err)
{
    plan->trainers = cv_arena_alloc(&plan->arena, plan->study.run_count, sizeof *plan->trainers, err);
    if (!plan->trainers)
        return false;

    bool was_muted = cv_log_is_muted();
    cv_log_mute(true);
    bool ok = load_specs(plan, err);
    cv_log_mute(was_muted);
    return ok;
}

/* The work of this process */

static bool choose_runs(cv_sweep_plan *plan, cv_error *err)
{
    int count = plan->study.run_count;
    plan->chosen = cv_arena_alloc(&plan->arena, count, sizeof(int), err);
    if (!plan->chosen)
        return false;

    const char *index = cv_option_value(plan->invocation, "index");
    if (!index) {
        for (int run = 0; run < count; run++)
            plan->chosen[plan->chosen_count++] = run;
        return true;
    }

    char *end;
    long run = strtol(index, &end, 10);
    if (*end || run < 0 || run >= count)
        return cv_refuse(err, "the sweep has %d runs, so --index must be from 0 to %d, not '%s'", count, count - 1,
                         index);
    plan->chosen[plan->chosen_count++] = (int)run;
    return true;
}

static bool count_jobs(cv_sweep_plan *plan, cv_error *err)
{
    int64_t jobs = 1;
    if (!cv_option_whole_number(plan->invocation, "jobs", MOST_JOBS, &jobs, err))
        return false;
    plan->jobs = (int)cv_min(jobs, plan->chosen_count);

    bool may_use_gpus = false;
    for (int run = 0; run < plan->study.run_count; run++)
        may_use_gpus = may_use_gpus || plan->trainers[run].device != CV_DEVICE_CPU;

    cv_error ignored;
    if (plan->jobs > 1 && may_use_gpus)
        plan->gpus = cv_site_count_gpus(plan->invocation->site, false, &ignored);
    return true;
}

static bool check_no_launcher(cv_error *err)
{
    int ranks = 0;
    if (!cv_launcher_count_ranks(&ranks, err))
        return false;
    if (ranks > 1)
        return cv_refuse(err,
                         "a launcher started %d copies of this sweep; on one host use --jobs, and on a cluster give "
                         "each task of an array its own --index",
                         ranks);
    return true;
}

bool cv_sweep_plan_make(cv_sweep_plan *plan, const cv_invocation *invocation, cv_error *err)
{
    plan->invocation = invocation;
    plan->folder = cv_option_value(invocation, "out");
    plan->resumes = cv_option_is_given(invocation, "resume");
    if (!plan->folder)
        return cv_refuse(err, "sweep needs --out DIR, the folder for its runs and its table");
    if (!check_no_launcher(err))
        return false;

    if (!make_grid(plan, err))
        return false;
    if (!choose_runs(plan, err))
        return false;
    if (!check_specs(plan, err))
        return false;
    return count_jobs(plan, err);
}

void cv_sweep_plan_close(cv_sweep_plan *plan)
{
    cv_study_close(&plan->study);
    cv_arena_free(&plan->arena);
}
