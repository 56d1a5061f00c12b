/* Each use of a network records its layers anew. They share their tensors just by giving them the same names. */
#include "model/networks.h"

#include "yaml/args.h"
#include "yaml/fields.h"

const cv_arg cv_network_args[] = {
    {.name = "layers", .type = CV_ARG_LIST, .members = cv_entry_args, .help = "The network."},
    {.name = "weights",
     .type = CV_ARG_PATH,
     .effect = CV_DESCRIBES_RUN,
     .help = "A safetensors file to start from. Without `layers`, a checkpoint, whose model is brought along."},
    {.name = "trainable",
     .type = CV_ARG_BOOL,
     .implied = "true",
     .help = "False freezes the tensors, and batch norm then uses its running statistics."},
    {.name = "blocks",
     .type = CV_ARG_MAP,
     .members = cv_entry_args,
     .help = "Its own. With this key or the next, its layers see none of the spec's blocks and networks."},
    {.name = "block_defaults", .type = CV_ARG_MAP, .help = "Its own, in place of the spec's."},
    {.name = "networks", .type = CV_ARG_MAP, .help = "Its own."},
    {0},
};

/* Checking */

/* The name starts those of its tensors, and so follows the rule for an entry's. */
static bool check_name(const cv_definitions *definitions, const cv_yaml *name, cv_error *err)
{
    if (!cv_name_is_allowed(name->text) || strspn(name->text, "0123456789") == strlen(name->text))
        return cv_yaml_refuse(name, err,
                              "a network's name has 1 to %d characters, no '.', no '_' in front, and is no number",
                              CV_MAX_NAME_LENGTH);
    if (cv_yaml_get(definitions->blocks, name->text))
        return cv_yaml_refuse(name, err, "%s is both a network and a block", name->text);
    return true;
}

cv_yaml *cv_network_resolve(cv_arena *arena, const cv_yaml *written, cv_error *err)
{
    const cv_yaml *mapping = cv_yaml_long_form(arena, written, "layers", err);
    return mapping ? cv_args_resolve(arena, mapping, cv_network_args, "a network", err) : NULL;
}

bool cv_networks_check(cv_arena *arena, const cv_definitions *definitions, cv_error *err)
{
    const cv_yaml *networks = definitions->networks;
    for (int i = 0; networks && i < networks->count; i++) {
        const cv_yaml *name = networks->keys[i];
        const cv_yaml *network = cv_network_resolve(arena, networks->items[i], err);
        if (!network || !check_name(definitions, name, err))
            return false;
        if (cv_yaml_length(cv_args_get(network, "layers")) == 0)
            return cv_yaml_refuse(name, err, "the network %s needs a list of one or more layers", name->text);

        cv_definitions own = {.blocks = cv_args_get(network, "blocks"), .networks = cv_args_get(network, "networks")};
        if (!cv_blocks_check(own.blocks, err) || !cv_networks_check(arena, &own, err))
            return false;
    }
    return true;
}

/* Recording */

static const cv_yaml *key_of(const cv_yaml *definition, const char *key)
{
    if (definition->kind == CV_MAP)
        return cv_yaml_get(definition, key);
    return cv_equal(key, "layers") ? definition : NULL;
}

static bool is_frozen(const cv_builder *b, const cv_yaml *definition)
{
    const cv_yaml *network = cv_network_resolve(b->arena, definition, b->err);
    return network && cv_args_get(network, "trainable") && !cv_args_bool(network, "trainable");
}

/* Its number among the model's, or -1. The first use adds it. */
static int count_use(const cv_builder *b, const char *name, const cv_yaml *definition)
{
    cv_model *model = b->model;
    int number = 0;
    while (number < model->network_count && !cv_equal(model->networks[number].name, name))
        number++;

    if (number == model->network_count) {
        cv_model_network *networks = cv_arena_grow(b->arena, model->networks, number, sizeof *networks, b->err);
        if (!networks)
            return -1;
        model->networks = networks;
        model->networks[model->network_count++] = (cv_model_network){.name = name, .definition = definition};
    }
    model->networks[number].uses++;
    return number;
}

/* Only the first use gets rows. A later one reads the last of them, so that they count as used if it is. */
static bool record_layers(cv_builder *b, const cv_yaml *definition, cv_instance owner, cv_reads *reads, cv_wire *output)
{
    const cv_yaml *layers = key_of(definition, "layers");
    owner.counts_toward = reads;
    if (b->is_surveying)
        return b->record_list(b, layers, &owner, output);

    int number = count_use(b, owner.name, definition);
    if (number < 0)
        return false;
    bool is_first_use = b->model->networks[number].uses == 1;
    if (is_first_use)
        owner.counts_toward = NULL;

    if (!b->record_list(b, layers, &owner, output))
        return false;
    if (is_first_use)
        b->model->networks[number].last_layer = output->layer;
    return cv_reads_add(b, reads, b->model->networks[number].last_layer);
}

static bool check_no_arguments(const cv_builder *b, const cv_instance *use, const char *type)
{
    for (int i = 0; i < use->entry->count; i++) {
        const cv_yaml *key = use->entry->keys[i];
        if (!cv_equal(key->text, "type"))
            return cv_yaml_refuse(key, b->err,
                                  "unknown key '%s': the network %s takes no arguments, as its uses share it",
                                  key->text, type);
    }
    return true;
}

bool cv_network_use_record(cv_builder *b, const cv_instance *use, cv_wire *output)
{
    const char *type = cv_yaml_text(use->entry, "type");
    const cv_yaml *definition = cv_yaml_get(use->definitions->networks, type);
    if (!check_no_arguments(b, use, type))
        return false;

    cv_instance owner = *use;
    owner.name = cv_builder_join(b, use->definitions->owner, type);
    owner.place = cv_builder_join(b, use->place, type);
    owner.is_frozen = use->definitions->is_frozen || is_frozen(b, definition);
    owner.is_called = false;
    if (!owner.name || !owner.place)
        return false;

    cv_definitions own = {
        .blocks = key_of(definition, "blocks"),
        .block_defaults = key_of(definition, "block_defaults"),
        .networks = key_of(definition, "networks"),
        .owner = owner.name,
        .is_frozen = owner.is_frozen,
    };
    if (!own.block_defaults)
        own.block_defaults = use->definitions->block_defaults;
    if (own.blocks || own.networks)
        owner.definitions = &own;

    cv_reads reads = {0};
    if (!cv_block_stack_push(&b->open_blocks, "network", definition, use->entry, b->err))
        return false;
    if (!record_layers(b, definition, owner, &reads, output)) {
        cv_builder_blame_use(b, use);
        return false;
    }
    cv_block_stack_pop(&b->open_blocks);
    return cv_builder_add_row(b, use, type, &reads, output);
}
