/* One graph from a split's samples to its figures, and for training, to the gradients. */
#include "train/network.h"
#include "base/log.h"
#include "base/spelling.h"

static void keep(cv_network *n, cv_value value)
{
    cv_value *outputs = cv_arena_grow(&n->arena, n->outputs, n->output_count, sizeof(cv_value), &n->err);
    if (!outputs) {
        cv_graph_give_up(n->graph);
        return;
    }
    n->outputs = outputs;
    outputs[n->output_count++] = value;
}

cv_program_request cv_network_request(const cv_network *n)
{
    return (cv_program_request){n->graph,     n->outputs,    n->output_count,
                                n->objective, n->is_trained, n->objective != NULL};
}

static bool find_gradients(cv_network *n)
{
    n->is_trained = cv_arena_alloc(&n->arena, n->tensor_count, sizeof(bool), &n->err);
    n->gets_gradient = cv_arena_alloc(&n->arena, n->tensor_count, sizeof(bool), &n->err);
    if (!n->is_trained || !n->gets_gradient || cv_graph_failed(n->graph))
        return false;
    for (int i = 0; i < n->tensor_count; i++)
        n->is_trained[i] = cv_tensor_is_trainable(&n->tensors[i]);

    cv_program_request request = cv_network_request(n);
    cv_lowered lowered;
    bool ok = cv_lower(&request, &lowered, &n->err);
    if (ok)
        memcpy(n->gets_gradient, lowered.gets_gradient, n->tensor_count);
    cv_graph_free(lowered.graph);
    return ok;
}

bool cv_network_keep_sum(cv_network *n, cv_value total)
{
    cv_value *sums = cv_arena_grow(&n->arena, n->sums, n->sum_count, sizeof(cv_value), &n->err);
    if (!sums)
        return false;
    n->sums = sums;
    sums[n->sum_count++] = total;
    n->sum_length += cv_shape_count(total->shape);
    keep(n, total);
    return true;
}

static bool keep_total(cv_network *n, cv_value terms)
{
    return cv_network_keep_sum(n, cv_op_total(n->graph, terms));
}

static bool blame(cv_network *n, const cv_yaml *entry, const char *name, const cv_split *split)
{
    cv_error_prefix(&n->err, "%s, on the %s split", name, split->name);
    cv_yaml_locate(entry, &n->err);
    return false;
}

static bool record_losses(cv_network *n, const cv_experiment *e, cv_split *split)
{
    for (int i = e->config->loss_count - 1; i >= 0; i--) {
        const cv_loss *loss = &n->losses[i];
        n->losses[i] =
            e->config->losses[i].def->record(n->graph, e->config->losses[i].args, n->model.output, n->model.target);
        if (cv_graph_failed(n->graph))
            return blame(n, e->config->losses[i].args, e->config->losses[i].def->kind.name, split);
        *(loss->classes ? &n->on_classes : &n->on_values) = loss;
        if (!loss->classes)
            continue;
        split->ignored_label = e->config->losses[i].ignore_index;
        /* Transforms may turn other numbers into labels, and then there is nothing to check them against. */
        if (!(loss->reads_labels || loss->reads_shares) || split->target_is_input ||
            cv_yaml_length(e->config->data.target_transforms))
            continue;
        split->classes = loss->classes;
        split->is_one_hot = loss->reads_shares;
    }
    return true;
}

/* A step divides once, so the losses of a list are first brought to one denominator, the count of samples. */
static cv_value record_objective(cv_network *n, const cv_experiment *e)
{
    cv_graph *g = n->graph;
    if (e->config->loss_count == 1)
        return cv_op_times(g, n->losses[0].terms, e->config->losses[0].scale);
    cv_value objective = NULL;
    for (int i = 0; i < e->config->loss_count; i++) {
        const cv_loss *loss = &n->losses[i];
        cv_value part = cv_op_reshape(g, cv_op_sum(g, loss->terms, ~0u), (cv_shape){0});
        part = cv_op_times(g, part, e->config->losses[i].scale / (double)cv_max(loss->sample_weight, 1));
        if (!loss->sample_weight) {
            n->needs_census = true;
            n->factors[i] = cv_graph_add_setting(g);
            part = cv_op_mul(g, part, n->factors[i]);
        }
        objective = objective ? cv_op_binary(g, CV_MAP_ADD, objective, part) : part;
    }
    return objective;
}

static bool record_metric(cv_network *n, const cv_experiment *e, int index, const cv_split *split)
{
    const cv_metric_def *metric = e->config->metrics[index].def;
    const cv_yaml *entry = cv_yaml_get(e->config->metrics[index].args, "type");
    const cv_loss *loss = metric->is_on_classes ? n->on_classes : n->on_values;
    if (!loss)
        return cv_yaml_refuse(entry, &n->err, "the metric %s needs a loss on %s", metric->kind.name,
                              metric->is_on_classes ? "classes, such as cross_entropy" : "values, such as mse");
    if (metric->needs_peak)
        keep(n, n->peaks = cv_peak_power(n->graph, loss->target));
    if (metric->rank) {
        keep(n, n->scores = cv_op_row_major(n->graph, loss->scores));
        keep(n, loss->labels);
        return true;
    }
    for (int earlier = 0; earlier < index; earlier++)
        if (e->config->metrics[earlier].def->record == metric->record) {
            n->figure_offsets[1 + index] = n->figure_offsets[1 + earlier];
            return true;
        }
    cv_value totals[CV_MAX_TOTALS] = {0};
    n->figure_offsets[1 + index] = n->sum_length;
    metric->record(n->graph, loss, n->model.output, totals);
    for (int i = 0; i < CV_MAX_TOTALS && totals[i]; i++)
        if (!cv_network_keep_sum(n, totals[i]))
            return false;
    return !cv_graph_failed(n->graph) || blame(n, entry, metric->kind.name, split);
}

static bool record_figures(cv_network *n, const cv_experiment *e, const cv_split *split, cv_purpose purpose)
{
    cv_value objective = record_objective(n, e);
    bool ok = keep_total(n, objective) &&
              keep_total(n, e->config->loss_count == 1 ? n->losses[0].weights : cv_op_fill(n->graph, (cv_shape){0}, 1));
    for (int i = 0; ok && i < e->config->metric_count; i++)
        ok = record_metric(n, e, i, split);
    for (int i = 0, figure = 1 + e->config->metric_count; ok && figure < e->config->logged_count; i++, figure++) {
        n->figure_offsets[figure] = n->sum_length;
        ok = keep_total(n, n->losses[i].terms) && keep_total(n, n->losses[i].weights);
    }
    n->has_figures = true;
    if (!ok || purpose != CV_FOR_TRAINING)
        return ok;
    n->objective = objective;
    return find_gradients(n);
}

static bool record_model(cv_network *n, cv_experiment *e, const cv_split *split, bool training)
{
    cv_model_source source = {e->config->data.transforms,
                              e->config->data.target_transforms,
                              e->config->data.augment,
                              e->config->model.blocks,
                              e->config->model.layers,
                              training,
                              {cv_experiment_describe_constant, e},
                              .target_is_input = split->target_is_input};
    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        const cv_source *data = &split->sources[i];
        if (!data->exists)
            continue;
        n->inputs[i] = cv_graph_add_input(n->graph, data->is_complex ? CV_C64 : CV_F32, data->shape);
        if (i == CV_Y)
            continue;
        source.input_names[source.input_count] = data->name;
        source.inputs[source.input_count++] = n->inputs[i];
    }
    source.target = n->inputs[CV_Y];
    source.store = &n->store;
    return cv_model_record(&n->model, n->graph, &source, &n->arena, &n->err);
}

static void show(cv_network *n, int which, cv_value value)
{
    if (value)
        keep(n, n->shown[which] = cv_op_row_major(n->graph, value));
}

/* A block's output is that of the last layer in it. */
static bool show_layer(cv_network *n, const char *name)
{
    cv_value found = name ? NULL : n->model.output;
    cv_spelling spelling = {.word = name};
    for (int i = 0; name && i < n->model.layer_count; i++) {
        const char *own = n->model.layers[i].name;
        if (strncmp(own, name, strlen(name)) == 0 && strchr(".", own[strlen(name)]))
            found = n->model.layers[i].output;
        cv_spelling_offer(&spelling, own);
    }
    show(n, CV_SHOWN_OUTPUT, found);
    if (found)
        return true;
    cv_refuse(&n->err, "the model has no layer '%s'", name);
    cv_spelling_explain(&spelling, &n->err);
    return false;
}

static void show_all(cv_network *n)
{
    const cv_loss *loss = n->on_classes;
    show(n, CV_SHOWN_INPUT, n->inputs[CV_X]);
    show(n, CV_SHOWN_OUTPUT, loss ? NULL : n->model.output);
    show(n, CV_SHOWN_TARGET, loss ? NULL : n->on_values->target);
    show(n, CV_SHOWN_CLASS, loss ? cv_op_argmax(n->graph, loss->scores) : NULL);
    show(n, CV_SHOWN_LABEL, loss ? loss->labels : NULL);
}

static bool record(cv_network *n, cv_experiment *e, cv_split *split, cv_purpose purpose)
{
    bool ok = record_model(n, e, split, purpose == CV_FOR_TRAINING || purpose == CV_FOR_DIAGNOSIS);
    n->tensors = n->store.tensors;
    n->tensor_count = n->store.count;
    cv_graph_set_layer(n->graph, n->model.layer_count);
    for (int i = 0; ok && purpose == CV_FOR_DIAGNOSIS && i < n->model.layer_count; i++)
        ok = keep_total(n, cv_op_unary(n->graph, CV_MAP_ABS2, cv_op_times(n->graph, n->model.layers[i].output, 0)));
    if (purpose == CV_FOR_DIAGNOSIS || purpose == CV_FOR_WATCHING)
        return ok;
    if (purpose == CV_FOR_PREDICTION)
        return ok && show_layer(n, e->shown_layer);
    ok = ok && record_losses(n, e, split);
    if (ok && purpose == CV_FOR_DISPLAY)
        show_all(n);
    if (purpose != CV_FOR_CENSUS)
        return ok && record_figures(n, e, split, purpose);
    for (int i = 0; ok && i < e->config->loss_count; i++)
        ok = keep_total(n, n->losses[i].weights);
    return ok;
}

int64_t cv_network_parameters(const cv_network *n, int layer)
{
    int64_t count = 0;
    for (const cv_tensor *tensor = n->tensors; tensor < n->tensors + n->tensor_count; tensor++)
        if (tensor->is_parameter && (layer < 0 || tensor->layer == layer))
            count += cv_shape_count(tensor->shape);
    return count;
}

bool cv_network_measures(const cv_network *n)
{
    for (int i = 0; i < n->tensor_count; i++)
        if (cv_tensor_is_measured(&n->tensors[i]))
            return true;
    return false;
}

cv_network *cv_network_create(cv_experiment *e, cv_split_id split, cv_purpose purpose, cv_error *err)
{
    cv_network *n = cv_alloc(1, sizeof *n, err);
    if (!n)
        return NULL;
    n->graph = cv_graph_create(&n->err);
    if (n->graph && record(n, e, &e->splits[split], purpose) && !cv_graph_failed(n->graph))
        return n;
    *err = n->err;
    cv_network_free(n);
    return NULL;
}

void cv_network_free(cv_network *n)
{
    if (!n)
        return;
    cv_graph_free(n->graph);
    cv_store_close(&n->store);
    cv_arena_free(&n->arena);
    free(n);
}

cv_network *cv_network_check(cv_experiment *e, cv_split_id split, cv_purpose purpose, cv_error *err)
{
    cv_network *n = cv_network_create(e, split, purpose, err);
    if (n && !cv_split_check_labels(&e->splits[split], err)) {
        cv_network_free(n);
        return NULL;
    }
    for (int i = 0; n && purpose == CV_FOR_TRAINING && i < n->model.layer_count; i++) {
        const cv_model_layer *layer = &n->model.layers[i];
        if (layer->is_used)
            continue;
        cv_error note;
        cv_yaml_refuse(layer->entry, &note, "nothing uses %s (layer %s), so it is left untrained", layer->type,
                       layer->name);
        cv_log("warning: %s", note.message);
    }
    return n;
}
