/* Measuring a model: its losses and metrics over some batches, with nothing changed. */
#ifndef CV_ENGINE_MEASURING_EVALUATION_H
#define CV_ENGINE_MEASURING_EVALUATION_H

#include "engine/measuring/tally.h"
#include "engine/variants.h"

/* Nothing is assigned in evaluation, so one network and one pass serve all the phases. */
typedef struct {
    const cv_config *config;
    cv_variants variants;
    cv_tally tallies[CV_MAX_PHASES];
} cv_evaluation;

/* All ranks call this, cv_evaluation_begin and cv_evaluation_add together. It borrows the context. */
cv_evaluation *cv_evaluation_create(cv_context *context, const cv_samples *samples, cv_error *err);
void cv_evaluation_free(cv_evaluation *evaluation);

/* Starts afresh, puts the feed at its first batch, and gives how many there are. */
bool cv_evaluation_begin(cv_evaluation *evaluation, cv_feed *feed, int64_t *batches, cv_error *err);
bool cv_evaluation_add(cv_evaluation *evaluation, const cv_batch *batch, cv_error *err);

/* The last phase's, for the caller to fetch and read. */
cv_tally *cv_evaluation_main_tally(cv_evaluation *evaluation);
/* Waits for the device, and gives the config's columns. */
bool cv_evaluation_results(cv_evaluation *evaluation, cv_results *results, cv_error *err);

#endif
