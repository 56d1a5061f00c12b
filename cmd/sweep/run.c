#include "sweep/run.h"

#include "base/log.h"
#include "base/os/machine.h"
#include "cli/output.h"
#include "eval/test_split.h"
#include "fit/checks.h"
#include "fit/fit.h"
#include "launch/gpus.h"
#include "study/json.h"

/* Checking */

static bool check_experiment(const cv_sweep_plan *plan, cv_experiment *e, const char *folder, cv_error *err)
{
    cv_dry_run *dry = cv_fit_check(plan->invocation->site, e, err);
    if (!dry)
        return false;

    bool ok = cv_fit_check_start(e, dry, folder, err);
    if (ok && e->config->data.splits[CV_TEST] && !cv_fit_check_test(e, dry, err)) {
        cv_error_append(err, "; a sweep measures the test split too, unless it has data.test=null");
        ok = false;
    }
    cv_dry_run_free(dry);
    return ok;
}

bool cv_sweep_check_run(const cv_sweep_plan *plan, int run, cv_error *err)
{
    cv_experiment *e = cv_sweep_plan_load(plan, run, 0, err);
    bool ok = e && check_experiment(plan, e, plan->study.runs[run].folder, err);
    cv_experiment_free(e);

    if (!ok)
        cv_sweep_plan_blame(plan, run, err);
    return ok;
}

/* Training */

/* Of `count` things, those from `first` on. Jobs that outnumber the things take turns at them. */
typedef struct {
    int first, count;
} share;

static share share_of(int count, int job, int jobs)
{
    if (jobs >= count)
        return (share){.first = job % count, .count = 1};

    int first = count * job / jobs;
    return (share){.first = first, .count = count * (job + 1) / jobs - first};
}

/* `*threads` gets those of each rank, or 0 to follow the spec. */
static bool take_share(const cv_sweep_plan *plan, int run, int job, int *threads, cv_error *err)
{
    const cv_trainer_config *trainer = &plan->trainers[run];
    int64_t ranks = trainer->ranks.is_auto ? 1 : trainer->ranks.value;

    if (plan->gpus > 0 && trainer->device != CV_DEVICE_CPU) {
        share gpus = share_of(plan->gpus, job, plan->jobs);
        if (!cv_gpus_keep(gpus.first, gpus.count, err))
            return false;
        if (trainer->ranks.is_auto)
            ranks = gpus.count;
    }

    *threads = 0;
    if (plan->jobs > 1 && trainer->threads.is_auto)
        *threads = (int)cv_max(1, share_of(cv_core_count(), job, plan->jobs).count / ranks);
    return true;
}

static bool train(const cv_sweep_plan *plan, int run, int threads, cv_error *err)
{
    cv_experiment *e = cv_sweep_plan_load(plan, run, threads, err);
    if (!e)
        return false;
    cv_run_request request = {.out = plan->study.runs[run].folder, .resumes = plan->resumes};
    json_t *summary = cv_fit_train(plan->invocation->site, e, request, err);
    cv_experiment_free(e);
    if (!summary)
        return false;

    int signal = (int)cv_result_integer(summary, "signal");
    json_decref(summary);
    if (signal)
        cv_error_set(err, CV_SIGNALLED + signal, "stopped by signal %d (%s)", signal, strsignal(signal));
    return signal == 0;
}

/* On the devices that it was trained on. */
static bool test(cv_site *site, cv_history *run, cv_error *err)
{
    if (!cv_history_read(run, err))
        return false;
    if (!cv_history_can_be_tested(run))
        return true;

    cv_override devices[] = {{"trainer.device"}, {"trainer.ranks"}, {"trainer.threads"}, {"trainer.kernels"}};
    for (int i = 0; i < CV_COUNT(devices); i++)
        devices[i].value = cv_text_at(run->spec, devices[i].key);

    if (!cv_measure_test_split(site, run, (cv_overrides){devices, CV_COUNT(devices)}, err)) {
        cv_error_prefix(err, "it is trained, but its test split failed");
        return false;
    }
    return cv_history_save_test(run, err);
}

bool cv_sweep_do_run(const cv_sweep_plan *plan, int run, int job, cv_error *err)
{
    cv_log_mute(true);

    int threads;
    if (!take_share(plan, run, job, &threads, err))
        return false;
    if (!train(plan, run, threads, err))
        return false;
    return test(plan->invocation->site, &plan->study.runs[run], err);
}
