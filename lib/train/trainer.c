/* A trainer's life, and the optimiser step. Every value that a decision rests on is the same on all ranks. */
#include "train/trainer.h"

static bool describe_job(cv_trainer *t, cv_error *err)
{
    const cv_network *network = t->main.network;
    cv_backend *backend = t->backend;
    cv_step_job *job = &t->job;
    *job = (cv_step_job){
        .clip_limit = t->experiment->config->trainer.gradient_clip_val, .weights = t->state, .gradients = t->gradients};
    memcpy(job->slots, t->slots, sizeof job->slots);
    t->spans = cv_alloc(network->tensor_count, sizeof(cv_span), err);
    for (int i = 0; t->spans && i < network->tensor_count; i++) {
        const cv_tensor *tensor = &network->tensors[i];
        if (!network->gets_gradient[i])
            continue;
        t->spans[job->span_count++] = (cv_span){tensor->offset, cv_round_up(tensor->count, 2), tensor->dtype == CV_C64};
        job->longest_span = cv_max(job->longest_span, cv_round_up(tensor->count, 2));
    }
    job->spans = backend->ops->alloc(backend, job->span_count * sizeof(cv_span), err);
    job->status = backend->ops->alloc(backend, sizeof *job->status, err);
    if (!t->spans || !job->spans || !job->status)
        return false;
    backend->ops->upload(backend, job->spans, t->spans, job->span_count * sizeof(cv_span));
    return true;
}

static bool allocate_buffers(cv_trainer *t, cv_purpose purpose, cv_error *err)
{
    cv_backend *backend = t->backend;
    const cv_experiment *e = t->experiment;
    size_t bytes = t->floats * sizeof(float);
    t->state = backend->ops->alloc(backend, bytes, err);
    if (!t->state || purpose != CV_FOR_TRAINING)
        return t->state != NULL;
    t->gradients = backend->ops->alloc(backend, bytes, err);
    for (int i = 0; i < e->config->optimizer.def->count_slots(e->config->optimizer.settings); i++) {
        t->slots[i] = backend->ops->alloc(backend, bytes, err);
        if (!t->slots[i])
            return false;
    }
    return t->gradients && describe_job(t, err);
}

static bool plan_census(cv_trainer *t, cv_split_id split, cv_error *err)
{
    if (!t->main.network->needs_census)
        return true;
    t->census.network = cv_network_create(t->experiment, split, CV_FOR_CENSUS, err);
    return t->census.network && cv_pass_plan(&t->census, t, "census", t->main.max_rows, err);
}

cv_trainer *cv_trainer_create(cv_worker *worker, cv_experiment *e, cv_split_id split, cv_purpose purpose, cv_error *err)
{
    cv_trainer *t = cv_alloc(1, sizeof *t, err);
    if (!t)
        return NULL;
    *t = (cv_trainer){e, worker, cv_worker_backend(worker), .transport = cv_worker_transport(worker),
                      .engines = json_array()};
    t->first_slice = cv_first_slice(t->transport->rank, t->transport->ranks, e->slices);
    t->slice_count = cv_first_slice(t->transport->rank + 1, t->transport->ranks, e->slices) - t->first_slice;
    t->comm = cv_comm_create(t->transport, cv_worker_link(worker), t->backend, e->slices, err);
    if (t->comm)
        t->main.network = cv_network_create(e, split, purpose, err);
    if (t->main.network) {
        t->floats = t->main.network->store.floats;
        if (allocate_buffers(t, purpose, err) && cv_pass_open(&t->main, t, split, purpose, err) &&
            (purpose != CV_FOR_TRAINING || plan_census(t, split, err)))
            return t;
    }
    cv_trainer_free(t);
    return NULL;
}

void cv_trainer_free(cv_trainer *t)
{
    if (!t)
        return;
    cv_pass_close(&t->main);
    cv_pass_close(&t->validation);
    cv_pass_close(&t->census);
    size_t bytes = t->floats * sizeof(float);
    t->backend->ops->release(t->backend, t->state, bytes);
    t->backend->ops->release(t->backend, t->gradients, bytes);
    for (int i = 0; i < CV_MAX_SLOTS; i++)
        t->backend->ops->release(t->backend, t->slots[i], bytes);
    t->backend->ops->release(t->backend, t->job.spans, t->job.span_count * sizeof(cv_span));
    t->backend->ops->release(t->backend, t->job.status, sizeof *t->job.status);
    free(t->spans);
    json_decref(t->engines);
    cv_comm_free(t->comm);
    free(t);
}

/* In a list, a loss on classes is divided by the weights of the whole step's labels before any gradient is added up. So
 * the step's batches are looked at once for their labels, and then again to train. */
static bool take_census(cv_trainer *t, int64_t batches, cv_error *err)
{
    cv_pass *census = &t->census;
    double samples = 0, weights[CV_MAX_LOSSES] = {0};
    for (int64_t i = 0; i < batches; i++) {
        census->batch = cv_loader_next(t->main.loader, err);
        if (!census->batch || !cv_pass_run(census, t, census->network, census->program, err))
            return false;
        samples += (double)census->batch->samples;
        for (int k = 0; k < t->experiment->config->loss_count; k++) {
            double weight = 0;
            cv_program_read(census->program, census->network->sums[k], 0, &weight, 1);
            weights[k] += weight;
        }
    }
    cv_loader_go_back(t->main.loader, batches);
    for (int k = 0; k < t->experiment->config->loss_count; k++) {
        float factor = weights[k] > 0 ? (float)(samples / weights[k]) : 0;
        if (t->main.network->factors[k])
            cv_program_write(t->main.program, t->main.network->factors[k], 0, &factor, 1);
    }
    return true;
}

bool cv_trainer_step(cv_trainer *t, int64_t batches, cv_error *err)
{
    const cv_experiment *e = t->experiment;
    cv_counters *at = &t->counters;
    int64_t end = cv_min(batches, at->batch + e->config->trainer.accumulate_grad_batches);
    if (at->batch == 0)
        t->marks.first_rate = cv_trainer_rate(t);
    if (t->census.program && !take_census(t, end - at->batch, err))
        return false;
    for (; at->batch < end; at->batch++) {
        if (!cv_pass_advance(&t->main, t, err))
            return false;
        for (int i = 0; i < 2; i++)
            cv_program_accumulate(t->main.program, t->main.network->sums[i],
                                  i ? &t->job.status->weight_sum : &t->job.status->loss_sum);
    }
    double start = cv_seconds();
    const cv_optimizer_config *optimizer = &e->config->optimizer;
    optimizer->def->prepare(optimizer->settings, cv_trainer_rate(t), at->step + 1, t->job.coefficients);
    t->job.rule = cv_optimizer_rule(optimizer->def);
    t->job.optimizer = optimizer->def->kind.name;
    t->job.slot_count = optimizer->def->count_slots(optimizer->settings);
    t->job.step = ++at->step;
    t->backend->ops->step(t->backend, &t->job);
    t->update_seconds += cv_seconds() - start;
    return at->step % t->backend->ops->steps_between_checks || cv_trainer_check(t, err);
}
