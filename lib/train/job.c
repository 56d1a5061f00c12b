#include "train/trainer.h"

json_t *cv_train_job(cv_worker *worker, const json_t *brief, cv_error *err)
{
    const json_t *task = json_object_get(brief, "task");
    const char *command = json_string_value(json_object_get(task, "command"));
    cv_experiment *e = cv_experiment_receive(brief, err);
    if (!e)
        return NULL;
    static const struct {
        const char *command;
        json_t *(*run)(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err);
    } jobs[] = {{"fit", cv_fit_job},         {"eval", cv_eval_job},       {"bench", cv_bench_job},
                {"predict", cv_predict_job}, {"examine", cv_examine_job}, {"selftest", cv_selftest_job}};
    json_t *result = NULL;
    for (int i = 0; i < CV_COUNT(jobs); i++)
        if (cv_equal(command, jobs[i].command))
            result = jobs[i].run(worker, e, task, err);
    cv_experiment_free(e);
    return result;
}
