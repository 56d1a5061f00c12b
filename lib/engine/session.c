#include "engine/session.h"
#include "engine/divergence.h"
#include "engine/measuring/ranges.h"

#include <assert.h>
#include <stdlib.h>

cv_session *cv_session_create(const cv_config *config, cv_constants constants, cv_rank rank, int slices, cv_error *err)
{
    cv_session *session = cv_alloc(1, sizeof *session, err);
    if (session && !cv_context_open(&session->context, config, constants, rank, slices, err)) {
        cv_session_free(session);
        return NULL;
    }
    return session;
}

void cv_session_free(cv_session *session)
{
    if (!session)
        return;

    for (int i = 0; i < session->phase_count; i++)
        cv_phase_free(session->phases[i]);
    cv_context_close(&session->context);
    free(session);
}

bool cv_session_open_training(cv_session *session, const cv_samples *samples, cv_error *err)
{
    cv_context *context = &session->context;
    const cv_config *config = context->config;
    assert(session->phase_count == 0);

    /* Any phase's loss may declare tensors, so all are recorded before the first is compiled. */
    for (int i = 0; i < config->phase_count; i++) {
        session->phases[i] = cv_phase_create(context, samples, &config->phases[i], err);
        if (!session->phases[i])
            return false;
        session->phase_count++;
    }

    for (int i = 0; i < session->phase_count; i++)
        if (!cv_phase_open(session->phases[i], err))
            return false;
    return !config->ema.is_on || cv_store_keep_averages(&context->store, err);
}

cv_phase *cv_session_main_phase(const cv_session *session)
{
    assert(session->phase_count > 0);
    return session->phases[session->phase_count - 1];
}

double cv_session_rate(const cv_session *session, const cv_phase *phase)
{
    return cv_lr_schedule_rate(&phase->schedules[0], session->position.epoch, session->position.step);
}

/* Training */

static int64_t batches_in_a_step(const cv_session *session)
{
    return session->context.config->trainer.accumulate_grad_batches;
}

bool cv_session_seek(cv_session *session, cv_feed *feed, int64_t *epoch_batches, cv_error *err)
{
    const cv_position *at = &session->position;
    cv_phase *phase = cv_session_main_phase(session);
    if (at->batch == 0 && !cv_tally_find_ranges(&phase->tally, &phase->network->samples, feed, at->epoch, err))
        return false;

    *epoch_batches = feed->seek(feed, at->epoch, at->batch);
    return true;
}

/* For a step in which no phase is due. */
static bool skip_batches(cv_session *session, cv_feed *feed, int64_t batches, cv_error *err)
{
    for (int64_t i = 0; i < batches; i++) {
        const cv_batch *batch = feed->next(feed, err);
        if (!batch)
            return false;
        session->samples += batch->samples;
    }
    return true;
}

static bool run_phases(cv_session *session, cv_feed *feed, int64_t batches, cv_error *err)
{
    const cv_position *at = &session->position;
    bool any_has_run = false;

    for (int i = 0; i < session->phase_count; i++) {
        cv_phase *phase = session->phases[i];
        if (at->batch == 0)
            phase->first_rate = cv_session_rate(session, phase);
        if ((at->step + 1) % phase->config->every != 0)
            continue;

        int64_t samples_before = phase->tally.observed.samples;
        if (any_has_run)
            feed->go_back(feed, batches);
        if (!cv_phase_train(phase, feed, batches, at->epoch, at->step, err))
            return false;

        if (!any_has_run)
            session->samples += phase->tally.observed.samples - samples_before;
        any_has_run = true;
    }
    return any_has_run || skip_batches(session, feed, batches, err);
}

bool cv_session_train_step(cv_session *session, cv_feed *feed, int64_t epoch_batches, cv_error *err)
{
    cv_position *at = &session->position;
    assert(at->batch < epoch_batches);
    int64_t batches = cv_min(batches_in_a_step(session), epoch_batches - at->batch);
    if (!run_phases(session, feed, batches, err))
        return false;

    const cv_ema_config *ema = &session->context.config->ema;
    if (ema->is_on)
        cv_store_move_averages(&session->context.store, ema->decay);

    at->batch += batches;
    at->step++;

    bool check_is_due = at->step % session->context.placement.backend->ops->steps_between_checks == 0;
    return !check_is_due || cv_session_check(session, feed, err);
}

/* The step is in this epoch, since each epoch ends with a check. */
static cv_failed_batches seek_step(const cv_session *session, cv_feed *feed, int64_t step)
{
    const cv_position *at = &session->position;
    int64_t in_a_step = batches_in_a_step(session);
    int64_t steps_in_epoch = cv_ceil_div(at->batch, in_a_step);
    int64_t steps_since = at->step - step;

    int64_t first = (steps_in_epoch - 1 - steps_since) * in_a_step;
    int64_t epoch_batches = feed->seek(feed, at->epoch, first);
    return (cv_failed_batches){.feed = feed, .count = cv_min(in_a_step, epoch_batches - first)};
}

bool cv_session_check(cv_session *session, cv_feed *feed, cv_error *err)
{
    /* One phase's failure may spoil the others, so the cause is the earliest. */
    const cv_phase *failed = NULL;
    cv_step_outcome earliest = {0};
    for (int i = 0; i < session->phase_count; i++) {
        cv_phase *phase = session->phases[i];
        cv_step_outcome outcome;
        if (!cv_optimizer_outcome(phase->optimizer, &outcome, err) || !cv_tally_fetch(&phase->tally, err))
            return false;

        if (outcome.failure != CV_STEP_FINE && (!failed || outcome.step < earliest.step)) {
            failed = phase;
            earliest = outcome;
        }
    }
    if (!failed)
        return true;

    cv_failed_batches batches = seek_step(session, feed, earliest.step);
    cv_divergence_explain(failed, &earliest, batches, err);
    if (failed->config->name)
        cv_error_prefix(err, "phase %s", failed->config->name);
    return false;
}

bool cv_session_results(const cv_session *session, cv_results *results, cv_error *err)
{
    const cv_tally *tallies[CV_MAX_PHASES];
    for (int i = 0; i < session->phase_count; i++)
        tallies[i] = &session->phases[i]->tally;
    return cv_tally_columns(session->context.config, tallies, results, err);
}

void cv_session_end_epoch(cv_session *session)
{
    session->position.epoch++;
    session->position.batch = 0;
    for (int i = 0; i < session->phase_count; i++)
        cv_phase_end_epoch(session->phases[i]);
}

/* Saving */

void cv_position_list_state(cv_position *position, cv_state *state)
{
    cv_state_add_int(state, &position->epoch, "_run.epoch");
    cv_state_add_int(state, &position->batch, "_run.batch");
    cv_state_add_int(state, &position->step, "_run.step");
}

static void list_all_but_phases(cv_session *session, cv_state *state)
{
    cv_position_list_state(&session->position, state);

    const cv_store *store = &session->context.store;
    for (int i = 0; i < store->count; i++) {
        const cv_tensor *tensor = &store->tensors[i];
        if (cv_store_is_averaged(store, tensor))
            cv_state_add_tensor(state, store->values, tensor, "_raw.%s", tensor->name);
    }
}

void cv_session_list_state(cv_session *session, cv_state *state)
{
    list_all_but_phases(session, state);
    for (int i = 0; i < session->phase_count; i++)
        cv_phase_list_state(session->phases[i], state);
}

bool cv_session_restore(cv_session *session, const cv_safetensors *file, cv_error *err)
{
    cv_state state = {.backend = session->context.placement.backend, .err = err};
    list_all_but_phases(session, &state);
    bool ok = cv_state_restore(&state, file);
    cv_state_close(&state);

    for (int i = 0; ok && i < session->phase_count; i++)
        ok = cv_phase_restore(session->phases[i], file, err);
    return ok;
}
