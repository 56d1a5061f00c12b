/* Replaces the splits of a stored spec, before it is checked, by one that reads the new files as training read its
 * own. */
#include "predict/new_data.h"

#include "cli/source_words.h"
#include "config/schema.h"
#include "expression/syntax.h"
#include "predict/new_file.h"
#include "predict/output/destination.h"
#include "yaml/compare.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *path;              /* of the first input, or NULL */
    cv_overrides words;            /* all of the command line's */
    const cv_yaml *train;          /* the stored split that has the training data */
    const cv_yaml *trained_inputs; /* its x.inputs, or NULL if it had one source */
    const json_t *input_types;     /* NULL if the checkpoint is from before they were stored */
    const cv_yaml *entries;        /* model.layers */
    cv_arena *arena;
    cv_error *err;
} rewriter;

static bool is_key_of_the_spec(const char *key)
{
    cv_short_text section;
    snprintf(section.text, sizeof section.text, "%.*s", (int)strcspn(key, "."), key);
    return cv_spec_has_section(section.text);
}

/* What follows "NAME." in `key`, or NULL. */
static const char *after_name(const char *key, const char *name)
{
    size_t length = strlen(name);
    if (strncmp(key, name, length) != 0 || key[length] != '.')
        return NULL;
    return key + length + 1;
}

static bool says_how_to_cut(const char *key)
{
    return cv_equal(key, "window") || cv_equal(key, "hop") || cv_equal(key, "tiles") || cv_equal(key, "patches");
}

/* Whether a named input was cut into the same pieces as the first. It must then stay in step with that. */
static bool was_cut_alike(const rewriter *r, const cv_yaml *trained)
{
    static const char *const ways[] = {"window", "tiles", "patches"};
    for (int i = 0; r->trained_inputs && i < CV_COUNT(ways); i++) {
        const cv_yaml *of_first = cv_yaml_get(r->trained_inputs->items[0], ways[i]);
        const cv_yaml *own = cv_yaml_get(trained, ways[i]);
        cv_difference ignored;
        if (of_first && own && !cv_yaml_differs(of_first, own, &ignored))
            return true;
    }
    return false;
}

/* The options that are meant for one input, whose `name` may be NULL. Those with its name come last, and so count. */
static bool select_options(const rewriter *r, const char *name, bool is_first, const cv_yaml *trained,
                           cv_overrides *options)
{
    cv_override *items = cv_arena_alloc(r->arena, r->words.count, sizeof *items, r->err);
    if (!items)
        return false;

    int count = 0;
    for (int i = 0; i < r->words.count; i++) {
        cv_override word = r->words.items[i];
        bool is_shared = says_how_to_cut(word.key) && was_cut_alike(r, trained);
        if (is_first ? cv_source_has_option(word.key) : is_shared)
            items[count++] = word;
    }

    for (int i = 0; name && i < r->words.count; i++) {
        const char *own_key = after_name(r->words.items[i].key, name);
        if (own_key)
            items[count++] = (cv_override){.key = own_key, .value = r->words.items[i].value};
    }

    *options = (cv_overrides){.items = items, .count = count};
    return true;
}

/* A source for `path` with the options of `trained`, which may be NULL, and over them those of the command line. */
static cv_yaml *make_source(const rewriter *r, const char *name, bool is_first, const cv_yaml *trained,
                            const char *path)
{
    cv_overrides options;
    if (!select_options(r, name, is_first, trained, &options))
        return NULL;
    if (!trained || trained->kind != CV_MAP)
        return cv_source_from_words(r->arena, NULL, path, options, r->err);

    cv_yaml *defaults = cv_yaml_copy(r->arena, trained, r->err);
    if (!defaults)
        return NULL;
    const cv_yaml *own_files = cv_yaml_get(trained, "files");
    cv_source_adapt(defaults, own_files ? own_files : cv_yaml_get(r->train, "files"), path, options);
    return cv_source_from_words(r->arena, defaults, path, options, r->err);
}

static cv_yaml *make_first_source(const rewriter *r, const char *name)
{
    const cv_yaml *trained = r->trained_inputs ? cv_yaml_get(r->trained_inputs, name) : cv_yaml_get(r->train, "x");
    cv_yaml *source = make_source(r, name, true, trained, r->path);
    if (!source)
        return NULL;
    if (cv_path_is_a_stream(r->path))
        return cv_source_check_stream(source, r->err) ? source : NULL;

    /* `y: folder` made each file one sample, unless x said otherwise. The new split has no y to do so. */
    bool had_folder_labels = cv_equal(cv_yaml_text(r->train, "y"), "folder");
    bool is_cut = cv_yaml_get(source, "sample_axis") || cv_yaml_get(source, "window") || cv_yaml_get(source, "shape");
    if (!had_folder_labels || is_cut)
        return source;

    cv_yaml *none = cv_yaml_scalar(r->arena, "none", NULL, r->err);
    if (!cv_yaml_set(r->arena, source, "sample_axis", none, r->err))
        return NULL;
    return source;
}

static bool add_input(const rewriter *r, cv_yaml *inputs, const char *name, const char *path)
{
    cv_yaml *source = make_source(r, name, false, cv_yaml_get(r->trained_inputs, name), path);
    return cv_yaml_set(r->arena, inputs, name, source, r->err);
}

static bool is_trained_input(const rewriter *r, const char *name)
{
    for (size_t i = 0; i < json_array_size(r->input_types); i++)
        if (cv_equal(json_string_value(json_object_get(json_array_get(r->input_types, i), "name")), name))
            return true;

    if (r->trained_inputs)
        return cv_yaml_get(r->trained_inputs, name) != NULL;
    return !r->input_types && cv_split_first_name(r->train);
}

/* Whether the text, which may be NULL, is `NAME = ...`. */
static bool binds(const char *text, const char *name)
{
    return text && cv_starts_with(text, name) && cv_expression_name_length(text) == strlen(name);
}

static bool is_called(const cv_yaml *entry, const char *name)
{
    if (cv_equal(cv_yaml_text(entry, "name"), name))
        return true;

    return binds(entry->text, name) || binds(cv_yaml_text(entry, "type"), name) ||
           binds(cv_yaml_text(entry, "value"), name);
}

static bool is_named_entry(const rewriter *r, const char *name)
{
    for (int i = 0; i < cv_yaml_length(r->entries); i++)
        if (is_called(cv_yaml_item(r->entries, i), name))
            return true;
    return false;
}

static bool names_a_file(const char *key)
{
    return !is_key_of_the_spec(key) && !cv_source_has_option(key) && !strchr(key, '.');
}

static bool check_name(const rewriter *r, const char *name)
{
    if (is_trained_input(r, name))
        return true;

    if (!is_named_entry(r, name))
        return cv_refuse(
            r->err,
            "'%s' is no option of a source, named input, named entry or key of the spec; see `cvtrain help source`",
            name);
    if (!r->input_types)
        return cv_refuse(r->err,
                         "the checkpoint is from a release in which no file could replace an entry such as '%s'", name);
    return true;
}

/* Those given as NAME=FILE, but for the first input. */
static bool add_given_inputs(const rewriter *r, const char *first_name, cv_yaml *inputs)
{
    for (int i = 0; i < r->words.count; i++) {
        const char *name = r->words.items[i].key;
        if (!names_a_file(name) || cv_equal(name, first_name))
            continue;
        if (cv_path_is_a_stream(r->path) || cv_path_is_a_stream(r->words.items[i].value))
            return cv_refuse(r->err, "a stream must be the model's only input, given as --input -");
        if (!check_name(r, name) || !add_input(r, inputs, name, r->words.items[i].value))
            return false;
    }
    return true;
}

/* A named input that was a key of the split's files becomes that key of the new file. One that is not to be had is
 * left out, if the checkpoint has its type: only the model can tell whether it is needed. */
static bool add_remaining_inputs(const rewriter *r, cv_yaml *inputs)
{
    const cv_yaml *trained = r->trained_inputs;
    for (int i = 1; trained && i < trained->count; i++) {
        const char *name = trained->keys[i]->text;
        if (cv_yaml_get(inputs, name))
            continue;

        bool needs_own_file = !r->path || cv_yaml_get(trained->items[i], "files");
        if (r->input_types && (needs_own_file || cv_file_lacks_array(r->path, trained->items[i])))
            continue;
        if (needs_own_file)
            return cv_refuse(r->err, "the model also reads '%s'; give its file as %s=FILE", name, name);
        if (!add_input(r, inputs, name, r->path))
            return false;
    }
    return true;
}

/* {key: value}. It fails, leaving the error alone, if `value` is NULL. */
static cv_yaml *mapping_of(const rewriter *r, const char *key, cv_yaml *value)
{
    cv_yaml *map = cv_yaml_create(r->arena, CV_MAP, NULL, r->err);
    if (!map || !cv_yaml_set(r->arena, map, key, value, r->err))
        return NULL;
    return map;
}

/* Without a name of its own, it is `input`. */
static const char *first_name_of(const cv_yaml *train)
{
    const char *name = cv_split_first_name(train);
    return name ? name : "input";
}

/* {NAME: source, ...}, which is empty if there are no files. */
static cv_yaml *make_inputs(const rewriter *r)
{
    const char *first_name = first_name_of(r->train);
    cv_yaml *inputs = cv_yaml_create(r->arena, CV_MAP, NULL, r->err);
    if (!inputs)
        return NULL;

    if (r->path && !cv_yaml_set(r->arena, inputs, first_name, make_first_source(r, first_name), r->err))
        return NULL;
    if (!add_given_inputs(r, first_name, inputs))
        return NULL;
    if (!cv_path_is_a_stream(r->path) && !add_remaining_inputs(r, inputs))
        return NULL;
    return inputs;
}

/* Its numbers go unread. It is there to give each sample a row, and so draws of its own. */
static cv_yaml *make_generated_split(const rewriter *r, int64_t samples)
{
    static const cv_origin origin = {.name = "--samples"};
    const char *text =
        cv_arena_format(r->arena, r->err, "{type: synthetic, task: gaussian, shape: 1, samples: %" PRId64 "}", samples);
    return text ? cv_yaml_parse(r->arena, text, strlen(text), &origin, r->err) : NULL;
}

static cv_yaml *make_split(const rewriter *r, int64_t samples)
{
    if (!r->path && !r->input_types) {
        cv_refuse(r->err, "predict needs --input FILE and --output OUT; %s",
                  samples > 0 ? "--samples takes only a checkpoint that records its inputs, not a spec"
                              : "see `cvtrain predict --help`");
        return NULL;
    }
    cv_yaml *inputs = make_inputs(r);
    if (!inputs)
        return NULL;

    if (inputs->count == 0 && samples == 0) {
        cv_refuse(r->err, "predict needs --input FILE, or --samples N for a model that reads no input");
        return NULL;
    }
    if (inputs->count > 0 && samples > 0) {
        cv_refuse(r->err, "--samples is for a model that is given no files; with them, there is a sample for each row");
        return NULL;
    }
    if (samples > 0)
        return make_generated_split(r, samples);

    bool is_one_unnamed_input = inputs->count == 1 && r->path && !cv_split_first_name(r->train);
    return mapping_of(r, "x", is_one_unnamed_input ? inputs->items[0] : mapping_of(r, "inputs", inputs));
}

/* NAME=FILE is another way to give it. */
static const char *path_of_first_input(const cv_new_data *given, const cv_yaml *train)
{
    const char *path = given->input;
    for (int i = 0; i < given->words.count; i++)
        if (names_a_file(given->words.items[i].key) && cv_equal(given->words.items[i].key, first_name_of(train)))
            path = given->words.items[i].value;
    return path;
}

static bool replace_splits(cv_experiment *e, cv_yaml *root, const cv_new_data *given, cv_error *err)
{
    /* Loading the spec reports this. */
    cv_yaml *data = cv_yaml_get(root, "data");
    if (!data || data->kind != CV_MAP)
        return true;

    const cv_yaml *train = cv_yaml_get(data, "train");
    if (cv_yaml_get(train, "from"))
        train = cv_yaml_get(data, cv_yaml_text(train, "from"));

    rewriter r = {
        .path = path_of_first_input(given, train),
        .words = given->words,
        .train = train,
        .trained_inputs = cv_yaml_get(cv_yaml_get(train, "x"), "inputs"),
        .input_types = e->input_types,
        .entries = cv_yaml_get(cv_yaml_get(root, "model"), "layers"),
        .arena = &e->arena,
        .err = err,
    };
    cv_yaml *split = make_split(&r, given->samples);
    if (!split)
        return false;

    cv_experiment_forget_splits(e, root);
    if (given->may_differ_in_shape && !cv_yaml_override(&e->arena, data, "mixed_shapes", "true", err))
        return false;
    return cv_yaml_set(&e->arena, data, "test", split, err);
}

static bool configure(cv_experiment *e, cv_yaml *root, const char *checkpoint, const cv_new_data *data, cv_error *err)
{
    if (!replace_splits(e, root, data, err))
        return false;

    cv_overrides words = data->words;
    cv_override *items = cv_arena_alloc(&e->arena, words.count, sizeof *items, err);
    if (!items)
        return false;
    cv_overrides of_the_spec = {.items = items};
    for (int i = 0; i < words.count; i++)
        if (is_key_of_the_spec(words.items[i].key))
            items[of_the_spec.count++] = words.items[i];

    return cv_experiment_configure(e, root, checkpoint, of_the_spec, err);
}

void cv_predict_blame_training(const cv_experiment *e, cv_overrides words, cv_error *err)
{
    const cv_yaml *source = cv_yaml_get(e->config->data.splits[CV_TEST], "x");
    if (cv_yaml_get(source, "inputs"))
        source = cv_yaml_get(source, "inputs")->items[0];

    for (int i = 0; source && i < source->count; i++) {
        const char *key = source->keys[i]->text;
        if (!cv_equal(key, "files") && !cv_overrides_have(words, key) && strstr(err->message, key)) {
            cv_error_append(err, "; this %s is from training, and %s=null drops it", key, key);
            return;
        }
    }
}

cv_experiment *cv_predict_load(const char *checkpoint, const cv_new_data *data, cv_error *err)
{
    cv_yaml *root = NULL;
    cv_experiment *e = cv_experiment_read(checkpoint, &root, err);
    if (!e)
        return NULL;

    if (!configure(e, root, checkpoint, data, err)) {
        cv_experiment_free(e);
        return NULL;
    }
    return e;
}
