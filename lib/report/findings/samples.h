/* Samples that have been through a model, with the values that a report shows. */
#ifndef CV_REPORT_FINDINGS_SAMPLES_H
#define CV_REPORT_FINDINGS_SAMPLES_H

#include "base/memory.h"
#include "report/findings/values.h"

typedef enum {
    CV_ROLE_INPUT,
    CV_ROLE_OUTPUT,
    CV_ROLE_TARGET,
    CV_ROLE_ERROR,        /* output - target */
    CV_ROLE_MODEL_OUTPUT, /* only where the output that is compared is an expression */
    CV_ROLE_CLASSES,      /* that are predicted */
    CV_ROLE_LABELS,
    CV_ROLE_COUNT,
} cv_role;

typedef struct {
    cv_values of[CV_ROLE_COUNT];
    int group; /* 0 if the split has none */
} cv_shown_sample;

/* Copies of a split's first samples. Start from zeros, and free the arena. */
typedef struct {
    cv_shown_sample *items;
    int count;
    int64_t floats;
    cv_arena arena;
} cv_kept_samples;

/* Adds a copy, which also has the error if the sample has a target. */
bool cv_samples_keep(cv_kept_samples *kept, const cv_shown_sample *sample, cv_error *err);

/* Whether there are as many as a report shows of their form. */
bool cv_samples_are_enough(const cv_kept_samples *kept, bool are_generated);

/* Of the output, or of a classifier's classes. */
cv_form cv_sample_form(const cv_shown_sample *sample);

/* Multiplies the floats of an output by the gain that brings it nearest to its target. */
void cv_sample_fit_gain(const cv_shown_sample *sample, float *output);

#endif
