/* The layers that the rows of CV_LAYER_FUNCTIONS stand for. */
#ifndef CV_LAYERS_ELEMENTWISE_H
#define CV_LAYERS_ELEMENTWISE_H

#include "layers/layer.h"

/* By the function's number. Only the entries of that list are filled in. */
extern const cv_layer_def cv_function_layers[CV_MAP_COUNT];

#endif
