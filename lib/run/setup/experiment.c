/* Loading an experiment from a spec or a checkpoint. */
#include "run/setup/experiment.h"

#include "base/os/file.h"
#include "base/text.h"
#include "config/compose/extends.h"
#include "run/files/checkpoint_file.h"
#include "run/files/classes.h"
#include "run/files/config_file.h"
#include "run/files/input_types.h"

#include <stdlib.h>
#include <string.h>

void cv_experiment_free(cv_experiment *e)
{
    if (!e)
        return;

    json_decref(e->catalogue);
    json_decref(e->classes);
    json_decref(e->inherited_classes);
    json_decref(e->own_classes);
    json_decref(e->input_types);
    json_decref(e->trained_recordings);
    cv_arena_free(&e->arena);
    free(e);
}

static cv_yaml *parse_text(cv_arena *arena, const char *name, const char *text, cv_error *err)
{
    cv_origin *origin = cv_arena_alloc(arena, 1, sizeof *origin, err);
    if (!origin)
        return NULL;
    origin->name = cv_arena_format(arena, err, "%s", name);
    if (!origin->name)
        return NULL;

    return cv_yaml_parse(arena, text, strlen(text), origin, err);
}

/* A checkpoint's own tensors take the place of those that its run started from. */
static void forget_starting_files(cv_yaml *model)
{
    cv_yaml_remove(model, "weights");

    const cv_yaml *networks = cv_yaml_get(model, "networks");
    for (int i = 0; networks && i < networks->count; i++)
        forget_starting_files(networks->items[i]);
}

static cv_yaml *parse_spec_of(cv_arena *arena, const cv_safetensors *file, const char *path, cv_error *err)
{
    cv_yaml *root = parse_text(arena, path, cv_safetensors_metadata(file, "spec"), err);
    if (root)
        forget_starting_files(cv_yaml_get(root, "model"));
    return root;
}

static cv_yaml *read_spec_of(cv_arena *arena, const char *path, cv_error *err)
{
    cv_safetensors *file = cv_checkpoint_read(path, err);
    if (!file)
        return NULL;

    cv_yaml *root = parse_spec_of(arena, file, path, err);
    cv_safetensors_free(file);
    return root;
}

bool cv_experiment_configure(cv_experiment *e, cv_yaml *root, const char *path, cv_overrides overrides, cv_error *err)
{
    cv_written_spec written = {
        .root = root,
        .path = path,
        .overrides = overrides,
        .is_stored = e->checkpoint != NULL,
        .read_stored_spec = read_spec_of,
    };
    e->config = cv_config_load(&e->arena, &written, err);
    if (!e->config)
        return false;

    e->settled_spec = cv_yaml_copy(&e->arena, e->config->tree, err);
    return e->settled_spec != NULL;
}

static cv_experiment *create_from_text(const char *name, const char *text, cv_overrides overrides,
                                       const char *checkpoint, cv_error *err)
{
    cv_experiment *e = cv_alloc(1, sizeof *e, err);
    if (!e)
        return NULL;
    e->checkpoint = checkpoint;

    cv_yaml *root = parse_text(&e->arena, name, text, err);
    if (!root || !cv_experiment_configure(e, root, name, overrides, err)) {
        cv_experiment_free(e);
        return NULL;
    }
    return e;
}

cv_experiment *cv_experiment_parse(const char *name, const char *text, cv_overrides overrides, cv_error *err)
{
    return create_from_text(name, text, overrides, NULL, err);
}

/* A checkpoint has paths as they were written. The config.yaml beside it knows where they led, if it is of the same
 * data. */
static bool adopt_data_paths(cv_experiment *e, cv_yaml *data, const char *fingerprint, cv_error *err)
{
    int folder_length = (int)(cv_path_name(e->checkpoint) - e->checkpoint);
    const char *path = cv_arena_format(&e->arena, err, "%.*sconfig.yaml", folder_length, e->checkpoint);
    if (!path)
        return false;
    if (!fingerprint || !cv_config_file_has_data(path, fingerprint))
        return true;

    const cv_yaml *beside = cv_yaml_read(&e->arena, path, err);
    if (!beside)
        return false;

    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        const char *name = cv_split_names[id];
        cv_yaml *split = cv_yaml_get(cv_yaml_get(beside, "data"), name);
        bool both_have_paths = cv_yaml_get(split, "x") && cv_yaml_get(cv_yaml_get(data, name), "x");
        if (both_have_paths && !cv_yaml_set(&e->arena, data, name, split, err))
            return false;
    }
    return true;
}

static cv_yaml *parse_stored_spec(cv_experiment *e, const cv_safetensors *file, cv_error *err)
{
    cv_yaml *root = parse_spec_of(&e->arena, file, e->checkpoint, err);
    if (!root)
        return NULL;

    e->classes = cv_classes_stored(file);
    const char *inputs = cv_safetensors_metadata(file, "inputs");
    if (inputs)
        e->input_types = json_loads(inputs, 0, NULL);

    const char *recordings = cv_safetensors_metadata(file, "recordings");
    if (recordings)
        e->trained_recordings = json_loads(recordings, 0, NULL);

    /* Overrides will change the tree. */
    cv_yaml *data = cv_yaml_get(root, "data");
    e->trained_data = data ? cv_yaml_copy(&e->arena, data, err) : NULL;
    if (data && !adopt_data_paths(e, data, cv_safetensors_metadata(file, "data_fingerprint"), err))
        return NULL;
    return root;
}

static cv_yaml *read_stored_spec(cv_experiment *e, const char *path, cv_error *err)
{
    e->checkpoint = cv_arena_format(&e->arena, err, "%s", path);
    if (!e->checkpoint)
        return NULL;

    cv_safetensors *file = cv_checkpoint_read(path, err);
    if (!file)
        return NULL;

    cv_yaml *root = parse_stored_spec(e, file, err);
    cv_safetensors_free(file);
    return root;
}

void cv_experiment_inherit(cv_experiment *e)
{
    const char *path = e->config->model.weights;
    cv_error ignored;
    cv_safetensors *file = path && !e->checkpoint ? cv_safetensors_read(path, &ignored) : NULL;
    if (!file)
        return;

    if (!e->classes && !e->inherited_classes)
        e->inherited_classes = cv_classes_stored(file);
    if (e->config->model.strict && cv_safetensors_metadata(file, "spec"))
        e->trained_data = cv_yaml_get(parse_spec_of(&e->arena, file, path, &ignored), "data");
    cv_safetensors_free(file);
}

/* It is read before anything replaces the training split, as `predict` does. */
static int64_t label_offset_of(const cv_yaml *root)
{
    const cv_yaml *train = cv_yaml_get(cv_yaml_get(root, "data"), "train");
    const cv_yaml *offset = cv_yaml_get(cv_yaml_get(train, "y"), "label_offset");
    return offset ? offset->integer : 0;
}

static cv_yaml *read_spec(cv_experiment *e, const char *path, cv_error *err)
{
    cv_file_kind kind = cv_file_kind_of(path);
    if (kind == CV_FILE_SAFETENSORS)
        return read_stored_spec(e, path, err);

    cv_yaml *root = cv_spec_read(&e->arena, path, err);
    bool may_be_data = kind == CV_FILE_ARRAY || cv_folder_exists(path);
    if (!may_be_data || (root && root->kind == CV_MAP))
        return root;

    if (root)
        cv_refuse(err, "%s is no spec", path);
    cv_error_append(err, "; if it is data, `cvtrain init` on it writes a spec");
    return NULL;
}

cv_experiment *cv_experiment_read(const char *path, cv_yaml **root, cv_error *err)
{
    cv_experiment *e = cv_alloc(1, sizeof *e, err);
    if (!e)
        return NULL;

    *root = read_spec(e, path, err);
    if (!*root) {
        cv_experiment_free(e);
        return NULL;
    }

    e->label_offset = label_offset_of(*root);
    return e;
}

cv_experiment *cv_experiment_load(const char *path, cv_overrides overrides, cv_error *err)
{
    cv_yaml *root = NULL;
    cv_experiment *e = cv_experiment_read(path, &root, err);
    if (!e)
        return NULL;

    if (!cv_experiment_configure(e, root, path, overrides, err)) {
        cv_experiment_free(e);
        return NULL;
    }
    return e;
}

void cv_experiment_forget_splits(const cv_experiment *e, cv_yaml *root)
{
    static const char *const keys[] = {"train", "val", "test", "augment", "sharding"};
    cv_yaml *data = cv_yaml_get(root, "data");
    for (int i = 0; i < CV_COUNT(keys); i++)
        cv_yaml_remove(data, keys[i]);

    if (!cv_input_types_have_target(e->input_types))
        cv_yaml_remove(data, "target_transforms");
}

cv_experiment *cv_experiment_load_model(const char *checkpoint, cv_overrides overrides, cv_error *err)
{
    cv_experiment *e = cv_alloc(1, sizeof *e, err);
    if (!e)
        return NULL;

    cv_yaml *root = read_stored_spec(e, checkpoint, err);
    if (root) {
        e->label_offset = label_offset_of(root);
        cv_experiment_forget_splits(e, root);
    }
    if (!root || !cv_experiment_configure(e, root, checkpoint, overrides, err)) {
        cv_experiment_free(e);
        return NULL;
    }
    return e;
}

cv_experiment *cv_experiment_rebuild(const char *spec, const char *checkpoint, cv_error *err)
{
    return create_from_text("the spec", spec, (cv_overrides){0}, checkpoint, err);
}
