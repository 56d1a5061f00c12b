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
} builder;

/* The keys that any entry may have, whatever its type. */
static const cv_arg entry_args[] = {
    {"name", CV_ARG_TEXT, .help = "For `from`, and in tensors' names in place of the index."},
    {"from", CV_ARG_TEXT, .many = true, .help = "The inputs, if not the layer before."},
    {"repeat", CV_ARG_INT, CV_POSITIVE, .limit = CV_MAX_LAYERS, .fallback = "1",
     .help = "Stands for this many entries."},
    {0},
};

/* Takes those keys out of `entry`, and returns them checked. */
static const cv_node *take_common_keys(builder *b, cv_node *entry)
{
    cv_node *common = cv_node_create(b->arena, CV_MAP, entry, b->err);
    for (const cv_arg *arg = entry_args; common && arg->name; arg++) {
        cv_node *value = cv_node_get(entry, arg->name);
        if (value && !cv_node_set(b->arena, common, arg->name, value, b->err)) return NULL;
        cv_node_remove(entry, arg->name);
    }
    return common ? cv_args_resolve(b->arena, common, entry_args, "a layer", b->err) : NULL;
}

static const named *find_name(const scope *s, const char *name)
{
    for (int i = 0; i < s->name_count; i++)
        if (cv_equal(s->names[i].name, name)) return &s->names[i];
    return NULL;
}

static bool add_name(builder *b, scope *s, named item)
{
    named *names = item.name ? cv_arena_grow(b->arena, s->names, s->name_count, sizeof *names, b->err) : NULL;
    if (!names) return false;
    s->names = names;
    names[s->name_count++] = item;
    return true;
}

static bool find_inputs(builder *b, const scope *s, const cv_node *from, input_list *inputs)
{
    *inputs = (input_list){{s->latest}, 1};
    if (!from) return true;
    inputs->count = cv_node_length(from);
    if (inputs->count < 1 || inputs->count > CV_MAX_LAYER_INPUTS)
        return cv_node_refuse(from, b->err, "'from' takes 1 to %d names", CV_MAX_LAYER_INPUTS);
    for (int i = 0; i < inputs->count; i++) {
        const cv_node *name = cv_node_item(from, i);
        const named *found = find_name(s, name->text);
        if (!found) {
            cv_guess guess = {.word = name->text};
            for (int k = 0; k < s->name_count; k++) cv_guess_offer(&guess, s->names[k].name);
            cv_node_refuse(name, b->err, "'from' names '%s', which is no earlier layer of this list", name->text);
            cv_guess_explain(&guess, b->err);
            return false;
        }
        inputs->items[i] = *found;
    }
    return true;
}

static bool check_arity(builder *b, const cv_layer_def *def, const cv_node *entry, int count)
{
    static const char *const needs[] = {
        [CV_ONE_INPUT] = "takes one input",
        [CV_NO_INPUT] = "reads no input",
        [CV_TWO_INPUTS] = "needs two inputs, as in `from: [a, b]`",
        [CV_TWO_OR_MORE_INPUTS] = "needs two or more inputs, as in `from: [a, b]`",
    };
    bool fits = def->arity == CV_TWO_OR_MORE_INPUTS ? count >= 2 : count == (def->arity == CV_TWO_INPUTS ? 2 : 1);
    return fits || cv_node_refuse(entry, b->err, "%s %s, but has %d", def->kind.name, needs[def->arity], count);
}

/* An unknown type may be a misspelt block. */
static bool check_type(builder *b, const cv_node *type)
{
    if (!type || type->kind != CV_STRING || cv_registry_find(&cv_layers, type->text)) return true;
    cv_guess guess = {.word = type->text};
    for (int i = 0; b->source->blocks && i < b->source->blocks->count; i++)
        cv_guess_offer(&guess, b->source->blocks->keys[i]->text);
    for (const cv_kind *const *kind = cv_layers.kinds; *kind; kind++) cv_guess_offer(&guess, (*kind)->name);
    cv_node_refuse(type, b->err, "unknown layer '%s'", type->text);
    cv_guess_explain(&guess, b->err);
    return false;
}

static bool record_layer(builder *b, const cv_node *entry, const char *name, const input_list *inputs, named *result)
{
    cv_model *model = b->model;
    cv_node *args = NULL;
    if (!check_type(b, cv_node_get(entry, "type"))) return false;
    const cv_layer_def *def = (const cv_layer_def *)cv_registry_resolve(&cv_layers, b->arena, entry, &args, b->err);
    if (!def || !check_arity(b, def, entry, inputs->count)) return false;
    if (model->layer_count == CV_MAX_LAYERS)
        return cv_node_refuse(entry, b->err, "over the limit of %d layers, with blocks and repeats expanded",
                              CV_MAX_LAYERS);
    cv_model_layer *layers = cv_arena_grow(b->arena, model->layers, model->layer_count, sizeof *layers, b->err);
    if (!layers) return false;
    model->layers = layers;
    cv_model_layer *added = &layers[model->layer_count];
    *added = (cv_model_layer){.name = name, .type = def->kind.name, .entry = entry, .flops = -cv_graph_flops(b->g)};
    added->input_count = def->arity == CV_NO_INPUT ? 0 : inputs->count;
    cv_value values[CV_MAX_LAYER_INPUTS] = {0};
    for (int i = 0; i < inputs->count; i++) {
        values[i] = inputs->items[i].value;
        added->inputs[i] = inputs->items[i].layer;
    }
    cv_graph_set_layer(b->g, model->layer_count);
    added->output =
        def->record(&(cv_layer){b->g, def, args, name, values, inputs->count, b->source->training}, values[0]);
    added->flops += cv_graph_flops(b->g);
    *result = (named){NULL, added->output, model->layer_count++};
    if (!cv_graph_failed(b->g)) return true;
    cv_error_prefix(b->err, "%s (layer %s)", def->kind.name, name);
    cv_node_locate(entry, b->err);
    return false;
}

static bool record_list(builder *b, const cv_node *list, const char *prefix, const input_list *inputs, named *result);

static bool record_block(builder *b, const cv_node *entry, const char *name, const input_list *inputs, named *result)
{
    const char *type = cv_node_text(entry, "type");
    for (int i = 0; i < b->depth; i++)
        if (cv_equal(b->open_blocks[i], type)) return cv_node_refuse(entry, b->err, "the block %s uses itself", type);
    if (b->depth == CV_MAX_BLOCK_DEPTH)
        return cv_node_refuse(entry, b->err, "blocks are nested deeper than the limit of %d", CV_MAX_BLOCK_DEPTH);
    const cv_node *list = cv_block_bind(b->arena, cv_node_get(b->source->blocks, type), entry, type, b->err);
    const char *prefix = list ? cv_arena_format(b->arena, b->err, "%s.", name) : NULL;
    b->open_blocks[b->depth++] = type;
    bool ok = prefix && record_list(b, list, prefix, inputs, result);
    b->depth--;
    return ok;
}

static const char *name_entry(builder *b, scope *s, const cv_node *entry, const cv_node *given)
{
    const char *name = given ? given->text : cv_arena_format(b->arena, b->err, "%d", s->entry_count);
    s->entry_count++;
    if (!name) return NULL;
    if (!*name || name[0] == '_' || strchr(name, '.') || strlen(name) > 100)
        cv_node_refuse(given, b->err, "a name has 1 to 100 characters, no '.', and no '_' in front");
    else if (find_name(s, name))
        cv_node_refuse(given ? given : entry, b->err, "the name '%s' is already taken in this list", name);
    else
        return name;
    return NULL;
}

static bool record_entry(builder *b, scope *s, const cv_node *written)
{
    cv_node *entry = cv_node_long_form(b->arena, written, "type", b->err);
    const cv_node *common = entry ? take_common_keys(b, entry) : NULL;
    if (!common) return false;
    bool is_block = cv_node_get(b->source->blocks, cv_node_text(entry, "type"));
    for (int64_t repeats = cv_node_int(common, "repeat"); repeats > 0; repeats--) {
        input_list inputs;
        const char *name = name_entry(b, s, entry, cv_node_get(common, "name"));
        const char *path = name ? cv_arena_format(b->arena, b->err, "%s%s", s->prefix, name) : NULL;
        if (!path || !find_inputs(b, s, cv_node_get(common, "from"), &inputs)) return false;
        if (!(is_block ? record_block : record_layer)(b, entry, path, &inputs, &s->latest)) return false;
        s->latest.name = name;
        if (!add_name(b, s, s->latest)) return false;
    }
    return true;
}

static bool record_list(builder *b, const cv_node *list, const char *prefix, const input_list *inputs, named *result)
{
    scope s = {.prefix = prefix, .latest = inputs->items[0]};
    for (int i = 0; i < inputs->count; i++) {
        named input = inputs->items[i];
        input.name = i ? cv_arena_format(b->arena, b->err, "input%d", i + 1) : "input";
        if (!add_name(b, &s, input)) return false;
    }
    for (int i = 0; i < cv_node_length(list); i++)
        if (!record_entry(b, &s, list->items[i])) return false;
    *result = s.latest;
    return true;
}

static bool check_lists(const cv_model_source *source, cv_error *err)
{
    for (int i = 0; source->blocks && i < source->blocks->count; i++) {
        const cv_node *name = source->blocks->keys[i], *list = source->blocks->items[i];
        if (list->kind != CV_LIST || !list->count)
            return cv_node_refuse(name, err, "the block %s must be a list of one or more layers", name->text);
    }
    return source->layers->count ||
           cv_node_refuse(source->layers, err, "the model has no layers; for a baseline, use [identity]");
}

bool cv_model_record(cv_model *model, cv_graph *g, const cv_model_source *source, cv_value input, cv_arena *arena,
                     cv_error *err)
{
    builder b = {.model = model, .g = g, .source = source, .arena = arena, .err = err};
    input_list inputs = {{{NULL, input, -1}}, 1};
    named result;
    int tensor_count;
    *model = (cv_model){0};
    if (!check_lists(source, err) || !record_list(&b, source->transforms, "transforms.", &inputs, &result))
        return false;
    const cv_tensor *tensors = cv_graph_tensors(g, &tensor_count);
    if (tensor_count && model->layers) {
        const cv_model_layer *layer = &model->layers[tensors[0].layer];
        return cv_node_refuse(layer->entry, err,
                              "%s has parameters, so it belongs in model.layers and not among the transforms",
                              layer->type);
    }
    inputs.items[0] = result;
    if (!record_list(&b, source->layers, "", &inputs, &result) || !model->layers) return false;
    model->output = result.value;
    model->layers[result.layer].is_used = true;
    for (int i = result.layer; i >= 0; i--)
        for (int k = 0; model->layers[i].is_used && k < model->layers[i].input_count; k++)
            if (model->layers[i].inputs[k] >= 0) model->layers[model->layers[i].inputs[k]].is_used = true;
    return true;
}
