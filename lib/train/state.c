/* The model's tensors between the device, the rules that start them, and files. */
#include "math/random.h"
#include "train/checkpoint.h"

#include <math.h>

float *cv_state_download(const cv_trainer *t, const float *buffer, cv_error *err)
{
    float *host = cv_alloc(t->floats, sizeof(float), err);
    if (host)
        t->backend->ops->download(t->backend, host, buffer, t->floats * sizeof(float));
    if (t->backend->ops->status(t->backend, err))
        return host;
    free(host);
    return NULL;
}

/* A tensor's draws are keyed by its name, so adding a layer leaves the others' starting values as they were. */
static void draw_tensor(const cv_tensor *tensor, uint64_t seed, float *values)
{
    cv_random key = {seed, CV_RANDOM_INIT, .stream = cv_hash_add_text((cv_hash){0}, tensor->name).low};
    int64_t side = tensor->shape.ndim ? tensor->shape.dim[tensor->shape.ndim - 1] : 1;
    double pair[2] = {0};
    for (int64_t i = 0; i < tensor->count; i++) {
        double factor = 1;
        if (tensor->init == CV_INIT_CONSTANT)
            factor = i % cv_dtype_parts(tensor->dtype) == 0;
        if (tensor->init == CV_INIT_UNIFORM)
            factor = 2 * cv_random_uniform(&key, i) - 1;
        if (tensor->init == CV_INIT_DIAGONAL)
            factor = i / side % side == i % side;
        if (tensor->init == CV_INIT_NORMAL && i % 2 == 0)
            cv_random_normals(&key, i / 2, pair);
        if (tensor->init == CV_INIT_NORMAL)
            factor = pair[i % 2];
        values[i] = (float)(factor * tensor->init_value);
    }
}

static const char *start_path(const cv_experiment *e)
{
    const char *weights = e->config->model.weights;
    return weights ? weights : e->checkpoint;
}

static bool read_constant(const cv_tensor *tensor, float *values, cv_error *err)
{
    cv_source whole;
    float *read = cv_source_read_whole(tensor->source, &whole, err);
    bool ok = read && (whole.floats == tensor->count ||
                       cv_refuse(err, "the file of %s has changed since the run began", tensor->name));
    if (ok)
        memcpy(values, read, tensor->count * sizeof(float));
    free(read);
    return ok;
}

static bool fill(cv_trainer *t, const cv_safetensors *file, bool is_checkpoint, cv_error *err)
{
    if (!cv_trainer_check_memory(t, file ? file->size : 0, err))
        return false;

    const cv_network *network = t->main.network;
    const cv_stored_tensor **given = cv_weights_match(t->experiment, network, file, is_checkpoint, false, err);
    float *host = given ? cv_alloc(t->floats, sizeof(float), err) : NULL;
    bool ok = host != NULL;
    for (int i = 0; ok && i < network->tensor_count; i++) {
        const cv_tensor *tensor = &network->tensors[i];
        float *values = host + tensor->offset;
        if (given[i])
            for (int64_t k = 0; k < tensor->count; k++)
                values[k] = cv_stored_number(given[i], k);
        else if (tensor->source)
            ok = read_constant(tensor, values, err);
        else
            draw_tensor(tensor, t->experiment->config->seed, values);
    }
    if (ok)
        t->backend->ops->upload(t->backend, t->state, host, t->floats * sizeof(float));
    ok = ok && cv_state_measure(t, host, given, err);
    free(host);
    free(given);
    return ok;
}

static bool starts_from_checkpoint(const cv_experiment *e)
{
    return e->checkpoint && start_path(e) == e->checkpoint;
}

bool cv_state_initialise(cv_trainer *t, cv_error *err)
{
    cv_safetensors *file = NULL;
    bool ok = cv_state_fetch(t, start_path(t->experiment), &file, err) &&
              fill(t, file, starts_from_checkpoint(t->experiment), err);
    cv_safetensors_free(file);
    return ok;
}

bool cv_state_load(cv_trainer *t, const cv_safetensors *file, cv_error *err)
{
    return fill(t, file, true, err);
}

bool cv_state_fetch(const cv_trainer *t, const char *path, cv_safetensors **file, cv_error *err)
{
    char *bytes = NULL;
    size_t size = 0;
    if (path && t->transport->rank == 0) {
        bytes = cv_file_read(path, CV_MAX_ELEMENTS, &size, err);
        if (!bytes)
            return false;
    }
    if (!cv_transport_share(t->transport, &bytes, &size, err)) {
        free(bytes);
        return false;
    }
    if (bytes)
        *file = cv_safetensors_parse(path ? path : "rank 0's checkpoint", bytes, size, err);
    return !bytes || *file;
}

bool cv_state_check_start(const cv_experiment *e, const cv_network *network, cv_error *err)
{
    if (!start_path(e))
        return true;
    cv_safetensors *file = cv_safetensors_read(start_path(e), err);
    const cv_stored_tensor **given =
        file ? cv_weights_match(e, network, file, starts_from_checkpoint(e), true, err) : NULL;
    bool ok = given != NULL;
    if (!ok)
        cv_yaml_locate(cv_config_locate(e->config, "model.weights"), err);
    free(given);
    cv_safetensors_free(file);
    return ok;
}

bool cv_state_digest(const cv_trainer *t, cv_short_text *digest, cv_error *err)
{
    const cv_network *network = t->main.network;
    float *host = cv_state_download(t, t->state, err);
    if (!host)
        return false;
    cv_hash hash = {0};
    for (int i = 0; i < network->tensor_count; i++) {
        const cv_tensor *tensor = &network->tensors[i];
        hash = cv_hash_add(cv_hash_add_text(hash, tensor->name), host + tensor->offset, tensor->count * sizeof(float));
    }
    *digest = cv_hash_text(hash);
    free(host);
    return true;
}
