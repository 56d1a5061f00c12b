/* The argument tables as a JSON Schema (draft 7). It accepts all that cvtrain does, and checks what a table can say. */
#include "train/network.h"
#include "train/train.h"

static json_t *ref(const char *name)
{
    return json_pack("{ss+}", "$ref", "#/definitions/", name);
}

static json_t *any_of(json_t *first, json_t *second)
{
    return json_pack("{s[oo]}", "anyOf", first, second);
}

static json_t *list_of(json_t *item)
{
    return json_pack("{ssso}", "type", "array", "items", item);
}

static json_t *words_of(const char *text)
{
    json_t *words = json_array();
    for (const char *at = text; *at; at += strcspn(at, " "), at += *at == ' ')
        json_array_append_new(words, json_stringn(at, strcspn(at, " ")));
    return json_pack("{so}", "enum", words);
}

static json_t *mapping_of(const cv_arg *table, bool in_layer);

/* The keys whose tables say only that they are a list, a mapping or anything. */
static json_t *by_name(const char *name)
{
    static const char *const definitions[][2] = {
        {"train", "split"},
        {"val", "split"},
        {"test", "split"},
        {"transforms", "layers"},
        {"target_transforms", "layers"},
        {"augment", "layers"},
        {"layers", "layers"},
        {"blocks", "blocks"},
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
        if (cv_equal(name, definitions[i][0]))
            return ref(definitions[i][1]);
    return NULL;
}

static json_t *number_of(const cv_arg *arg)
{
    json_t *number = json_pack("{ss}", "type", arg->type == CV_ARG_INT ? "integer" : "number");
    if (arg->range)
        json_object_set_new(number, arg->range == CV_POSITIVE ? "exclusiveMinimum" : "minimum", json_integer(0));
    if (arg->range >= CV_ZERO_TO_ONE)
        json_object_set_new(number, arg->range == CV_ZERO_TO_ONE ? "maximum" : "exclusiveMaximum", json_integer(1));
    return any_of(number, ref("exponent"));
}

static json_t *value_of(const cv_arg *arg, bool in_layer)
{
    json_t *value = by_name(arg->name);
    if (value)
        return value;
    switch (arg->type) {
    case CV_ARG_BOOL:
        value = any_of(json_pack("{ss}", "type", "boolean"), words_of("yes no on off"));
        break;
    case CV_ARG_INT:
    case CV_ARG_REAL:
        value = arg->words ? any_of(number_of(arg), words_of(arg->words)) : number_of(arg);
        break;
    case CV_ARG_TEXT:
    case CV_ARG_PATH:
        value = json_pack("{s[sss]}", "type", "string", "number", "boolean");
        break;
    case CV_ARG_WORD:
        value = words_of(arg->words);
        break;
    case CV_ARG_SECTION:
        return mapping_of(arg->members, false);
    default:
        return json_object();
    }
    if (in_layer)
        value = any_of(value, ref("block_argument"));
    return arg->many ? any_of(json_incref(value), list_of(value)) : value;
}

static void add_properties(json_t *mapping, const cv_arg *table, bool in_layer)
{
    for (const cv_arg *arg = table; arg && arg->name; arg++) {
        json_t *value = arg->required ? json_pack("{s[o]}", "allOf", value_of(arg, in_layer))
                                      : any_of(value_of(arg, in_layer), json_pack("{ss}", "type", "null"));
        if (arg->help)
            json_object_set_new(value, "description",
                                json_sprintf("%s%s%s", arg->help, arg->fallback ? " Default: " : "",
                                             arg->fallback ? arg->fallback : ""));
        json_object_set_new(json_object_get(mapping, "properties"), arg->name, value);
        if (arg->required)
            json_array_append_new(json_object_get(mapping, "required"), json_string(arg->name));
    }
}

static json_t *mapping_of(const cv_arg *table, bool in_layer)
{
    json_t *mapping =
        json_pack("{sss{}s[]sb}", "type", "object", "properties", "required", "additionalProperties", false);
    add_properties(mapping, table, in_layer);
    return mapping;
}

/* A name, or a mapping whose `key` is one. Any other name passes, since it may be a block or another spelling. */
static json_t *entry_of(const cv_registry *registry, const char *key)
{
    json_t *names = json_array(), *cases = json_array();
    bool is_layer = registry == &cv_layers;
    for (const cv_kind *const *kind = registry->kinds; *kind; kind++) {
        json_t *mapping = mapping_of(
            is_layer && ((const cv_layer_def *)*kind)->takes_a_source ? cv_source_args : (*kind)->args, is_layer);
        add_properties(mapping, is_layer ? cv_entry_args : NULL, true);
        json_object_set_new(json_object_get(mapping, "properties"), "type", json_object());
        json_object_set_new(json_object_get(mapping, "properties"), key,
                            json_pack("{ss}", "description", (*kind)->help));
        json_array_append_new(names, json_string((*kind)->name));
        json_array_append_new(cases, json_pack("{s{s{s{ss}}s[s]}so}", "if", "properties", key, "const", (*kind)->name,
                                               "required", key, "then", mapping));
    }
    json_t *name = any_of(json_pack("{so}", "enum", names), json_pack("{ss}", "type", "string"));
    return any_of(name, json_pack("{sss{sO}so}", "type", "object", "properties", key, name, "allOf", cases));
}

static json_t *one_or_list(json_t *item)
{
    return any_of(json_incref(item), list_of(item));
}

json_t *cv_json_schema(void)
{
    json_t *schema = mapping_of(cv_spec_args, false), *definitions = json_object();
    json_t *generated =
        json_pack("{sss[ss]s[o]}", "type", "object", "required", "type", "task", "allOf", entry_of(&cv_tasks, "task"));
    const struct {
        const char *name;
        json_t *schema;
    } parts[] = {
        {"exponent", json_pack("{ssssss}", "description", "3e-4, which YAML 1.1 takes for text.", "type", "string",
                               "pattern", "^[-+]?[0-9.]+[eE][-+]?[0-9]+$")},
        {"block_argument", json_pack("{ssss}", "type", "string", "pattern", "^\\$")},
        {"layers", list_of(entry_of(&cv_layers, "type"))},
        {"blocks", json_pack("{ssso}", "type", "object", "additionalProperties", ref("layers"))},
        {"weights", json_pack("{s[ss]}", "type", "string", "object")},
        {"losses", one_or_list(entry_of(&cv_losses, "type"))},
        {"metrics", one_or_list(entry_of(&cv_metrics, "type"))},
        {"optimizer", entry_of(&cv_optimizers, "type")},
        {"lr_scheduler", entry_of(&cv_schedules, "type")},
        {"source",
         any_of(json_pack("{s[sss]}", "type", "string", "number", "array"), mapping_of(cv_source_args, false))},
        {"x",
         any_of(ref("source"), json_pack("{sss{s{ssso}}sb}", "type", "object", "properties", "inputs", "type", "object",
                                         "additionalProperties", ref("source"), "additionalProperties", false))},
        {"split", json_pack("{s[ooo]}", "anyOf", mapping_of(cv_files_split_args, false),
                            mapping_of(cv_drawn_split_args, false), generated)},
    };
    for (int i = 0; i < CV_COUNT(parts); i++)
        json_object_set_new(definitions, parts[i].name, parts[i].schema);
    json_object_set_new(schema, "$schema", json_string("http://json-schema.org/draft-07/schema#"));
    json_object_set_new(schema, "title", json_string("A cvtrain spec"));
    json_object_set_new(schema, "definitions", definitions);
    return schema;
}
