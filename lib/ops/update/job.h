/* An optimiser step, as a back end is given it. */
#ifndef CV_OPS_UPDATE_JOB_H
#define CV_OPS_UPDATE_JOB_H

#include <stdbool.h>
#include <stdint.h>

/* One optimiser step on one tensor; see update.h. */
typedef enum { CV_UPDATE_SGD, CV_UPDATE_ADAM, CV_UPDATE_RMSPROP } cv_update_rule;
enum { CV_MAX_SLOTS = 3 };
typedef struct {
    cv_update_rule rule;
    float divisor, clip;        /* the gradient is (sum / divisor) * clip */
    float weight_decay, shrink; /* added to the gradient, and multiplied into the weight */
    float rate;
    float keep, take, keep_square, take_square; /* running mean = keep * mean + take * new */
    float square_correction, eps;
    bool nesterov, amsgrad, shares_square, centered;
} cv_update;

/* A trained tensor's floats in the state, the gradients and each slot. */
typedef struct {
    int64_t offset, count; /* the count is even */
    bool is_complex;
    int64_t overflowed_at; /* the step whose update was not finite, or 0 */
} cv_span;

typedef enum { CV_STEP_FINE, CV_LOSS_NOT_FINITE, CV_GRADIENT_NOT_FINITE, CV_UPDATE_NOT_FINITE } cv_step_failure;
/* Kept on the device, so that a step needs no answer from it. After a failure, steps change nothing. */
typedef struct {
    double loss[2]; /* the sums of terms and of weights since the last step */
    float divisor, clip;
    cv_step_failure failure;
    int span; /* whose gradient is not finite */
    int64_t failed_step;
} cv_step_status;

/* All pointers are to the device's memory. Slots that the rule does not need are NULL. */
typedef struct {
    cv_update update; /* for complex weights, without the divisor and the clipping */
    double clip_limit;
    int64_t step, longest_span;
    float *weights, *gradients, *slots[CV_MAX_SLOTS];
    cv_span *spans;
    int span_count;
    cv_step_status *status;
} cv_step_job;

#endif
