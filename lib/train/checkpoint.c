#include "train/checkpoint.h"

#include <math.h>

/* Everything beyond the model is listed once, here, with where it lives on the host, for writing and for reading. */
typedef struct {
    cv_safetensors list;
    float *buffers[1 + CV_MAX_SLOTS]; /* the state, and each slot */
} inventory;

static bool add(inventory *inv, const char *name, const char *dtype, cv_shape shape, const void *data, cv_error *err)
{
    cv_safetensors *list = &inv->list;
    cv_stored_tensor *tensors =
        name ? cv_arena_grow(&list->arena, list->tensors, list->tensor_count, sizeof *tensors, err) : NULL;
    if (!tensors)
        return false;
    list->tensors = tensors;
    tensors[list->tensor_count++] =
        (cv_stored_tensor){name, dtype, shape, data, cv_shape_count(shape) * (cv_equal(dtype, "F32") ? 4 : 8)};
    return true;
}

static bool add_progress(inventory *inv, const cv_trainer *t, cv_error *err)
{
    const cv_tally *tally = &t->main.tally;
    return add(inv, "_run.counters", "I64", (cv_shape){1, {sizeof t->counters / sizeof(int64_t)}}, &t->counters, err) &&
           add(inv, "_run.marks", "F64", (cv_shape){1, {sizeof t->marks / sizeof(double)}}, &t->marks, err) &&
           add(inv, "_epoch.samples", "I64", (cv_shape){0}, &tally->seen.samples, err) &&
           add(inv, "_epoch.sums", "F64", (cv_shape){1, {t->main.network->sum_length}}, tally->sums, err) &&
           add(inv, "_epoch.peak", "F64", (cv_shape){0}, &tally->peak, err);
}

/* Complex tensors come before real ones, so that each starts on a multiple of its element's size. */
static bool add_tensors(inventory *inv, const cv_trainer *t, bool with_model, cv_error *err)
{
    const cv_network *network = t->main.network;
    const cv_experiment *e = t->experiment;
    for (int dtype = CV_C64; dtype >= CV_F32; dtype--)
        for (int buffer = with_model ? 0 : 1; buffer <= CV_MAX_SLOTS && inv->buffers[buffer]; buffer++)
            for (int i = 0; i < network->tensor_count; i++) {
                const cv_tensor *tensor = &network->tensors[i];
                if ((int)tensor->dtype != dtype ||
                    (buffer && !t->main.network->gets_gradient[tensor - t->main.network->tensors]))
                    continue;
                const char *name = tensor->name;
                if (buffer)
                    name = cv_arena_format(&inv->list.arena, err, "_optimizer.%s.%s", name,
                                           e->config->optimizer.def->slot_names[buffer - 1]);
                if (!add(inv, name, cv_stored_dtype(tensor->dtype), tensor->shape,
                         inv->buffers[buffer] + tensor->offset, err))
                    return false;
            }
    const cv_scores *seen = &t->main.tally.seen;
    return !seen->scores || !seen->samples ||
           (add(inv, "_epoch.scores", "F32", (cv_shape){3, {seen->samples, seen->classes, seen->pixels}}, seen->scores,
                err) &&
            add(inv, "_epoch.labels", "F32", (cv_shape){2, {seen->samples, seen->pixels}}, seen->labels, err));
}

static bool download(inventory *inv, const cv_trainer *t, cv_error *err)
{
    for (int i = 0; i <= CV_MAX_SLOTS && (i == 0 || t->slots[i - 1]); i++) {
        inv->buffers[i] = cv_state_download(t, i ? t->slots[i - 1] : t->state, err);
        if (!inv->buffers[i])
            return false;
    }
    return true;
}

static bool make_room_for_slots(inventory *inv, const cv_trainer *t, cv_error *err)
{
    for (int i = 0; i < CV_MAX_SLOTS && t->slots[i]; i++) {
        inv->buffers[1 + i] = cv_alloc(t->floats, sizeof(float), err);
        if (!inv->buffers[1 + i])
            return false;
    }
    return true;
}

static void inventory_free(inventory *inv)
{
    for (int i = 0; i <= CV_MAX_SLOTS; i++)
        free(inv->buffers[i]);
    cv_arena_free(&inv->list.arena);
}

/* A step has checked the parameters and the optimiser's slots; running statistics are caught here. */
static bool check_finite(const cv_trainer *t, const float *state, cv_error *err)
{
    const cv_network *network = t->main.network;
    for (int i = 0; i < network->tensor_count; i++)
        for (int64_t k = 0; k < network->tensors[i].count; k++)
            if (!isfinite(state[network->tensors[i].offset + k]))
                return cv_fail(
                    err, "step %" PRId64 ": the tensor %s is not finite, so it was not saved; scale the data down",
                    t->counters.step, network->tensors[i].name);
    return true;
}

/* Until then the validation data has shaped nothing that is saved, so a bad row in it can still be corrected. */
static bool awaits_first_validation(const cv_trainer *t)
{
    const cv_experiment *e = t->experiment;
    return e->config->validates && t->counters.epoch < e->config->trainer.check_val_every_n_epoch;
}

bool cv_checkpoint_write(const cv_trainer *t, const char *spec, const char *path, cv_error *err)
{
    cv_short_text data = cv_hash_text(cv_experiment_fingerprint(t->experiment));
    char *classes = json_dumps(t->experiment->classes, 0);

    enum { ALWAYS = 3, OPTIONAL = 2 };
    cv_metadata metadata[ALWAYS + OPTIONAL] = {
        {"cvtrain_format", CV_CHECKPOINT_FORMAT}, {"data_fingerprint", data.text}, {"spec", spec}};
    int count = ALWAYS;
    if (classes)
        metadata[count++] = (cv_metadata){"classes", classes};
    if (awaits_first_validation(t))
        metadata[count++] = (cv_metadata){"train_fingerprint", t->experiment->splits[CV_TRAIN].fingerprint};

    inventory inv = {.list = {.metadata = metadata, .metadata_count = count}};
    bool ok = download(&inv, t, err) && check_finite(t, inv.buffers[0], err) && add_progress(&inv, t, err) &&
              add_tensors(&inv, t, true, err) && cv_safetensors_write(path, &inv.list, err);
    free(classes);
    inventory_free(&inv);
    return ok;
}

static bool fill(const cv_stored_tensor *wanted, const cv_safetensors *file, cv_error *err)
{
    const cv_stored_tensor *stored = cv_safetensors_find(file, wanted->name);
    if (!stored || stored->bytes != wanted->bytes)
        return cv_refuse(err, "%s cannot be resumed: its %s is missing or misshapen", file->path, wanted->name);
    memcpy((void *)wanted->data, stored->data, stored->bytes);
    return true;
}

static bool fill_all(inventory *inv, const cv_safetensors *file, cv_error *err)
{
    for (int i = 0; i < inv->list.tensor_count; i++)
        if (!fill(&inv->list.tensors[i], file, err))
            return false;
    return true;
}

/* The progress comes first, because its count of samples gives the size of the scores. */
static bool read_training_state(inventory *inv, cv_trainer *t, const cv_safetensors *file, cv_error *err)
{
    if (!make_room_for_slots(inv, t, err))
        return false;
    if (!add_progress(inv, t, err) || !fill_all(inv, file, err))
        return false;
    if (t->main.tally.seen.samples > t->experiment->splits[CV_TRAIN].samples)
        return cv_refuse(err, "%s is from a larger data set", file->path);

    return add_tensors(inv, t, false, err) && fill_all(inv, file, err);
}

bool cv_checkpoint_restore(cv_trainer *t, const cv_safetensors *file, cv_error *err)
{
    inventory inv = {0};
    bool ok = cv_state_load(t, file, err) && read_training_state(&inv, t, file, err);
    cv_pass_store(&t->main);

    /* Each copy goes as soon as it has been used, to keep the peak of memory low. */
    for (int i = 0; ok && i < CV_MAX_SLOTS && t->slots[i]; i++) {
        t->backend->ops->upload(t->backend, t->slots[i], inv.buffers[1 + i], t->floats * sizeof(float));
        free(inv.buffers[1 + i]);
        inv.buffers[1 + i] = NULL;
    }
    inventory_free(&inv);
    return ok;
}
