/* The model's tensors between the device, the rules that start them, and files. */
#include "train/checkpoint.h"

#include <math.h>

float *cv_state_download(const cv_trainer *t, const float *buffer, cv_error *err)
{
    float *host = cv_alloc(t->floats, sizeof(float), err);
    if (host) t->backend->ops->download(t->backend, host, buffer, t->floats * sizeof(float));
    if (t->backend->ops->status(t->backend, err)) return host;
    free(host);
    return NULL;
}

/* A tensor's draws are keyed by its name, so adding a layer leaves the others' starting values as they were. */
static void draw_tensor(const cv_tensor *tensor, uint64_t seed, float *values)
{
    cv_random key = {seed, CV_RANDOM_INIT, .stream = cv_hash_add_text((cv_hash){0}, tensor->name).low};
    int64_t side = tensor->shape.rank ? tensor->shape.dim[tensor->shape.rank - 1] : 1;
    for (int64_t i = 0; i < tensor->count; i++) {
        double factor = 1;
        if (tensor->init == CV_INIT_UNIFORM) factor = 2 * cv_random_uniform(&key, i) - 1;
        if (tensor->init == CV_INIT_DIAGONAL) factor = i / side % side == i % side;
        values[i] = (float)(factor * tensor->init_value);
    }
}

static const char *start_path(const cv_experiment *e)
{
    const cv_node *weights = cv_node_get(cv_node_get(e->spec, "model"), "weights");
    return weights ? weights->path : e->checkpoint;
}

bool cv_state_initialise(cv_trainer *t, cv_error *err)
{
    cv_safetensors *file = NULL;
    if (!cv_state_fetch(t, start_path(t->experiment), &file, err)) return false;
    if (file) {
        bool ok = cv_state_load(t, file, err);
        cv_safetensors_free(file);
        return ok;
    }
    const cv_network *network = t->main.network;
    float *host = cv_alloc(t->floats, sizeof(float), err);
    if (!host) return false;
    for (int i = 0; i < network->tensor_count; i++)
        draw_tensor(&network->tensors[i], cv_node_int(t->experiment->spec, "seed"), host + network->tensors[i].offset);
    t->backend->ops->upload(t->backend, t->state, host, t->floats * sizeof(float));
    free(host);
    return true;
}

bool cv_state_fetch(const cv_trainer *t, const char *path, cv_safetensors **file, cv_error *err)
{
    char *bytes = NULL;
    size_t size = 0;
    if (path && t->transport->rank == 0) {
        bytes = cv_file_read(path, CV_MAX_ELEMENTS, &size, err);
        if (!bytes) return false;
    }
    if (!cv_transport_share(t->transport, &bytes, &size, err)) {
        free(bytes);
        return false;
    }
    if (bytes) *file = cv_safetensors_parse(path ? path : "rank 0's checkpoint", bytes, size, err);
    return !bytes || *file;
}

static bool check_tensor(const cv_tensor *tensor, const cv_safetensors *file, cv_error *err)
{
    const cv_stored_tensor *stored = cv_safetensors_find(file, tensor->name);
    if (!stored) {
        cv_guess guess = {.word = ""};
        for (int i = 0; i < file->tensor_count; i++)
            if (file->tensors[i].name[0] != '_') cv_guess_offer(&guess, file->tensors[i].name);
        return cv_refuse(err, "%s has no tensor '%s'; it has: %s", file->path, tensor->name, guess.choices);
    }
    const char *dtype = cv_stored_dtype(tensor->dtype);
    if (!(cv_equal(stored->dtype, dtype) || (tensor->dtype == CV_F32 && cv_stored_is_real(stored))) ||
        !cv_shape_equal(stored->shape, tensor->shape))
        return cv_refuse(err, "%s: the tensor '%s' is %s %s, but the model's is %s %s", file->path, tensor->name,
                         stored->dtype, cv_shape_text(stored->shape).text, dtype, cv_shape_text(tensor->shape).text);
    for (int64_t i = 0; i < tensor->count; i++)
        if (!isfinite(cv_stored_number(stored, i)))
            return cv_refuse(err, "%s: the tensor '%s' is not finite", file->path, tensor->name);
    return true;
}

bool cv_state_check(const cv_network *network, const cv_safetensors *file, cv_error *err)
{
    for (int i = 0; i < network->tensor_count; i++)
        if (!check_tensor(&network->tensors[i], file, err)) return false;
    return true;
}

static void warn_of_unused(const cv_network *network, const cv_safetensors *file)
{
    cv_guess unused = {.word = ""};
    for (int i = 0; i < file->tensor_count; i++) {
        const char *name = file->tensors[i].name;
        bool is_known = name[0] == '_' || strstr(name, "num_batches_tracked");
        for (int k = 0; !is_known && k < network->tensor_count; k++)
            is_known = cv_equal(name, network->tensors[k].name);
        if (!is_known) cv_guess_offer(&unused, name);
    }
    if (unused.offered)
        cv_log("warning: the model has no place for these tensors of %s: %s", file->path, unused.choices);
}

bool cv_state_check_start(const cv_experiment *e, const cv_network *network, cv_error *err)
{
    if (!start_path(e)) return true;
    cv_safetensors *file = cv_safetensors_read(start_path(e), err);
    bool ok = file && cv_state_check(network, file, err);
    if (ok) warn_of_unused(network, file);
    if (!ok) cv_node_locate(cv_node_get(cv_node_get(e->spec, "model"), "weights"), err);
    cv_safetensors_free(file);
    return ok;
}

bool cv_state_load(cv_trainer *t, const cv_safetensors *file, cv_error *err)
{
    const cv_network *network = t->main.network;
    float *host = cv_state_check(network, file, err) ? cv_alloc(t->floats, sizeof(float), err) : NULL;
    if (!host) return false;
    for (int i = 0; i < network->tensor_count; i++) {
        const cv_tensor *tensor = &network->tensors[i];
        const cv_stored_tensor *stored = cv_safetensors_find(file, tensor->name);
        for (int64_t k = 0; k < tensor->count; k++) host[tensor->offset + k] = cv_stored_number(stored, k);
    }
    t->backend->ops->upload(t->backend, t->state, host, t->floats * sizeof(float));
    free(host);
    return true;
}

bool cv_state_digest(const cv_trainer *t, cv_brief *digest, cv_error *err)
{
    const cv_network *network = t->main.network;
    float *host = cv_state_download(t, t->state, err);
    if (!host) return false;
    cv_hash hash = {0};
    for (int i = 0; i < network->tensor_count; i++) {
        const cv_tensor *tensor = &network->tensors[i];
        hash = cv_hash_add(cv_hash_add_text(hash, tensor->name), host + tensor->offset, tensor->count * sizeof(float));
    }
    *digest = cv_hash_text(hash);
    free(host);
    return true;
}
