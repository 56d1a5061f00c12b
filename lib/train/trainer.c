/* A trainer's life, and the optimiser step. Every value that a decision rests on is the same on all ranks. */
#include "train/trainer.h"

static bool describe_job(cv_trainer *t, cv_error *err)
{
    const cv_network *network = t->main.network;
    cv_backend *backend = t->backend;
    cv_step_job *job = &t->job;
    *job = (cv_step_job){.clip_limit = cv_node_real(t->experiment->trainer, "gradient_clip_val"),
                         .weights = t->state,
                         .gradients = t->gradients};
    memcpy(job->slots, t->slots, sizeof job->slots);
    t->spans = cv_alloc(network->tensor_count, sizeof(cv_span), err);
    for (int i = 0; t->spans && i < network->tensor_count; i++) {
        const cv_tensor *tensor = &network->tensors[i];
        if (!tensor->has_gradient) continue;
        t->spans[job->span_count++] = (cv_span){tensor->offset, cv_round_up(tensor->count, 2), tensor->dtype == CV_C64};
        job->longest_span = cv_max(job->longest_span, cv_round_up(tensor->count, 2));
    }
    job->spans = backend->ops->alloc(backend, job->span_count * sizeof(cv_span), err);
    job->status = backend->ops->alloc(backend, sizeof *job->status, err);
    if (!t->spans || !job->spans || !job->status) return false;
    backend->ops->upload(backend, job->spans, t->spans, job->span_count * sizeof(cv_span));
    return true;
}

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
    return t->gradients && describe_job(t, err);
}

cv_trainer *cv_trainer_create(cv_worker *worker, cv_experiment *e, cv_split_id split, cv_purpose purpose, cv_error *err)
{
    cv_trainer *t = cv_alloc(1, sizeof *t, err);
    if (!t) return NULL;
    *t = (cv_trainer){e, worker, cv_worker_backend(worker), .transport = cv_worker_transport(worker),
                      .engines = json_array()};
    t->first_slice = cv_first_slice(t->transport->rank, t->transport->ranks, e->slices);
    t->slice_count = cv_first_slice(t->transport->rank + 1, t->transport->ranks, e->slices) - t->first_slice;
    t->comm = cv_comm_create(t->transport, cv_worker_link(worker), t->backend, e->slices, err);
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
    t->backend->ops->release(t->backend, t->job.spans, t->job.span_count * sizeof(cv_span));
    t->backend->ops->release(t->backend, t->job.status, sizeof *t->job.status);
    free(t->spans);
    json_decref(t->engines);
    cv_comm_free(t->comm);
    free(t);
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

bool cv_trainer_step(cv_trainer *t, int64_t batches, cv_error *err)
{
    const cv_experiment *e = t->experiment;
    cv_counters *at = &t->counters;
    if (at->batch == 0) t->marks.first_rate = current_rate(t);
    for (int64_t end = cv_min(batches, at->batch + cv_node_int(e->trainer, "accumulate_grad_batches")); at->batch < end;
         at->batch++) {
        if (!cv_pass_advance(&t->main, t, err)) return false;
        for (int i = 0; i < 2; i++)
            cv_program_accumulate(t->main.program, t->main.network->sums[i], &t->job.status->loss[i]);
    }
    double start = cv_seconds();
    t->job.update = e->optimizer->update(cv_node_get(e->spec, "optimizer"), current_rate(t), at->step + 1);
    t->job.step = ++at->step;
    t->backend->ops->step(t->backend, &t->job);
    t->update_seconds += cv_seconds() - start;
    return at->step % t->backend->ops->steps_between_checks || cv_trainer_check(t, err);
}
