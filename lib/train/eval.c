/* Measuring a model on a split. */
#include "train/trainer.h"

#include <math.h>

json_t *cv_json_figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

cv_progress_point cv_pass_progress(const cv_pass *pass, int64_t batches)
{
    const double *sums = pass->tally.sums;
    cv_progress_point point = {.batches = batches, .samples = pass->tally.seen.samples};
    point.has_loss = pass->network->has_figures && (!pass->network->needs_census || sums[0] != 0);
    if (point.has_loss)
        point.loss = sums[0] / sums[1];
    return point;
}

bool cv_pass_measure(cv_pass *pass, cv_trainer *t, const char *label, cv_figures *figures, int *stop, cv_error *err)
{
    cv_progress progress;
    int64_t batches = cv_loader_seek(pass->loader, 0, 0);
    bool ok = true;
    cv_pass_reset(pass);
    cv_progress_begin(&progress, label, cv_pass_progress(pass, 0), batches, 0);
    for (int64_t batch = 0; ok && batch < batches && !(stop && *stop); batch++) {
        ok = cv_pass_advance(pass, t, err) &&
             (batch % t->backend->ops->steps_between_checks || cv_pass_fetch(pass, err));
        if (ok)
            cv_progress_update(&progress, cv_pass_progress(pass, batch + 1));
        if (stop)
            *stop = cv_worker_stop_signal(t->worker);
        ok = ok && (!stop || cv_comm_max(t->comm, stop, err));
    }
    cv_progress_end(&progress);
    return ok && cv_pass_fetch(pass, err) && (!figures || cv_pass_figures(pass, t, figures, err));
}

static json_t *measure_as_json(cv_trainer *t, const char *label, cv_error *err)
{
    const cv_experiment *e = t->experiment;
    cv_figures figures;
    if (!cv_pass_measure(&t->main, t, label, &figures, NULL, err))
        return NULL;
    json_t *result =
        json_pack("{sosI}", "loss", cv_json_figure(figures.values[0]), "samples", (json_int_t)figures.samples);
    for (int i = 1; i < e->config->logged_count; i++)
        json_object_set_new(result, e->config->logged_names[i], cv_json_figure(figures.values[i]));
    return result;
}

/* One loader serves all the groups, so that each file is opened once. Lanes would each go through all their files for
 * every group. */
static bool open_group_loader(cv_trainer *t, cv_split_id id, const cv_grouping *grouping, cv_error *err)
{
    cv_sampling sampling;
    if (!cv_experiment_sampling(t->experiment, id, false, &sampling, err))
        return false;
    if (!sampling.by_file)
        return true;

    sampling.by_file = false;
    sampling.only_goes_forward = grouping->are_runs;
    cv_loader_free(t->main.loader);
    t->main.loader = cv_loader_create(&t->experiment->splits[id], &sampling, t->first_slice, t->slice_count, err);
    return t->main.loader != NULL;
}

/* Each group is a pass of its own over its samples, so every metric is exact for it. They are measured in the order of
 * the files, and listed in that of their names. */
static bool add_groups(json_t *result, cv_trainer *t, cv_split_id id, cv_error *err)
{
    const cv_split *split = &t->experiment->splits[id];
    if (!split->groups)
        return true;

    cv_grouping grouping;
    if (!cv_split_group(split, &grouping, &t->experiment->arena, err))
        return false;
    if (!open_group_loader(t, id, &grouping, err))
        return false;

    json_t *groups = json_object();
    if (json_object_set_new(result, "groups", groups) != 0)
        return cv_fail(err, "out of memory");
    for (int group = 0; group < split->group_count; group++)
        if (grouping.first[group + 1] > grouping.first[group])
            json_object_set_new_nocheck(groups, split->group_names[group], json_null());

    for (int i = 0; i < grouping.count; i++) {
        int group = grouping.order[i];
        const char *name = split->group_names[group];
        int64_t first = grouping.first[group];
        cv_loader_select(t->main.loader, grouping.rows + first, grouping.first[group + 1] - first);
        if (json_object_set_new_nocheck(groups, name, measure_as_json(t, name, err)) != 0)
            return false;
    }
    return true;
}

json_t *cv_eval_job(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err)
{
    cv_split_id split = (cv_split_id)json_integer_value(json_object_get(task, "split"));
    cv_trainer *t = cv_trainer_create(worker, e, split, CV_FOR_EVALUATION, err);
    json_t *result = t && cv_state_initialise(t, err) ? measure_as_json(t, cv_split_names[split], err) : NULL;
    if (result && e->classes)
        json_object_set(result, "classes", e->classes);
    if (result && !add_groups(result, t, split, err)) {
        json_decref(result);
        result = NULL;
    }
    cv_trainer_free(t);
    return result;
}
