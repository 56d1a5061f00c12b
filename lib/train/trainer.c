/* A trainer's life, and the optimiser step. Every value that a decision rests on is the same on all ranks. */
#include "train/trainer.h"

#include <math.h>

static bool allocate_buffers(cv_trainer *t, cv_purpose purpose, cv_error *err)
{
    cv_backend *backend = t->backend;
    const cv_experiment *e = t->experiment;
    size_t bytes = t->floats * sizeof(float);
    t->state = backend->ops->alloc(backend, bytes, err);
    if (!t->state || purpose != CV_FOR_TRAINING) return t->state != NULL;
    t->gradients = backend->ops->alloc(backend, bytes, err);
    for (int i = 0; i < CV_MAX_SLOTS && e->optimizer->slot_name(cv_node_get(e->spec, "optimizer"), i); i++) {
        t->slots[i] = backend->ops->alloc(backend, bytes, err);
        if (!t->slots[i]) return false;
    }
    return t->gradients != NULL;
}

cv_trainer *cv_trainer_create(cv_worker *worker, cv_experiment *e, cv_split_id split, cv_purpose purpose, cv_error *err)
{
    cv_trainer *t = cv_alloc(1, sizeof *t, err);
    if (!t) return NULL;
    *t = (cv_trainer){e, worker, cv_worker_backend(worker), .transport = cv_worker_transport(worker)};
    t->first_slice = cv_first_slice(t->transport->rank, t->transport->ranks, e->slices);
    t->slice_count = cv_first_slice(t->transport->rank + 1, t->transport->ranks, e->slices) - t->first_slice;
    t->comm = cv_comm_create(t->transport, t->backend, e->slices, err);
    if (t->comm) t->main.network = cv_network_create(e, split, purpose, err);
    if (t->main.network) {
        t->floats = cv_graph_state_floats(t->main.network->graph);
        if (allocate_buffers(t, purpose, err) && cv_pass_open(&t->main, t, split, purpose, err)) return t;
    }
    cv_trainer_free(t);
    return NULL;
}

void cv_trainer_free(cv_trainer *t)
{
    if (!t) return;
    cv_pass_close(&t->main);
    cv_pass_close(&t->validation);
    size_t bytes = t->floats * sizeof(float);
    t->backend->ops->release(t->backend, t->state, bytes);
    t->backend->ops->release(t->backend, t->gradients, bytes);
    for (int i = 0; i < CV_MAX_SLOTS; i++) t->backend->ops->release(t->backend, t->slots[i], bytes);
    cv_comm_free(t->comm);
    free(t);
}

static bool diverged(const cv_trainer *t, const char *what, const cv_model_layer *layer, cv_error *err)
{
    cv_fail(err, "step %" PRId64 ": %s", t->counters.step + 1, what);
    if (layer) cv_error_append(err, " of layer %s (%s)", layer->name, layer->type);
    cv_error_append(
        err, " is not finite, so the step was not applied; try a lower optimizer.lr, or trainer.gradient_clip_val");
    return false;
}

/* Runs the batch again with every layer watched, to name the first that goes wrong. */
static bool explain_loss(cv_trainer *t, cv_error *err)
{
    cv_network *network = cv_network_create(t->experiment, CV_TRAIN, CV_FOR_DIAGNOSIS, err);
    cv_program *program = network ? cv_program_create(network->graph, &t->main.placement, err) : NULL;
    const cv_model *model = &t->main.network->model;
    int culprit = model->layer_count;
    if (program && cv_pass_run(&t->main, t, network, program, err))
        for (int i = model->layer_count - 1; i >= 0; i--) {
            double sum;
            cv_program_read(program, network->sums[i], 0, &sum, 1);
            if (isnan(sum) && model->layers[i].is_used) culprit = i;
        }
    cv_program_free(program);
    cv_network_free(network);
    if (culprit < model->layer_count) return diverged(t, "the output", &model->layers[culprit], err);
    return diverged(t, "the loss on the output", &model->layers[culprit - 1], err);
}

static double current_rate(const cv_trainer *t)
{
    const cv_experiment *e = t->experiment;
    const cv_node *schedule = cv_node_get(e->spec, "lr_scheduler");
    double base = cv_node_real(cv_node_get(e->spec, "optimizer"), "lr");
    return e->schedule
               ? e->schedule->rate(schedule, base,
                                   cv_node_is(schedule, "interval", "step") ? t->counters.step : t->counters.epoch)
               : base;
}

/* Goes from the output back, the way that a bad gradient spreads, so the layer named is where it began. */
static bool measure_gradient(const cv_trainer *t, double *norm, cv_error *err)
{
    const cv_network *network = t->main.network;
    double squares = 0;
    for (int i = network->tensor_count - 1; i >= 0; i--) {
        const cv_tensor *tensor = &network->tensors[i];
        if (tensor->has_gradient)
            squares += t->backend->ops->sum_squares(t->backend, t->gradients + tensor->offset, tensor->count);
        if (!isfinite(squares)) return diverged(t, "the gradient", &network->model.layers[tensor->layer], err);
    }
    *norm = sqrt(squares);
    return true;
}

static bool apply_gradient(cv_trainer *t, double divisor, cv_error *err)
{
    const cv_experiment *e = t->experiment;
    const cv_network *network = t->main.network;
    double norm, limit = cv_node_real(e->trainer, "gradient_clip_val");
    if (!measure_gradient(t, &norm, err)) return false;
    cv_update update = e->optimizer->update(cv_node_get(e->spec, "optimizer"), current_rate(t), t->counters.step + 1);
    bool shares_square = update.shares_square;
    update.divisor = (float)divisor;
    update.clip = limit > 0 ? (float)fmin(1, limit / (norm / divisor + 1e-6)) : 1;
    for (int i = 0; i < network->tensor_count; i++) {
        const cv_tensor *tensor = &network->tensors[i];
        if (!tensor->has_gradient) continue;
        cv_update_target target = {
            t->state + tensor->offset, t->gradients + tensor->offset, {0}, cv_round_up(tensor->count, 2)};
        for (int slot = 0; slot < CV_MAX_SLOTS && t->slots[slot]; slot++)
            target.slots[slot] = t->slots[slot] + tensor->offset;
        update.shares_square = shares_square && tensor->dtype == CV_C64;
        if (!t->backend->ops->update(t->backend, &update, &target))
            return diverged(t, "the update", &network->model.layers[tensor->layer], err);
    }
    return true;
}

bool cv_trainer_step(cv_trainer *t, int64_t batches, cv_error *err)
{
    cv_counters *at = &t->counters;
    if (at->batch == 0) t->marks.first_rate = current_rate(t);
    double weight = 0;
    for (int64_t end = cv_min(batches, at->batch + cv_node_int(t->experiment->trainer, "accumulate_grad_batches"));
         at->batch < end; at->batch++) {
        if (!cv_pass_advance(&t->main, t, err)) return false;
        if (!isfinite(t->main.loss[0])) return explain_loss(t, err);
        weight += t->main.loss[1];
    }
    double start = cv_seconds();
    /* If every label was ignored, the gradient is zero and not 0 / 0. */
    if (!apply_gradient(t, weight > 0 ? weight : 1, err)) return false;
    t->update_seconds += cv_seconds() - start;
    at->step++;
    return true;
}
