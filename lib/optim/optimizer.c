#include "optim/optimizer.h"
#include "optim/registry.h"

#include <assert.h>
#include <fnmatch.h>
#include <stdlib.h>

struct cv_optimizer {
    cv_optimizer_config config;
    const cv_store *store;
    int64_t steps; /* that it has taken */

    cv_step_call call;
    cv_span *spans;            /* the host's copy of the call's */
    const cv_tensor **tensors; /* by span */
    cv_gradient_norms norms;   /* the host's copy of the status's */
};

static size_t slot_bytes(const cv_optimizer *optimizer)
{
    return optimizer->store->floats * sizeof(float);
}

static size_t span_bytes(const cv_optimizer *optimizer)
{
    return optimizer->call.span_count * sizeof(cv_span);
}

bool cv_optimizer_group_matches(const cv_optimizer_group *group, const cv_tensor *tensor)
{
    return fnmatch(group->match->text, tensor->name, 0) == 0;
}

static int group_of(const cv_optimizer_config *config, const cv_tensor *tensor)
{
    for (int group = 1; group < config->group_count; group++)
        if (cv_optimizer_group_matches(&config->groups[group], tensor))
            return group;
    return 0;
}

static void count_slots(cv_optimizer *optimizer)
{
    const cv_optimizer_config *config = &optimizer->config;
    cv_step_call *call = &optimizer->call;
    for (int group = 0; group < config->group_count; group++) {
        call->groups[group].slot_count = config->def->count_slots(config->groups[group].settings);
        call->slot_count = (int)cv_max(call->slot_count, call->groups[group].slot_count);
    }
    assert(call->slot_count <= CV_MAX_SLOTS);
}

static bool list_spans(cv_optimizer *optimizer, const bool *is_updated, cv_error *err)
{
    const cv_store *store = optimizer->store;
    optimizer->spans = cv_alloc(store->count, sizeof(cv_span), err);
    optimizer->tensors = cv_alloc(store->count, sizeof(cv_tensor *), err);
    if (!optimizer->spans || !optimizer->tensors)
        return false;

    cv_step_call *call = &optimizer->call;
    for (int i = 0; i < store->count; i++) {
        if (!is_updated[i])
            continue;

        /* Rules take floats in pairs. The store leaves room after an odd one. */
        const cv_tensor *tensor = &store->tensors[i];
        cv_span span = {
            .offset = tensor->offset,
            .count = cv_round_up(tensor->count, 2),
            .is_complex = tensor->dtype == CV_C64,
            .group = group_of(&optimizer->config, tensor),
        };
        optimizer->spans[call->span_count] = span;
        optimizer->tensors[call->span_count] = tensor;
        call->span_count++;
        call->longest_span = cv_max(call->longest_span, span.count);
    }
    return true;
}

static bool allocate(cv_optimizer *optimizer, cv_error *err)
{
    cv_backend *backend = optimizer->store->backend;
    cv_step_call *call = &optimizer->call;
    for (int slot = 0; slot < call->slot_count; slot++) {
        call->slots[slot] = backend->ops->alloc(backend, slot_bytes(optimizer), err);
        if (!call->slots[slot])
            return false;
    }

    call->spans = backend->ops->alloc(backend, span_bytes(optimizer), err);
    call->status = backend->ops->alloc(backend, sizeof *call->status, err);
    if (!call->spans || !call->status)
        return false;

    backend->ops->upload(backend, call->spans, optimizer->spans, span_bytes(optimizer));
    return true;
}

cv_optimizer *cv_optimizer_create(cv_optimizer_config config, const cv_store *store, const bool *is_updated,
                                  double clip_limit, cv_error *err)
{
    assert(store->gradients);
    int rule = cv_optimizer_rule(config.def);
    if (rule < 0) {
        cv_fail(err, "no back end has an update rule for the optimizer %s", config.def->kind.name);
        return NULL;
    }

    cv_optimizer *optimizer = cv_alloc(1, sizeof *optimizer, err);
    if (!optimizer)
        return NULL;
    optimizer->config = config;
    optimizer->store = store;
    optimizer->call = (cv_step_call){
        .rule = rule,
        .optimizer = config.def->kind.name,
        .clip_limit = clip_limit,
        .weights = store->values,
        .gradients = store->gradients,
    };
    count_slots(optimizer);

    if (!list_spans(optimizer, is_updated, err) || !allocate(optimizer, err)) {
        cv_optimizer_free(optimizer);
        return NULL;
    }
    return optimizer;
}

void cv_optimizer_free(cv_optimizer *optimizer)
{
    if (!optimizer)
        return;

    cv_backend *backend = optimizer->store->backend;
    cv_step_call *call = &optimizer->call;
    for (int slot = 0; slot < call->slot_count; slot++)
        backend->ops->release(backend, call->slots[slot], slot_bytes(optimizer));
    backend->ops->release(backend, call->spans, span_bytes(optimizer));
    backend->ops->release(backend, call->status, sizeof *call->status);

    free(optimizer->spans);
    free(optimizer->tensors);
    free(optimizer);
}

void cv_optimizer_add_loss(cv_optimizer *optimizer, const cv_program *program, cv_value terms, cv_value denominator)
{
    cv_program_accumulate(program, terms, &optimizer->call.status->loss_sum);
    cv_program_accumulate(program, denominator, &optimizer->call.status->denominator);
}

void cv_optimizer_step(cv_optimizer *optimizer, const double *rates, int64_t step)
{
    cv_backend *backend = optimizer->store->backend;
    const cv_optimizer_config *config = &optimizer->config;

    optimizer->steps++;
    for (int group = 0; group < config->group_count; group++) {
        float *coefficients = optimizer->call.groups[group].coefficients;
        config->def->prepare(config->groups[group].settings, rates[group], optimizer->steps, coefficients);
    }

    optimizer->call.step = step;
    backend->ops->step(backend, &optimizer->call);
}

bool cv_optimizer_outcome(cv_optimizer *optimizer, cv_step_outcome *outcome, cv_error *err)
{
    cv_backend *backend = optimizer->store->backend;
    const cv_step_call *call = &optimizer->call;
    cv_step_status status = {0};
    backend->ops->download(backend, &status, call->status, sizeof status);
    backend->ops->download(backend, optimizer->spans, call->spans, span_bytes(optimizer));
    if (!backend->ops->status(backend, err))
        return false;
    optimizer->norms = status.norms;

    /* The status learns of an update that overflowed only at the next step. */
    for (int i = 0; i < call->span_count; i++) {
        int64_t step = optimizer->spans[i].overflowed_at;
        if (step) {
            *outcome =
                (cv_step_outcome){.failure = CV_UPDATE_NOT_FINITE, .step = step, .tensor = optimizer->tensors[i]};
            return true;
        }
    }

    *outcome = (cv_step_outcome){.failure = status.failure, .step = status.failed_step};
    if (status.failure == CV_GRADIENT_NOT_FINITE)
        outcome->tensor = optimizer->tensors[status.span];
    return true;
}

cv_gradient_norms *cv_optimizer_norms(cv_optimizer *optimizer)
{
    return &optimizer->norms;
}

void cv_optimizer_set_norms(cv_optimizer *optimizer, cv_gradient_norms norms)
{
    cv_backend *backend = optimizer->store->backend;
    optimizer->norms = norms;
    backend->ops->upload(backend, &optimizer->call.status->norms, &optimizer->norms, sizeof norms);
}

void cv_optimizer_list_state(cv_optimizer *optimizer, const char *prefix, cv_state *state)
{
    const cv_step_call *call = &optimizer->call;
    cv_state_add_int(state, &optimizer->steps, "%s.step", prefix);

    for (int slot = 0; slot < call->slot_count; slot++) {
        const char *slot_name = optimizer->config.def->slot_names[slot];
        for (int i = 0; i < call->span_count; i++) {
            const cv_tensor *tensor = optimizer->tensors[i];
            if (slot < call->groups[optimizer->spans[i].group].slot_count)
                cv_state_add_tensor(state, call->slots[slot], tensor, "%s.%s.%s", prefix, tensor->name, slot_name);
        }
    }
}

int cv_optimizer_slot_count(const cv_optimizer *optimizer)
{
    return optimizer->call.slot_count;
}

int64_t cv_optimizer_updated_floats(const cv_optimizer *optimizer)
{
    int64_t floats = 0;
    for (int i = 0; i < optimizer->call.span_count; i++)
        floats += optimizer->spans[i].count;
    return floats;
}
