/* Which values of a logical graph an output needs, and the numbers of those that depend only on the model's tensors. */
#ifndef CV_EXPORT_ONNX_FOLDING_H
#define CV_EXPORT_ONNX_FOLDING_H

#include "engine/context.h"

/* Both lists go by the id of a value. Start from zeros. */
typedef struct {
    bool *is_needed;      /* but not if only folded values are made from it */
    const void **numbers; /* of a needed value that is folded, for one sample; otherwise NULL */
    cv_arena arena;
} cv_onnx_folding;

/* Runs a program on the context's back end. Close the folding even if this fails. */
bool cv_onnx_fold(cv_onnx_folding *folding, cv_context *context, const cv_network *network, cv_value output,
                  cv_error *err);
void cv_onnx_folding_close(cv_onnx_folding *folding);

#endif
