#include "engine/phase.h"
#include "base/os/clock.h"
#include "ir/graph.h"

#include <fnmatch.h>
#include <stdlib.h>

cv_phase_config cv_phase_of_config(const cv_config *config)
{
    return (cv_phase_config){
        .objective = &config->objective,
        .optimizer = config->optimizer,
        .schedule = config->schedule,
        .clip_limit = config->trainer.gradient_clip_val,
    };
}

bool *cv_phase_choose_tensors(const cv_phase_config *config, const cv_store *store, const cv_graph *g, cv_error *err)
{
    bool *is_trained = cv_alloc(cv_graph_tensor_count(g), sizeof(bool), err);
    if (!is_trained)
        return NULL;

    for (int number = 0; number < cv_graph_tensor_count(g); number++) {
        const cv_tensor *tensor = cv_store_find(store, cv_graph_tensor_name(g, number));
        bool is_chosen = !config->trains || fnmatch(config->trains, tensor->name, 0) == 0;
        is_trained[number] = is_chosen && cv_tensor_is_trainable(tensor);
    }
    return is_trained;
}

/* Setting up */

static bool open_training_pass(cv_phase *phase, cv_context *context, const cv_network *network, cv_error *err)
{
    bool *is_trained = cv_phase_choose_tensors(&phase->config, &context->store, network->graph, err);
    if (!is_trained)
        return false;

    cv_value outputs[CV_MAX_OBJECTIVE_OUTPUTS];
    cv_program_request request = {
        .outputs = outputs,
        .output_count = cv_objective_outputs(&phase->objective, outputs),
        .objective = phase->objective.terms,
        .is_trained = is_trained,
        .assigns = true,
    };
    bool ok = cv_pass_open(&phase->pass, context, network, request, network->samples.split, err);
    free(is_trained);
    return ok;
}

static cv_value denominator_of(const cv_phase *phase, int loss)
{
    return cv_objective_part(&phase->objective, loss)->totals[CV_DENOMINATOR];
}

/* The denominators depend on the labels alone, so this program leaves the model out. */
static bool open_denominator_pass(cv_phase *phase, cv_context *context, const cv_network *network, cv_error *err)
{
    cv_value outputs[CV_MAX_LOSSES];
    cv_program_request request = {.outputs = outputs};
    for (int loss = 0; loss < CV_MAX_LOSSES; loss++)
        if (phase->objective.factors[loss])
            outputs[request.output_count++] = denominator_of(phase, loss);

    if (request.output_count == 0)
        return true;
    return cv_pass_open(&phase->denominators, context, network, request, "denominators", err);
}

/* As in PyTorch, a tensor that gets no gradient is left alone, even by weight decay. */
static bool create_optimizer(cv_phase *phase, const cv_store *store, const cv_graph *g, cv_error *err)
{
    bool *is_updated = cv_alloc(store->count, sizeof(bool), err);
    if (!is_updated)
        return false;

    for (int number = 0; number < cv_graph_tensor_count(g); number++) {
        const cv_tensor *tensor = cv_store_find(store, cv_graph_tensor_name(g, number));
        is_updated[tensor - store->tensors] = cv_program_gives_gradient(phase->pass.program, number);
    }

    phase->optimizer = cv_optimizer_create(phase->config.optimizer, store, is_updated, phase->config.clip_limit, err);
    free(is_updated);
    return phase->optimizer != NULL;
}

/* Such as _optimizer, or in the phase named critic, _critic.optimizer. */
static const char *make_prefix(cv_phase *phase, const char *part, cv_error *err)
{
    if (!phase->config.name)
        return cv_arena_format(&phase->arena, err, "_%s", part);
    return cv_arena_format(&phase->arena, err, "_%s.%s", phase->config.name, part);
}

static bool prepare(cv_phase *phase, cv_context *context, cv_network *network, cv_error *err)
{
    const cv_phase_config *config = &phase->config;
    phase->optimizer_prefix = make_prefix(phase, "optimizer", err);
    phase->schedule_prefix = make_prefix(phase, "lr_scheduler", err);
    phase->epoch_prefix = make_prefix(phase, "epoch", err);
    if (!phase->optimizer_prefix || !phase->schedule_prefix || !phase->epoch_prefix)
        return false;

    if (!cv_network_record_objective(network, config->objective, &phase->objective, err))
        return false;
    if (!open_training_pass(phase, context, network, err))
        return false;
    if (!open_denominator_pass(phase, context, network, err))
        return false;
    if (!cv_tally_open(&phase->tally, context, &phase->objective, &network->samples, err))
        return false;

    if (!create_optimizer(phase, &context->store, network->graph, err))
        return false;
    return cv_lr_schedule_open(&phase->schedule, config->schedule, config->optimizer.settings->lr, err);
}

cv_phase *cv_phase_create(cv_context *context, cv_network *network, const cv_phase_config *config, cv_error *err)
{
    cv_phase *phase = cv_alloc(1, sizeof *phase, err);
    if (!phase)
        return NULL;

    phase->config = *config;
    if (!prepare(phase, context, network, err)) {
        cv_phase_free(phase);
        return NULL;
    }
    return phase;
}

void cv_phase_free(cv_phase *phase)
{
    if (!phase)
        return;
    cv_lr_schedule_close(&phase->schedule);
    cv_optimizer_free(phase->optimizer);
    cv_tally_close(&phase->tally);
    cv_pass_close(&phase->denominators);
    cv_pass_close(&phase->pass);
    cv_arena_free(&phase->arena);
    free(phase);
}

/* Training */

/* In a list, a loss on classes must be divided by its denominator for the whole step before any gradient is added
 * up. So the step's batches are looked at once for their labels, and then again to train. */
static bool set_factors(cv_phase *phase, cv_feed *feed, int64_t batches, cv_error *err)
{
    const cv_value *factors = phase->objective.factors;
    double samples = 0;
    double denominators[CV_MAX_LOSSES] = {0};

    for (int64_t i = 0; i < batches; i++) {
        const cv_batch *batch = feed->next(feed, err);
        if (!batch || !cv_pass_run(&phase->denominators, batch, err))
            return false;

        samples += (double)batch->samples;
        for (int loss = 0; loss < CV_MAX_LOSSES; loss++)
            if (factors[loss])
                denominators[loss] += cv_pass_read_total(&phase->denominators, denominator_of(phase, loss));
    }
    feed->go_back(feed, batches);

    for (int loss = 0; loss < CV_MAX_LOSSES; loss++) {
        float factor = denominators[loss] > 0 ? (float)(samples / denominators[loss]) : 0;
        if (factors[loss])
            cv_program_write(phase->pass.program, factors[loss], 0, &factor, 1);
    }
    return true;
}

static bool add_gradients(cv_phase *phase, const cv_batch *batch, cv_error *err)
{
    if (!cv_pass_run(&phase->pass, batch, err))
        return false;

    const cv_value *loss = phase->objective.group_of[0]->totals;
    cv_optimizer_add_loss(phase->optimizer, phase->pass.program, loss[CV_TERMS], loss[CV_DENOMINATOR]);
    return cv_tally_add(&phase->tally, &phase->pass, err);
}

bool cv_phase_train(cv_phase *phase, cv_feed *feed, int64_t batches, double rate, int64_t step, cv_error *err)
{
    if (phase->denominators.program && !set_factors(phase, feed, batches, err))
        return false;

    for (int64_t i = 0; i < batches; i++) {
        const cv_batch *batch = feed->next(feed, err);
        if (!batch || !add_gradients(phase, batch, err))
            return false;
    }

    double start = cv_seconds();
    cv_optimizer_step(phase->optimizer, rate, step);
    phase->update_seconds += cv_seconds() - start;
    return true;
}

/* Saving */

static void list_all_but_tally(cv_phase *phase, cv_state *state)
{
    cv_optimizer_list_state(phase->optimizer, phase->optimizer_prefix, state);
    cv_lr_schedule_list_state(&phase->schedule, phase->schedule_prefix, state);
    cv_state_add_real(state, &phase->first_rate, "%s.lr", phase->epoch_prefix);
}

void cv_phase_list_state(cv_phase *phase, cv_state *state)
{
    list_all_but_tally(phase, state);
    cv_tally_list_state(&phase->tally, phase->epoch_prefix, state);
}

bool cv_phase_restore(cv_phase *phase, const cv_safetensors *file, cv_error *err)
{
    cv_state state = {.backend = phase->pass.context->placement.backend, .err = err};
    list_all_but_tally(phase, &state);
    bool ok = cv_state_restore(&state, file);
    cv_state_close(&state);

    return ok && cv_tally_restore(&phase->tally, phase->epoch_prefix, file, err);
}
