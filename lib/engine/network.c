#include "engine/network.h"
#include "base/spelling.h"
#include "compile/compile.h"
#include "ir/ir.h"

#include <stdlib.h>

_Static_assert(CV_MAX_SOURCES - 1 <= CV_MAX_LAYER_INPUTS, "a model takes every part of a sample but y as an input");

static void add_inputs(cv_network *network, cv_model_source *model)
{
    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        const cv_sample_part *part = &network->samples.parts[i];
        if (!part->exists)
            continue;

        cv_value input = cv_graph_add_input(network->graph, part->dtype, part->shape);
        network->inputs[i] = input;
        if (i == CV_Y) {
            model->target = input;
        } else if (part->replaces_entry) {
            model->replaced_names[model->replacement_count] = part->name;
            model->replacements[model->replacement_count] = input;
            model->replacement_count++;
        } else {
            model->input_names[model->input_count] = part->name;
            model->inputs[model->input_count] = input;
            model->input_count++;
        }
    }
}

static bool record_model(cv_network *network, const cv_network_source *source, bool target_is_one_hot)
{
    const cv_config *config = source->config;
    cv_model_source model = {
        .transforms = config->data.transforms,
        .target_transforms = config->data.target_transforms,
        .augment = config->data.augment,
        .blocks = config->model.blocks,
        .block_defaults = config->model.block_defaults,
        .networks = config->model.networks,
        .layers = config->model.layers,
        .idle = network->samples.idle,
        .training = network->mode == CV_TRAINING,
        .constants = source->constants,
        .store = source->store,
        .target_is_input = network->samples.target_is_input,
        .target_is_one_hot = target_is_one_hot,
    };
    add_inputs(network, &model);
    if (!cv_model_record(&network->model, network->graph, &model, &network->arena, &network->err))
        return false;

    /* Whatever comes next counts as one more layer, when time is shared out. */
    cv_graph_set_layer(network->graph, network->model.layer_count);
    return !cv_graph_failed(network->graph);
}

static cv_network *create(const cv_network_source *source, const cv_samples *samples, cv_mode mode,
                          bool target_is_one_hot, cv_error *err)
{
    cv_network *network = cv_alloc(1, sizeof *network, err);
    if (!network)
        return NULL;

    network->samples = *samples;
    network->mode = mode;
    network->graph = cv_graph_create(&network->err);
    if (!network->graph || !record_model(network, source, target_is_one_hot)) {
        *err = network->err;
        cv_network_free(network);
        return NULL;
    }
    return network;
}

/* A loss on classes takes a y of the output's own shape for one-hot. */
static bool has_one_hot_target(const cv_config *config, const cv_model *model)
{
    if (!model->target || !cv_shape_equal(model->target->shape, model->output->shape))
        return false;

    for (const cv_phase_config *phase = config->phases; phase < config->phases + config->phase_count; phase++) {
        for (int i = 0; i < phase->objective.loss_count; i++) {
            const cv_loss_config *loss = &phase->objective.losses[i];
            if (loss->def->takes_labels && !loss->operands.target)
                return true;
        }
    }
    return false;
}

/* The augmentations come first, but need to know what only the output shows. So the model may be recorded twice. */
cv_network *cv_network_create(const cv_network_source *source, const cv_samples *samples, cv_mode mode, cv_error *err)
{
    cv_network *network = create(source, samples, mode, false, err);
    bool is_augmented = mode == CV_TRAINING && cv_yaml_length(source->config->data.augment) > 0;
    if (!network || !is_augmented || !has_one_hot_target(source->config, &network->model))
        return network;

    cv_network_free(network);
    return create(source, samples, mode, true, err);
}

void cv_network_free(cv_network *network)
{
    if (!network)
        return;
    cv_graph_free(network->graph);
    cv_arena_free(&network->arena);
    free(network);
}

bool cv_network_check(const cv_network *network, cv_error *err)
{
    if (!cv_graph_failed(network->graph))
        return true;
    *err = network->err;
    return false;
}

bool cv_network_record_objective(cv_network *network, const cv_objective_config *config, cv_objective *objective,
                                 cv_error *err)
{
    for (int i = 0; i < config->metric_count; i++) {
        const cv_metric_config *metric = &config->metrics[i];
        if (metric->per == CV_PER_GROUP && network->samples.group_count == 0)
            return cv_yaml_refuse(metric->args, err,
                                  "%s is for each group, but the %s split has no `group`, such as `group: file`",
                                  metric->name, network->samples.split);
    }

    cv_objective_record(objective, config, &network->model, network->graph, network->samples.split);
    return cv_network_check(network, err);
}

bool cv_network_record_objectives(cv_network *network, const cv_config *config, cv_objective *objectives, cv_error *err)
{
    for (int i = 0; i < config->phase_count; i++)
        if (!cv_network_record_objective(network, &config->phases[i].objective, &objectives[i], err))
            return false;
    return true;
}

/* The graph also names what tensors are measured on, which is no layer's output. */
static bool is_a_tensor(const cv_graph *g, const char *name)
{
    return cv_names_find(&g->tensor_names, name) >= 0;
}

const char *cv_network_layer_name(const cv_network *network, int layer)
{
    const cv_model *model = &network->model;
    return layer < model->layer_count ? model->layers[layer].name : "loss";
}

bool cv_network_find_needs(const cv_network *network, cv_value value, cv_needs *needs, cv_error *err)
{
    cv_program_request request = {.graph = network->graph, .outputs = &value, .output_count = 1};
    cv_lowered lowered;
    bool ok = cv_lower(&request, &lowered, err);

    *needs = (cv_needs){0};
    for (int i = 0; ok && i < CV_MAX_SOURCES; i++)
        needs->reads[i] = network->inputs[i] && lowered.values[cv_info(network->inputs[i])->id];
    for (int n = 0; ok && n < lowered.graph->node_count; n++)
        if (lowered.graph->nodes[n]->op == &cv_sum_slices_op)
            needs->mixes_samples = true;

    cv_graph_free(lowered.graph);
    return ok;
}

int cv_network_layer_of(const cv_network *network, const cv_tensor *tensor)
{
    int number = cv_names_find(&network->graph->tensor_names, tensor->name);
    return number >= 0 ? network->graph->tensors[number].layer : -1;
}

cv_value cv_network_find(const cv_network *network, const char *name, cv_error *err)
{
    if (!name)
        return network->model.prediction;

    cv_value found = cv_graph_find(network->graph, name);
    if (found && !is_a_tensor(network->graph, name))
        return found;

    cv_spelling spelling = {.word = name};
    for (int i = 0; i < network->model.layer_count; i++) {
        const cv_model_layer *layer = &network->model.layers[i];
        if (cv_equal(layer->name, name)) {
            cv_refuse(err, "the layer %s is within a loop, and has a value for each turn; take the loop's own", name);
            return NULL;
        }
        cv_spelling_offer(&spelling, layer->name);
    }
    cv_refuse(err, "the model has no layer '%s'", name);
    cv_spelling_explain(&spelling, err);
    return NULL;
}

int cv_network_layer_giving(const cv_network *network, const char *name)
{
    const cv_model *model = &network->model;
    if (!name)
        return model->output_layer;

    /* A block has no row of its own, and ends in that of one of its entries. */
    cv_value wanted = cv_graph_find(network->graph, name);
    for (int i = model->layer_count - 1; i >= 0; i--) {
        const cv_model_layer *layer = &model->layers[i];
        if (layer->output == wanted && (cv_equal(layer->name, name) || cv_tensor_is_within(layer->name, name)))
            return i;
    }
    return -1;
}
