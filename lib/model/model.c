/* Records the data's transforms and then the model, and finds which layers the results rest on. */
#include "model/model.h"

#include "model/expressions.h"
#include "model/lists.h"
#include "model/networks.h"
#include "model/transforms.h"
#include "model/units.h"

#include <assert.h>

/* A layer reads only earlier ones, so one pass backwards reaches all that `last` rests on. */
static void mark_used(cv_model *model, int last)
{
    if (last == CV_FROM_DATA)
        return;
    assert(model->layers);

    model->layers[last].is_used = true;
    for (int i = last; i >= 0; i--) {
        const cv_model_layer *layer = &model->layers[i];
        if (!layer->is_used)
            continue;

        for (int k = 0; k < layer->input_count; k++)
            if (layer->inputs[k] != CV_FROM_DATA)
                model->layers[layer->inputs[k]].is_used = true;
    }
}

bool cv_model_find_idle_entries(cv_model *model, int wanted, cv_idle_entries *idle, cv_arena *arena, cv_error *err)
{
    int count = model->builder->top_entry + 1;
    bool *is_idle = cv_arena_alloc(arena, count, sizeof(bool), err);
    if (!is_idle)
        return false;

    for (int i = 0; i < model->layer_count; i++) {
        model->layers[i].is_used = false;
        is_idle[model->layers[i].top_entry] = true;
    }
    mark_used(model, wanted);
    for (int i = 0; i < model->layer_count; i++)
        if (model->layers[i].is_used)
            is_idle[model->layers[i].top_entry] = false;

    *idle = (cv_idle_entries){.is_idle = is_idle, .count = count};
    return true;
}

static cv_sample sample_of(const cv_model_source *source)
{
    cv_sample sample = {
        .inputs.count = source->input_count,
        .target = {.value = source->target, .layer = CV_FROM_DATA},
    };
    for (int i = 0; i < source->input_count; i++)
        sample.inputs.items[i] = (cv_wire){
            .name = source->input_names[i],
            .value = source->inputs[i],
            .layer = CV_FROM_DATA,
        };
    return sample;
}

static cv_builder *create_builder(cv_model *model, cv_graph *g, const cv_model_source *source, cv_arena *arena,
                                  cv_error *err)
{
    cv_builder *b = cv_arena_alloc(arena, 1, sizeof *b, err);
    cv_build_effort *effort = cv_arena_alloc(arena, 1, sizeof *effort, err);
    if (!b || !effort)
        return NULL;

    *b = (cv_builder){
        .source = *source,
        .model = model,
        .g = g,
        .arena = arena,
        .err = err,
        .sample = sample_of(source),
        .definitions =
            {
                .blocks = source->blocks,
                .block_defaults = source->block_defaults,
                .networks = source->networks,
                .owner = "",
            },
        .effort = effort,
    };
    return b;
}

/* It comes before the entries, which can hide it as they can any name. */
static bool add_training_flag(cv_builder *b)
{
    cv_term flag = cv_truth_term(b->source.training);
    cv_wire wire;
    if (!cv_wire_of_term(b, &flag, b->source.layers, &wire))
        return false;

    wire.name = "training";
    b->outermost = (cv_wiring){.data = &b->sample.inputs, .arena = b->arena, .err = b->err};
    return cv_wiring_add(&b->outermost, wire);
}

/* These hide entries of the same names. */
static bool name_for_losses(cv_builder *b, cv_wire output)
{
    cv_wire wires[] = {b->sample.inputs.items[0], output, b->sample.target};
    const char *const names[] = {"input", "output", "y"};

    for (int i = 0; i < CV_COUNT(wires); i++) {
        wires[i].name = names[i];
        if (wires[i].value && !cv_wiring_add(&b->top_level, wires[i]))
            return false;
    }
    return true;
}

bool cv_model_record(cv_model *model, cv_graph *g, const cv_model_source *source, cv_arena *arena, cv_error *err)
{
    *model = (cv_model){.store = source->store, .builder = create_builder(model, g, source, arena, err)};
    cv_builder *b = model->builder;
    if (!b || !cv_blocks_check(source->blocks, err) || !cv_networks_check(arena, &b->definitions, err))
        return false;
    if (source->layers->count == 0)
        return cv_yaml_refuse(source->layers, err, "the model has no layers; for a baseline, use [identity]");

    if (!add_training_flag(b) || !cv_transforms_record(b))
        return false;

    cv_wire wire = b->sample.inputs.items[0];
    if (!cv_list_record(b, source->layers, "", &wire))
        return false;

    model->output = wire.value;
    model->output_layer = wire.layer;
    model->target = b->sample.target.value;
    model->prediction = cv_builder_is_at_idle_entry(b) ? model->output : cv_units_restore(b, model->output);
    model->restored_target = cv_units_restore(b, model->target);
    mark_used(model, wire.layer);
    mark_used(model, b->sample.target.layer);
    return name_for_losses(b, wire);
}

static bool rename_value(cv_builder *b, const char *name, cv_value value)
{
    const cv_wire *earlier = cv_wiring_find(&b->top_level, name);
    if (!value || value == earlier->value)
        return true;
    return cv_wiring_add(&b->top_level, (cv_wire){.name = name, .value = value, .layer = earlier->layer});
}

bool cv_model_restore_names(cv_model *model)
{
    if (!rename_value(model->builder, "output", model->prediction))
        return false;
    return rename_value(model->builder, "y", model->restored_target);
}

cv_value cv_model_evaluate(cv_model *model, const cv_yaml *expression, const char *place)
{
    cv_builder *b = model->builder;
    if (cv_graph_failed(b->g))
        return NULL;

    cv_instance use = {
        .name = place,
        .place = place,
        .inputs = {.items = {b->top_level.latest}, .count = 1},
        .scope = &b->top_level,
        .definitions = &b->definitions,
    };
    cv_reads reads = {0};
    cv_term term;
    cv_wire wire;
    if (!cv_instance_evaluate(b, &use, expression, &reads, &term) || !cv_wire_of_term(b, &term, expression, &wire)) {
        cv_graph_give_up(b->g);
        return NULL;
    }

    for (int i = 0; i < reads.count; i++)
        mark_used(model, reads.layers[i]);
    return wire.value;
}
