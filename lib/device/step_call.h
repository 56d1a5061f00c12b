/* An optimiser step, as a back end is given it. */
#ifndef CV_DEVICE_STEP_CALL_H
#define CV_DEVICE_STEP_CALL_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CV_MAX_SLOTS = 3,         /* numbers that an optimiser remembers for each weight */
    CV_MAX_COEFFICIENTS = 16, /* numbers that the host works out for each step */
    CV_MAX_GROUPS = 16,       /* of tensors with their own settings, counting the optimiser's own */
};

/* A trained tensor's floats in the weights, the gradients and each slot. */
typedef struct {
    int64_t offset, count; /* the count is even */
    bool is_complex;
    int group;
    int64_t overflowed_at; /* the step whose update was not finite, or 0 */
} cv_span;

typedef enum {
    CV_STEP_FINE,
    CV_LOSS_NOT_FINITE,
    CV_GRADIENT_NOT_FINITE,
    CV_UPDATE_NOT_FINITE,
} cv_step_failure;

/* The 2-norms of some steps' whole gradients, before clipping. */
typedef struct {
    double sum;
    int64_t steps;
} cv_gradient_norms;

/* Kept on the device, so that a step needs no answer from it. After a failure, steps change nothing. */
typedef struct {
    double loss_sum, denominator; /* since the last step; the loss is their ratio */
    float divisor, clip;          /* the gradient is (its sum / divisor) * clip */
    cv_step_failure failure;
    int span; /* whose gradient is not finite */
    int64_t failed_step;
    cv_gradient_norms norms; /* since the host last set them */
} cv_step_status;

/* What the spans of one group share. */
typedef struct {
    float coefficients[CV_MAX_COEFFICIENTS];
    int slot_count;
} cv_step_group;

/* All pointers are to the device's memory. */
typedef struct {
    int rule;              /* its place among the back end's update rules */
    const char *optimizer; /* the name, for errors; the one pointer that is to the host's memory */
    cv_step_group groups[CV_MAX_GROUPS];
    double clip_limit; /* of the whole gradient's norm; 0 for none */
    int64_t step;

    float *weights, *gradients;
    float *slots[CV_MAX_SLOTS];
    int slot_count; /* the most of any group */

    cv_span *spans;
    int span_count;
    int64_t longest_span;
    cv_step_status *status;
} cv_step_call;

#endif
