/* Measuring a model on a split. */
#include "train/progress.h"

#include <math.h>

json_t *cv_json_figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

bool cv_pass_measure(cv_pass *pass, cv_trainer *t, const char *label, cv_figures *figures, int *stop, cv_error *err)
{
    cv_progress progress;
    int64_t batches = cv_loader_seek(pass->loader, 0, 0);
    bool ok = true;
    cv_pass_reset(pass);
    cv_progress_begin(&progress, label, pass, 0, batches, 0);
    for (int64_t batch = 0; ok && batch < batches && !(stop && *stop); batch++) {
        ok = cv_pass_advance(pass, t, err) &&
             (batch % t->backend->ops->steps_between_checks || cv_pass_fetch(pass, err));
        if (ok) cv_progress_update(&progress, pass, batch + 1);
        if (stop) *stop = cv_worker_stop_signal(t->worker);
        ok = ok && (!stop || cv_comm_max(t->comm, stop, err));
    }
    cv_progress_end(&progress);
    return ok && cv_pass_fetch(pass, err) && cv_pass_figures(pass, t->experiment, figures, err);
}

json_t *cv_eval_job(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err)
{
    cv_split_id split = (cv_split_id)json_integer_value(json_object_get(task, "split"));
    cv_trainer *t = cv_trainer_create(worker, e, split, CV_FOR_EVALUATION, err);
    cv_figures figures;
    json_t *result = NULL;
    if (t && cv_state_initialise(t, err) && cv_pass_measure(&t->main, t, cv_split_names[split], &figures, NULL, err)) {
        result = json_pack("{sosI}", "loss", cv_json_figure(figures.values[0]), "samples", (json_int_t)figures.samples);
        for (int i = 1; i <= e->metric_count; i++)
            json_object_set_new(result, cv_figure_name(e, i), cv_json_figure(figures.values[i]));
    }
    cv_trainer_free(t);
    return result;
}

static bool find_split(const cv_experiment *e, const char *name, int *split, cv_error *err)
{
    cv_guess guess = {.word = name};
    for (*split = 0; *split < CV_SPLIT_COUNT; ++*split) {
        if (!cv_node_get(e->data, cv_split_names[*split])) continue;
        if (cv_equal(name, cv_split_names[*split])) return true;
        cv_guess_offer(&guess, cv_split_names[*split]);
    }
    return cv_refuse(err, "the spec has no '%s' split; --split can be: %s", name, guess.choices);
}

json_t *cv_eval(cv_site *site, cv_experiment *e, const char *name, cv_error *err)
{
    int split;
    if (!find_split(e, name, &split, err) || !cv_experiment_choose_device(site, e, err)) return NULL;
    if (!cv_experiment_open_data(e, 1u << split, err)) {
        if (e->checkpoint)
            cv_error_append(err, "; if the data has moved, say where with an override such as data.%s.x=PATH", name);
        return NULL;
    }
    cv_network *network = cv_network_check(e, split, CV_FOR_EVALUATION, err);
    bool ok = network && (!cv_site_is_lead(site) || cv_state_check_start(e, network, err));
    cv_network_free(network);
    return ok ? cv_experiment_launch(site, e, json_pack("{sssi}", "command", "eval", "split", split), 0, 0, err) : NULL;
}
