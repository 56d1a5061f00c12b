/* One graph from a split's samples to its figures, and for training, to the gradients. */
#include "train/experiment.h"

static bool keep_sums(cv_network *n, cv_value *terms, int count)
{
    n->sums = cv_arena_alloc(&n->arena, count, sizeof(cv_value), &n->err);
    n->sum_count = count;
    for (int i = 0; n->sums && i < count; i++) {
        if (terms && !terms[i]) continue;
        cv_value watched =
            terms ? terms[i] : cv_op_unary(n->graph, CV_MAP_ABS2, cv_op_times(n->graph, n->model.layers[i].output, 0));
        n->sums[i] = cv_op_total(n->graph, watched);
        cv_graph_keep(n->graph, n->sums[i]);
    }
    return n->sums != NULL;
}

static bool record_figures(cv_network *n, const cv_experiment *e)
{
    cv_value terms[CV_MAX_FIGURES][2] = {{n->loss.terms, n->loss.weights}};
    for (int i = 0; i < e->metric_count; i++) {
        const cv_metric_def *metric = e->metrics[i];
        if (metric->is_on_classes != (n->loss.classes > 0))
            return cv_node_refuse(cv_node_item(cv_node_get(e->spec, "metrics"), i), &n->err,
                                  "the metric %s needs a loss on %s", metric->kind.name,
                                  metric->is_on_classes ? "classes, such as cross_entropy" : "values, such as mse");
        if (metric->record) {
            metric->record(n->graph, &n->loss, n->model.output, terms[1 + i]);
        } else {
            n->scores = cv_op_row_major(n->graph, n->model.output);
            cv_graph_keep(n->graph, n->scores);
            cv_graph_keep(n->graph, n->inputs[CV_Y]);
        }
    }
    return keep_sums(n, (cv_value *)terms, 2 * (1 + e->metric_count));
}

static bool record(cv_network *n, cv_experiment *e, cv_split *split, cv_purpose purpose)
{
    for (int side = 0; side < CV_SIDES; side++) {
        const cv_source *source = &split->sources[side];
        if (source->exists)
            n->inputs[side] = cv_graph_add_input(n->graph, source->is_complex ? CV_C64 : CV_F32, source->shape);
    }
    const cv_node *model = cv_node_get(e->spec, "model"), *loss = cv_node_get(e->spec, "loss");
    cv_model_source source = {cv_node_get(e->data, "transforms"), cv_node_get(model, "blocks"),
                              cv_node_get(model, "layers"), purpose != CV_FOR_EVALUATION};
    if (!cv_model_record(&n->model, n->graph, &source, n->inputs[CV_X], &n->arena, &n->err)) return false;
    n->tensors = cv_graph_tensors(n->graph, &n->tensor_count);
    if (purpose == CV_FOR_DIAGNOSIS) return keep_sums(n, NULL, n->model.layer_count);

    cv_graph_set_layer(n->graph, n->model.layer_count);
    n->loss = e->loss->record(n->graph, loss, n->model.output, n->inputs[CV_Y]);
    if (cv_graph_failed(n->graph)) {
        cv_error_prefix(&n->err, "%s, on the %s split", e->loss->kind.name, split->name);
        cv_node_locate(loss, &n->err);
        return false;
    }
    split->classes = n->loss.classes;
    split->ignored_label = cv_node_int(loss, "ignore_index");
    if (!record_figures(n, e)) return false;
    if (purpose == CV_FOR_TRAINING) cv_graph_differentiate(n->graph, n->loss.terms);
    return true;
}

cv_network *cv_network_create(cv_experiment *e, cv_split_id split, cv_purpose purpose, cv_error *err)
{
    cv_network *n = cv_alloc(1, sizeof *n, err);
    if (!n) return NULL;
    n->graph = cv_graph_create(&n->err);
    if (n->graph && record(n, e, &e->splits[split], purpose) && !cv_graph_failed(n->graph)) return n;
    *err = n->err;
    cv_network_free(n);
    return NULL;
}

void cv_network_free(cv_network *n)
{
    if (!n) return;
    cv_graph_free(n->graph);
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
        if (layer->is_used) continue;
        cv_error note;
        cv_node_refuse(layer->entry, &note, "nothing uses %s (layer %s), so it is left untrained", layer->type,
                       layer->name);
        cv_log("warning: %s", note.message);
    }
    return n;
}
