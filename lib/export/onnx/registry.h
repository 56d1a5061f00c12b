/* The lowerings of all ops, and the reasons why some have none. */
#ifndef CV_EXPORT_ONNX_REGISTRY_H
#define CV_EXPORT_ONNX_REGISTRY_H

#include "export/onnx/lowering.h"

/* The row for the op of this name; NULL if there is none. */
const cv_onnx_lowering *cv_onnx_find_lowering(const char *op);

#endif
