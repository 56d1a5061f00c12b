/* A phase of training: an objective, the tensors that learn from it, and an optimiser and a schedule for those. */
#ifndef CV_ENGINE_PHASE_H
#define CV_ENGINE_PHASE_H

#include "engine/tally.h"
#include "optim/optim.h"

typedef struct {
    const char *name;   /* sets its saved state apart; NULL for a lone phase */
    const char *trains; /* a shell pattern for the names of the tensors that it trains; NULL for all */
    const cv_objective_config *objective;
    cv_optimizer_config optimizer;
    cv_lr_schedule_config schedule;
    double clip_limit; /* 0 for none */
} cv_phase_config;

/* The one phase that a spec describes. It borrows from the config. */
cv_phase_config cv_phase_of_config(const cv_config *config);

/* By the graph's tensors: whether the phase trains each. The caller frees the list. */
bool *cv_phase_choose_tensors(const cv_phase_config *config, const cv_store *store, const cv_graph *g, cv_error *err);

typedef struct {
    cv_phase_config config;
    cv_objective objective;
    cv_pass pass;         /* forward and backward */
    cv_pass denominators; /* of a list's losses; not open unless the objective has factors */
    cv_optimizer *optimizer;
    cv_lr_schedule schedule;

    /* Of the current epoch: */
    cv_tally tally;
    double first_rate;

    double update_seconds;

    /* The prefixes of its saved state. */
    const char *optimizer_prefix, *schedule_prefix, *epoch_prefix;
    cv_arena arena;
} cv_phase;

/* Records the objective into the network, which it borrows, as it does the context and what the config points to. */
cv_phase *cv_phase_create(cv_context *context, cv_network *network, const cv_phase_config *config, cv_error *err);
void cv_phase_free(cv_phase *phase);

/* Adds up the gradients of the feed's next few batches, and updates the tensors once. `step` is counted from 1. All
 * ranks call it together. */
bool cv_phase_train(cv_phase *phase, cv_feed *feed, int64_t batches, double rate, int64_t step, cv_error *err);

void cv_phase_list_state(cv_phase *phase, cv_state *state);
bool cv_phase_restore(cv_phase *phase, const cv_safetensors *file, cv_error *err);

#endif
