#include "train/trainer.h"

bool cv_experiment_choose_device(const cv_site *site, cv_experiment *e, cv_error *err)
{
    cv_error why_not = {0};
    bool insists = e->config->trainer.device == CV_DEVICE_CUDA;
    e->gpus = e->config->trainer.device == CV_DEVICE_CPU ? 0 : cv_site_count_gpus(site, insists, &why_not);
    if (!e->gpus && insists)
        return cv_yaml_refuse(cv_config_locate(e->config, "trainer.device"), err, "cannot use the device cuda: %s",
                              why_not.message);
    if (!e->gpus && why_not.status)
        cv_log("note: using the CPU, because %s", why_not.message);
    if (!e->gpus && !e->checkpoint && e->config->trainer.precision == CV_PRECISION_TF32)
        return cv_yaml_refuse(cv_config_locate(e->config, "trainer.precision"), err,
                              "precision: tf32 needs a cuda device; the CPU computes in fp32");
    e->ranks = (int)e->config->trainer.ranks.value;
    if (!e->ranks && !site->cluster)
        e->ranks = e->gpus;
    return true;
}

cv_yaml *cv_experiment_essence(cv_experiment *e, cv_error *err)
{
    static const char *const keys[] = {"ranks",       "threads",    "device",   "timeout",
                                       "cuda_graphs", "max_epochs", "max_steps"};
    cv_yaml *essence = cv_yaml_copy(&e->arena, e->settled_spec, err);
    for (int i = 0; i < CV_COUNT(keys); i++)
        cv_yaml_remove(cv_yaml_get(essence, "trainer"), keys[i]);
    cv_yaml_remove(cv_yaml_get(essence, "checkpoint"), "every_n_steps");
    return essence;
}

static void forget_paths(cv_yaml *node)
{
    if (node->path)
        node->path = "";
    for (int i = 0; i < node->count; i++)
        forget_paths(node->items[i]);
}

bool cv_experiment_hash(cv_yaml *spec, cv_hash *hash, cv_error *err)
{
    forget_paths(spec);
    cv_yaml_remove(spec, "name");
    cv_yaml_remove(cv_yaml_get(spec, "trainer"), "threads");
    char *text = cv_yaml_write(spec, CV_PATHS_ABSOLUTE, err);
    if (!text)
        return false;
    *hash = cv_hash_add_text((cv_hash){0}, text);
    free(text);
    return true;
}

/* The most that the figures of a split's groups can take as JSON. */
static size_t group_result_bytes(const cv_experiment *e)
{
    enum { FIGURE_BYTES = 64, LONGEST_ESCAPE = 6 };
    size_t bytes = 0;
    for (const cv_split *split = e->splits; split < e->splits + CV_SPLIT_COUNT; split++)
        for (int group = 0; group < split->group_count; group++)
            bytes += LONGEST_ESCAPE * strlen(split->group_names[group]) +
                     (size_t)FIGURE_BYTES * (e->config->logged_count + 1);
    return bytes;
}

json_t *cv_experiment_launch(cv_site *site, cv_experiment *e, json_t *task, int ranks, int threads, cv_error *err)
{
    cv_launch_settings settings = {
        .ranks = ranks ? ranks : e->ranks,
        .threads = threads ? threads : (int)e->config->trainer.threads.value,
        .slices = e->slices,
        .deterministic = e->config->trainer.deterministic,
        .uses_cuda = e->gpus > 0,
        .allows_tf32 = e->config->trainer.precision == CV_PRECISION_TF32,
        .uses_graphs = e->config->trainer.cuda_graphs,
        .stops_gently = cv_equal(json_string_value(json_object_get(task, "command")), "fit"),
        .timeout = e->config->trainer.timeout,
        .result_bytes = group_result_bytes(e),
        .data = cv_experiment_fingerprint(e),
    };
    json_t *brief = NULL, *result = NULL;
    char *text = task || cv_refuse(err, "paths must be valid UTF-8")
                     ? cv_yaml_write(e->settled_spec, CV_PATHS_ABSOLUTE, err)
                     : NULL;
    cv_yaml *copy = text ? cv_yaml_copy(&e->arena, e->settled_spec, err) : NULL;
    if (copy && cv_experiment_hash(copy, &settings.spec, err)) {
        settings.spec = cv_hash_add_text(settings.spec, json_string_value(json_object_get(task, "command")));
        brief = json_pack("{sssOsOss?}", "spec", text, "catalogue", e->catalogue, "task", task, "checkpoint",
                          e->checkpoint);
        if (brief || cv_fail(err, "out of memory"))
            result = cv_site_launch(site, &settings, brief, cv_train_job, err);
    }
    json_decref(brief);
    json_decref(task);
    free(text);
    return result;
}

json_t *cv_train_job(cv_worker *worker, const json_t *brief, cv_error *err)
{
    const json_t *task = json_object_get(brief, "task");
    const char *command = json_string_value(json_object_get(task, "command"));
    cv_experiment *e =
        cv_experiment_rebuild(json_string_value(json_object_get(brief, "spec")), json_object_get(brief, "catalogue"),
                              json_string_value(json_object_get(brief, "checkpoint")), err);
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
