/* What the layer `constant` holds: the array in its file, or in the checkpoint that the experiment came from. */
#ifndef CV_RUN_SETUP_CONSTANTS_H
#define CV_RUN_SETUP_CONSTANTS_H

#include "run/setup/experiment.h"

/* For recording a network. It borrows the experiment. */
cv_constants cv_experiment_constants(cv_experiment *e);

/* Reads a tensor's source into an allocated store. */
bool cv_constant_read(const cv_store *store, const cv_tensor *tensor, cv_error *err);

#endif
