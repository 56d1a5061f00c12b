/* What a lowering is, and what it is given. A lowering adds the ONNX nodes that do the work of one logical node.
 *
 * A value that is the same for all samples has just one row, which operators such as Add and MatMul repeat by
 * themselves. Any other has a row for each sample, or within a `map`, for each entry of each sample. */
#ifndef CV_EXPORT_ONNX_LOWERING_H
#define CV_EXPORT_ONNX_LOWERING_H

#include "export/onnx/values.h"
#include "ir/graph.h"

/* The scan that is being lowered. Scans are never nested. */
typedef struct {
    cv_onnx_graph *body;
    cv_onnx_tensor *goes_on; /* the body's second input */
    cv_onnx_value state;     /* its further inputs, once they are added */
} cv_onnx_scan;

/* From a logical graph to a model. The lists go by the id of a logical value. */
typedef struct {
    cv_onnx_model *model;
    const void *const *numbers; /* of the folded values, as a program has them */
    cv_onnx_value *values;      /* zeros until it is lowered, or if it is folded, until it is first read */
    bool *has_all_rows;
    cv_onnx_tensor *batch_size; /* a list of one number */
    cv_onnx_scan scan;
} cv_onnx_translation;

typedef struct {
    const char *op; /* the name of a cv_op_def */

    /* Returns the node's first result. That has all rows if any input has, unless the lowering says otherwise. */
    cv_onnx_value (*lower)(cv_onnx_translation *t, const cv_node *node);
    /* In place of that: why there is none. It follows "ONNX cannot hold this, because". */
    const char *refusal;
} cv_onnx_lowering;

/* What stands for a logical value. */
cv_onnx_value cv_onnx_operand(cv_onnx_translation *t, cv_value x);
/* The same with all its rows, even if they are equal. */
cv_onnx_value cv_onnx_operand_in_rows(cv_onnx_translation *t, cv_value x);
/* The same with as many rows as `result` has. */
cv_onnx_value cv_onnx_operand_for(cv_onnx_translation *t, cv_value x, cv_value result);
/* A shared value without its axis of rows. It must have an axis of its own. */
cv_onnx_value cv_onnx_weight(cv_onnx_translation *t, cv_value x);

/* With axes of length 1 in front of its own, so that the value broadcasts against one of shape `to`. */
cv_onnx_value cv_onnx_align(cv_onnx_model *m, cv_onnx_value x, cv_shape from, cv_shape to);
/* The same, and repeated to that shape. */
cv_onnx_value cv_onnx_broadcast(cv_onnx_model *m, cv_onnx_value x, cv_shape from, cv_shape to);

void cv_onnx_give_all_rows(cv_onnx_translation *t, cv_value result);
/* The node that made x, if it is of this op; otherwise NULL. */
const cv_node *cv_onnx_maker(cv_value x, const char *op);

/* Fails the model, with a reason like that of a row. Returns a stand-in. */
cv_onnx_value cv_onnx_refuse(cv_onnx_translation *t, const char *reason);

#endif
