/* Measures the whole split, and then each of its groups. */
#include "eval/job.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "run/client.h"
#include "run/setup/start.h"

/* {"loss", "samples", and each metric} */
static json_t *measure(cv_split_evaluation *split, const char *label, cv_error *err)
{
    cv_results results;
    if (!cv_split_evaluation_run(split, label, NULL, &results, err))
        return NULL;

    const cv_config *config = split->evaluation->config;
    json_t *measured =
        json_pack("{s:o, s:I}", "loss", cv_json_number(results.values[0]), "samples", (json_int_t)results.samples);
    for (int i = 1; i < config->column_count; i++)
        json_object_set_new(measured, config->columns[i].name, cv_json_number(results.values[i]));
    return measured;
}

/* One loader serves all the groups, so that each file is opened once. Under by_file, each stream would go through all
 * its files for every group. */
static bool prepare_feed_for_groups(cv_split_evaluation *split, const cv_grouping *grouping, cv_error *err)
{
    cv_sampling *sampling = &split->feed.sampling;
    if (!sampling->by_file)
        return true;

    sampling->by_file = false;
    sampling->only_goes_forward = grouping->are_runs;
    return cv_split_feed_start(&split->feed, &split->session->context, err);
}

static int64_t group_size(const cv_grouping *grouping, int group)
{
    return grouping->first[group + 1] - grouping->first[group];
}

/* Each group is a pass of its own over its samples, so every metric is exact for it. They are measured in the order of
 * the files, and listed in that of their names. */
static bool add_groups(json_t *result, cv_split_evaluation *split, cv_experiment *e, cv_error *err)
{
    const cv_split *data = split->feed.split;
    cv_grouping grouping;
    if (!cv_split_group(data, &grouping, &e->arena, err))
        return false;
    if (!prepare_feed_for_groups(split, &grouping, err))
        return false;

    json_t *groups = json_object();
    if (json_object_set_new(result, "groups", groups) != 0)
        return cv_fail(err, "out of memory");
    for (int group = 0; group < data->group_count; group++)
        if (group_size(&grouping, group) > 0)
            json_object_set_new_nocheck(groups, data->group_names[group], json_null());

    for (int i = 0; i < grouping.count; i++) {
        int group = grouping.order[i];
        const char *name = data->group_names[group];
        cv_loader_select(split->feed.loader, grouping.rows + grouping.first[group], group_size(&grouping, group));

        json_t *measured = measure(split, name, err);
        if (!measured)
            return false;
        json_object_set_new_nocheck(groups, name, measured);
    }
    return true;
}

static json_t *evaluate(cv_split_evaluation *split, cv_experiment *e, cv_error *err)
{
    if (!cv_start_tensors(split->session, e, err))
        return NULL;
    const char *name = split->feed.split->name;
    json_t *measured = measure(split, name, err);
    if (!measured)
        return NULL;

    json_t *result = json_pack("{s:s}", "split", name);
    json_object_update_new(result, measured);
    if (e->classes)
        json_object_set(result, "classes", e->classes);
    if (split->feed.split->groups && !add_groups(result, split, e, err)) {
        json_decref(result);
        return NULL;
    }
    return result;
}

json_t *cv_eval_job(cv_worker *worker, cv_experiment *e, const json_t *arguments, cv_error *err)
{
    cv_session *session = cv_client_open_session(e, cv_rank_of(worker), err);
    if (!session)
        return NULL;

    json_t *result = NULL;
    cv_split_evaluation split;
    if (cv_split_evaluation_open(&split, session, e, (cv_split_id)cv_result_integer(arguments, "split"), err))
        result = evaluate(&split, e, err);

    cv_split_evaluation_close(&split);
    cv_session_free(session);
    return result;
}
