/* The elementwise functions of ops/map/functions.h. */
#ifndef CV_EXPORT_ONNX_OPS_ELEMENTWISE_H
#define CV_EXPORT_ONNX_OPS_ELEMENTWISE_H

#include "ops/map/functions.h"

#include <stdbool.h>

/* Whether the function has a lowering, or is known to serve only gradients. */
bool cv_onnx_knows_function(cv_map_function function);

#endif
