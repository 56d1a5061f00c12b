/* Outputs that score classes. */
#ifndef CV_PREDICT_OUTPUT_SCORING_H
#define CV_PREDICT_OUTPUT_SCORING_H

#include "formats/writers/writer.h"
#include "run/setup/experiment.h"

typedef struct {
    int64_t count;  /* in an item; 0 if the items are no scores */
    bool is_binary; /* each is a choice of its own, and not one of a softmax */
} cv_scoring;

/* Whether the items of the plan are scores follows from the losses that the model was trained by. */
cv_scoring cv_scoring_of(const cv_experiment *e, const cv_array_plan *plan);

/* A lone binary score s chooses between class 0, by -s, and class 1. */
int64_t cv_scoring_classes(cv_scoring scoring);

int64_t cv_scoring_best(cv_scoring scoring, const float *item);

/* One for each class. */
void cv_scoring_probabilities(cv_scoring scoring, const float *item, double *probabilities);

#endif
