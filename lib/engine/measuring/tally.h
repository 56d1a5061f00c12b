/* What an objective has found so far in a pass over a split. It is the same on every rank. */
#ifndef CV_ENGINE_MEASURING_TALLY_H
#define CV_ENGINE_MEASURING_TALLY_H

#include "engine/pass.h"
#include "objective/results.h"
#include "params/state.h"

/* Start from zeros. */
typedef struct {
    cv_context *context;
    const cv_objective *objective; /* of the first variant */
    cv_observations observed;      /* its sums are a copy of the device's, as of the last cv_tally_fetch */

    double *device_sums;
    float *batch_values, *batch_groups; /* room for what is gathered from a batch */
    int64_t capacity;                   /* in samples */
    size_t host_bytes;
} cv_tally;

/* It borrows the context and the objective. Close it even if this fails. */
bool cv_tally_open(cv_tally *tally, cv_context *context, const cv_objective *objective, const cv_samples *samples,
                   cv_error *err);
void cv_tally_close(cv_tally *tally);
void cv_tally_reset(cv_tally *tally);

/* These take the objective as one variant has it. The first comes before its pass is run on the batch, and the second
 * after. All ranks call them together. */
bool cv_tally_prepare(cv_tally *tally, const cv_objective *objective, cv_pass *pass, const cv_batch *batch,
                      cv_error *err);
bool cv_tally_add(cv_tally *tally, const cv_objective *objective, cv_pass *pass, cv_error *err);
/* Waits for the device. */
bool cv_tally_fetch(cv_tally *tally, cv_error *err);

/* As of the last fetch: the totals of what is minimised, by CV_TERMS and CV_DENOMINATOR. */
const double *cv_tally_loss_sums(const cv_tally *tally);
/* The config's columns, from a tally for each of its phases. The count of samples is the last one's. */
bool cv_tally_columns(const cv_config *config, const cv_tally *const *tallies, cv_results *results, cv_error *err);

/* As PREFIX.samples, PREFIX.sums.GROUP and so on, as of the last fetch. */
void cv_tally_list_state(cv_tally *tally, const char *prefix, cv_state *state);
bool cv_tally_restore(cv_tally *tally, const char *prefix, const cv_safetensors *file, cv_error *err);

#endif
