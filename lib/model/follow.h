/* Keeping the rest of a sample in line with an augmented x. */
#ifndef CV_MODEL_FOLLOW_H
#define CV_MODEL_FOLLOW_H

#include "model/builder.h"

/* Gives the named inputs and y the change that this layer has made to x. A refusal is left in the graph. */
void cv_sample_follow(cv_sample *sample, const cv_layer *layer);

#endif
