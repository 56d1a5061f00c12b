/* A split of an experiment's data, as a session takes it. */
#ifndef CV_RUN_SETUP_FEED_H
#define CV_RUN_SETUP_FEED_H

#include "engine/context.h"
#include "run/setup/experiment.h"

#include <inttypes.h>

/* For printf, with the epoch's number. */
#define CV_NO_FULL_BATCH \
    "drop_last leaves epoch %" PRId64 " with no batch; lower data.batch_size, or under by_file give every lane a file"

/* Start from zeros. */
typedef struct {
    cv_feed base;
    cv_split *split;
    cv_sampling sampling;
    cv_samples samples;

    /* Once it is started: */
    cv_context *context;
    cv_loader *loader;
    size_t host_bytes;
    double seconds; /* spent waiting for batches */
} cv_split_feed;

/* Fills in the first half, which is enough to record a network. The split must be open. */
bool cv_split_feed_describe(cv_split_feed *feed, cv_experiment *e, cv_split_id split, cv_mode mode, cv_error *err);

/* Its `samples` are those of the largest signature. These are of any. */
cv_samples cv_split_feed_samples(const cv_split_feed *feed, int signature);

/* Tells the split which labels the objective can take, so that it checks each as it is read. */
void cv_split_feed_expect_labels(const cv_split_feed *feed, const cv_config *config, const cv_objective *objective);

/* Makes it read the context's slices, by its `sampling` as that now is. */
bool cv_split_feed_start(cv_split_feed *feed, cv_context *context, cv_error *err);
void cv_split_feed_stop(cv_split_feed *feed);

#endif
