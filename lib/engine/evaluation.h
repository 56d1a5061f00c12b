/* Measuring a model: its losses and metrics over some batches, with nothing changed. */
#ifndef CV_ENGINE_EVALUATION_H
#define CV_ENGINE_EVALUATION_H

#include "engine/tally.h"

/* Its tally is reset, fetched and read by the caller. */
typedef struct {
    cv_network *network;
    cv_objective objective;
    cv_pass pass;
    cv_tally tally;
} cv_evaluation;

/* All ranks call this and cv_evaluation_add together. It borrows the context. */
cv_evaluation *cv_evaluation_create(cv_context *context, const cv_samples *samples, cv_error *err);
void cv_evaluation_free(cv_evaluation *evaluation);

bool cv_evaluation_add(cv_evaluation *evaluation, const cv_batch *batch, cv_error *err);

#endif
