/* The modulus and the angle, and the functions that are made from them. Each takes real and complex values, and has
 * the result that ops/map/formulas.h gives at 0 and on the negative axis. */
#ifndef CV_EXPORT_ONNX_OPS_POLAR_H
#define CV_EXPORT_ONNX_OPS_POLAR_H

#include "export/onnx/values.h"

cv_onnx_value cv_onnx_abs(cv_onnx_model *m, cv_onnx_value z);
cv_onnx_value cv_onnx_sign(cv_onnx_model *m, cv_onnx_value z);
cv_onnx_value cv_onnx_angle(cv_onnx_model *m, cv_onnx_value z);
cv_onnx_value cv_onnx_cardioid(cv_onnx_model *m, cv_onnx_value z);
/* Only of a complex value. */
cv_onnx_value cv_onnx_complex_sqrt(cv_onnx_model *m, cv_onnx_value z);

#endif
