/* Saying where a step met a number that is not finite. */
#ifndef CV_ENGINE_DIVERGENCE_H
#define CV_ENGINE_DIVERGENCE_H

#include "engine/phase.h"

/* The batches of the step that failed. The feed is at the first of them. */
typedef struct {
    cv_feed *feed;
    int64_t count;
} cv_failed_batches;

/* Sets `err` to the cause. If that is the loss, it runs the batches again to find the layer, and leaves the feed
 * anywhere. All ranks call it together. */
void cv_divergence_explain(const cv_phase *phase, const cv_step_outcome *outcome, cv_failed_batches batches,
                           cv_error *err);

#endif
