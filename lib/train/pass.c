/* A network, its program and its loader, and the running totals of a pass over a split. */
#include "ops/list.h"
#include "train/trainer.h"

#include <math.h>

static size_t sum_bytes(const cv_pass *pass)
{
    return pass->network->sum_length * sizeof(double);
}

static bool allocate_scores(cv_pass *pass, const cv_split *split, int ranks, cv_error *err)
{
    const cv_network *network = pass->network;
    cv_scores *seen = &pass->tally.seen;
    pass->peaks = cv_alloc(pass->max_rows, sizeof(float), err);
    pass->offsets = cv_alloc(ranks + 1, sizeof(size_t), err);
    if (!pass->peaks || !pass->offsets)
        return false;
    if (!network->scores)
        return true;
    *seen = (cv_scores){.classes = network->on_classes->classes,
                        .pixels = cv_shape_count(network->on_classes->labels->shape),
                        .ignored_label = split->ignored_label};
    seen->scores = cv_alloc(split->samples, seen->classes * seen->pixels * sizeof(float), err);
    seen->labels = cv_alloc(split->samples, seen->pixels * sizeof(float), err);
    return seen->scores && seen->labels;
}

typedef struct {
    const cv_model *model;
    const char *split;
    json_t *engines;
} chooser;

static void note_choice(void *context, const cv_call *call, const char *engine)
{
    const chooser *c = context;
    const char *part = call->op->primitive == CV_OP_CONV              ? "forward"
                       : call->op->primitive == CV_OP_CONV_INPUT_GRAD ? "input gradient"
                                                                      : "weight gradient";
    json_array_append_new(
        c->engines, json_sprintf("%s, layer %s, %s: %s", c->split, c->model->layers[call->layer].name, part, engine));
}

static bool compare_engines(const cv_trainer *t, cv_error *err)
{
    cv_transport *transport = t->transport;
    if (!json_array_size(t->engines) || !t->backend->deterministic)
        return true;
    cv_hash *all = cv_alloc(transport->ranks, sizeof *all, err);
    for (size_t i = 0; all && i < json_array_size(t->engines); i++)
        all[transport->rank] = cv_hash_add_text(all[transport->rank], json_string_value(json_array_get(t->engines, i)));
    bool ok = all && cv_transport_gather(transport, all, sizeof *all, err);
    for (int rank = 1; ok && rank < transport->ranks; rank++)
        if (all[rank].low != all[0].low)
            ok =
                cv_refuse(err, "cuDNN chose other engines on rank %d than on rank 0, so their bits would differ", rank);
    free(all);
    return ok;
}

cv_program *cv_pass_compile(const cv_pass *pass, const cv_trainer *t, const cv_network *network, cv_error *err)
{
    cv_store store = t->main.network->store;
    store.values = t->state;
    store.gradients = t->gradients;

    cv_program_request request = cv_network_request(network);
    cv_binding *bindings = cv_store_bind(&store, network->graph, err);
    cv_program *program =
        bindings ? cv_program_create(&request, bindings, &pass->placement, pass->max_rows, err) : NULL;
    free(bindings);
    return program;
}

bool cv_pass_plan(cv_pass *pass, cv_trainer *t, const char *name, int64_t max_rows, cv_error *err)
{
    cv_backend *backend = t->backend;
    pass->placement = (cv_placement){backend, t->comm, t->first_slice, t->slice_count, t->experiment->slices};
    pass->max_rows = max_rows;
    const cv_model *model = &pass->network->model;
    backend->chooser = &(chooser){model, name, t->engines};
    backend->note_choice = note_choice;
    pass->program = cv_pass_compile(pass, t, pass->network, err);
    backend->note_choice = NULL;
    backend->chooser = NULL;
    if (!pass->program && backend->failed_layer)
        cv_error_prefix(err, "layer %s", model->layers[backend->failed_layer - 1].name);
    if (pass->program)
        pass->sums = backend->ops->alloc(backend, sum_bytes(pass), err);
    if (pass->sums)
        pass->tally.sums = cv_alloc(1, sum_bytes(pass), err);
    return pass->tally.sums && compare_engines(t, err);
}

bool cv_pass_open(cv_pass *pass, cv_trainer *t, cv_split_id id, cv_purpose purpose, cv_error *err)
{
    cv_experiment *e = t->experiment;
    const cv_split *split = &e->splits[id];
    cv_sampling sampling;
    pass->split = id;
    if (!pass->network)
        pass->network = cv_network_create(e, id, purpose, err);
    if (!pass->network || !cv_experiment_sampling(e, id, purpose == CV_FOR_TRAINING, &sampling, err))
        return false;
    if (cv_pass_plan(pass, t, split->name, cv_sampling_max_rows(&sampling, split), err))
        pass->loader = cv_loader_create(split, &sampling, t->first_slice, t->slice_count, err);
    return pass->loader && allocate_scores(pass, split, t->transport->ranks, err);
}

void cv_pass_close(cv_pass *pass)
{
    cv_backend *backend = pass->placement.backend;
    if (backend)
        backend->ops->release(backend, pass->sums, sum_bytes(pass));
    cv_loader_free(pass->loader);
    cv_program_free(pass->program);
    cv_network_free(pass->network);
    free(pass->tally.seen.scores);
    free(pass->tally.seen.labels);
    free(pass->offsets);
    free(pass->peaks);
    free(pass->tally.sums);
}

void cv_pass_reset(cv_pass *pass)
{
    memset(pass->tally.sums, 0, sum_bytes(pass));
    pass->tally.seen.samples = 0;
    pass->tally.peak = 0;
    cv_pass_store(pass);
}

void cv_pass_store(cv_pass *pass)
{
    cv_backend *backend = pass->placement.backend;
    backend->ops->upload(backend, pass->sums, pass->tally.sums, sum_bytes(pass));
}

bool cv_pass_fetch(cv_pass *pass, cv_error *err)
{
    cv_backend *backend = pass->placement.backend;
    backend->ops->download(backend, pass->tally.sums, pass->sums, sum_bytes(pass));
    return backend->ops->status(backend, err);
}

bool cv_pass_run(const cv_pass *pass, const cv_trainer *t, const cv_network *network, cv_program *program,
                 cv_error *err)
{
    const int64_t *rows = pass->batch->rows + t->first_slice;
    cv_value keys = cv_graph_keys(network->graph);
    for (int own = 0; own < t->slice_count; own++) {
        int64_t first = own * pass->batch->room;
        for (int i = 0; i < CV_MAX_SOURCES; i++)
            if (network->inputs[i])
                cv_program_write(program, network->inputs[i], own,
                                 (const char *)pass->batch->values[i] + first * cv_type_bytes(network->inputs[i]),
                                 rows[own]);
        if (keys)
            cv_program_write(program, keys, own, pass->batch->keys + first, rows[own]);
    }
    return cv_program_run(program, rows, err);
}

bool cv_pass_gather(cv_pass *pass, const cv_trainer *t, cv_value value, float *all, cv_error *err)
{
    int ranks = t->transport->ranks, slices = t->experiment->slices;
    size_t offset = 0;
    for (int rank = 0, slice = 0; rank < ranks; rank++) {
        pass->offsets[rank] = offset;
        for (; slice < cv_first_slice(rank + 1, ranks, slices); slice++) {
            int64_t rows = pass->batch->rows[slice];
            if (rank == t->transport->rank)
                cv_program_read(pass->program, value, slice - t->first_slice, (char *)all + offset, rows);
            offset += rows * cv_type_bytes(value);
        }
    }
    pass->offsets[ranks] = offset;
    return cv_comm_gather(t->comm, all, pass->offsets, err);
}

/* Floats that are not negative have the order of their bits. */
static bool raise_peak(cv_pass *pass, const cv_trainer *t, cv_error *err)
{
    union {
        float value;
        int bits;
    } peak = {(float)pass->tally.peak};
    for (int own = 0; own < t->slice_count; own++) {
        int64_t rows = pass->batch->rows[t->first_slice + own];
        cv_program_read(pass->program, pass->network->peaks, own, pass->peaks, rows);
        for (int64_t row = 0; row < rows; row++)
            peak.value = fmaxf(peak.value, pass->peaks[row]);
    }
    bool ok = cv_comm_max(t->comm, &peak.bits, err);
    pass->tally.peak = peak.value;
    return ok;
}

bool cv_pass_advance(cv_pass *pass, cv_trainer *t, cv_error *err)
{
    const cv_network *network = pass->network;
    cv_tally *tally = &pass->tally;
    double start = cv_seconds();
    pass->batch = cv_loader_next(pass->loader, err);
    pass->data_seconds += cv_seconds() - start;
    if (!pass->batch || !cv_pass_run(pass, t, network, pass->program, err))
        return false;
    double *sums = pass->sums;
    for (int i = 0; i < network->sum_count; sums += cv_shape_count(network->sums[i++]->shape))
        cv_program_accumulate(pass->program, network->sums[i], sums);
    if (network->peaks && !raise_peak(pass, t, err))
        return false;
    cv_scores *seen = &tally->seen;
    if (network->scores &&
        !(cv_pass_gather(pass, t, network->scores, seen->scores + seen->samples * seen->classes * seen->pixels, err) &&
          cv_pass_gather(pass, t, network->on_classes->labels, seen->labels + seen->samples * seen->pixels, err)))
        return false;
    tally->seen.samples += pass->batch->samples;
    return true;
}

bool cv_pass_figures(const cv_pass *pass, const cv_trainer *t, cv_figures *figures, cv_error *err)
{
    const cv_experiment *e = t->experiment;
    const cv_network *network = pass->network;
    *figures = (cv_figures){pass->tally.seen.samples};
    for (int i = e->config->loss_count > 1; i < e->config->logged_count; i++) {
        cv_findings found = {pass->tally.sums + network->figure_offsets[i],
                             network->on_classes ? network->on_classes->classes : 0, pass->tally.peak};
        const cv_metric_def *metric = i > 0 && i <= e->config->metric_count ? e->config->metrics[i - 1].def : NULL;
        double *value = &figures->values[i];
        if (!metric)
            *value = found.sums[1] > 0 ? found.sums[0] / found.sums[1] : NAN;
        else if (metric->figure)
            *value = metric->figure(&found);
        else if (!metric->rank(&pass->tally.seen, t->transport, value, err))
            return false;
        if (i > e->config->metric_count)
            figures->values[0] += *value * e->config->losses[i - 1 - e->config->metric_count].scale;
    }
    return true;
}
