#include "train/trainer.h"

json_t *cv_train_job(cv_worker *worker, const json_t *brief, cv_error *err)
{
    const json_t *task = json_object_get(brief, "task");
    const char *command = json_string_value(json_object_get(task, "command"));
    cv_experiment *e = cv_experiment_receive(brief, err);
    if (!e) return NULL;
    json_t *result = (cv_equal(command, "fit")    ? cv_fit_job
                      : cv_equal(command, "eval") ? cv_eval_job
                                                  : cv_bench_job)(worker, e, task, err);
    cv_experiment_free(e);
    return result;
}
