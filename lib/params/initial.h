/* The values that tensors start from. Each function fills one tensor of an allocated store. */
#ifndef CV_PARAMS_INITIAL_H
#define CV_PARAMS_INITIAL_H

#include "formats/formats.h"
#include "params/store.h"

/* By its rule. One that is to be read from a source or measured gets zeros. */
bool cv_store_draw(const cv_store *store, const cv_tensor *tensor, uint64_t seed, cv_error *err);

/* From a file's tensor that fits it. */
bool cv_store_load(const cv_store *store, const cv_tensor *tensor, const cv_stored_tensor *stored, cv_error *err);

/* One that is measured, from the cv_op_moments of a value of this dtype. */
bool cv_store_set_measured(const cv_store *store, const cv_tensor *tensor, cv_dtype dtype, const double *moments,
                           cv_error *err);

#endif
