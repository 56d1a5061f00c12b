/* Builds the JSON Schema. Each function returns a new schema, and takes over those that it is given. */
#include "config/json_schema.h"

#include "config/config.h"
#include "config/schema.h"
#include "model/model.h"

#include <string.h>

static json_t *of_type(const char *type)
{
    return json_pack("{s:s}", "type", type);
}

static json_t *reference_to(const char *definition)
{
    return json_pack("{s:s+}", "$ref", "#/definitions/", definition);
}

static json_t *any_of(json_t *first, json_t *second)
{
    return json_pack("{s:[o, o]}", "anyOf", first, second);
}

/* A variable, or a block's argument, may stand for any value. */
static json_t *or_variable(json_t *value)
{
    return any_of(value, reference_to("variable"));
}

static json_t *list_of(json_t *item)
{
    return json_pack("{s:s, s:o}", "type", "array", "items", item);
}

static json_t *one_or_list_of(json_t *item)
{
    json_t *list = list_of(json_incref(item));
    return any_of(item, list);
}

/* A mapping with any keys. */
static json_t *names_for(json_t *value)
{
    return json_pack("{s:s, s:o}", "type", "object", "additionalProperties", value);
}

/* `text` has spaces between them. */
static json_t *one_of_the_words(const char *text)
{
    json_t *words = json_array();
    while (*text) {
        size_t length = strcspn(text, " ");
        json_array_append_new(words, json_stringn(text, length));
        text += length;
        text += strspn(text, " ");
    }
    return json_pack("{s:o}", "enum", words);
}

/* The definition of a key whose row says only that it is a list, a mapping or anything. NULL for the other keys. */
static const char *definition_of(const char *key)
{
    static const struct {
        const char *key, *definition;
    } definitions[] = {
        {"train", "split"},
        {"val", "split"},
        {"test", "split"},
        {"transforms", "layers"},
        {"target_transforms", "layers"},
        {"augment", "layers"},
        {"layers", "layers"},
        {"blocks", "blocks"},
        {"networks", "networks"},
        {"loss", "losses"},
        {"metrics", "metrics"},
        {"optimizer", "optimizer"},
        {"lr_scheduler", "lr_scheduler"},
        {"x", "x"},
        {"y", "source"},
        {"group", "source"},
        {"weights", "weights"},
    };
    for (int i = 0; i < CV_COUNT(definitions); i++)
        if (cv_equal(key, definitions[i].key))
            return definitions[i].definition;
    return NULL;
}

static void add_range(json_t *number, cv_arg_range range)
{
    if (range == CV_ANY_NUMBER)
        return;

    json_object_set_new(number, range == CV_POSITIVE ? "exclusiveMinimum" : "minimum", json_integer(0));
    if (range == CV_ZERO_TO_ONE)
        json_object_set_new(number, "maximum", json_integer(1));
    if (range == CV_ZERO_TO_BELOW_ONE)
        json_object_set_new(number, "exclusiveMaximum", json_integer(1));
}

static json_t *number_of(const cv_arg *arg)
{
    json_t *plain = of_type(arg->type == CV_ARG_INT ? "integer" : "number");
    add_range(plain, arg->range);

    json_t *number = any_of(plain, reference_to("exponent"));
    if (!arg->words)
        return number;
    return any_of(number, one_of_the_words(arg->words));
}

/* NULL if the row is not of a scalar. */
static json_t *scalar_of(const cv_arg *arg)
{
    switch (arg->type) {
    case CV_ARG_BOOL:
        return any_of(of_type("boolean"), one_of_the_words("yes no on off"));
    case CV_ARG_INT:
    case CV_ARG_REAL:
        return number_of(arg);
    case CV_ARG_TEXT:
    case CV_ARG_PATH:
        return json_pack("{s:[s, s, s]}", "type", "string", "number", "boolean");
    case CV_ARG_WORD:
        return one_of_the_words(arg->words);
    default:
        return NULL;
    }
}

static json_t *mapping_of(const cv_arg *table, bool in_layer);

/* In a layer, an expression may stand for a number. */
static json_t *value_of(const cv_arg *arg, bool in_layer)
{
    /* A phase's `train` is no split. */
    const char *definition = definition_of(arg->name);
    if (definition && arg->type != CV_ARG_TEXT)
        return reference_to(definition);
    if (arg->type == CV_ARG_SECTION)
        return mapping_of(arg->members, false);
    if (arg->members == cv_phase_args)
        return list_of(mapping_of(arg->members, false));

    json_t *value = scalar_of(arg);
    if (!value)
        return json_object();
    if (in_layer && (arg->type == CV_ARG_INT || arg->type == CV_ARG_REAL))
        value = any_of(value, reference_to("arithmetic"));
    if (arg->many)
        value = one_or_list_of(or_variable(value));
    return value;
}

/* The value is wrapped either way, since a $ref would hide a description beside it. */
static json_t *property_of(const cv_arg *arg, bool in_layer)
{
    json_t *value = or_variable(value_of(arg, in_layer));
    json_t *property = arg->required ? json_pack("{s:[o]}", "allOf", value) : any_of(value, of_type("null"));

    if (arg->help && arg->fallback)
        json_object_set_new(property, "description", json_sprintf("%s Default: %s", arg->help, arg->fallback));
    else if (arg->help)
        json_object_set_new(property, "description", json_string(arg->help));
    return property;
}

static void set_property(json_t *mapping, const char *key, json_t *property)
{
    json_object_set_new(json_object_get(mapping, "properties"), key, property);
}

/* Exactly one of the key's spellings must be there. */
static void require_key(json_t *mapping, const cv_arg *arg)
{
    if (!arg->alias) {
        json_array_append_new(json_object_get(mapping, "required"), json_string(arg->name));
        return;
    }

    if (!json_object_get(mapping, "allOf"))
        json_object_set_new(mapping, "allOf", json_array());
    json_t *either = json_pack("{s:[{s:[s]}, {s:[s]}]}", "oneOf", "required", arg->name, "required", arg->alias);
    json_array_append_new(json_object_get(mapping, "allOf"), either);
}

static void add_properties(json_t *mapping, const cv_arg *table, bool in_layer)
{
    for (const cv_arg *arg = table; arg && arg->name; arg++) {
        set_property(mapping, arg->name, property_of(arg, in_layer));
        if (arg->alias)
            set_property(mapping, arg->alias, property_of(arg, in_layer));
        if (arg->required)
            require_key(mapping, arg);
    }
}

static json_t *mapping_of(const cv_arg *table, bool in_layer)
{
    json_t *mapping =
        json_pack("{s:s, s:{}, s:[], s:b}", "type", "object", "properties", "required", "additionalProperties", false);
    add_properties(mapping, table, in_layer);
    return mapping;
}

static json_t *layer_arguments_of(const cv_layer_def *layer)
{
    json_t *mapping = mapping_of(layer->takes_a_source ? cv_source_args : layer->kind.args, true);
    add_properties(mapping, cv_entry_args, true);
    return mapping;
}

/* If `key` is this kind's name, then the mapping has its arguments. */
static json_t *case_of(const cv_registry *registry, const cv_kind *kind, const char *key)
{
    json_t *mapping;
    if (registry == &cv_layers)
        mapping = layer_arguments_of((const cv_layer_def *)kind);
    else
        mapping = mapping_of(kind->args, false);
    set_property(mapping, "type", json_object());
    set_property(mapping, key, json_pack("{s:s}", "description", kind->help));

    json_t *is_named = json_pack("{s:{s:{s:s}}, s:[s]}", "properties", key, "const", kind->name, "required", key);
    return json_pack("{s:o, s:o}", "if", is_named, "then", mapping);
}

/* A name, or a mapping whose `key` is one. Any other name passes, since it may be a block or another spelling. */
static json_t *entry_of(const cv_registry *registry, const char *key)
{
    json_t *names = json_array();
    json_t *cases = json_array();
    for (const cv_kind *const *kind = registry->kinds; *kind; kind++) {
        json_array_append_new(names, json_string((*kind)->name));
        json_array_append_new(cases, case_of(registry, *kind, key));
    }

    json_t *name = any_of(json_pack("{s:o}", "enum", names), of_type("string"));
    json_t *mapping = json_pack("{s:s, s:{s:O}, s:o}", "type", "object", "properties", key, name, "allOf", cases);
    return any_of(name, mapping);
}

static json_t *define_exponent(void)
{
    return json_pack("{s:s, s:s, s:s}", "description", "3e-4, which YAML 1.1 takes for text.", "type", "string",
                     "pattern", "^[-+]?[0-9.]+[eE][-+]?[0-9]+$");
}

static json_t *define_source(void)
{
    json_t *short_form = json_pack("{s:[s, s, s]}", "type", "string", "number", "array");
    return any_of(short_form, mapping_of(cv_source_args, false));
}

static json_t *define_x(void)
{
    json_t *inputs = names_for(reference_to("source"));
    json_t *with_inputs = json_pack("{s:s, s:{s:o}, s:b}", "type", "object", "properties", "inputs", inputs,
                                    "additionalProperties", false);
    return any_of(reference_to("source"), with_inputs);
}

static json_t *define_split(void)
{
    json_t *of_files = mapping_of(cv_files_split_args, false);
    json_t *held_out = mapping_of(cv_drawn_split_args, false);
    json_t *generated = json_pack("{s:s, s:[s, s], s:[o]}", "type", "object", "required", "type", "task", "allOf",
                                  entry_of(&cv_generators, "task"));
    return json_pack("{s:[o, o, o]}", "anyOf", of_files, held_out, generated);
}

static json_t *make_definitions(void)
{
    json_t *all = json_object();
    json_object_set_new(all, "exponent", define_exponent());
    json_object_set_new(all, "variable", json_pack("{s:s, s:s}", "type", "string", "pattern", "\\$"));
    json_object_set_new(all, "arithmetic", json_pack("{s:s, s:s}", "type", "string", "pattern", "[-+*/($]"));
    json_object_set_new(all, "layers", list_of(entry_of(&cv_layers, "type")));
    json_object_set_new(all, "blocks", names_for(reference_to("layers")));
    json_object_set_new(all, "networks", names_for(any_of(reference_to("layers"), mapping_of(cv_network_args, false))));
    json_object_set_new(all, "weights", json_pack("{s:[s, s]}", "type", "string", "object"));
    json_object_set_new(all, "losses", one_or_list_of(entry_of(&cv_losses, "type")));
    json_object_set_new(all, "metrics", one_or_list_of(entry_of(&cv_metrics, "type")));
    json_object_set_new(all, "optimizer", entry_of(&cv_optimizers, "type"));
    json_object_set_new(all, "lr_scheduler", entry_of(&cv_lr_schedules, "type"));
    json_object_set_new(all, "source", define_source());
    json_object_set_new(all, "x", define_x());
    json_object_set_new(all, "split", define_split());
    return all;
}

/* A spec that extends another may give any part of a mapping. */
static void allow_parts(json_t *schema)
{
    json_object_del(schema, "required");

    const char *name = json_string_value(json_object_get(schema, "$ref"));
    bool is_checked_whole = name && (cv_ends_with(name, "/split") || cv_ends_with(name, "/optimizer") ||
                                     cv_ends_with(name, "/lr_scheduler") || cv_ends_with(name, "/networks"));
    if (is_checked_whole) {
        json_object_update_new(schema, any_of(json_copy(schema), of_type("object")));
        json_object_del(schema, "$ref");
        return;
    }

    const char *key;
    json_t *member;
    json_object_foreach (schema, key, member)
        allow_parts(member);
    for (size_t i = 0; i < json_array_size(schema); i++)
        allow_parts(json_array_get(schema, i));
}

json_t *cv_json_schema(void)
{
    json_t *whole = mapping_of(cv_spec_args, false);
    json_t *schema = json_deep_copy(whole);
    allow_parts(schema);

    json_object_set_new(whole, "anyOf", json_pack("[{s:[s]}, {s:[s]}]", "required", "loss", "required", "phases"));
    json_object_set_new(schema, "if", json_pack("{s:[s]}", "required", "extends"));
    json_object_set_new(schema, "else", whole);

    json_object_set_new(schema, "$schema", json_string("http://json-schema.org/draft-07/schema#"));
    json_object_set_new(schema, "title", json_string("A cvtrain spec"));
    json_object_set_new(schema, "definitions", make_definitions());
    return schema;
}
