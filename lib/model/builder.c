/* What all the kinds of entry need of a builder. */
#include "model/builder.h"

#include "ops/ops.h"

const char *cv_builder_join(const cv_builder *b, const char *outer, const char *inner)
{
    return cv_arena_format(b->arena, b->err, "%s%s%s", outer, outer[0] ? "." : "", inner);
}

cv_value cv_builder_import(const cv_builder *b, cv_value value)
{
    if (b->is_surveying && !cv_graph_owns(b->g, value))
        value = cv_graph_add_input(b->g, value->dtype, value->shape);
    return cv_op_repeat_for_entries(b->g, value);
}

bool cv_reads_add(const cv_builder *b, cv_reads *reads, int layer)
{
    int *layers = cv_arena_grow(b->arena, reads->layers, reads->count, sizeof *layers, b->err);
    if (!layers)
        return false;

    reads->layers = layers;
    reads->layers[reads->count++] = layer;
    return true;
}

/* Rows */

static const char *without_underscore(const char *name)
{
    return name[0] == '_' ? name + 1 : name;
}

void cv_builder_name_value(const cv_builder *b, const char *name, cv_value value)
{
    if (cv_value_is_whole(value))
        cv_graph_name(b->g, without_underscore(name), value);
}

static bool pass_on_reads(const cv_builder *b, const cv_reads *reads, cv_reads *to)
{
    for (int i = 0; i < reads->count; i++)
        if (reads->layers[i] != CV_FROM_DATA && !cv_reads_add(b, to, reads->layers[i]))
            return false;
    return true;
}

/* A row comes after its ops, and after any rows within it. So ops belong to the row that is added next. */
bool cv_builder_add_row(cv_builder *b, const cv_instance *use, const char *type, const cv_reads *reads, cv_wire *output)
{
    output->layer = CV_FROM_DATA;
    if (use->counts_toward)
        return pass_on_reads(b, reads, use->counts_toward);

    cv_model *model = b->model;
    if (model->layer_count == CV_MAX_LAYERS)
        return cv_yaml_refuse(use->entry, b->err, "over the limit of %d layers, with blocks and repeats expanded",
                              CV_MAX_LAYERS);
    cv_model_layer *layers = cv_arena_grow(b->arena, model->layers, model->layer_count, sizeof *layers, b->err);
    if (!layers)
        return false;

    model->layers = layers;
    output->layer = model->layer_count++;
    layers[output->layer] = (cv_model_layer){
        .name = without_underscore(use->label),
        .type = type,
        .entry = use->entry,
        .output = output->value,
        .flops = cv_graph_flops(b->g) - b->listed_flops,
        .input_count = reads->count,
        .inputs = reads->layers,
        .top_entry = b->top_entry,
    };

    b->listed_flops = cv_graph_flops(b->g);
    cv_graph_set_layer(b->g, model->layer_count);
    cv_builder_name_value(b, use->label, output->value);
    return !cv_graph_failed(b->g);
}

void cv_builder_blame_use(const cv_builder *b, const cv_instance *use)
{
    cv_error note;
    cv_yaml_refuse(use->entry, &note, "in this use of %s", cv_yaml_text(use->entry, "type"));
    cv_error_append(b->err, "; %s", note.message);
}
