/* A phase of training: an objective, the tensors that learn from it, and an optimiser and a schedule for those. */
#ifndef CV_ENGINE_PHASE_H
#define CV_ENGINE_PHASE_H

#include "engine/measuring/tally.h"
#include "engine/variants.h"
#include "optim/optim.h"

#include <stdatomic.h>

typedef struct {
    const cv_phase_config *config;
    cv_context *context;

    /* Their networks are its own, so that a batch norm's running statistics follow only the uses that this phase makes
     * of it. A pass goes forward and backward. A preview gives the denominators of a list's losses, if the objective
     * has factors. */
    cv_variants variants;
    const cv_network *network; /* these two are the first variant's */
    const cv_objective *objective;
    float factors[CV_MAX_LOSSES]; /* for the current step */

    cv_optimizer *optimizer;
    cv_lr_schedule schedules[CV_MAX_GROUPS]; /* by the optimiser's groups */

    /* Of the current epoch: */
    cv_tally tally;
    double first_rate;

    cv_program_seconds program_seconds;
    double update_seconds;
    atomic_llong *layer_nanoseconds; /* others may set it; as the back end's, by this network's layers */

    /* The prefixes of its saved state. */
    const char *optimizer_prefix, *epoch_prefix;
    const char *schedule_prefixes[CV_MAX_GROUPS];
    cv_arena arena;
} cv_phase;

/* Records the model and the objective. It borrows the context and the config. */
cv_phase *cv_phase_create(cv_context *context, const cv_samples *samples, const cv_phase_config *config, cv_error *err);
/* Compiles it, which closes the store to new tensors. All ranks call it together. */
bool cv_phase_open(cv_phase *phase, cv_error *err);
void cv_phase_free(cv_phase *phase);

/* One batch, forward and backward, with no update. All ranks call it together. */
cv_variant *cv_phase_run(cv_phase *phase, const cv_batch *batch, cv_error *err);

/* Adds up the gradients of the feed's next few batches. All ranks call it together. */
bool cv_phase_add_gradients(cv_phase *phase, cv_feed *feed, int64_t batches, cv_error *err);

/* The same, and then updates the tensors once. `epochs` and `steps` are those that the run has finished. */
bool cv_phase_train(cv_phase *phase, cv_feed *feed, int64_t batches, int64_t epochs, int64_t steps, cv_error *err);

/* At the end of an epoch, gives its schedules the value of their monitor. */
void cv_phase_observe(cv_phase *phase, double value);

/* The mean over the epoch's steps so far, as of the last cv_optimizer_outcome, or NaN if it has taken none. It outlasts
 * an interruption only under trainer.log_gradient_norm. */
double cv_phase_gradient_norm(const cv_phase *phase);

/* Forgets what it has measured in the epoch. */
void cv_phase_end_epoch(cv_phase *phase);

void cv_phase_list_state(cv_phase *phase, cv_state *state);
bool cv_phase_restore(cv_phase *phase, const cv_safetensors *file, cv_error *err);

#endif
