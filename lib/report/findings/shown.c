#include "report/findings/shown.h"
#include "ops/ops.h"
#include "report/findings/sections.h"

/* A loss or a metric. */
typedef struct {
    const cv_written_operands *written;
    const cv_operands *operands;
    const cv_loss *compared;
    const char *kind;
} comparison;

static int count_comparisons(const cv_objective *objective)
{
    return objective->config->loss_count + objective->config->metric_count;
}

/* The losses come first. */
static comparison comparison_at(const cv_objective *objective, int index)
{
    const cv_objective_config *config = objective->config;
    if (index < config->loss_count)
        return (comparison){
            .written = &config->losses[index].operands,
            .operands = &objective->loss_operands[index],
            .compared = &objective->losses[index],
            .kind = config->losses[index].def->kind.name,
        };

    int metric = index - config->loss_count;
    return (comparison){
        .written = &config->metrics[metric].operands,
        .operands = &objective->metrics[metric].operands,
        .compared = &objective->metrics[metric].compared,
        .kind = config->metrics[metric].def->kind.name,
    };
}

static bool differs_by_sample(cv_value value)
{
    return value && value->scope == CV_ROWS;
}

static bool have_one_shape(cv_value a, cv_value b)
{
    return cv_shape_equal(cv_shape_squeezed(a->shape), cv_shape_squeezed(b->shape));
}

static bool has_a_number_for_target(comparison entry)
{
    const cv_yaml *target = entry.written->target;
    return target && (target->kind == CV_INT || target->kind == CV_REAL);
}

/* Such as `output: critic(output), target: 1`, which says nothing of what the output should be. Whatever judges an
 * expression of a model that reads no data is taken for that too. */
static bool judges_a_critic(comparison entry, bool reads_data)
{
    return entry.written->output && (has_a_number_for_target(entry) || !reads_data);
}

/* Classes */

/* One that takes y for classes, or else the first that has labels of its own. */
static const cv_loss *find_comparison_of_classes(const cv_objective *objective, bool reads_data)
{
    const cv_loss *on_y = cv_objective_on_classes(objective, false);
    if (on_y)
        return on_y;

    for (int i = 0; i < count_comparisons(objective); i++) {
        comparison entry = comparison_at(objective, i);
        if (entry.compared->classes == 0 || judges_a_critic(entry, reads_data))
            continue;
        if (differs_by_sample(entry.compared->scores) && differs_by_sample(entry.compared->labels))
            return entry.compared;
    }
    return NULL;
}

static bool choose_classes(cv_shown *shown, cv_graph *g, const cv_objective *objective, bool reads_data)
{
    const cv_loss *compared = find_comparison_of_classes(objective, reads_data);
    if (!compared)
        return false;

    shown->classes = compared->classes;
    shown->ignored_label = compared->ignored_label;
    shown->labels_are_y = compared == cv_objective_on_classes(objective, false);
    shown->values[CV_ROLE_CLASSES] = cv_op_argmax(g, compared->scores);
    shown->values[CV_ROLE_LABELS] = compared->labels;

    /* Choices between two classes come in one row, and get their shape back so that a mask is an image. */
    if (compared->y_holds == CV_Y_IS_OTHER && compared->target) {
        shown->values[CV_ROLE_CLASSES] = cv_op_reshape(g, shown->values[CV_ROLE_CLASSES], compared->target->shape);
        shown->values[CV_ROLE_LABELS] = cv_op_reshape(g, compared->labels, compared->target->shape);
    }
    return true;
}

/* The output and its target */

static bool choose_compared(cv_shown *shown, const cv_objective *objective, bool allows_expressions)
{
    for (int i = 0; i < count_comparisons(objective); i++) {
        comparison entry = comparison_at(objective, i);
        cv_value output = entry.operands->output;
        cv_value target = entry.compared->target;
        if (entry.written->output && (!allows_expressions || has_a_number_for_target(entry)))
            continue;
        if (!differs_by_sample(output) || !differs_by_sample(target) || !have_one_shape(output, target))
            continue;

        shown->values[CV_ROLE_OUTPUT] = output;
        shown->values[CV_ROLE_TARGET] = target;
        shown->operands = entry.written;
        shown->ignores_gain = cv_equal(entry.kind, "si_snr");
        return true;
    }
    return false;
}

/* What a loss or a metric compares the output with. Or else the two expressions that one compares, as when a
 * predistorter is judged through its amplifier. Or else a y of the output's shape. */
static void choose_output(cv_shown *shown, const cv_model *model, const cv_objective *objective, bool reads_data)
{
    if (choose_compared(shown, objective, false) || !differs_by_sample(model->output))
        return;
    if (reads_data && choose_compared(shown, objective, true)) {
        shown->values[CV_ROLE_MODEL_OUTPUT] = model->output;
        return;
    }

    shown->values[CV_ROLE_OUTPUT] = model->output;
    shown->is_generator = !reads_data;
    if (reads_data && differs_by_sample(model->target) && have_one_shape(model->target, model->output))
        shown->values[CV_ROLE_TARGET] = model->target;
}

/* The input */

static bool reads_any_data(const cv_network *network, bool *reads_data, cv_error *err)
{
    cv_needs needs;
    if (!cv_network_find_needs(network, network->model.output, &needs, err))
        return false;

    *reads_data = false;
    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        if (needs.reads[i])
            *reads_data = true;
    }
    return true;
}

/* Marks the layers that the model's output rests on. A layer reads only earlier ones. */
static void mark_ancestors(const cv_model *model, bool *is_ancestor)
{
    if (model->output_layer != CV_FROM_DATA)
        is_ancestor[model->output_layer] = true;

    for (int i = model->output_layer; i >= 0; i--) {
        const cv_model_layer *layer = &model->layers[i];
        for (int k = 0; is_ancestor[i] && k < layer->input_count; k++) {
            if (layer->inputs[k] != CV_FROM_DATA)
                is_ancestor[layer->inputs[k]] = true;
        }
    }
}

/* 0 if the model has no parameters. */
static int first_learned_layer(const cv_network *network)
{
    const cv_store *store = network->model.store;
    int first = CV_MAX_LAYERS;
    for (int i = 0; i < store->count; i++) {
        int layer = cv_network_layer_of(network, &store->tensors[i]);
        if (store->tensors[i].is_parameter && layer >= 0 && layer < first)
            first = layer;
    }
    return first < network->model.layer_count ? first : 0;
}

/* Many specs begin with fixed steps: they add noise, simulate a fibre or go from k-space to an image. What the learned
 * part has to improve on is the last value before it that is like the output, and comes after the target. */
static const cv_model_layer *find_unimproved_layer(const cv_shown *shown, const cv_network *network,
                                                   const bool *is_ancestor)
{
    const cv_model *model = &network->model;
    cv_value output = shown->values[CV_ROLE_OUTPUT];

    for (int i = first_learned_layer(network) - 1; i >= 0; i--) {
        cv_value value = model->layers[i].output;
        if (value == shown->values[CV_ROLE_TARGET])
            return NULL;
        if (!is_ancestor[i] || !differs_by_sample(value))
            continue;
        if (value->dtype == output->dtype && have_one_shape(value, output))
            return &model->layers[i];
    }
    return NULL;
}

/* In a model of a link, that is what the transmitter sends or the receiver gets. */
static const cv_model_layer *find_last_complex_layer(const cv_model *model, const bool *is_ancestor)
{
    for (int i = model->output_layer; i >= 0; i--) {
        cv_value value = model->layers[i].output;
        if (is_ancestor[i] && differs_by_sample(value) && value->dtype == CV_C64)
            return &model->layers[i];
    }
    return NULL;
}

/* x after its transforms, as a loss would name it. */
static cv_value transformed_input(cv_network *network, cv_error *err)
{
    const cv_yaml *name = cv_yaml_scalar(&network->arena, "input", network->model.layers[0].entry, err);
    return name ? cv_model_evaluate(&network->model, name, "report input") : NULL;
}

static bool choose_input(cv_shown *shown, cv_network *network, cv_error *err)
{
    bool is_ancestor[CV_MAX_LAYERS] = {0};
    mark_ancestors(&network->model, is_ancestor);

    const cv_model_layer *layer = NULL;
    if (shown->makes_its_input)
        layer = find_last_complex_layer(&network->model, is_ancestor);
    else if (shown->values[CV_ROLE_TARGET])
        layer = find_unimproved_layer(shown, network, is_ancestor);

    if (layer) {
        shown->values[CV_ROLE_INPUT] = layer->output;
        shown->input_layer = layer->name;
        return true;
    }
    if (shown->makes_its_input)
        return true;

    cv_value input = network->model.layer_count > 0 ? transformed_input(network, err) : network->inputs[CV_X];
    if (differs_by_sample(input))
        shown->values[CV_ROLE_INPUT] = input;
    return cv_network_check(network, err) && input != NULL;
}

bool cv_shown_choose(cv_shown *shown, cv_network *network, const cv_objective *objective, cv_error *err)
{
    *shown = (cv_shown){0};
    bool reads_data;
    if (!reads_any_data(network, &reads_data, err))
        return false;

    if (choose_classes(shown, network->graph, objective, reads_data))
        shown->makes_its_input = !reads_data;
    else
        choose_output(shown, &network->model, objective, reads_data);

    if (!cv_network_check(network, err))
        return false;
    return choose_input(shown, network, err);
}

bool cv_shown_counts_label(const cv_shown *shown, float label)
{
    return label != (float)shown->ignored_label && label >= 0 && label < (float)shown->classes;
}

void cv_shown_explain(const cv_shown *shown, json_t *section, bool shows_input)
{
    if (shows_input && shown->input_layer)
        cv_section_note(section, "The input is what the layer \"%s\" gives.", shown->input_layer);

    const cv_written_operands *written = shown->operands;
    if (written && written->output && written->output->text)
        cv_section_note(section, "The output is \"%s\".", written->output->text);
    if (written && written->target && written->target->text)
        cv_section_note(section, "The target is \"%s\".", written->target->text);

    if (shown->ignores_gain)
        cv_section_note(section, "SI-SNR leaves the gain free, so each output is scaled to fit its target.");
}
