#include "run/setup/network_weights.h"

#include "params/match.h"
#include "run/setup/sharing.h"

#include <stdlib.h>

/* A network is listed before those within it, whose own files come first. */
const cv_network_file *cv_network_file_of(const cv_model_config *model, const char *tensor)
{
    for (int i = model->network_file_count - 1; i >= 0; i--)
        if (cv_tensor_is_within(tensor, model->network_files[i].network))
            return &model->network_files[i];
    return NULL;
}

/* The file may be of a run that had this network, with generator.0.weight, or that was this network, with 0.weight. */
const char *cv_name_in_network_file(const cv_network_file *source, const cv_safetensors *file, const char *tensor)
{
    if (!source->is_whole_model && cv_match_name(file, tensor))
        return tensor;
    return tensor + strlen(source->network) + 1;
}

static bool read_file(cv_transport *transport, const char *path, cv_safetensors **file, cv_error *err)
{
    if (transport)
        return cv_share_safetensors(transport, path, file, err);

    *file = cv_safetensors_read(path, err);
    return *file != NULL;
}

static bool match_tensor(const cv_network_file *source, const cv_safetensors *file, const cv_tensor *tensor,
                         const cv_stored_tensor **match, cv_error *err)
{
    cv_tensor in_file = *tensor;
    in_file.name = cv_name_in_network_file(source, file, tensor->name);

    bool can_be_had_elsewhere = tensor->source || cv_tensor_is_measured(tensor);
    if (can_be_had_elsewhere && !cv_match_name(file, in_file.name))
        return true;

    *match = cv_match_tensor(&in_file, file, err);
    return *match != NULL;
}

bool cv_network_weights_open(cv_network_weights *weights, const cv_model_config *model, const cv_store *store,
                             cv_transport *transport, cv_error *err)
{
    *weights = (cv_network_weights){.files = cv_alloc(model->network_file_count, sizeof(cv_safetensors *), err)};
    weights->matches = cv_alloc(store->count, sizeof(cv_stored_tensor *), err);
    if (!weights->files || !weights->matches)
        return false;
    weights->file_count = model->network_file_count;

    for (int i = 0; i < store->count; i++) {
        const cv_network_file *source = cv_network_file_of(model, store->tensors[i].name);
        if (!source)
            continue;

        cv_safetensors **file = &weights->files[source - model->network_files];
        bool is_read = *file || read_file(transport, source->weights->path, file, err);
        if (!is_read || !match_tensor(source, *file, &store->tensors[i], &weights->matches[i], err)) {
            cv_error_prefix(err, "the network %s", source->network);
            cv_yaml_locate(source->weights, err);
            return false;
        }
    }
    return true;
}

void cv_network_weights_close(cv_network_weights *weights)
{
    for (int i = 0; i < weights->file_count; i++)
        cv_safetensors_free(weights->files[i]);
    free(weights->files);
    free(weights->matches);
}
