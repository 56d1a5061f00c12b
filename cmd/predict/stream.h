/* `predict --input -`, which runs in the user's own process, on the CPU. */
#ifndef CV_PREDICT_STREAM_H
#define CV_PREDICT_STREAM_H

#include "predict/output/destination.h"

/* The experiment is from cv_predict_load, and the destination is of its test split, which this describes. Returns the
 * predictions' outcome. */
json_t *cv_predict_stream(cv_experiment *e, const cv_destination *destination, cv_error *err);

#endif
