/* A checkpoint's experiment, on new data. */
#ifndef CV_PREDICT_NEW_DATA_H
#define CV_PREDICT_NEW_DATA_H

#include "run/setup/experiment.h"

/* What the command line says of the data. Each of the `words` is one of
 *
 *   a key of the spec   trainer.threads=2
 *   an option           key=iq, for the first input; NAME.key=iq, for a named one
 *   a further file      NAME=FILE, for a named input or entry */
typedef struct {
    const char *input; /* the first input's file, - for a stream, or NULL */
    int64_t samples;   /* if there are no files; otherwise 0 */
    cv_overrides words;
    bool may_differ_in_shape; /* whatever the spec says */
} cv_new_data;

/* Its only split is `test`, which has those files, or is generated and has so many samples. */
cv_experiment *cv_predict_load(const char *checkpoint, const cv_new_data *data, cv_error *err);

/* Adds to an error in the new data that the option which it speaks of is from training, if it is. */
void cv_predict_blame_training(const cv_experiment *e, cv_overrides words, cv_error *err);

#endif
