/* A checkpoint's experiment, on new data. */
#ifndef CV_PREDICT_NEW_DATA_H
#define CV_PREDICT_NEW_DATA_H

#include "run/setup/experiment.h"

/* Its only split is `test`, which reads `input`. Each of the `words` is one of
 *
 *   a key of the spec   trainer.threads=2
 *   an option           key=iq, for the first input; NAME.key=iq, for a named one
 *   a further input     NAME=FILE */
cv_experiment *cv_predict_load(const char *checkpoint, const char *input, cv_overrides words, cv_error *err);

#endif
