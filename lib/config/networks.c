/* A network that is brought along is written out in the spec. So the new run's checkpoints need the old one no more. */
#include "config/networks.h"

#include "base/log.h"
#include "model/model.h"
#include "yaml/args.h"
#include "yaml/fields.h"

static bool copy_key(const cv_config_draft *draft, const cv_yaml *model, const char *key, cv_yaml *network)
{
    cv_yaml *value = cv_yaml_get(model, key);
    return !value || cv_yaml_set(draft->arena, network, key, value, draft->err);
}

static bool bring_model_along(const cv_config_draft *draft, cv_stored_spec_reader *read_stored_spec, cv_yaml *network)
{
    const cv_yaml *weights = cv_args_get(network, "weights");
    const cv_yaml *spec = read_stored_spec(draft->arena, weights->path, draft->err);
    if (!spec) {
        cv_error_prefix(draft->err, "a network without `layers` takes them from a checkpoint");
        cv_yaml_locate(weights, draft->err);
        return false;
    }

    if (cv_yaml_length(cv_yaml_get(cv_yaml_get(spec, "data"), "transforms")) > 0)
        cv_log("warning: the run of %s had data.transforms, which are no part of its model; give the network an input "
               "that is transformed alike",
               weights->text);

    /* Even with no blocks of its own, it must not see the new spec's. */
    const cv_yaml *model = cv_yaml_get(spec, "model");
    if (!cv_yaml_set(draft->arena, network, "blocks", cv_yaml_create(draft->arena, CV_MAP, weights, draft->err),
                     draft->err))
        return false;

    static const char *const keys[] = {"layers", "blocks", "block_defaults", "networks"};
    for (int i = 0; i < CV_COUNT(keys); i++)
        if (!copy_key(draft, model, keys[i], network))
            return false;
    return true;
}

static bool list_weights(const cv_config_draft *draft, const char *name, const cv_yaml *network)
{
    cv_model_config *model = &draft->config->model;
    cv_network_file *files =
        cv_arena_grow(draft->arena, model->network_files, model->network_file_count, sizeof *files, draft->err);
    if (!files)
        return false;

    model->network_files = files;
    files[model->network_file_count++] = (cv_network_file){
        .network = name,
        .weights = cv_args_get(network, "weights"),
        .is_whole_model = cv_args_get(network, "blocks") || cv_args_get(network, "networks"),
    };
    return true;
}

/* `owner` is the name of the network that these are within, or NULL. */
static bool resolve_networks(const cv_config_draft *draft, cv_stored_spec_reader *read_stored_spec, cv_yaml *networks,
                             const char *owner)
{
    for (int i = 0; networks && i < networks->count; i++) {
        cv_yaml *network = cv_network_resolve(draft->arena, networks->items[i], draft->err);
        if (!network)
            return false;

        bool has_weights = cv_args_get(network, "weights") != NULL;
        if (has_weights && !cv_args_get(network, "layers") && read_stored_spec) {
            if (!bring_model_along(draft, read_stored_spec, network))
                return false;
            network = cv_network_resolve(draft->arena, network, draft->err);
        }
        networks->items[i] = network;

        const char *name = networks->keys[i]->text;
        if (owner)
            name = cv_arena_format(draft->arena, draft->err, "%s.%s", owner, name);
        if (!network || !name || (has_weights && !list_weights(draft, name, network)))
            return false;

        /* Only the spec's own networks can be brought along, so no checkpoint leads to another. */
        if (!resolve_networks(draft, NULL, cv_yaml_get(network, "networks"), name))
            return false;
    }
    return true;
}

bool cv_config_resolve_networks(const cv_config_draft *draft, cv_stored_spec_reader *read_stored_spec)
{
    cv_yaml *networks = cv_yaml_get(cv_yaml_get(draft->tree, "model"), "networks");
    return resolve_networks(draft, read_stored_spec, networks, NULL);
}
