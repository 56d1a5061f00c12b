#include "model/model.h"
#include "model/blocks.h"

/* A value and the layer that made it. */
typedef struct {
    const char *name;
    cv_value value;
    int layer;
} named;

typedef struct {
    named items[CV_MAX_LAYER_INPUTS];
    int count;
} input_list;

/* What the layers of one list can read: its inputs, then their predecessors. */
typedef struct {
    const char *prefix;
    named *names, latest;
    int name_count, entry_count;
} scope;

typedef struct {
    cv_model *model;
    cv_graph *g;
    const cv_model_source *source;
    cv_arena *arena;
    cv_error *err;
    const char *open_blocks[CV_MAX_BLOCK_DEPTH];
    int depth;
    bool is_frozen, is_augmenting;
    input_list data; /* the named inputs, which any layer can read */
    named target;
} builder;

const cv_arg cv_entry_args[] = {
    {"name", CV_ARG_TEXT, .help = "For `from`, and in tensors' names in place of the index."},
    {"from", CV_ARG_TEXT, .many = true, .help = "The inputs, if not the layer before."},
    {"repeat", CV_ARG_INT, CV_POSITIVE, .limit = CV_MAX_LAYERS, .fallback = "1",
     .help = "Stands for this many entries."},
    {"trainable", CV_ARG_BOOL, .help = "False freezes the tensors, and batch norm then uses its running statistics."},
    {0},
};

/* Takes those keys out of `entry`, and returns them checked. */
static const cv_yaml *take_common_keys(builder *b, cv_yaml *entry)
{
    cv_yaml *common = cv_yaml_create(b->arena, CV_MAP, entry, b->err);
    for (const cv_arg *arg = cv_entry_args; common && arg->name; arg++) {
        cv_yaml *value = cv_yaml_get(entry, arg->name);
        if (value && !cv_yaml_set(b->arena, common, arg->name, value, b->err))
            return NULL;
        cv_yaml_remove(entry, arg->name);
    }
    return common ? cv_args_resolve(b->arena, common, cv_entry_args, "a layer", b->err) : NULL;
}

static const named *find_name(const scope *s, const char *name)
{
    for (int i = 0; i < s->name_count; i++)
        if (cv_equal(s->names[i].name, name))
            return &s->names[i];
    return NULL;
}

static bool add_name(builder *b, scope *s, named item)
{
    named *names = item.name ? cv_arena_grow(b->arena, s->names, s->name_count, sizeof *names, b->err) : NULL;
    if (!names)
        return false;
    s->names = names;
    names[s->name_count++] = item;
    return true;
}

static bool find_inputs(builder *b, const scope *s, const cv_yaml *from, input_list *inputs)
{
    *inputs = (input_list){{s->latest}, 1};
    if (!from)
        return true;
    inputs->count = cv_yaml_length(from);
    if (inputs->count < 1 || inputs->count > CV_MAX_LAYER_INPUTS)
        return cv_yaml_refuse(from, b->err, "'from' takes 1 to %d names", CV_MAX_LAYER_INPUTS);
    for (int i = 0; i < inputs->count; i++) {
        const cv_yaml *name = cv_yaml_item(from, i);
        const named *found = find_name(s, name->text);
        if (!found)
            found = find_name(&(scope){.names = b->data.items, .name_count = b->data.count}, name->text);
        if (!found) {
            cv_spelling spelling = {.word = name->text};
            for (int k = 0; k < s->name_count; k++)
                cv_spelling_offer(&spelling, s->names[k].name);
            for (int k = 0; k < b->data.count; k++)
                if (b->data.items[k].name)
                    cv_spelling_offer(&spelling, b->data.items[k].name);
            cv_yaml_refuse(name, b->err, "'from' names '%s', which is no earlier layer of this list, and no input",
                           name->text);
            cv_spelling_explain(&spelling, b->err);
            return false;
        }
        inputs->items[i] = *found;
    }
    return true;
}

static bool check_arity(builder *b, const cv_layer_def *def, const cv_yaml *entry, int count)
{
    static const char *const needs[] = {
        [CV_ONE_INPUT] = "takes one input",
        [CV_NO_INPUT] = "reads no input",
        [CV_TWO_INPUTS] = "needs two inputs, as in `from: [a, b]`",
        [CV_TWO_OR_MORE_INPUTS] = "needs two or more inputs, as in `from: [a, b]`",
    };
    bool fits = def->arity == CV_TWO_OR_MORE_INPUTS ? count >= 2 : count == (def->arity == CV_TWO_INPUTS ? 2 : 1);
    return fits || cv_yaml_refuse(entry, b->err, "%s %s, but has %d", def->kind.name, needs[def->arity], count);
}

/* Spelt just so, these are layers of torchcvnn's that compute something else than ours of like name. */
static const char *const false_friends[][2] = {
    {"CELU", "is ELU on each part in torchcvnn, but another function in PyTorch; write elu"},
    {"RMSNorm", "whitens (re, im) pairs in torchcvnn; rms_norm only divides by the root mean square, and layer_norm "
                "centres and whitens"},
    {"LogAmplitude",
     "clips the modulus and maps its logarithm to [0, 1] in torchcvnn; log1p_amplitude gives log(1 + |z| / scale)"},
};

/* An unknown type may be a misspelt block. */
static bool check_type(builder *b, const cv_yaml *type)
{
    if (!type || type->kind != CV_STRING)
        return true;
    for (int i = 0; i < CV_COUNT(false_friends); i++)
        if (cv_equal(type->text, false_friends[i][0]))
            return cv_yaml_refuse(type, b->err, "%s %s", type->text, false_friends[i][1]);
    if (cv_registry_find(&cv_layers, type->text))
        return true;
    cv_spelling spelling = {.word = type->text};
    for (int i = 0; b->source->blocks && i < b->source->blocks->count; i++)
        cv_spelling_offer(&spelling, b->source->blocks->keys[i]->text);
    for (const cv_kind *const *kind = cv_layers.kinds; *kind; kind++)
        cv_spelling_offer(&spelling, (*kind)->name);
    cv_yaml_refuse(type, b->err, "unknown layer '%s'", type->text);
    cv_spelling_explain(&spelling, b->err);
    return false;
}

/* Gives y and the other named inputs the change that an augmentation made to x. */
static void follow(builder *b, const cv_layer *layer)
{
    const cv_yaml *wanted = cv_yaml_get(layer->args, "target");
    for (int i = 1; i < b->data.count; i++) {
        cv_value changed = layer->def->follow(layer, b->data.items[i].value, false);
        if (changed)
            b->data.items[i].value = changed;
    }
    if (wanted && !wanted->integer)
        return;
    cv_value y = b->target.value, changed = y ? layer->def->follow(layer, y, true) : NULL;
    if (changed)
        b->target.value = changed;
    if (changed || !wanted)
        return;
    if (!y)
        cv_graph_refuse(b->g, "target is true, but the data has no y");
    else
        cv_graph_refuse(b->g, "target is true, but y is %s, of shape %s, and cannot take the draw for an x of shape %s",
                        cv_dtype_name(y->dtype), cv_shape_text(y->shape).text,
                        cv_shape_text(layer->inputs[0]->shape).text);
}

static const cv_layer_def *resolve_layer(builder *b, cv_yaml *entry, cv_yaml **args)
{
    if (!check_type(b, cv_yaml_get(entry, "type")))
        return NULL;
    const char *type = cv_yaml_text(entry, "type");
    const cv_layer_def *def = type ? (const cv_layer_def *)cv_registry_find(&cv_layers, type) : NULL;
    *args = entry;
    if (!def || !def->takes_a_source)
        def = (const cv_layer_def *)cv_registry_resolve(&cv_layers, b->arena, entry, args, b->err);
    if (!def || b->is_augmenting || !(def->only_augments || (def->follow && cv_yaml_int(*args, "target"))))
        return def;
    cv_yaml_refuse(entry, b->err, "%s belongs in data.augment, where it can change y alike", def->kind.name);
    return NULL;
}

static bool record_layer(builder *b, cv_yaml *entry, const char *name, const input_list *inputs, named *result)
{
    cv_model *model = b->model;
    cv_yaml *args = NULL;
    const cv_layer_def *def = resolve_layer(b, entry, &args);
    if (!def || !check_arity(b, def, entry, inputs->count))
        return false;
    if (model->layer_count == CV_MAX_LAYERS)
        return cv_yaml_refuse(entry, b->err, "over the limit of %d layers, with blocks and repeats expanded",
                              CV_MAX_LAYERS);
    cv_model_layer *layers = cv_arena_grow(b->arena, model->layers, model->layer_count, sizeof *layers, b->err);
    if (!layers)
        return false;
    model->layers = layers;
    cv_model_layer *added = &layers[model->layer_count];
    *added = (cv_model_layer){
        .name = name + (name[0] == '_'), .type = def->kind.name, .entry = entry, .flops = -cv_graph_flops(b->g)};
    added->input_count = def->arity == CV_NO_INPUT ? 0 : inputs->count;
    cv_value values[CV_MAX_LAYER_INPUTS] = {0};
    for (int i = 0; i < inputs->count; i++) {
        values[i] = inputs->items[i].value;
        added->inputs[i] = inputs->items[i].layer;
    }
    cv_graph_set_layer(b->g, model->layer_count);
    cv_layer layer = {b->g,
                      def,
                      args,
                      name,
                      values,
                      inputs->count,
                      b->source->training,
                      b->is_frozen,
                      &b->source->constants,
                      b->source->store};
    added->output = def->record(&layer, values[0]);
    if (b->is_augmenting && def->follow && !cv_graph_failed(b->g))
        follow(b, &layer);
    added->flops += cv_graph_flops(b->g);
    *result = (named){NULL, added->output, model->layer_count++};
    cv_graph_name(b->g, added->name, added->output);
    if (!cv_graph_failed(b->g))
        return true;
    cv_error_prefix(b->err, "%s (layer %s)", def->kind.name, added->name);
    cv_yaml_locate(entry, b->err);
    return false;
}

static bool record_list(builder *b, const cv_yaml *list, const char *prefix, const input_list *inputs, named *result);

static bool record_block(builder *b, cv_yaml *entry, const char *name, const input_list *inputs, named *result)
{
    const char *type = cv_yaml_text(entry, "type");
    for (int i = 0; i < b->depth; i++)
        if (cv_equal(b->open_blocks[i], type))
            return cv_yaml_refuse(entry, b->err, "the block %s uses itself", type);
    if (b->depth == CV_MAX_BLOCK_DEPTH)
        return cv_yaml_refuse(entry, b->err, "blocks are nested deeper than the limit of %d", CV_MAX_BLOCK_DEPTH);
    const cv_yaml *list = cv_block_bind(b->arena, cv_yaml_get(b->source->blocks, type), entry, type, b->err);
    const char *prefix = list ? cv_arena_format(b->arena, b->err, "%s.", name) : NULL;
    b->open_blocks[b->depth++] = type;
    bool ok = prefix && record_list(b, list, prefix, inputs, result);
    b->depth--;
    return ok;
}

static const char *name_entry(builder *b, scope *s, const cv_yaml *entry, const cv_yaml *given)
{
    const char *name = given ? given->text : cv_arena_format(b->arena, b->err, "%d", s->entry_count);
    s->entry_count++;
    if (!name)
        return NULL;
    if (!*name || name[0] == '_' || strchr(name, '.') || strlen(name) > 100)
        cv_yaml_refuse(given, b->err, "a name has 1 to 100 characters, no '.', and no '_' in front");
    else if (find_name(s, name))
        cv_yaml_refuse(given ? given : entry, b->err, "the name '%s' is already taken in this list", name);
    else
        return name;
    return NULL;
}

static bool record_entry(builder *b, scope *s, const cv_yaml *written)
{
    cv_yaml *entry = cv_yaml_long_form(b->arena, written, "type", b->err);
    const cv_yaml *common = entry ? take_common_keys(b, entry) : NULL;
    if (!common)
        return false;
    bool is_block = cv_yaml_get(b->source->blocks, cv_yaml_text(entry, "type"));
    bool was_frozen = b->is_frozen;
    if (cv_yaml_get(common, "trainable"))
        b->is_frozen = !cv_yaml_int(common, "trainable");
    for (int64_t repeats = cv_yaml_int(common, "repeat"); repeats > 0; repeats--) {
        input_list inputs;
        const char *name = name_entry(b, s, entry, cv_yaml_get(common, "name"));
        const char *path = name ? cv_arena_format(b->arena, b->err, "%s%s", s->prefix, name) : NULL;
        if (!path || !find_inputs(b, s, cv_yaml_get(common, "from"), &inputs))
            return false;
        if (!(is_block ? record_block : record_layer)(b, entry, path, &inputs, &s->latest))
            return false;
        s->latest.name = name;
        if (!add_name(b, s, s->latest))
            return false;
    }
    b->is_frozen = was_frozen;
    return true;
}

static bool record_list(builder *b, const cv_yaml *list, const char *prefix, const input_list *inputs, named *result)
{
    scope s = {.prefix = prefix, .latest = inputs->items[0]};
    for (int i = 0; i < inputs->count; i++) {
        named input = inputs->items[i];
        input.name = i ? cv_arena_format(b->arena, b->err, "input%d", i + 1) : "input";
        if (!add_name(b, &s, input))
            return false;
    }
    for (int i = 0; i < cv_yaml_length(list); i++)
        if (!record_entry(b, &s, list->items[i]))
            return false;
    *result = s.latest;

    /* A block, or one of the lists of `data`, goes by its prefix. */
    if (!*prefix || !cv_yaml_length(list))
        return true;
    const char *bare = prefix + (prefix[0] == '_');
    const char *name = cv_arena_format(b->arena, b->err, "%.*s", (int)strlen(bare) - 1, bare);
    if (!name)
        return false;
    cv_graph_name(b->g, name, result->value);
    return !cv_graph_failed(b->g);
}

static bool check_lists(const cv_model_source *source, cv_error *err)
{
    for (int i = 0; source->blocks && i < source->blocks->count; i++) {
        const cv_yaml *name = source->blocks->keys[i], *list = source->blocks->items[i];
        if (list->kind != CV_LIST || !list->count)
            return cv_yaml_refuse(name, err, "the block %s must be a list of one or more layers", name->text);
    }
    return source->layers->count ||
           cv_yaml_refuse(source->layers, err, "the model has no layers; for a baseline, use [identity]");
}

/* One of the lists of `data`. Their tensors' names start with '_', since they are not the model's. */
static bool transform(builder *b, const cv_yaml *list, const char *prefix, named *value)
{
    if (!record_list(b, list, prefix, &(input_list){{*value}, 1}, value))
        return false;

    for (int number = 0; b->model->layers && number < cv_graph_tensor_count(b->g); number++) {
        const cv_tensor *tensor = cv_store_find(b->source->store, cv_graph_tensor_name(b->g, number));
        const cv_model_layer *owner = &b->model->layers[tensor->layer];
        if (tensor->is_parameter)
            return cv_yaml_refuse(owner->entry, b->err,
                                  "%s has parameters, so it belongs in model.layers and not among the transforms",
                                  owner->type);
    }
    return true;
}

/* The augmentations are recorded for evaluation too, and their results dropped, so that all networks of a spec have the
 * same layers and tensors. */
static bool prepare_data(builder *b)
{
    const cv_model_source *source = b->source;
    named x = b->data.items[0];
    if (!transform(b, source->transforms, "_transforms.", &x))
        return false;
    b->data.items[0].value = x.value;
    b->data.items[0].layer = x.layer;
    if (source->target_is_input)
        b->target = x;
    if (cv_yaml_length(source->target_transforms) && !b->target.value)
        return cv_yaml_refuse(source->target_transforms, b->err, "there are target_transforms, but the data has no y");
    if (b->target.value && !transform(b, source->target_transforms, "_target_transforms.", &b->target))
        return false;
    builder augmenter = *b;
    augmenter.is_augmenting = true;
    if (!transform(&augmenter, source->augment, "_augment.", &x))
        return false;
    if (!source->training)
        return true;
    b->target = augmenter.target;
    b->data = augmenter.data;
    b->data.items[0] = (named){source->input_names[0], x.value, x.layer};
    return true;
}

static void mark_used(cv_model *model, int last)
{
    if (last >= 0)
        model->layers[last].is_used = true;
    for (int i = last; i >= 0; i--)
        for (int k = 0; model->layers[i].is_used && k < model->layers[i].input_count; k++)
            if (model->layers[i].inputs[k] >= 0)
                model->layers[model->layers[i].inputs[k]].is_used = true;
}

bool cv_model_record(cv_model *model, cv_graph *g, const cv_model_source *source, cv_arena *arena, cv_error *err)
{
    builder b = {.model = model,
                 .g = g,
                 .source = source,
                 .arena = arena,
                 .err = err,
                 .data.count = source->input_count,
                 .target = {NULL, source->target, -1}};
    for (int i = 0; i < source->input_count; i++)
        b.data.items[i] = (named){source->input_names[i], source->inputs[i], -1};
    named result;
    *model = (cv_model){0};
    if (!check_lists(source, err) || !prepare_data(&b) ||
        !record_list(&b, source->layers, "", &(input_list){{b.data.items[0]}, 1}, &result) || !model->layers)
        return false;
    model->output = result.value;
    model->target = b.target.value;
    mark_used(model, result.layer);
    mark_used(model, b.target.layer);
    return true;
}
