#include "run/setup/splits.h"

#include "base/log.h"
#include "base/text.h"
#include "run/files/classes.h"
#include "run/setup/doubts.h"

#include <inttypes.h>
#include <string.h>

enum { USUAL_SLICES = 8 };

/* Under by_file a slice reads whole files, so there is no use in more slices than the first open split has files. */
static int64_t automatic_slices(const cv_experiment *e)
{
    if (e->config->data.sharding != CV_SHARDING_BY_FILE)
        return USUAL_SLICES;

    int first = 0;
    while (first + 1 < CV_SPLIT_COUNT && !e->splits[first].name)
        first++;

    int64_t files = e->splits[first].sources[CV_X].file_count;
    return cv_min(USUAL_SLICES, cv_max(1, files));
}

int64_t cv_experiment_planned_slices(const cv_experiment *e)
{
    cv_auto_int asked = e->config->trainer.slices;
    return cv_min(asked.is_auto ? automatic_slices(e) : asked.value, e->config->data.batch_size);
}

/* The first splits to be opened decide. */
static bool settle_slices(cv_experiment *e, cv_error *err)
{
    if (e->slices > 0)
        return true;

    const cv_yaml *where = cv_config_locate(e->config, "trainer.slices");
    cv_auto_int asked = e->config->trainer.slices;
    int64_t batch_size = e->config->data.batch_size;

    /* A checkpoint may be evaluated in smaller batches than it was trained in. */
    if (!asked.is_auto && asked.value > batch_size && !e->checkpoint)
        return cv_yaml_refuse(where, err,
                              "trainer.slices (%" PRId64 ") cannot be more than data.batch_size (%" PRId64 ")",
                              asked.value, batch_size);

    e->slices = (int)cv_experiment_planned_slices(e);

    const char *text = cv_arena_format(&e->arena, err, "%d", e->slices);
    cv_yaml *settled = cv_yaml_scalar(&e->arena, text, where, err);
    return cv_yaml_set(&e->arena, cv_yaml_get(e->settled_spec, "trainer"), "slices", settled, err);
}

static bool open_catalogued_splits(cv_experiment *e, cv_error *err)
{
    if (!e->classes)
        e->classes = json_incref(json_object_get(e->catalogue, "classes"));

    if (!cv_data_open(e->splits, e->config->data.section, e->catalogue, &e->arena, err))
        return false;
    return settle_slices(e, err);
}

bool cv_experiment_set_classes(cv_experiment *e, json_t *classes, cv_error *err)
{
    /* The open splits borrow the names that they have. */
    if (json_equal(classes, e->classes)) {
        json_decref(classes);
        return true;
    }

    json_decref(e->classes);
    e->classes = classes;
    if (json_object_set(e->catalogue, "classes", classes) != 0)
        return cv_fail(err, "out of memory");
    return open_catalogued_splits(e, err);
}

static bool take_named_classes(cv_experiment *e, const cv_yaml *written, cv_error *err)
{
    json_decref(e->classes);
    e->classes = json_array();

    cv_names known = {0};
    bool ok = true;
    for (int i = 0; ok && i < cv_yaml_length(written); i++) {
        const cv_yaml *name = cv_yaml_item(written, i);
        int number = cv_names_add(&known, name->text, strlen(name->text), err);
        if (number >= 0 && number != i)
            cv_yaml_refuse(name, err, "data.classes has '%s' twice", name->text);
        ok = number == i;
        json_array_append_new(e->classes, json_string(name->text));
    }
    cv_names_free(&known);
    return ok;
}

/* Until the model shows how many classes it scores, none of the inherited ones gives up its number. */
static void inherit_classes(cv_experiment *e)
{
    const json_t *own = cv_catalogue_classes(e->catalogue);
    if (e->classes || !own || !e->inherited_classes)
        return;

    e->own_classes = json_deep_copy(own);
    e->classes = cv_classes_merge(e->inherited_classes, own, SIZE_MAX);
    json_object_set(e->catalogue, "classes", e->classes);
}

bool cv_experiment_fit_classes(cv_experiment *e, int64_t scored, cv_error *err)
{
    json_t *own = e->own_classes;
    if (!own)
        return true;
    e->own_classes = NULL;

    /* A model with fewer scores has another head, and nothing to keep. */
    if ((size_t)scored < json_array_size(e->inherited_classes))
        return cv_experiment_set_classes(e, own, err);

    json_t *merged = cv_classes_merge(e->inherited_classes, own, scored);
    json_decref(own);
    return cv_experiment_set_classes(e, merged, err);
}

static bool check_mixed_shapes(const cv_experiment *e, cv_error *err)
{
    for (int id = 0; id < CV_SPLIT_COUNT; id++)
        if (e->splits[id].signatures && e->config->data.sharding == CV_SHARDING_BY_FILE)
            return cv_yaml_refuse(cv_config_locate(e->config, "data.sharding"), err,
                                  "the lanes of by_file would bring samples of different shapes to one batch; with "
                                  "mixed_shapes, use `sharding: global`");
    return true;
}

bool cv_experiment_open_data(cv_experiment *e, unsigned wanted, cv_error *err)
{
    const cv_data_config *data = &e->config->data;
    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        bool is_wanted = wanted >> id & 1;
        if (is_wanted && !data->splits[id])
            return cv_yaml_refuse(data->section, err, "data has no '%s' split", cv_split_names[id]);
    }

    if (cv_yaml_length(data->classes) > 0 && !take_named_classes(e, data->classes, err))
        return false;
    cv_experiment_inherit(e);

    cv_catalogue_request request = {
        .wanted = wanted,
        .are_streamed = data->sharding == CV_SHARDING_BY_FILE,
        .covers_edges = e->covers_edges,
        .takes_mixed_shapes = data->mixed_shapes,
        .classes = e->classes,
    };
    json_decref(e->catalogue);
    e->catalogue = cv_data_catalogue(data->section, &request, err);
    if (!e->catalogue)
        return false;
    if (e->classes)
        json_object_set(e->catalogue, "classes", e->classes);
    inherit_classes(e);

    if (!open_catalogued_splits(e, err) || !check_mixed_shapes(e, err))
        return false;
    cv_warn_of_doubts(e, wanted);
    return true;
}

bool cv_experiment_adopt_catalogue(cv_experiment *e, json_t *catalogue, cv_error *err)
{
    e->catalogue = json_incref(catalogue);
    return open_catalogued_splits(e, err);
}

static cv_batch_limit batch_limit_of(const cv_config *config, cv_split_id split, bool training)
{
    if (training)
        return config->trainer.limit_train_batches;

    /* With validation turned off, `eval` still measures the whole of the split. */
    if (split == CV_VAL && config->validates)
        return config->trainer.limit_val_batches;
    return (cv_batch_limit){.kind = CV_ALL_BATCHES};
}

bool cv_experiment_sampling(const cv_experiment *e, cv_split_id split, bool training, cv_sampling *sampling,
                            cv_error *err)
{
    const cv_data_config *data = &e->config->data;
    *sampling = (cv_sampling){
        .seed = e->config->seed,
        .batch_size = data->batch_size,
        .shuffle_buffer = data->shuffle_buffer,
        .limit = -1,
        .slices = e->slices,
        .is_evaluation = !training,
        .shuffle = training && data->shuffle,
        .drop_last = training && data->drop_last,
        .by_file = data->sharding == CV_SHARDING_BY_FILE,
    };

    /* Each phase reads a step's batches, and a stream can go back only by starting the epoch again. */
    if (training && sampling->by_file && e->config->phase_count > 1)
        sampling->kept_batches = cv_min(e->config->trainer.accumulate_grad_batches, e->splits[split].samples);

    cv_batch_limit limit = batch_limit_of(e->config, split, training);
    if (limit.kind == CV_BATCH_COUNT)
        sampling->limit = limit.count;
    if (limit.kind != CV_BATCH_FRACTION)
        return true;

    cv_epoch_size whole;
    if (!cv_sampling_measure(sampling, &e->splits[split], 0, &whole, err))
        return false;
    sampling->limit = cv_max(1, (int64_t)(limit.fraction * (double)whole.batches));
    return true;
}

cv_hash cv_experiment_fingerprint(const cv_experiment *e)
{
    cv_hash hash = {0};
    for (int id = 0; id < CV_SPLIT_COUNT; id++)
        if (e->splits[id].name)
            hash = cv_hash_add_text(hash, e->splits[id].fingerprint);
    return hash;
}

json_t *cv_experiment_class_names(const cv_experiment *e, int64_t count)
{
    json_t *names = json_array();
    for (int64_t k = 0; k < count; k++) {
        json_t *name = json_array_get(e->classes, k);
        if (name)
            json_array_append(names, name);
        else
            json_array_append_new(names, json_sprintf("%" PRId64, k + e->label_offset));
    }
    return names;
}
