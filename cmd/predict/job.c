/* Runs the new data through the model, batch by batch, and gathers the outputs on rank 0. */
#include "predict/job.h"

#include "predict/predictions.h"
#include "train/trainer.h"

static bool predict_all(cv_trainer *t, cv_predictions *p, cv_error *err)
{
    cv_pass *pass = &t->main;
    cv_value output = pass->network->shown[CV_SHOWN_OUTPUT];
    float *batch = cv_alloc(pass->max_rows * t->experiment->slices, cv_type_bytes(output), err);
    int64_t batches = cv_loader_seek(pass->loader, 0, 0);
    cv_progress progress;
    cv_progress_begin(&progress, "predicting", cv_pass_progress(pass, 0), batches, 0);
    bool ok = batch != NULL;
    for (int64_t done = 1; ok && done <= batches; done++) {
        ok = cv_pass_advance(pass, t, err) && cv_pass_gather(pass, t, output, batch, err) &&
             t->backend->ops->status(t->backend, err) &&
             (!p || cv_predictions_add(p, batch, pass->batch->samples, err));
        cv_progress_update(&progress, cv_pass_progress(pass, done));
    }
    cv_progress_end(&progress);
    free(batch);
    return ok;
}

json_t *cv_predict_job(cv_worker *worker, cv_experiment *e, const json_t *arguments, cv_error *err)
{
    const char *path = json_string_value(json_object_get(arguments, "output"));
    e->shown_layer = json_string_value(json_object_get(arguments, "layer"));
    e->classes = json_incref(json_object_get(arguments, "classes"));
    e->label_offset = json_integer_value(json_object_get(arguments, "label_offset"));
    cv_predictions p = {0};
    cv_trainer *t = cv_trainer_create(worker, e, CV_TEST, CV_FOR_PREDICTION, err);
    bool writes = t && t->transport->rank == 0;
    bool ok = t && cv_state_initialise(t, err) &&
              (!writes || (cv_predictions_choose(&p, path, e, t->main.network->shown[CV_SHOWN_OUTPUT], err) &&
                           cv_predictions_open(&p, path, e, err))) &&
              predict_all(t, writes ? &p : NULL, err);
    if (writes)
        ok = cv_predictions_close(&p, ok, err);
    ok = ok && cv_comm_max(t->comm, &(int){0}, err); /* no rank exits before the file is whole */
    cv_trainer_free(t);
    return ok ? json_pack("{sIss}", "samples", (json_int_t)e->splits[CV_TEST].samples, "output", path) : NULL;
}
