/* Goes through the entries of a list, and records each as a layer, as a network or as the list of its block. */
#include "model/lists.h"

#include "layers/registry.h"
#include "model/layer.h"
#include "model/networks.h"
#include "model/resolve.h"
#include "ops/ops.h"

/* A list that is being recorded. */
typedef struct {
    cv_builder *b;
    const cv_instance *owner;
    cv_wiring wiring;
} open_list;

static bool record_list(cv_builder *b, const cv_yaml *list, const cv_instance *owner, cv_wire *output);

/* Instances */

static bool record_block(cv_builder *b, const cv_instance *use, cv_wire *output)
{
    const cv_yaml *blocks = use->definitions->blocks;
    const cv_yaml *definition = cv_yaml_get(blocks, cv_yaml_text(use->entry, "type"));
    if (!cv_block_stack_push(&b->open_blocks, "block", definition, use->entry, b->err))
        return false;

    const cv_yaml *list = cv_block_bind(b->arena, blocks, use->definitions->block_defaults, use->entry, b->err);
    if (!list)
        return false;
    if (!record_list(b, list, use, output)) {
        if (use->is_called)
            cv_builder_blame_use(b, use);
        return false;
    }

    cv_block_stack_pop(&b->open_blocks);
    if (!use->counts_toward)
        cv_builder_name_value(b, use->name, output->value);
    return true;
}

static bool record_instance(cv_builder *b, const cv_instance *use, cv_wire *output)
{
    enum { VALUES_IN_A_STEP = 16 };
    int steps = 1 + cv_yaml_count_values(use->entry) / VALUES_IN_A_STEP;
    if (!cv_build_effort_add(b->effort, steps, b->err)) {
        cv_yaml_locate(use->entry, b->err);
        return false;
    }

    if (cv_yaml_get(use->definitions->networks, cv_yaml_text(use->entry, "type")))
        return cv_network_use_record(b, use, output);
    if (cv_is_block_use(use->definitions->blocks, use->entry))
        return record_block(b, use, output);
    return cv_layer_record(b, use, output);
}

/* Entries */

/* A block or a network comes first, whatever its name. A bare name that is no layer's may be that of a value. */
static bool is_short_expression(const open_list *list, const cv_entry *entry)
{
    const cv_definitions *definitions = list->owner->definitions;
    const cv_yaml *type = cv_yaml_get(entry->own, "type");
    if (!type || type->kind != CV_STRING || cv_type_is_known(definitions, type->text))
        return false;

    bool has_arguments = entry->own->count > 1;
    return !has_arguments && (cv_type_is_expression(type) || cv_wiring_find(&list->wiring, type->text));
}

static bool is_expression(const open_list *list, const cv_entry *entry)
{
    const char *type = cv_yaml_text(entry->own, "type");
    if (!type || cv_definitions_have(list->owner->definitions, type))
        return false;
    return cv_registry_find(&cv_layers, type) == &cv_layer_expression.kind;
}

/* The tensors of an entry and of a network of the same name would be taken for each other's. */
static bool check_name_is_no_network(const open_list *list, const cv_entry *entry, const char *full_name)
{
    const cv_definitions *definitions = list->owner->definitions;
    bool is_beside_networks = cv_equal(list->owner->name, definitions->owner);
    if (!entry->name || !is_beside_networks || !cv_yaml_get(definitions->networks, entry->name->text))
        return true;
    if (cv_yaml_get(definitions->networks, cv_yaml_text(entry->own, "type")))
        return true;
    return cv_yaml_refuse(entry->name, list->b->err, "the name '%s' is taken by a network", full_name);
}

/* Returns the name by which later entries find it. An expression's name can be given again, so its index is its key. */
static const char *name_instance(const open_list *list, const cv_entry *entry, cv_instance *use)
{
    const cv_builder *b = list->b;
    bool may_name_again = is_expression(list, entry);
    const char *own_name = cv_wiring_name_entry(&list->wiring, entry, may_name_again);
    const char *index = cv_arena_format(b->arena, b->err, "%d", list->wiring.entry_count);
    if (!own_name || !index)
        return NULL;

    const char *key = may_name_again ? index : own_name;
    use->label = cv_builder_join(b, list->owner->name, own_name);
    use->name = cv_builder_join(b, list->owner->name, key);
    use->place = cv_builder_join(b, list->owner->place, key);
    if (!use->label || !use->name || !use->place)
        return NULL;
    return may_name_again || check_name_is_no_network(list, entry, use->name) ? own_name : NULL;
}

static bool find_inputs(const open_list *list, const cv_entry *entry, cv_wires *inputs)
{
    if (!cv_wiring_find_inputs(&list->wiring, entry, inputs))
        return false;

    for (int i = 0; i < inputs->count; i++)
        inputs->items[i].value = cv_builder_import(list->b, inputs->items[i].value);
    return true;
}

static bool is_model_layers(const open_list *list)
{
    return list->owner->scope == &list->b->outermost && !list->owner->name[0];
}

/* Its lengths are free, as those of the data are, and the layers that read it check them. */
static bool replace_if_asked(const open_list *list, const cv_yaml *entry, cv_wire *output)
{
    const cv_builder *b = list->b;
    for (int i = 0; is_model_layers(list) && i < b->source.replacement_count; i++) {
        if (!cv_equal(b->source.replaced_names[i], output->name))
            continue;

        cv_value own = output->value;
        cv_value given = b->source.replacements[i];
        if (given->shape.ndim != own->shape.ndim || (given->dtype == CV_C64 && own->dtype != CV_C64))
            return cv_yaml_refuse(entry, b->err,
                                  "the entry %s is %s, of shape %s, but its file has %s samples of shape %s",
                                  output->name, cv_dtype_name(own->dtype), cv_shape_text(own->shape).text,
                                  cv_dtype_name(given->dtype), cv_shape_text(given->shape).text);

        output->value = own->dtype == CV_C64 ? cv_op_promote(b->g, given) : given;
        output->folded = NULL;
        cv_builder_name_value(b, output->name, output->value);
    }
    return true;
}

static bool record_repeat(open_list *list, const cv_entry *entry)
{
    cv_builder *b = list->b;
    cv_instance use = *list->owner;
    use.entry = entry->own;
    use.scope = &list->wiring;
    use.is_frozen = !entry->trainable;

    const char *own_name = name_instance(list, entry, &use);
    if (!own_name || !find_inputs(list, entry, &use.inputs))
        return false;

    if (is_model_layers(list))
        b->top_entry = list->wiring.entry_count + 1;

    /* Nothing that is wanted reads an idle entry. It hands on what it is given, and so keeps its name and its place. */
    if (is_model_layers(list) && cv_builder_is_at_idle_entry(b)) {
        cv_wire unchanged = list->wiring.latest;
        unchanged.name = own_name;
        return cv_wiring_add_output(&list->wiring, unchanged);
    }

    /* Within a region that is recomputed, all is made again already. */
    bool begins_region = entry->recompute && b->g->region == CV_NO_REGION;
    if (begins_region)
        cv_graph_set_region(b->g, ++b->region_count);

    cv_wire output;
    if (!record_instance(b, &use, &output))
        return false;

    if (begins_region)
        cv_graph_set_region(b->g, CV_NO_REGION);
    output.name = own_name;
    if (!replace_if_asked(list, entry->own, &output))
        return false;
    return cv_wiring_add_output(&list->wiring, output);
}

static bool record_entry(open_list *list, const cv_yaml *written)
{
    const cv_builder *b = list->b;
    cv_entry entry;
    if (!cv_entry_read(b->arena, list->owner->definitions->blocks, written, !list->owner->is_frozen, &entry, b->err))
        return false;
    if (is_short_expression(list, &entry) && !cv_entry_spell_out_expression(b->arena, &entry, b->err))
        return false;

    const char *type = cv_yaml_text(entry.own, "type");
    if (cv_yaml_get(written, "trainable") && cv_yaml_get(list->owner->definitions->networks, type))
        return cv_yaml_refuse(written, b->err,
                              "all uses of %s share its tensors, so `trainable` goes on the network itself", type);

    for (int64_t i = 0; i < entry.repeat; i++)
        if (!record_repeat(list, &entry))
            return false;
    return true;
}

/* Lists */

static bool record_entries(cv_builder *b, const cv_yaml *entries, const cv_instance *owner, cv_wiring *wiring)
{
    open_list list = {
        .b = b,
        .owner = owner,
        .wiring = {.data = &b->sample.inputs, .enclosing = owner->scope, .arena = b->arena, .err = b->err},
    };
    if (!cv_wiring_start(&list.wiring, &owner->inputs))
        return false;

    for (int i = 0; i < cv_yaml_length(entries); i++)
        if (!record_entry(&list, entries->items[i]))
            return false;

    *wiring = list.wiring;
    return !cv_graph_failed(b->g);
}

static bool record_list(cv_builder *b, const cv_yaml *list, const cv_instance *owner, cv_wire *output)
{
    if (b->effort->depth >= CV_MAX_BUILD_DEPTH)
        return cv_yaml_refuse(list, b->err, "calls are nested deeper than the limit of %d levels", CV_MAX_BUILD_DEPTH);

    /* A list takes about as much of the stack as so many levels of an expression. */
    enum { LEVELS_OF_A_LIST = 10 };
    cv_wiring wiring;
    b->effort->depth += LEVELS_OF_A_LIST;
    if (!record_entries(b, list, owner, &wiring))
        return false;
    b->effort->depth -= LEVELS_OF_A_LIST;

    *output = wiring.latest;
    return true;
}

bool cv_list_record(cv_builder *b, const cv_yaml *list, const char *list_name, cv_wire *wire)
{
    b->record_instance = record_instance;
    b->record_list = record_list;

    cv_instance owner = {
        .name = list_name,
        .place = list_name,
        .inputs = {.items = {*wire}, .count = 1},
        .scope = &b->outermost,
        .definitions = &b->definitions,
    };
    if (!record_entries(b, list, &owner, &b->top_level))
        return false;

    /* The wire keeps its name. */
    wire->value = b->top_level.latest.value;
    wire->layer = b->top_level.latest.layer;
    if (list_name[0])
        cv_builder_name_value(b, list_name, wire->value);
    return true;
}
