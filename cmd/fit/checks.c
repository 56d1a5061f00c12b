#include "fit/checks.h"

#include "base/log.h"
#include "cli/ranks.h"
#include "run/setup/feed.h"
#include "run/setup/splits.h"

#include <inttypes.h>

static bool check_same_tensors(const cv_experiment *e, const cv_dry_run *training, const cv_dry_run *evaluation,
                               cv_split_id split, cv_error *err)
{
    for (int i = 0; i < cv_min(training->store.count, evaluation->store.count); i++) {
        const cv_tensor *trained = &training->store.tensors[i];
        const cv_tensor *evaluated = &evaluation->store.tensors[i];
        if (trained->dtype == evaluated->dtype && cv_shape_equal(trained->shape, evaluated->shape))
            continue;

        cv_value train_x = training->network->inputs[CV_X];
        cv_value other_x = evaluation->network->inputs[CV_X];
        return cv_yaml_refuse(
            e->config->data.splits[split], err,
            "%s has %s samples of shape %s and train has %s ones of shape %s, so %s cannot serve both",
            cv_split_names[split], cv_dtype_name(other_x->dtype), cv_shape_text(other_x->shape).text,
            cv_dtype_name(train_x->dtype), cv_shape_text(train_x->shape).text, trained->name);
    }
    return true;
}

static bool are_generated_alike(const cv_yaml *split, const cv_yaml *other)
{
    if (!cv_equal(cv_yaml_text(split, "task"), cv_yaml_text(other, "task")))
        return false;
    return cv_yaml_get(split, "seed")->integer == cv_yaml_get(other, "seed")->integer;
}

static bool check_evaluation(cv_experiment *e, const cv_dry_run *training, cv_split_id split, cv_error *err)
{
    cv_dry_run *evaluation = cv_dry_run_create(e, split, CV_DRY_EVALUATION, err);
    if (!evaluation)
        return false;
    bool share_tensors = check_same_tensors(e, training, evaluation, split, err);
    cv_dry_run_free(evaluation);
    if (!share_tensors)
        return false;

    const cv_data_config *data = &e->config->data;
    if (are_generated_alike(data->splits[CV_TRAIN], data->splits[split]))
        cv_log("warning: %s is generated from the same seed as train, so its samples are training samples; set "
               "data.%s.seed",
               cv_split_names[split], cv_split_names[split]);
    return true;
}

static void warn_of_uneven_files(const cv_split *split, const cv_sampling *sampling, const cv_epoch_size *size)
{
    int64_t dropped = split->samples - size->batches * sampling->batch_size;
    bool is_cut_by_limit = size->batches == sampling->limit;
    bool drops_many = sampling->drop_last && !is_cut_by_limit && dropped >= sampling->batch_size;
    if (drops_many && split->signatures)
        cv_log("warning: drop_last leaves out the last batch of each shape, and so %" PRId64 " of %" PRId64 " samples",
               dropped, split->samples);
    else if (drops_many)
        cv_log("warning: drop_last ends an epoch when its first lane runs dry, which leaves %" PRId64 " of %" PRId64
               " samples out of the first; turn it off, or even out the lanes",
               dropped, split->samples);

    bool a_fifth_are_small = size->small_batches > 1 && 5 * size->small_batches >= size->batches;
    if (sampling->by_file && a_fifth_are_small)
        cv_log("warning: the lanes are uneven: %" PRId64 " of the first epoch's %" PRId64
               " batches are under half of data.batch_size; "
               "use more files of like size, fewer trainer.slices, or data.sharding: global",
               size->small_batches, size->batches);
}

static bool check_first_epoch(const cv_experiment *e, cv_error *err)
{
    const cv_split *split = &e->splits[CV_TRAIN];
    cv_sampling sampling;
    if (!cv_experiment_sampling(e, CV_TRAIN, true, &sampling, err))
        return false;
    cv_epoch_size size;
    if (!cv_sampling_measure(&sampling, split, 0, &size, err))
        return false;

    if (size.batches == 0)
        return cv_yaml_refuse(cv_config_locate(e->config, "data.drop_last"), err, CV_NO_FULL_BATCH, (int64_t)1);
    warn_of_uneven_files(split, &sampling, &size);
    return true;
}

static bool open_data(cv_experiment *e, cv_error *err)
{
    if (e->checkpoint)
        return cv_refuse(err,
                         "%s is a checkpoint, and fit takes a spec; to go on from it, give the spec and --resume-from",
                         e->checkpoint);

    unsigned wanted = 1u << CV_TRAIN;
    if (e->config->validates)
        wanted |= 1u << CV_VAL;
    return cv_experiment_open_data(e, wanted, err);
}

static void warn_of_idle_phases(const cv_config *config, const cv_dry_run *dry)
{
    for (int i = 0; i < config->phase_count; i++) {
        const char *name = config->phases[i].name;
        if (dry->learns[i])
            continue;

        if (name)
            cv_log("warning: the loss of the phase %s depends on no parameter that it trains", name);
        else
            cv_log("warning: the loss depends on no parameter, so training changes nothing");
    }
}

static bool check_training(cv_experiment *e, const cv_dry_run *dry, cv_error *err)
{
    warn_of_idle_phases(e->config, dry);
    if (e->config->validates && !check_evaluation(e, dry, CV_VAL, err))
        return false;
    return check_first_epoch(e, err);
}

cv_dry_run *cv_fit_check(const cv_site *site, cv_experiment *e, cv_error *err)
{
    if (!cv_ranks_choose_device(site, e, err))
        return NULL;
    if (!open_data(e, err))
        return NULL;
    cv_dry_run *dry = cv_dry_run_create(e, CV_TRAIN, CV_DRY_TRAINING, err);
    if (!dry)
        return NULL;

    if (!check_training(e, dry, err)) {
        cv_dry_run_free(dry);
        return NULL;
    }
    return dry;
}

bool cv_fit_check_test(cv_experiment *e, const cv_dry_run *training, cv_error *err)
{
    if (!cv_experiment_open_data(e, 1u << CV_TRAIN | 1u << CV_TEST, err))
        return false;
    return check_evaluation(e, training, CV_TEST, err);
}
