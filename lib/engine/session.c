#include "engine/session.h"
#include "engine/divergence.h"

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
    cv_network_free(session->network);
    cv_context_close(&session->context);
    free(session);
}

bool cv_session_add_phase(cv_session *session, const cv_samples *samples, const cv_phase_config *config, cv_error *err)
{
    if (session->phase_count == CV_MAX_PHASES)
        return cv_refuse(err, "over the limit of %d phases", CV_MAX_PHASES);

    if (!session->network)
        session->network = cv_context_record(&session->context, samples, CV_TRAINING, err);
    if (!session->network)
        return false;

    cv_phase *phase = cv_phase_create(&session->context, session->network, config, err);
    if (!phase)
        return false;
    session->phases[session->phase_count++] = phase;
    return true;
}

cv_phase *cv_session_main_phase(const cv_session *session)
{
    assert(session->phase_count > 0);
    return session->phases[session->phase_count - 1];
}

double cv_session_rate(const cv_session *session, const cv_phase *phase)
{
    return cv_lr_schedule_rate(&phase->schedule, session->position.epoch, session->position.step);
}

/* Training */

static int64_t batches_in_a_step(const cv_session *session)
{
    return session->context.config->trainer.accumulate_grad_batches;
}

bool cv_session_train_step(cv_session *session, cv_feed *feed, int64_t epoch_batches, cv_error *err)
{
    cv_position *at = &session->position;
    assert(at->batch < epoch_batches);
    int64_t batches = cv_min(batches_in_a_step(session), epoch_batches - at->batch);

    for (int i = 0; i < session->phase_count; i++) {
        cv_phase *phase = session->phases[i];
        double rate = cv_session_rate(session, phase);
        if (at->batch == 0)
            phase->first_rate = rate;

        if (i > 0)
            feed->go_back(feed, batches);
        if (!cv_phase_train(phase, feed, batches, rate, at->step + 1, err))
            return false;
    }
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
    for (int i = 0; i < session->phase_count; i++) {
        cv_phase *phase = session->phases[i];
        cv_step_outcome outcome;
        if (!cv_optimizer_outcome(phase->optimizer, &outcome, err) || !cv_tally_fetch(&phase->tally, err))
            return false;

        if (outcome.failure != CV_STEP_FINE) {
            cv_failed_batches batches = seek_step(session, feed, outcome.step);
            cv_divergence_explain(&session->context, session->network, &outcome, batches, err);
            return false;
        }
    }
    return true;
}

void cv_session_end_epoch(cv_session *session)
{
    session->position.epoch++;
    session->position.batch = 0;
    for (int i = 0; i < session->phase_count; i++)
        cv_tally_reset(&session->phases[i]->tally);
}

/* Saving */

void cv_position_list_state(cv_position *position, cv_state *state)
{
    cv_state_add_int(state, &position->epoch, "_run.epoch");
    cv_state_add_int(state, &position->batch, "_run.batch");
    cv_state_add_int(state, &position->step, "_run.step");
}

void cv_session_list_state(cv_session *session, cv_state *state)
{
    cv_position_list_state(&session->position, state);
    for (int i = 0; i < session->phase_count; i++)
        cv_phase_list_state(session->phases[i], state);
}

bool cv_session_restore(cv_session *session, const cv_safetensors *file, cv_error *err)
{
    cv_state state = {.err = err};
    cv_position_list_state(&session->position, &state);
    bool ok = cv_state_restore(&state, file);
    cv_state_close(&state);

    for (int i = 0; ok && i < session->phase_count; i++)
        ok = cv_phase_restore(session->phases[i], file, err);
    return ok;
}
