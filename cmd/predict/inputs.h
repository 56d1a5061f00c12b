/* Joins the files that `predict` is given to the inputs that the model was trained on. A model is recorded whole, so an
 * input with no file still needs a type, and the checkpoint has that. */
#ifndef CV_PREDICT_INPUTS_H
#define CV_PREDICT_INPUTS_H

#include "engine/network.h"
#include "run/setup/feed.h"

enum { CV_NOT_GIVEN = -1 };

typedef struct {
    cv_samples samples;             /* to record the network for */
    int source_of[CV_MAX_SOURCES];  /* by its parts: the one of the new split, or CV_NOT_GIVEN */
    int added_axes[CV_MAX_SOURCES]; /* likewise: of length 1, in front of the split's shape */
} cv_predict_inputs;

/* For all the samples of a split, in their order. */
bool cv_predict_feed_describe(cv_split_feed *feed, cv_experiment *e, cv_split_id split, cv_error *err);

/* `given` are the new split's samples. Unless the experiment has `input_types`, they are taken as they are. A generated
 * split only counts samples, and gives no input. */
bool cv_predict_inputs_arrange(cv_predict_inputs *inputs, cv_experiment *e, const cv_samples *given, cv_error *err);

/* Refuses an output that reads an input which is not given. */
bool cv_predict_inputs_check(const cv_predict_inputs *inputs, const cv_network *network, cv_value output,
                             cv_error *err);

/* A batch of the new split, as the network takes it. It borrows the values. */
cv_batch cv_predict_inputs_batch(const cv_predict_inputs *inputs, const cv_batch *given);

#endif
