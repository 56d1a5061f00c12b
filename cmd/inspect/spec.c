/* Prints a spec's layers, then the networks whose tensors they share, and then its phases. */
#include "inspect/spec.h"

#include "engine/trained.h"
#include "expression/syntax.h"
#include "run/setup/dry_run.h"
#include "run/setup/splits.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Layers */

/* Leaves the line open. */
static void print_row(int name_width, const char *name, const char *type, cv_value output, int64_t parameters,
                      double flops)
{
    printf("%-*s  %-19s %-18s %-8s %11" PRId64 " %14.0f", name_width, name, type, cv_shape_text(output->shape).text,
           cv_dtype_name(output->dtype), parameters, flops);
}

static void print_inputs(const cv_network *network, const cv_split *split, int name_width)
{
    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        if (i == CV_Y || !network->inputs[i])
            continue;

        const char *name = split->sources[i].name;
        print_row(name_width, name ? name : "input", "", network->inputs[i], 0, 0);
        putchar('\n');
    }
}

/* Its start, on one line, and without the name in front. */
static void print_expression(const char *text)
{
    enum { MOST_SHOWN = 40 };
    if (cv_expression_name_length(text) > 0)
        text = strchr(text, '=') + 1;
    text += strspn(text, " ");

    printf("  ");
    for (int shown = 0; *text; text++) {
        bool continues_a_character = ((unsigned char)*text & 0xc0) == 0x80;
        if (!continues_a_character && shown++ == MOST_SHOWN)
            break;
        putchar(iscntrl((unsigned char)*text) ? ' ' : *text);
    }
    if (*text)
        printf("...");
}

static void print_layers(const cv_dry_run *dry, int name_width)
{
    const cv_network *network = dry->network;
    for (int i = 0; i < network->model.layer_count; i++) {
        const cv_model_layer *layer = &network->model.layers[i];
        print_row(name_width, layer->name, layer->type, layer->output, cv_store_count_parameters(&dry->store, i),
                  layer->flops);

        /* This is the network of evaluation, which drops the augmentations' results. */
        if (!layer->is_used && !cv_starts_with(layer->name, "augment."))
            printf("  unused");

        const char *expression = cv_yaml_text(layer->entry, "value");
        if (expression && cv_equal(layer->type, "expression"))
            print_expression(expression);
        putchar('\n');
    }
}

static void print_totals(const cv_dry_run *dry)
{
    const cv_network *network = dry->network;

    int64_t real_numbers = 0;
    for (int i = 0; i < dry->store.count; i++)
        if (dry->store.tensors[i].is_parameter)
            real_numbers += dry->store.tensors[i].count;

    double flops = 0;
    for (int i = 0; i < network->model.layer_count; i++)
        flops += network->model.layers[i].flops;

    printf("\n%" PRId64 " parameters (%" PRId64
           " real numbers); %.4g MFLOP for one sample's forward pass, by direct algorithms\n",
           cv_store_count_parameters(&dry->store, -1), real_numbers, flops / 1e6);
}

static void print_table(const cv_dry_run *dry, const cv_split *split)
{
    const cv_network *network = dry->network;
    int name_width = (int)strlen("layer");
    for (int i = 0; i < network->model.layer_count; i++)
        name_width = (int)cv_max(name_width, strlen(network->model.layers[i].name));
    for (int i = 0; i < CV_MAX_SOURCES; i++)
        if (network->inputs[i] && split->sources[i].name)
            name_width = (int)cv_max(name_width, strlen(split->sources[i].name));

    printf("%-*s  %-19s %-18s %-8s %11s %14s\n", name_width, "layer", "type", "output", "dtype", "parameters", "FLOPs");
    print_inputs(network, split, name_width);
    print_layers(dry, name_width);
    print_totals(dry);
}

/* Networks */

static const char *noun_for(int64_t parameters)
{
    return parameters == 1 ? "parameter" : "parameters";
}

static void print_network(const cv_store *store, const cv_model_network *network)
{
    int tensors = 0;
    int64_t parameters = 0;
    bool is_frozen = true;
    for (int i = 0; i < store->count; i++) {
        const cv_tensor *tensor = &store->tensors[i];
        if (!cv_tensor_is_within(tensor->name, network->name))
            continue;

        tensors++;
        parameters += tensor->is_parameter ? cv_shape_count(tensor->shape) : 0;
        is_frozen = is_frozen && tensor->is_frozen;
    }

    printf("network %s: %" PRId64 " %s in %s.*", network->name, parameters, noun_for(parameters), network->name);
    if (network->uses > 1)
        printf(", shared by %d uses", network->uses);
    puts(is_frozen && tensors > 0 ? ", frozen" : "");
}

/* Phases */

static bool count_trained(const cv_dry_run *dry, const cv_phase_config *phase, int64_t *parameters, cv_error *err)
{
    const cv_graph *g = dry->network->graph;
    bool *is_trained = cv_phase_choose_tensors(phase, &dry->store, g, true, &dry->network->arena, err);
    if (!is_trained)
        return false;

    *parameters = 0;
    for (int number = 0; number < cv_graph_tensor_count(g); number++)
        if (is_trained[number])
            *parameters += cv_shape_count(cv_store_find(&dry->store, cv_graph_tensor_name(g, number))->shape);
    return true;
}

static bool print_phase(const cv_dry_run *dry, const cv_phase_config *phase, cv_error *err)
{
    int64_t parameters;
    if (!count_trained(dry, phase, &parameters, err))
        return false;

    printf("phase %s: %s trains %" PRId64 " %s", phase->name, phase->optimizer.def->kind.name, parameters,
           noun_for(parameters));
    for (int i = 0; i < cv_yaml_length(phase->train); i++)
        printf("%s%s", i == 0 ? " of " : ", ", cv_yaml_item(phase->train, i)->text);
    if (phase->every > 1)
        printf(", every %" PRId64 " steps", phase->every);
    putchar('\n');
    return true;
}

/* The spec */

static bool print_all(const cv_experiment *e, const cv_dry_run *dry, cv_split_id split, cv_error *err)
{
    const cv_config *config = e->config;
    const cv_model *model = &dry->network->model;
    printf("%s: %" PRId64 " %s samples, in batches of %" PRId64 " cut into %d slices\n\n", config->name,
           e->splits[split].samples, cv_split_names[split], config->data.batch_size, e->slices);
    print_table(dry, &e->splits[split]);

    bool has_phases = config->phases[0].name != NULL;
    if (model->network_count > 0 || has_phases)
        putchar('\n');
    for (int i = 0; i < model->network_count; i++)
        print_network(&dry->store, &model->networks[i]);

    for (int i = 0; has_phases && i < config->phase_count; i++)
        if (!print_phase(dry, &config->phases[i], err))
            return false;
    return true;
}

/* On the first split that it has. */
static bool describe_experiment(cv_experiment *e, cv_error *err)
{
    int split = CV_TRAIN;
    while (split < CV_TEST && !e->config->data.splits[split])
        split++;
    if (!cv_experiment_open_data(e, 1u << split, err))
        return false;

    cv_dry_run *dry = cv_dry_run_create(e, split, CV_DRY_EVALUATION, err);
    if (!dry)
        return false;

    bool ok = print_all(e, dry, split, err);
    cv_dry_run_free(dry);
    return ok;
}

bool cv_inspect_spec(const char *path, cv_overrides overrides, cv_error *err)
{
    cv_experiment *e = cv_experiment_load(path, overrides, err);
    if (!e)
        return false;

    bool ok = describe_experiment(e, err);
    cv_experiment_free(e);
    return ok;
}
