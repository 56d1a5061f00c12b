/* Convolution and pooling. Batch norm uses what is here, to become a part of the convolution before it. */
#ifndef CV_EXPORT_ONNX_OPS_WINDOWS_H
#define CV_EXPORT_ONNX_OPS_WINDOWS_H

#include "export/onnx/lowering.h"

/* y = Re(x) * of_re + Im(x) * of_im + bias, in which each * is a real convolution for each part of the weight. A
 * complex weight W has of_re = W and of_im = i W. What a convolution lacks is zeros. */
typedef struct {
    cv_onnx_value of_re, of_im; /* in PyTorch's shapes */
    cv_onnx_value bias;
} cv_onnx_filter;

/* Both take a node of `conv`. */
cv_onnx_filter cv_onnx_filter_of(cv_onnx_translation *t, const cv_node *conv);
cv_onnx_value cv_onnx_convolve(cv_onnx_translation *t, const cv_node *conv, cv_onnx_filter filter);

#endif
