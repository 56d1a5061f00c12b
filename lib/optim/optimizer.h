/* An optimiser at work on some of a store's tensors. */
#ifndef CV_OPTIM_OPTIMIZER_H
#define CV_OPTIM_OPTIMIZER_H

#include "optim/definition.h"
#include "params/state.h"

/* Some tensors, and the settings that they are updated with. */
typedef struct {
    const cv_yaml *match; /* a shell pattern for their names; NULL in group 0 */
    const cv_optimizer_settings *settings;
} cv_optimizer_group;

/* What a spec has chosen. Group 0 has the optimiser's own settings, and the tensors that no other group matches. */
typedef struct {
    const cv_optimizer_def *def;
    cv_optimizer_group groups[CV_MAX_GROUPS];
    int group_count;
} cv_optimizer_config;

bool cv_optimizer_group_matches(const cv_optimizer_group *group, const cv_tensor *tensor);

typedef struct cv_optimizer cv_optimizer;

/* `is_updated` goes by the store's tensors. `clip_limit` bounds the norm of their gradients, unless it is 0. It borrows
 * the store, which must have its gradients, and the settings. */
cv_optimizer *cv_optimizer_create(cv_optimizer_config config, const cv_store *store, const bool *is_updated,
                                  double clip_limit, cv_error *err);
void cv_optimizer_free(cv_optimizer *optimizer);

/* After each run of a program that has added to the gradients. The two outputs are the sum of the loss's terms and
 * its denominator: a step divides the gradients by the second, and stops if the first is not finite. */
void cv_optimizer_add_loss(cv_optimizer *optimizer, const cv_program *program, cv_value terms, cv_value denominator);

/* Clips the gradients, updates the weights and zeroes the gradients, all without waiting for the device. `step` is the
 * run's, counted from 1, and serves to report a failure. `rates` goes by group. */
void cv_optimizer_step(cv_optimizer *optimizer, const double *rates, int64_t step);

/* The first step that met a number that was not finite. It and all after it have left the weights alone, unless the
 * number was in the update itself. */
typedef struct {
    cv_step_failure failure;
    int64_t step;
    const cv_tensor *tensor; /* unless it was in the loss */
} cv_step_outcome;

/* Waits for the device. */
bool cv_optimizer_outcome(cv_optimizer *optimizer, cv_step_outcome *outcome, cv_error *err);

/* Of its steps since they were last set, as of the last cv_optimizer_outcome. */
cv_gradient_norms *cv_optimizer_norms(cv_optimizer *optimizer);
void cv_optimizer_set_norms(cv_optimizer *optimizer, cv_gradient_norms norms);

/* As PREFIX.step and PREFIX.TENSOR.SLOT. */
void cv_optimizer_list_state(cv_optimizer *optimizer, const char *prefix, cv_state *state);

/* It reserves a whole buffer for each slot, but touches only the parts of the tensors that it updates. */
int cv_optimizer_slot_count(const cv_optimizer *optimizer);
int64_t cv_optimizer_updated_floats(const cv_optimizer *optimizer);

#endif
