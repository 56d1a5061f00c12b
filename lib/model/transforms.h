/* The lists of layers under `data`, which prepare a sample for the model and for the loss. */
#ifndef CV_MODEL_TRANSFORMS_H
#define CV_MODEL_TRANSFORMS_H

#include "model/builder.h"

/* Takes the builder's sample through `transforms`, `target_transforms` and, in training, `augment`. */
bool cv_transforms_record(cv_builder *b);

#endif
