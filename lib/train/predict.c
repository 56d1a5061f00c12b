/* Applying a model to new data, which takes the place of all the spec's splits. */
#include "train/predictions.h"
#include "train/progress.h"

/* The options that are meant for one input: NAME.option, or for the first, the bare option. */
static cv_overrides options_for(cv_arena *arena, cv_overrides all, const char *name, bool is_first, cv_error *err)
{
    cv_override *items = cv_arena_alloc(arena, all.count, sizeof *items, err);
    int count = 0;
    for (int i = 0; items && i < all.count; i++) {
        const char *key = all.items[i].key;
        if (name && strncmp(key, name, strlen(name)) == 0 && key[strlen(name)] == '.')
            items[count++] = (cv_override){key + strlen(name) + 1, all.items[i].value};
        else if (is_first && cv_source_has_option(key))
            items[count++] = all.items[i];
    }
    return (cv_overrides){items, count};
}

/* The training source's key means nothing to a file whose one array has no name. */
static cv_yaml *source_for(cv_arena *arena, const cv_yaml *trained, const char *path, cv_overrides options,
                           cv_error *err)
{
    cv_yaml *defaults = trained && trained->kind == CV_MAP ? cv_yaml_copy(arena, trained, err) : NULL;
    cv_names keys = {0};
    if (cv_yaml_get(defaults, "key") && cv_array_list(path, &(cv_request){0}, &keys, &(cv_error){0}) && !keys.count)
        cv_yaml_remove(defaults, "key");
    cv_names_free(&keys);
    return options.items ? cv_source_from_words(arena, defaults, path, options, err) : NULL;
}

static bool is_of_the_spec(const char *key)
{
    cv_short_text section = {""};
    snprintf(section.text, sizeof section.text, "%.*s", (int)strcspn(key, "."), key);
    return cv_spec_has_section(section.text);
}

/* A named input that was a key of the split's files is now that key of the new file. */
static bool add_named_inputs(cv_arena *arena, cv_yaml *inputs, const cv_yaml *trained, const char *path,
                             cv_overrides all, cv_error *err)
{
    for (int i = 0; i < all.count; i++) {
        const char *name = all.items[i].key;
        if (is_of_the_spec(name) || cv_source_has_option(name) || strchr(name, '.'))
            continue;
        if (!inputs->count || (trained && !cv_yaml_get(trained, name)))
            return cv_refuse(
                err, "'%s' is no option of a source, named input or key of the spec; see `cvtrain help source`", name);
        if (!cv_yaml_set(arena, inputs, name,
                         source_for(arena, cv_yaml_get(trained, name), all.items[i].value,
                                    options_for(arena, all, name, false, err), err),
                         err))
            return false;
    }
    for (int i = 1; trained && i < trained->count; i++) {
        const char *name = trained->keys[i]->text;
        if (cv_yaml_get(inputs, name))
            continue;
        if (cv_yaml_get(trained->items[i], "files"))
            return cv_refuse(err, "the model also reads '%s'; give its file as %s=FILE", name, name);
        if (!cv_yaml_set(arena, inputs, name,
                         source_for(arena, trained->items[i], path, options_for(arena, all, name, false, err), err),
                         err))
            return false;
    }
    return true;
}

static cv_yaml *make_x(cv_arena *arena, const cv_yaml *train, const char *path, cv_overrides all, cv_error *err)
{
    const char *name = cv_split_first_name(train);
    const cv_yaml *trained = cv_yaml_get(cv_yaml_get(train, "x"), "inputs");
    cv_yaml *first = source_for(arena, trained ? cv_yaml_get(trained, name) : cv_yaml_get(train, "x"), path,
                                options_for(arena, all, name, true, err), err);
    cv_yaml *inputs = first ? cv_yaml_create(arena, CV_MAP, NULL, err) : NULL,
            *x = inputs ? cv_yaml_create(arena, CV_MAP, NULL, err) : NULL;
    if (!x)
        return NULL;
    bool is_uncut = !cv_yaml_get(first, "sample_axis") && !cv_yaml_get(first, "window") && !cv_yaml_get(first, "shape");
    if (is_uncut && cv_yaml_is(train, "y", "folder") &&
        !cv_yaml_set(arena, first, "sample_axis", cv_yaml_scalar(arena, "none", NULL, err), err))
        return NULL;
    if ((name && !cv_yaml_set(arena, inputs, name, first, err)) ||
        !add_named_inputs(arena, inputs, trained, path, all, err))
        return NULL;
    return !name ? first : cv_yaml_set(arena, x, "inputs", inputs, err) ? x : NULL;
}

static bool replace_data(cv_arena *arena, cv_yaml *data, const char *path, cv_overrides all, cv_error *err)
{
    static const char *const dropped[] = {"train", "val", "test", "target_transforms", "augment", "sharding"};
    if (!data || data->kind != CV_MAP)
        return true; /* which the spec's own check reports */
    const cv_yaml *train = cv_yaml_get(data, "train");
    if (cv_yaml_get(train, "from"))
        train = cv_yaml_get(data, cv_yaml_text(train, "from"));
    cv_yaml *split = cv_yaml_create(arena, CV_MAP, NULL, err);
    if (!split || !cv_yaml_set(arena, split, "x", make_x(arena, train, path, all, err), err))
        return false;
    for (int i = 0; i < CV_COUNT(dropped); i++)
        cv_yaml_remove(data, dropped[i]);
    return cv_yaml_set(arena, data, "test", split, err);
}

static cv_experiment *load(const char *checkpoint, const char *input, cv_overrides all, cv_error *err)
{
    cv_yaml *root = NULL;
    cv_experiment *e = cv_experiment_read(checkpoint, &root, err);
    if (!e)
        return NULL;
    cv_override *items = root ? cv_arena_alloc(&e->arena, all.count, sizeof *items, err) : NULL;
    int count = 0;
    for (int i = 0; items && i < all.count; i++)
        if (is_of_the_spec(all.items[i].key))
            items[count++] = all.items[i];
    if (items && replace_data(&e->arena, cv_yaml_get(root, "data"), input, all, err) &&
        cv_experiment_configure(e, root, checkpoint, (cv_overrides){items, count}, err))
        return e;
    cv_experiment_free(e);
    return NULL;
}

static bool check(cv_site *site, cv_experiment *e, const char *checkpoint, const char *output, cv_error *err)
{
    const cv_source *x = &e->splits[CV_TEST].sources[CV_X];
    for (int i = -1; i < x->file_count; i++)
        if (cv_file_is_same(output, i < 0 ? checkpoint : x->paths[i]))
            return cv_refuse(err, "%s is a file to read; write to another", output);
    cv_predictions p;
    cv_network *network = cv_network_create(e, CV_TEST, CV_FOR_PREDICTION, err);
    bool fits = network && (!cv_site_is_lead(site) || cv_state_check_start(e, network, err));
    if (!fits)
        cv_error_append(err, "; the input has %s samples of shape %s", x->is_complex ? "complex" : "real",
                        cv_shape_text(x->shape).text);
    bool ok = fits && cv_predictions_choose(&p, output, e, network->shown[CV_SHOWN_OUTPUT], err);
    cv_network_free(network);
    return ok;
}

json_t *cv_predict(cv_site *site, const char *checkpoint, const cv_predict_options *options, cv_overrides overrides,
                   cv_error *err)
{
    json_t *result = NULL;
    cv_experiment *e = load(checkpoint, options->input, overrides, err);
    if (e)
        e->shown_layer = options->layer;
    if (e && cv_experiment_choose_device(site, e, err) && cv_experiment_open_data(e, 1u << CV_TEST, err) &&
        check(site, e, checkpoint, options->output, err))
        result = cv_experiment_launch(site, e,
                                      json_pack("{ssssss?sO?sI}", "command", "predict", "output", options->output,
                                                "layer", options->layer, "classes", e->classes, "label_offset",
                                                (json_int_t)e->label_offset),
                                      0, 0, err);
    cv_experiment_free(e);
    return result;
}

static bool predict_all(cv_trainer *t, cv_predictions *p, cv_error *err)
{
    cv_pass *pass = &t->main;
    cv_value output = pass->network->shown[CV_SHOWN_OUTPUT];
    float *batch = cv_alloc(pass->max_rows * t->experiment->slices, cv_type_bytes(output), err);
    int64_t batches = cv_loader_seek(pass->loader, 0, 0);
    cv_progress progress;
    cv_progress_begin(&progress, "predicting", pass, 0, batches, 0);
    bool ok = batch != NULL;
    for (int64_t done = 1; ok && done <= batches; done++) {
        ok = cv_pass_advance(pass, t, err) && cv_pass_gather(pass, t, output, batch, err) &&
             t->backend->ops->status(t->backend, err) &&
             (!p || cv_predictions_add(p, batch, pass->batch->samples, err));
        cv_progress_update(&progress, pass, done);
    }
    cv_progress_end(&progress);
    free(batch);
    return ok;
}

json_t *cv_predict_job(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err)
{
    const char *path = json_string_value(json_object_get(task, "output"));
    e->shown_layer = json_string_value(json_object_get(task, "layer"));
    e->classes = json_incref(json_object_get(task, "classes"));
    e->label_offset = json_integer_value(json_object_get(task, "label_offset"));
    cv_predictions p = {0};
    cv_trainer *t = cv_trainer_create(worker, e, CV_TEST, CV_FOR_PREDICTION, err);
    bool writes = t && t->transport->rank == 0;
    bool ok = t && cv_state_initialise(t, err) &&
              (!writes || (cv_predictions_choose(&p, path, e, t->main.network->shown[CV_SHOWN_OUTPUT], err) &&
                           cv_predictions_open(&p, path, e, err))) &&
              predict_all(t, writes ? &p : NULL, err);
    if (writes)
        ok = cv_predictions_close(&p, ok, err);
    ok = ok && cv_comm_max(t->comm, &(int){0}, err); /* no rank exits before the file is whole */
    cv_trainer_free(t);
    return ok ? json_pack("{sIss}", "samples", (json_int_t)e->splits[CV_TEST].samples, "output", path) : NULL;
}
