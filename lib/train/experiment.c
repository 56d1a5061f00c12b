/* Loading an experiment, opening its data, and handing both to the ranks. */
#include "train/experiment.h"
#include "train/run_folder.h"

enum { USUAL_SLICES = 8 };

void cv_experiment_free(cv_experiment *e)
{
    if (!e)
        return;
    json_decref(e->catalogue);
    json_decref(e->classes);
    cv_arena_free(&e->arena);
    free(e);
}

static bool set_default_name(cv_experiment *e, cv_yaml *root, const char *path, cv_error *err)
{
    if (cv_yaml_get(root, "name"))
        return true;
    const char *file = cv_path_name(path), *suffix = strrchr(file, '.');
    int length = (int)(suffix && suffix > file ? (size_t)(suffix - file) : strlen(file));
    cv_yaml *name = cv_yaml_scalar(&e->arena, cv_arena_format(&e->arena, err, "%.*s", length, file), root, err);
    if (name)
        name->kind = CV_STRING;
    return cv_yaml_set(&e->arena, root, "name", name, err);
}

cv_experiment *cv_experiment_finish(cv_experiment *e, cv_yaml *root, const char *path, cv_overrides overrides,
                                    cv_error *err)
{
    bool ok = root && (root->kind == CV_MAP ||
                       cv_refuse(err, "%s: a spec is a mapping with the keys data, model and loss; this holds %s", path,
                                 cv_yaml_describe(root).text));
    for (int i = 0; ok && i < overrides.count; i++)
        ok = cv_yaml_override(&e->arena, root, overrides.items[i].key, overrides.items[i].value, err);
    if (ok && set_default_name(e, root, path, err) && cv_experiment_resolve(e, root, err))
        return e;
    cv_experiment_free(e);
    return NULL;
}

static cv_yaml *parse_text(cv_experiment *e, const char *name, const char *text, cv_error *err)
{
    cv_origin *origin = cv_arena_alloc(&e->arena, 1, sizeof *origin, err);
    if (origin)
        origin->name = cv_arena_format(&e->arena, err, "%s", name);
    return origin && origin->name ? cv_yaml_parse(&e->arena, text, strlen(text), origin, err) : NULL;
}

cv_experiment *cv_experiment_parse(const char *name, const char *text, cv_overrides overrides, cv_error *err)
{
    cv_experiment *e = cv_alloc(1, sizeof *e, err);
    return e ? cv_experiment_finish(e, parse_text(e, name, text, err), name, overrides, err) : NULL;
}

/* A checkpoint has paths as they were written. The config.yaml beside it knows where they led, if it is of the same
 * data. */
static bool adopt_data_paths(cv_experiment *e, cv_yaml *data, const char *fingerprint, cv_error *err)
{
    const char *file = cv_path_name(e->checkpoint);
    const char *path = cv_arena_format(&e->arena, err, "%.*sconfig.yaml", (int)(file - e->checkpoint), e->checkpoint);
    if (!path || !fingerprint || !cv_config_is_marked(path, fingerprint))
        return path != NULL;
    const cv_yaml *config = cv_yaml_read(&e->arena, path, err);
    for (int id = 0; config && id < CV_SPLIT_COUNT; id++) {
        cv_yaml *split = cv_yaml_get(cv_yaml_get(config, "data"), cv_split_names[id]);
        bool has_paths = cv_yaml_get(split, "x") && cv_yaml_get(cv_yaml_get(data, cv_split_names[id]), "x");
        if (has_paths && !cv_yaml_set(&e->arena, data, cv_split_names[id], split, err))
            return false;
    }
    return config != NULL;
}

static cv_yaml *read_stored_spec(cv_experiment *e, const char *path, cv_error *err)
{
    e->checkpoint = cv_arena_format(&e->arena, err, "%s", path);
    cv_safetensors *file = e->checkpoint ? cv_checkpoint_read(path, err) : NULL;
    cv_yaml *root = file ? parse_text(e, path, cv_safetensors_metadata(file, "spec"), err) : NULL;
    cv_yaml *data = cv_yaml_get(root, "data");
    cv_yaml_remove(cv_yaml_get(root, "model"), "weights");
    if (root && cv_safetensors_metadata(file, "classes"))
        e->classes = json_loads(cv_safetensors_metadata(file, "classes"), 0, NULL);
    if (data && !adopt_data_paths(e, data, cv_safetensors_metadata(file, "data_fingerprint"), err))
        root = NULL;
    cv_safetensors_free(file);
    return root;
}

cv_experiment *cv_experiment_read(const char *path, cv_yaml **root, cv_error *err)
{
    cv_experiment *e = cv_alloc(1, sizeof *e, err);
    if (!e)
        return NULL;
    *root = cv_file_kind_of(path) == CV_FILE_SAFETENSORS ? read_stored_spec(e, path, err)
                                                         : cv_yaml_read(&e->arena, path, err);
    e->label_offset = cv_yaml_int(cv_yaml_get(cv_yaml_get(cv_yaml_get(*root, "data"), "train"), "y"), "label_offset");
    return e;
}

cv_experiment *cv_experiment_load(const char *path, cv_overrides overrides, cv_error *err)
{
    cv_yaml *root = NULL;
    cv_experiment *e = cv_experiment_read(path, &root, err);
    return e ? cv_experiment_finish(e, root, path, overrides, err) : NULL;
}

json_t *cv_experiment_class_names(const cv_experiment *e, int64_t count)
{
    json_t *names = json_array();
    for (int64_t k = 0; k < count; k++) {
        json_t *name = json_array_get(e->classes, k);
        json_array_append_new(names, name ? json_incref(name) : json_sprintf("%" PRId64, k + e->label_offset));
    }
    return names;
}

static bool settle_slices(cv_experiment *e, cv_error *err)
{
    const cv_yaml *given = cv_yaml_get(e->trainer, "slices");
    int64_t batch_size = cv_yaml_int(e->data, "batch_size"),
            slices = given->kind == CV_INT ? given->integer : USUAL_SLICES;
    if (given->kind == CV_INT && slices > batch_size && !e->checkpoint)
        return cv_yaml_refuse(given, err,
                              "trainer.slices (%" PRId64 ") cannot be more than data.batch_size (%" PRId64 ")", slices,
                              batch_size);
    const cv_split *first = e->splits;
    while (!first->name && first + 1 < e->splits + CV_SPLIT_COUNT)
        first++;
    if (given->kind != CV_INT && cv_yaml_is(e->data, "sharding", "by_file"))
        slices = cv_min(slices, cv_max(1, first->sources[CV_X].file_count));
    e->slices = (int)cv_min(slices, batch_size);
    return cv_yaml_set(&e->arena, e->trainer, "slices",
                       cv_yaml_scalar(&e->arena, cv_arena_format(&e->arena, err, "%d", e->slices), given, err), err);
}

bool cv_experiment_choose_device(const cv_site *site, cv_experiment *e, cv_error *err)
{
    cv_error why_not = {0};
    bool insists = cv_yaml_is(e->trainer, "device", "cuda");
    e->gpus = cv_yaml_is(e->trainer, "device", "cpu") ? 0 : cv_site_count_gpus(site, insists, &why_not);
    if (!e->gpus && insists)
        return cv_yaml_refuse(cv_yaml_get(e->trainer, "device"), err, "cannot use the device cuda: %s",
                              why_not.message);
    if (!e->gpus && why_not.status)
        cv_log("note: using the CPU, because %s", why_not.message);
    if (!e->gpus && !e->checkpoint && cv_yaml_is(e->trainer, "precision", "tf32"))
        return cv_yaml_refuse(cv_yaml_get(e->trainer, "precision"), err,
                              "precision: tf32 needs a cuda device; the CPU computes in fp32");
    e->ranks = (int)cv_yaml_int(e->trainer, "ranks");
    if (!e->ranks && !site->cluster)
        e->ranks = e->gpus;
    return true;
}

static bool open_splits(cv_experiment *e, cv_error *err)
{
    if (!e->classes)
        e->classes = json_incref(json_object_get(e->catalogue, "classes"));
    return cv_data_open(e->splits, e->data, e->catalogue, &e->arena, err) && settle_slices(e, err);
}

bool cv_experiment_open_data(cv_experiment *e, unsigned wanted, cv_error *err)
{
    for (int id = 0; id < CV_SPLIT_COUNT; id++)
        if (wanted >> id & 1 && !cv_yaml_get(e->data, cv_split_names[id]))
            return cv_yaml_refuse(e->data, err, "data has no '%s' split", cv_split_names[id]);
    json_decref(e->catalogue);
    e->catalogue = cv_data_catalogue(e->data, wanted, e->classes, err);
    return e->catalogue && open_splits(e, err);
}

bool cv_experiment_sampling(const cv_experiment *e, cv_split_id split, bool training, cv_sampling *sampling,
                            cv_error *err)
{
    *sampling = (cv_sampling){
        .seed = cv_yaml_int(e->spec, "seed"),
        .batch_size = cv_yaml_int(e->data, "batch_size"),
        .shuffle_buffer = cv_yaml_int(e->data, "shuffle_buffer"),
        .limit = -1,
        .slices = e->slices,
        .shuffle = training && cv_yaml_int(e->data, "shuffle"),
        .drop_last = training && cv_yaml_int(e->data, "drop_last"),
        .by_file = cv_yaml_is(e->data, "sharding", "by_file"),
    };
    const cv_yaml *limit = training          ? cv_yaml_get(e->trainer, "limit_train_batches")
                           : split == CV_VAL ? cv_yaml_get(e->trainer, "limit_val_batches")
                                             : NULL;
    if (limit && limit->kind == CV_INT && limit->integer > 0)
        sampling->limit = limit->integer;
    if (!limit || limit->kind == CV_INT || limit->real == 1)
        return true;
    cv_epoch_size size;
    if (!cv_sampling_measure(sampling, &e->splits[split], 0, &size, err))
        return false;
    sampling->limit = cv_max(1, (int64_t)(limit->real * (double)size.batches));
    return true;
}

cv_yaml *cv_experiment_essence(cv_experiment *e, cv_error *err)
{
    static const char *const keys[] = {"ranks",       "threads",    "device",   "timeout",
                                       "cuda_graphs", "max_epochs", "max_steps"};
    cv_yaml *essence = cv_yaml_copy(&e->arena, e->spec, err);
    for (int i = 0; i < CV_COUNT(keys); i++)
        cv_yaml_remove(cv_yaml_get(essence, "trainer"), keys[i]);
    cv_yaml_remove(cv_yaml_get(essence, "checkpoint"), "every_n_steps");
    return essence;
}

cv_hash cv_experiment_fingerprint(const cv_experiment *e)
{
    cv_hash hash = {0};
    for (int id = 0; id < CV_SPLIT_COUNT; id++)
        if (e->splits[id].name)
            hash = cv_hash_add_text(hash, e->splits[id].fingerprint);
    return hash;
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
            bytes += LONGEST_ESCAPE * strlen(split->group_names[group]) + (size_t)FIGURE_BYTES * (e->figure_count + 1);
    return bytes;
}

json_t *cv_experiment_launch(cv_site *site, cv_experiment *e, json_t *task, int ranks, int threads, cv_error *err)
{
    cv_launch_settings settings = {
        .ranks = ranks ? ranks : e->ranks,
        .threads = threads ? threads : (int)cv_yaml_int(e->trainer, "threads"),
        .slices = e->slices,
        .deterministic = cv_yaml_int(e->trainer, "deterministic"),
        .uses_cuda = e->gpus > 0,
        .allows_tf32 = cv_yaml_is(e->trainer, "precision", "tf32"),
        .uses_graphs = cv_yaml_int(e->trainer, "cuda_graphs"),
        .stops_gently = cv_equal(json_string_value(json_object_get(task, "command")), "fit"),
        .timeout = cv_yaml_real(e->trainer, "timeout"),
        .result_bytes = group_result_bytes(e),
        .data = cv_experiment_fingerprint(e),
    };
    json_t *brief = NULL, *result = NULL;
    char *text =
        task || cv_refuse(err, "paths must be valid UTF-8") ? cv_yaml_write(e->spec, CV_PATHS_ABSOLUTE, err) : NULL;
    cv_yaml *copy = text ? cv_yaml_copy(&e->arena, e->spec, err) : NULL;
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

cv_experiment *cv_experiment_receive(const json_t *brief, cv_error *err)
{
    cv_experiment *e = cv_alloc(1, sizeof *e, err);
    if (!e)
        return NULL;
    e->checkpoint = json_string_value(json_object_get(brief, "checkpoint"));
    e->catalogue = json_incref(json_object_get(brief, "catalogue"));
    e = cv_experiment_finish(e, parse_text(e, "the spec", json_string_value(json_object_get(brief, "spec")), err),
                             "the spec", (cv_overrides){0}, err);
    if (e && open_splits(e, err))
        return e;
    cv_experiment_free(e);
    return NULL;
}
