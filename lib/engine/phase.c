#include "engine/phase.h"
#include "base/os/clock.h"
#include "engine/trained.h"
#include "ir/graph.h"

#include <math.h>
#include <stdlib.h>

static int group_count(const cv_phase *phase)
{
    return phase->config->optimizer.group_count;
}

/* Setting up */

static bool request_training(const cv_phase *phase, cv_variant *variant, cv_error *err)
{
    const cv_store *store = &phase->context->store;
    cv_network *network = variant->network;
    cv_program_request *request = &variant->request;
    cv_value *outputs = cv_variant_reserve_outputs(variant, request, CV_MAX_OBJECTIVE_OUTPUTS, err);
    if (!outputs)
        return false;

    request->output_count = cv_objective_outputs(variant->objectives, outputs);
    request->objective = variant->objectives->terms;
    request->is_trained = cv_phase_choose_tensors(phase->config, store, network->graph, true, &network->arena, err);
    request->assigns = cv_phase_choose_tensors(phase->config, store, network->graph, false, &network->arena, err);
    return request->is_trained && request->assigns;
}

static cv_value denominator_of(const cv_variant *variant, int loss)
{
    return cv_objective_part(variant->objectives, loss)->totals[CV_DENOMINATOR];
}

/* The denominators depend on the labels alone, so this program leaves the model out. */
static bool request_denominators(cv_variant *variant, cv_error *err)
{
    cv_program_request *request = &variant->preview_request;
    cv_value *outputs = cv_variant_reserve_outputs(variant, request, CV_MAX_LOSSES, err);
    if (!outputs)
        return false;

    for (int loss = 0; loss < CV_MAX_LOSSES; loss++)
        if (variant->objectives->factors[loss])
            outputs[request->output_count++] = denominator_of(variant, loss);
    return true;
}

static bool record_variant(const void *owner, cv_variant *variant, cv_error *err)
{
    const cv_phase *phase = owner;
    if (!cv_variant_record_objectives(variant, phase->config, 1, err))
        return false;
    return request_training(phase, variant, err) && request_denominators(variant, err);
}

/* As in PyTorch, a tensor that gets no gradient is left alone, even by weight decay. */
static bool create_optimizer(cv_phase *phase, cv_error *err)
{
    const cv_store *store = &phase->context->store;
    const cv_graph *g = phase->network->graph;
    bool *is_updated = cv_alloc(store->count, sizeof(bool), err);
    if (!is_updated)
        return false;

    for (int number = 0; number < cv_graph_tensor_count(g); number++) {
        const cv_tensor *tensor = cv_store_find(store, cv_graph_tensor_name(g, number));
        is_updated[tensor - store->tensors] = cv_program_gives_gradient(phase->variants.first->pass.program, number);
    }

    double clip_limit = phase->context->config->trainer.gradient_clip_val;
    phase->optimizer = cv_optimizer_create(phase->config->optimizer, store, is_updated, clip_limit, err);
    free(is_updated);
    return phase->optimizer != NULL;
}

/* Such as _optimizer, or in the phase named critic, _critic.optimizer. */
static const char *make_prefix(cv_phase *phase, const char *part, cv_error *err)
{
    if (!phase->config->name)
        return cv_arena_format(&phase->arena, err, "_%s", part);
    return cv_arena_format(&phase->arena, err, "_%s.%s", phase->config->name, part);
}

/* As in PyTorch, each group follows the schedule from its own rate. */
static bool open_schedules(cv_phase *phase, cv_error *err)
{
    const cv_phase_config *config = phase->config;
    const char *prefix = make_prefix(phase, "lr_scheduler", err);
    if (!prefix)
        return false;

    for (int group = 0; group < group_count(phase); group++) {
        phase->schedule_prefixes[group] =
            group == 0 ? prefix : cv_arena_format(&phase->arena, err, "%s.groups.%d", prefix, group - 1);
        if (!phase->schedule_prefixes[group])
            return false;

        double rate = config->optimizer.groups[group].settings->lr;
        if (!cv_lr_schedule_open(&phase->schedules[group], config->schedule, rate, err))
            return false;
    }
    return true;
}

bool cv_phase_open(cv_phase *phase, cv_error *err)
{
    phase->optimizer_prefix = make_prefix(phase, "optimizer", err);
    phase->epoch_prefix = make_prefix(phase, "epoch", err);
    if (!phase->optimizer_prefix || !phase->epoch_prefix)
        return false;

    if (!cv_variants_compile(&phase->variants, err))
        return false;
    if (!cv_tally_open(&phase->tally, phase->context, phase->objective, &phase->network->samples, err))
        return false;

    if (!create_optimizer(phase, err))
        return false;
    return open_schedules(phase, err);
}

cv_phase *cv_phase_create(cv_context *context, const cv_samples *samples, const cv_phase_config *config, cv_error *err)
{
    cv_phase *phase = cv_alloc(1, sizeof *phase, err);
    if (!phase)
        return NULL;

    phase->config = config;
    phase->context = context;
    phase->variants = (cv_variants){
        .context = context,
        .mode = CV_TRAINING,
        .name = config->name ? config->name : samples->split,
        .record = record_variant,
        .owner = phase,
    };
    if (!cv_variants_record(&phase->variants, samples, err)) {
        cv_phase_free(phase);
        return NULL;
    }

    phase->network = phase->variants.first->network;
    phase->objective = phase->variants.first->objectives;
    return phase;
}

void cv_phase_free(cv_phase *phase)
{
    if (!phase)
        return;
    for (int group = 0; group < group_count(phase); group++)
        cv_lr_schedule_close(&phase->schedules[group]);
    cv_optimizer_free(phase->optimizer);
    cv_tally_close(&phase->tally);
    cv_variants_close(&phase->variants);
    cv_arena_free(&phase->arena);
    free(phase);
}

/* Training */

/* In a list, a loss on classes must be divided by its denominator for the whole step before any gradient is added
 * up. So the step's batches are looked at once for their labels, and then again to train. */
static bool set_factors(cv_phase *phase, cv_feed *feed, int64_t batches, cv_error *err)
{
    double samples = 0;
    double denominators[CV_MAX_LOSSES] = {0};

    for (int64_t i = 0; i < batches; i++) {
        const cv_batch *batch = feed->next(feed, err);
        cv_variant *variant = batch ? cv_variants_get(&phase->variants, batch, err) : NULL;
        if (!variant || !cv_pass_run(&variant->preview, batch, err))
            return false;

        samples += (double)batch->samples;
        for (int loss = 0; loss < CV_MAX_LOSSES; loss++)
            if (variant->objectives->factors[loss])
                denominators[loss] += cv_pass_read_total(&variant->preview, denominator_of(variant, loss));
    }
    feed->go_back(feed, batches);

    for (int loss = 0; loss < CV_MAX_LOSSES; loss++)
        phase->factors[loss] = denominators[loss] > 0 ? (float)(samples / denominators[loss]) : 0;
    return true;
}

static bool run_and_time(cv_phase *phase, cv_variant *variant, const cv_batch *batch, cv_error *err)
{
    cv_backend *backend = phase->context->placement.backend;
    cv_program_seconds before = cv_program_time(variant->pass.program);
    if (variant->network->model.layer_count == phase->network->model.layer_count)
        backend->layer_nanoseconds = phase->layer_nanoseconds;
    bool ok = cv_pass_run(&variant->pass, batch, err);
    backend->layer_nanoseconds = NULL;

    cv_program_seconds after = cv_program_time(variant->pass.program);
    phase->program_seconds.compute += after.compute - before.compute;
    phase->program_seconds.exchange += after.exchange - before.exchange;
    return ok;
}

cv_variant *cv_phase_run(cv_phase *phase, const cv_batch *batch, cv_error *err)
{
    cv_variant *variant = cv_variants_get(&phase->variants, batch, err);
    if (!variant || !cv_tally_prepare(&phase->tally, variant->objectives, &variant->pass, batch, err))
        return NULL;

    const cv_value *factors = variant->objectives->factors;
    for (int loss = 0; loss < CV_MAX_LOSSES; loss++)
        if (factors[loss])
            cv_program_write(variant->pass.program, factors[loss], 0, &phase->factors[loss], 1);

    return run_and_time(phase, variant, batch, err) ? variant : NULL;
}

static bool add_batch(cv_phase *phase, const cv_batch *batch, cv_error *err)
{
    cv_variant *variant = cv_phase_run(phase, batch, err);
    if (!variant)
        return false;

    const cv_value *loss = variant->objectives->group_of[0]->totals;
    cv_optimizer_add_loss(phase->optimizer, variant->pass.program, loss[CV_TERMS], loss[CV_DENOMINATOR]);
    return cv_tally_add(&phase->tally, variant->objectives, &variant->pass, err);
}

bool cv_phase_add_gradients(cv_phase *phase, cv_feed *feed, int64_t batches, cv_error *err)
{
    bool has_factors = phase->variants.first->preview.program != NULL;
    if (has_factors && !set_factors(phase, feed, batches, err))
        return false;

    for (int64_t i = 0; i < batches; i++) {
        const cv_batch *batch = feed->next(feed, err);
        if (!batch || !add_batch(phase, batch, err))
            return false;
    }
    return true;
}

bool cv_phase_train(cv_phase *phase, cv_feed *feed, int64_t batches, int64_t epochs, int64_t steps, cv_error *err)
{
    if (!cv_phase_add_gradients(phase, feed, batches, err))
        return false;

    double rates[CV_MAX_GROUPS];
    for (int group = 0; group < group_count(phase); group++)
        rates[group] = cv_lr_schedule_rate(&phase->schedules[group], epochs, steps);

    double start = cv_seconds();
    cv_optimizer_step(phase->optimizer, rates, steps + 1);
    phase->update_seconds += cv_seconds() - start;
    return true;
}

void cv_phase_observe(cv_phase *phase, double value)
{
    for (int group = 0; group < group_count(phase); group++)
        cv_lr_schedule_observe(&phase->schedules[group], value);
}

double cv_phase_gradient_norm(const cv_phase *phase)
{
    const cv_gradient_norms *norms = cv_optimizer_norms(phase->optimizer);
    return norms->steps > 0 ? norms->sum / (double)norms->steps : NAN;
}

void cv_phase_end_epoch(cv_phase *phase)
{
    cv_tally_reset(&phase->tally);
    cv_optimizer_set_norms(phase->optimizer, (cv_gradient_norms){0});
}

/* Saving */

static void list_all_but_tally(cv_phase *phase, cv_state *state)
{
    cv_optimizer_list_state(phase->optimizer, phase->optimizer_prefix, state);
    for (int group = 0; group < group_count(phase); group++)
        cv_lr_schedule_list_state(&phase->schedules[group], phase->schedule_prefixes[group], state);
    cv_state_add_real(state, &phase->first_rate, "%s.lr", phase->epoch_prefix);

    if (phase->context->config->trainer.log_gradient_norm) {
        cv_gradient_norms *norms = cv_optimizer_norms(phase->optimizer);
        cv_state_add_real(state, &norms->sum, "%s.gradient_norm.sum", phase->epoch_prefix);
        cv_state_add_int(state, &norms->steps, "%s.gradient_norm.steps", phase->epoch_prefix);
    }
}

void cv_phase_list_state(cv_phase *phase, cv_state *state)
{
    list_all_but_tally(phase, state);
    cv_tally_list_state(&phase->tally, phase->epoch_prefix, state);
}

bool cv_phase_restore(cv_phase *phase, const cv_safetensors *file, cv_error *err)
{
    cv_state state = {.backend = phase->context->placement.backend, .err = err};
    list_all_but_tally(phase, &state);
    bool ok = cv_state_restore(&state, file);
    cv_state_close(&state);
    if (!ok)
        return false;

    /* So far only the host's copy has them. */
    cv_optimizer_set_norms(phase->optimizer, *cv_optimizer_norms(phase->optimizer));
    return cv_tally_restore(&phase->tally, phase->epoch_prefix, file, err);
}
