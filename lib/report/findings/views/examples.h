/* An example of each class, for a classifier of signals. */
#ifndef CV_REPORT_FINDINGS_VIEWS_EXAMPLES_H
#define CV_REPORT_FINDINGS_VIEWS_EXAMPLES_H

#include "report/findings/shown.h"

/* Of the first classes. */
enum { CV_MOST_EXAMPLES = 24 };

typedef struct {
    cv_values input;
    float *floats; /* the input's own */
    bool is_recognised;
    int group;
} cv_class_example;

/* Start from zeros. */
typedef struct {
    cv_class_example of[CV_MOST_EXAMPLES];
} cv_class_examples;

/* Copies the sample's input if it is the best of its class so far. One that the model recognises is better, and then
 * one of a later group, since groups are often signal-to-noise ratios. */
bool cv_examples_consider(cv_class_examples *examples, const cv_shown_sample *sample, const cv_shown *shown,
                          cv_error *err);
void cv_examples_free(cv_class_examples *examples);

/* Adds nothing if there are none. */
bool cv_view_examples(json_t *findings, const cv_class_examples *examples, const cv_shown *shown, cv_error *err);

#endif
