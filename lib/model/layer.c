/* Settles a layer's arguments, has it record its ops, and gives it its row. */
#include "model/layer.h"

#include "layers/registry.h"
#include "model/bodies.h"
#include "model/expressions.h"
#include "model/follow.h"
#include "model/resolve.h"
#include "yaml/fields.h"

/* Numbers may be written as expressions, as in `out_channels: 2 * $width` */

/* A text that is neither one of the row's words nor an expression is left for the table to refuse. */
static bool is_expression(const cv_builder *b, const cv_instance *use, const cv_arg *row, const cv_yaml *value)
{
    bool takes_numbers = row->type == CV_ARG_INT || row->type == CV_ARG_REAL;
    if (!takes_numbers || value->kind != CV_STRING || cv_arg_word_index(row, value->text) >= 0)
        return false;
    if (cv_is_bare_name(value->text))
        return cv_equal(value->text, "pi") || cv_wiring_find(use->scope, value->text);

    cv_error ignored;
    return strchr(value->text, '(') || cv_syntax_parse(b->arena, value, &ignored);
}

static bool fold_argument(cv_builder *b, const cv_instance *use, const cv_arg *row, cv_reads *reads, cv_yaml **value)
{
    for (int i = 0; (*value)->kind == CV_LIST && i < (*value)->count; i++)
        if (!fold_argument(b, use, row, reads, &(*value)->items[i]))
            return false;
    if (!is_expression(b, use, row, *value))
        return true;

    cv_term term;
    if (!cv_instance_evaluate(b, use, *value, reads, &term))
        return false;
    *value = cv_term_to_yaml(b->arena, &term, b->err);
    return *value != NULL;
}

/* Returns a copy of the entry. */
static const cv_yaml *fold_arguments(cv_builder *b, const cv_instance *use, cv_reads *reads)
{
    const char *type = cv_yaml_text(use->entry, "type");
    const cv_kind *kind = type ? cv_registry_find(&cv_layers, type) : NULL;
    cv_yaml *entry = cv_yaml_copy(b->arena, use->entry, b->err);

    for (int i = 0; entry && kind && i < entry->count; i++) {
        const cv_arg *row = cv_args_find(kind->args, entry->keys[i]->text);
        if (row && !fold_argument(b, use, row, reads, &entry->items[i]))
            return NULL;
    }
    return entry;
}

/* Recording */

static bool record_expression(cv_builder *b, const cv_instance *use, const cv_layer *layer, cv_reads *reads,
                              cv_wire *output)
{
    const cv_yaml *expression = cv_args_get(layer->args, "value");
    cv_term term;
    if (!cv_instance_evaluate(b, use, expression, reads, &term))
        return false;
    return cv_wire_of_term(b, &term, expression, output);
}

static bool blame_layer(const cv_builder *b, const cv_instance *use, const cv_layer *layer)
{
    const char *name = use->name[0] == '_' ? use->name + 1 : use->name;
    if (use->is_called)
        cv_error_prefix(b->err, "%s", layer->def->kind.name);
    else
        cv_error_prefix(b->err, "%s (layer %s)", layer->def->kind.name, name);

    cv_yaml_locate(use->entry, b->err);
    return false;
}

static bool record_count(const cv_builder *b, const cv_instance *use, const cv_layer *layer, cv_wire *output)
{
    cv_term number = cv_real_term((double)layer->def->count(layer, layer->inputs[0]));
    if (cv_graph_failed(b->g))
        return blame_layer(b, use, layer);
    return cv_wire_of_term(b, &number, use->entry, output);
}

static bool record_ops(cv_builder *b, const cv_instance *use, cv_layer layer, cv_reads *reads, cv_wire *output)
{
    cv_loop_body body = {.b = b, .use = use, .reads = reads};
    if (cv_args_find(layer.def->kind.args, "layers")) {
        body.layers = cv_args_get(layer.args, "layers");
        layer.body = &body.base;
        if (!cv_loop_body_start(&body))
            return false;
    }

    *output = (cv_wire){.value = layer.def->record(&layer, layer.inputs[0])};
    if (b->is_augmenting && layer.def->follow && !cv_graph_failed(b->g))
        cv_sample_follow(&b->sample, &layer);

    if (body.has_failed)
        return false;
    return !cv_graph_failed(b->g) || blame_layer(b, use, &layer);
}

static bool record_output(cv_builder *b, const cv_instance *use, const cv_layer *layer, cv_reads *reads,
                          cv_wire *output)
{
    if (layer->def == &cv_layer_expression)
        return record_expression(b, use, layer, reads, output);

    for (int i = 0; layer->def->arity != CV_NO_INPUT && i < use->inputs.count; i++)
        if (!cv_reads_add(b, reads, use->inputs.items[i].layer))
            return false;

    if (layer->def->count)
        return record_count(b, use, layer, output);
    return record_ops(b, use, *layer, reads, output);
}

bool cv_layer_record(cv_builder *b, const cv_instance *written, cv_wire *output)
{
    cv_reads reads = {0};
    cv_instance use = *written;
    use.entry = fold_arguments(b, written, &reads);
    if (!use.entry)
        return false;

    cv_value inputs[CV_MAX_LAYER_INPUTS] = {0};
    for (int i = 0; i < use.inputs.count; i++)
        inputs[i] = use.inputs.items[i].value;

    cv_layer layer = {
        .name = use.name,
        .place = use.place,
        .inputs = inputs,
        .input_count = use.inputs.count,
        .training = b->source.training,
        .is_frozen = use.is_frozen,
        .is_transform = b->is_transforming,
        .is_called = use.is_called,
        .target_is_one_hot = b->source.target_is_one_hot,
        .units = b->is_transforming ? &b->units : NULL,
        .g = b->g,
        .store = b->source.store,
        .constants = &b->source.constants,
    };
    if (!cv_layer_resolve(b, &use, &layer))
        return false;

    if (!record_output(b, &use, &layer, &reads, output))
        return false;
    return cv_builder_add_row(b, &use, layer.def->kind.name, &reads, output);
}
