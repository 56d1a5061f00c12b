/* Which tensors a phase trains. */
#ifndef CV_ENGINE_TRAINED_H
#define CV_ENGINE_TRAINED_H

#include "config/config.h"
#include "params/store.h"

/* By the graph's tensors: whether each is of what the phase trains. With `only_trainable`, a running statistic or a
 * frozen tensor is not. */
bool *cv_phase_choose_tensors(const cv_phase_config *phase, const cv_store *store, const cv_graph *g,
                              bool only_trainable, cv_arena *arena, cv_error *err);

/* The first trainable tensor that no phase trains, or NULL. */
const cv_tensor *cv_phases_find_neglected(const cv_config *config, const cv_store *store);

/* Refuses a name in a phase's `train`, or a pattern of an optimiser's group, that matches no parameter. The store must
 * have the tensors of all the phases. */
bool cv_phases_check_names(const cv_config *config, const cv_store *store, cv_error *err);

#endif
