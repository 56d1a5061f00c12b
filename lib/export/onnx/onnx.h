/* An evaluating network as an ONNX file. Each file of this folder uses only those above it:
 *
 *   model       ONNX's tensors, nodes and graphs, while they are built
 *   file        the model as a message of Protocol Buffers
 *   folding     computing what depends only on the model's tensors
 *   values      real and complex values, as one tensor for each part
 *   lowering    what a lowering is given
 *   ops/        a file of lowerings for each family of ops
 *   registry    finding an op's lowering */
#ifndef CV_EXPORT_ONNX_ONNX_H
#define CV_EXPORT_ONNX_ONNX_H

#include "engine/context.h"

#include <jansson.h>

typedef struct {
    cv_context *context; /* of one rank, with its store filled */
    const cv_network *network;
    cv_value output;
    const json_t *classes; /* a list of their names, or NULL */
} cv_onnx_source;

/* The same source gives the same bytes. */
bool cv_export_onnx(const cv_onnx_source *source, const char *path, cv_error *err);

#endif
