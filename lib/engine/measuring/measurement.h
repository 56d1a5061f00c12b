/* Measuring the data for the tensors that start from it, as those of `normalize` do under `auto`. */
#ifndef CV_ENGINE_MEASURING_MEASUREMENT_H
#define CV_ENGINE_MEASURING_MEASUREMENT_H

#include "engine/variants.h"

/* The moments of one value of the model, over some batches. Start from zeros. */
typedef struct {
    cv_variants variants;
    const cv_tensor *tensor;
    double *sums, *of_batch;
} cv_measurement;

/* Of the value that `tensor` is measured on. Close it even if this fails. All ranks call this and the next together. */
bool cv_measurement_open(cv_measurement *measurement, cv_context *context, const cv_samples *samples,
                         const cv_tensor *tensor, cv_error *err);
bool cv_measurement_add(cv_measurement *measurement, const cv_batch *batch, cv_error *err);
void cv_measurement_close(cv_measurement *measurement);

/* Whether a tensor is measured on that same value. If so, the second sets it from the batches so far. */
bool cv_measurement_serves(const cv_measurement *measurement, const cv_tensor *tensor);
bool cv_measurement_set(const cv_measurement *measurement, const cv_tensor *tensor, cv_error *err);

#endif
