/* The request that every rank gets is
 *
 *   {"command": its name, "arguments": its own, "spec": the settled spec as text, "catalogue": of the open splits,
 *    "checkpoint": the one that the spec came from, or null} */
#include "cli/ranks.h"

#include "base/log.h"
#include "cli/commands.h"
#include "config/compare.h"
#include "run/setup/splits.h"
#include "yaml/write.h"

#include <stdlib.h>
#include <string.h>

static bool count_gpus(const cv_site *site, cv_experiment *e, cv_error *err)
{
    cv_device_choice device = e->config->trainer.device;
    e->gpus = 0;
    if (device == CV_DEVICE_CPU)
        return true;

    cv_error why_not = {0};
    bool insists = device == CV_DEVICE_CUDA;
    e->gpus = cv_site_count_gpus(site, insists, &why_not);
    if (e->gpus > 0)
        return true;

    if (insists)
        return cv_yaml_refuse(cv_config_locate(e->config, "trainer.device"), err, "cannot use the device cuda: %s",
                              why_not.message);
    if (why_not.status != CV_OK)
        cv_log("note: using the CPU, because %s", why_not.message);
    return true;
}

bool cv_ranks_choose_device(const cv_site *site, cv_experiment *e, cv_error *err)
{
    if (!count_gpus(site, e, err))
        return false;

    /* What was trained in tf32 may still be run on a CPU. */
    const cv_trainer_config *trainer = &e->config->trainer;
    if (e->gpus == 0 && trainer->precision == CV_PRECISION_TF32 && !e->checkpoint)
        return cv_yaml_refuse(cv_config_locate(e->config, "trainer.precision"), err,
                              "precision: tf32 needs a cuda device; the CPU computes in fp32");

    e->ranks = (int)trainer->ranks.value;
    if (trainer->ranks.is_auto && !site->cluster)
        e->ranks = e->gpus;
    return true;
}

bool cv_ranks_check_lone_cpu(const cv_invocation *invocation, const char *work, cv_error *err)
{
    bool wants_more = invocation->site->cluster != NULL;
    for (int i = 0; i < invocation->overrides.count; i++) {
        const cv_override *word = &invocation->overrides.items[i];
        if (cv_equal(word->key, "trainer.ranks") && !cv_equal(word->value, "1") && !cv_equal(word->value, "auto"))
            wants_more = true;
        if (cv_equal(word->key, "trainer.device") && cv_equal(word->value, "cuda"))
            wants_more = true;
    }

    if (wants_more)
        return cv_refuse(err, "%s runs in one process, on the CPU; --threads says on how many cores", work);
    return true;
}

/* The most that the metrics of the splits' groups can take as JSON. */
static size_t group_result_bytes(const cv_experiment *e)
{
    enum { BYTES_OF_A_VALUE = 256, LONGEST_ESCAPE = 6 };
    size_t values = e->config->column_count + 1; /* and the count of samples */

    size_t bytes = 0;
    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        const cv_split *split = &e->splits[id];
        for (int group = 0; group < split->group_count; group++)
            bytes += LONGEST_ESCAPE * strlen(split->group_names[group]) + BYTES_OF_A_VALUE * values;
    }
    return bytes;
}

static bool make_settings(const cv_command *command, const cv_experiment *e, cv_launch_settings *settings,
                          cv_error *err)
{
    cv_hash spec;
    if (!cv_spec_hash(e->settled_spec, &spec, err))
        return false;

    const cv_trainer_config *trainer = &e->config->trainer;
    *settings = (cv_launch_settings){
        .ranks = e->ranks,
        .threads = (int)trainer->threads.value,
        .slices = e->slices,
        .deterministic = trainer->deterministic,
        .uses_cuda = e->gpus > 0,
        .kernels = trainer->kernels,
        .allows_tf32 = trainer->precision == CV_PRECISION_TF32,
        .uses_graphs = trainer->cuda_graphs,
        .stops_gently = command->stops_gently,
        .timeout = trainer->timeout,
        .result_bytes = group_result_bytes(e),
        .spec = cv_hash_add_text(spec, command->name),
        .data = cv_experiment_fingerprint(e),
    };
    return true;
}

static json_t *make_request(const cv_command *command, const cv_experiment *e, json_t *arguments, cv_error *err)
{
    if (!arguments) {
        cv_refuse(err, "paths must be valid UTF-8");
        return NULL;
    }
    char *spec = cv_yaml_write(e->settled_spec, CV_PATHS_ABSOLUTE, err);
    if (!spec)
        return NULL;

    json_t *request = json_pack("{s:s, s:O, s:s, s:O, s:s?}", "command", command->name, "arguments", arguments, "spec",
                                spec, "catalogue", e->catalogue, "checkpoint", e->checkpoint);
    free(spec);
    if (!request)
        cv_fail(err, "out of memory");
    return request;
}

json_t *cv_ranks_launch_on(const cv_invocation *invocation, const cv_experiment *e, json_t *arguments, int ranks,
                           int threads, cv_error *err)
{
    json_t *request = make_request(invocation->command, e, arguments, err);
    json_decref(arguments);
    if (!request)
        return NULL;

    json_t *result = NULL;
    cv_launch_settings settings;
    if (make_settings(invocation->command, e, &settings, err)) {
        if (ranks > 0)
            settings.ranks = ranks;
        if (threads > 0)
            settings.threads = threads;
        result = cv_site_launch(invocation->site, &settings, request, cv_ranks_serve, err);
    }
    json_decref(request);
    return result;
}

json_t *cv_ranks_launch(const cv_invocation *invocation, const cv_experiment *e, json_t *arguments, cv_error *err)
{
    return cv_ranks_launch_on(invocation, e, arguments, 0, 0, err);
}

cv_rank cv_rank_of(const cv_worker *worker)
{
    return (cv_rank){
        .backend = cv_worker_backend(worker),
        .transport = cv_worker_transport(worker),
        .link = cv_worker_link(worker),
    };
}

/* Under a launcher each rank has made its own catalogue, and only rank 0 need have seen the checkpoint that numbers the
 * classes. */
static bool share_classes(cv_transport *transport, json_t *catalogue, cv_error *err)
{
    char *text = transport->rank == 0 ? json_dumps(cv_catalogue_classes(catalogue), 0) : NULL;
    size_t size = text ? strlen(text) : 0;
    bool ok = cv_transport_share(transport, &text, &size, err);

    if (ok && text)
        json_object_set_new(catalogue, "classes", json_loadb(text, size, 0, NULL));
    free(text);
    return ok;
}

json_t *cv_ranks_serve(cv_worker *worker, const json_t *request, cv_error *err)
{
    const char *name = json_string_value(json_object_get(request, "command"));
    const cv_command *command = cv_command_find(name, err);
    if (!command)
        return NULL;

    const char *spec = json_string_value(json_object_get(request, "spec"));
    const char *checkpoint = json_string_value(json_object_get(request, "checkpoint"));
    json_t *catalogue = json_object_get(request, "catalogue");
    if (!share_classes(cv_worker_transport(worker), catalogue, err))
        return NULL;
    cv_experiment *e = cv_experiment_rebuild(spec, checkpoint, err);
    if (!e)
        return NULL;

    json_t *result = NULL;
    if (cv_experiment_adopt_catalogue(e, catalogue, err))
        result = command->job(worker, e, json_object_get(request, "arguments"), err);
    cv_experiment_free(e);
    return result;
}
