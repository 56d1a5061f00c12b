/* A session: a model on one rank's device, inside the caller's own process. It reads and writes no file, and knows
 * nothing of how the ranks were started. The commands are its clients.
 *
 *   forward    cv_context_record, cv_network_find, and then a cv_pass for the values that are wanted; or for
 *              samples that may differ in shape, cv_variants
 *   predict    cv_predictor_open
 *   evaluate   cv_evaluation_create
 *   train      cv_session_open_training, and then cv_session_train_step
 *
 * All of them work on the same tensors, which are zeros until params/initial.h fills them. Every rank must make the
 * same calls in the same order. Each value that a decision could rest on is the same on all ranks. */
#ifndef CV_ENGINE_SESSION_H
#define CV_ENGINE_SESSION_H

#include "engine/phase.h"

/* How far training has got. */
typedef struct {
    int64_t epoch; /* epochs finished */
    int64_t batch; /* batches finished in the next one */
    int64_t step;  /* steps finished, in all */
} cv_position;

typedef struct {
    cv_context context;

    /* For training: */
    cv_phase *phases[CV_MAX_PHASES];
    int phase_count;
    cv_position position;
    int64_t samples; /* that its steps have taken in this process */
} cv_session;

/* The arguments are those of cv_context_open. */
cv_session *cv_session_create(const cv_config *config, cv_constants constants, cv_rank rank, int slices, cv_error *err);
void cv_session_free(cv_session *session);

/* Records and compiles the config's phases. A step runs those that are due in order, each on the same batches. Call it
 * before anything else is compiled. */
bool cv_session_open_training(cv_session *session, const cv_samples *samples, cv_error *err);

/* The last, whose loss, metrics and rate are the run's. */
cv_phase *cv_session_main_phase(const cv_session *session);
/* Of a phase's next step, for the tensors that are in none of its optimiser's groups. */
double cv_session_rate(const cv_session *session, const cv_phase *phase);

/* Puts the feed at the session's position, and gives how many batches the epoch has. */
bool cv_session_seek(cv_session *session, cv_feed *feed, int64_t *epoch_batches, cv_error *err);

/* One step, on the next batches of an epoch that has `epoch_batches`. The feed must be at the session's position. A
 * step that fails may be reported only by a later one, or by cv_session_check. */
bool cv_session_train_step(cv_session *session, cv_feed *feed, int64_t epoch_batches, cv_error *err);

/* Waits for the device, fetches the phases' tallies, and reports a step that has failed. Call it before anything is
 * saved, and before the epoch ends. */
bool cv_session_check(cv_session *session, cv_feed *feed, cv_error *err);

/* Of the epoch so far, as of the last check, by the config's columns. */
bool cv_session_results(const cv_session *session, cv_results *results, cv_error *err);

/* Goes on to the start of the next epoch. */
void cv_session_end_epoch(cv_session *session);

/* All that training needs to go on, beside the model's tensors as they are evaluated. Restore those first. */
void cv_session_list_state(cv_session *session, cv_state *state);
bool cv_session_restore(cv_session *session, const cv_safetensors *file, cv_error *err);

/* The part of that which is a position. */
void cv_position_list_state(cv_position *position, cv_state *state);

#endif
