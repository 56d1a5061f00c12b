/* What comes before and after the ranks of a fit: checks, advice, and the run folder. */
#include "train/run_folder.h"

#include <unistd.h>

static bool check_validation(cv_experiment *e, const cv_network *training, cv_error *err)
{
    cv_network *network = cv_network_check(e, CV_VAL, CV_FOR_EVALUATION, err);
    bool ok = network != NULL;
    for (int i = 0; ok && i < cv_min(network->tensor_count, training->tensor_count); i++) {
        const cv_tensor *a = &training->tensors[i], *b = &network->tensors[i];
        if (a->dtype == b->dtype && cv_shape_equal(a->shape, b->shape))
            continue;
        cv_value x = training->inputs[CV_X], other = network->inputs[CV_X];
        ok = cv_yaml_refuse(e->splits[CV_VAL].spec, err,
                            "val has %s samples of shape %s and train has %s ones of shape %s, so %s cannot serve both",
                            cv_dtype_name(other->dtype), cv_shape_text(other->shape).text, cv_dtype_name(x->dtype),
                            cv_shape_text(x->shape).text, a->name);
    }
    cv_network_free(network);
    const cv_yaml *train = e->splits[CV_TRAIN].spec, *val = e->splits[CV_VAL].spec;
    if (ok && cv_yaml_is(train, "task", cv_yaml_text(val, "task")) &&
        cv_yaml_int(train, "seed") == cv_yaml_int(val, "seed"))
        cv_log("warning: val is generated from the same seed as train, so its samples are training samples; set "
               "data.val.seed");
    return ok;
}

static bool check_epoch(const cv_experiment *e, cv_error *err)
{
    const cv_split *split = &e->splits[CV_TRAIN];
    cv_sampling sampling;
    cv_epoch_size size;
    if (!cv_experiment_sampling(e, CV_TRAIN, true, &sampling, err) ||
        !cv_sampling_measure(&sampling, split, 0, &size, err))
        return false;
    if (!size.batches)
        return cv_yaml_refuse(cv_config_locate(e->config, "data.drop_last"), err, CV_NO_FULL_BATCH, (int64_t)1);
    int64_t dropped = split->samples - size.batches * sampling.batch_size;
    if (sampling.drop_last && size.batches != sampling.limit && dropped >= sampling.batch_size)
        cv_log("warning: drop_last ends an epoch when its first lane runs dry, which leaves %" PRId64 " of %" PRId64
               " samples out of the first; turn it off, or even out the lanes",
               dropped, split->samples);
    if (sampling.by_file && size.small_batches > 1 && 5 * size.small_batches >= size.batches)
        cv_log("warning: the lanes are uneven: %" PRId64 " of the first epoch's %" PRId64
               " batches are under half of data.batch_size; "
               "use more files of like size, fewer trainer.slices, or data.sharding: global",
               size.small_batches, size.batches);
    return true;
}

static void advise_on_slices(const cv_site *site, const cv_experiment *e)
{
    int ranks = cv_site_ranks(site, e->ranks);
    int64_t threads = e->config->trainer.threads.value;
    int64_t workers = e->gpus         ? ranks
                      : threads       ? ranks * threads
                      : site->cluster ? ranks
                                      : cv_max(ranks, cv_core_count());
    if (workers > e->slices)
        cv_log("note: a batch has %d slice%s, so only that many of the %" PRId64
               " %s can work; raise trainer.slices%s to use them all",
               e->slices, e->slices == 1 ? "" : "s", workers,
               workers == ranks ? "ranks"
               : threads        ? "threads"
                                : "cores",
               e->slices == e->config->data.batch_size ? " and data.batch_size" : "");
}

static cv_network *check_experiment(cv_experiment *e, cv_error *err)
{
    if (e->checkpoint) {
        cv_refuse(err, "%s is a checkpoint, and fit takes a spec; to go on from it, give the spec and --resume-from",
                  e->checkpoint);
        return NULL;
    }
    if (!cv_experiment_open_data(e, 1u << CV_TRAIN | (unsigned)e->config->validates << CV_VAL, err))
        return NULL;
    cv_network *network = cv_network_check(e, CV_TRAIN, CV_FOR_TRAINING, err);
    bool learns = false;
    for (int i = 0; network && i < network->tensor_count; i++)
        learns = learns || network->gets_gradient[i];
    if (network && !learns)
        cv_log("warning: the loss depends on no parameter, so training changes nothing");
    if (network && (!e->config->validates || check_validation(e, network, err)) && check_epoch(e, err))
        return network;
    cv_network_free(network);
    return NULL;
}

static cv_safetensors *read_for_resume(const char *path, cv_experiment *e, cv_error *err)
{
    cv_safetensors *file = cv_checkpoint_read(path, err);
    if (file && cv_checkpoint_check_resume(file, e, err))
        return file;
    cv_safetensors_free(file);
    return NULL;
}

/* With `last` gone, the run starts afresh and replaces `best`. That loses nothing only if it is the same run. */
static bool check_best_is_ours(const cv_run_folder *folder, cv_experiment *e, cv_error *err)
{
    cv_safetensors *file = read_for_resume(folder->best, e, err);
    bool is_ours = file != NULL;
    cv_safetensors_free(file);
    return is_ours;
}

/* Nothing is made or changed until all the checks have passed. `*resume` gets the checkpoint to go on from. */
static bool prepare_folder(cv_run_folder *folder, cv_experiment *e, const cv_network *network,
                           const cv_fit_options *options, int *lock, const char **resume, cv_error *err)
{
    if (options->resume && !cv_run_folder_claim(folder, e, options, lock, err))
        return false;
    *resume = options->resume && cv_file_exists(folder->last) ? folder->last : options->resume_from;
    if (options->resume_from && *resume != options->resume_from)
        cv_log("note: %s has a checkpoint of its own, so --resume-from is not used", folder->path);
    if (options->resume && *resume != folder->last && cv_file_exists(folder->best) &&
        !check_best_is_ours(folder, e, err))
        return false;
    cv_safetensors *file = *resume ? read_for_resume(*resume, e, err) : NULL;
    bool ok = (*resume ? file != NULL : cv_state_check_start(e, network, err)) &&
              (options->resume || cv_run_folder_claim(folder, e, options, lock, err)) &&
              cv_run_folder_prepare(folder, e, file, err);
    cv_safetensors_free(file);
    return ok;
}

json_t *cv_fit(cv_site *site, cv_experiment *e, const cv_fit_options *options, cv_error *err)
{
    cv_run_folder folder = {0};
    const char *resume = NULL;
    int lock = -1;
    json_t *result = NULL;
    cv_network *network = cv_experiment_choose_device(site, e, err) ? check_experiment(e, err) : NULL;
    cv_yaml *essence = network ? cv_experiment_essence(e, err) : NULL;
    char *stored = essence ? cv_yaml_write(essence, CV_PATHS_AS_WRITTEN, err) : NULL;
    if (stored && (!cv_site_is_lead(site) || prepare_folder(&folder, e, network, options, &lock, &resume, err))) {
        advise_on_slices(site, e);
        json_t *task =
            json_pack("{ssss?ss?ss}", "command", "fit", "folder", folder.path, "resume", resume, "stored_spec", stored);
        result = cv_experiment_launch(site, e, task, 0, 0, err);
        if (!result && folder.path)
            cv_run_folder_mark_stopped(&folder, err);
    }
    if (lock >= 0)
        close(lock);
    free(stored);
    cv_network_free(network);
    return result;
}
