/* Real and complex values in an ONNX model, and what the lowerings do with them.
 *
 * A value is one tensor of floats for each part. In front of a sample's axes it has an axis of rows, so the sample's
 * axis i is the tensor's axis i + 1. Shapes here are those of one row, and axes are those of the tensor. */
#ifndef CV_EXPORT_ONNX_VALUES_H
#define CV_EXPORT_ONNX_VALUES_H

#include "export/onnx/model.h"

typedef struct {
    cv_onnx_tensor *re;
    cv_onnx_tensor *im; /* NULL if it is real */
    bool is_promoted;   /* `im` is known to be zeros, which a product can skip */
} cv_onnx_value;

/* A row as (outer, length, inner), around one of its axes. */
typedef struct {
    int64_t outer, length, inner;
} cv_onnx_lines;

cv_onnx_lines cv_onnx_lines_along(cv_shape shape, int sample_axis);
cv_shape cv_onnx_shape_of_lines(cv_onnx_lines lines);

/* `rows`, and then the lengths of the shape. */
cv_onnx_list cv_onnx_lengths(int64_t rows, cv_shape shape);

/* A constant from floats in which the parts alternate. It copies them. */
cv_onnx_value cv_onnx_constant_value(cv_onnx_model *m, cv_onnx_list lengths, bool is_complex, const float *numbers);

/* Each part by itself */

/* Adds the node for each part, with that as its first input. */
cv_onnx_value cv_onnx_on_parts(cv_onnx_model *m, cv_onnx_value x, cv_onnx_node node);
/* The operator on each part of `a` and the same part of `b`. A real `b` serves both. */
cv_onnx_value cv_onnx_combine(cv_onnx_model *m, const char *op, cv_onnx_value a, cv_onnx_value b);
cv_onnx_value cv_onnx_times(cv_onnx_model *m, cv_onnx_value x, double factor);

/* Shapes */

/* To these lengths, of which the first may be 0 to keep the rows, or -1 for as many as it takes. */
cv_onnx_value cv_onnx_regroup(cv_onnx_model *m, cv_onnx_value x, cv_onnx_list lengths);
/* It keeps the rows. */
cv_onnx_value cv_onnx_reshape(cv_onnx_model *m, cv_onnx_value x, cv_shape shape);
cv_onnx_value cv_onnx_transpose(cv_onnx_model *m, cv_onnx_value x, cv_onnx_list order);
/* Python's x[start:end:step] along the axis. */
cv_onnx_value cv_onnx_slice(cv_onnx_model *m, cv_onnx_value x, int axis, int64_t start, int64_t end, int64_t step);
cv_onnx_value cv_onnx_gather(cv_onnx_model *m, cv_onnx_value x, int axis, cv_onnx_tensor *indices);
cv_onnx_value cv_onnx_concat(cv_onnx_model *m, cv_onnx_value a, cv_onnx_value b, int axis);
/* Adds zeros to both ends of each line. The result has the three axes of lines. */
cv_onnx_value cv_onnx_pad(cv_onnx_model *m, cv_onnx_value x, cv_onnx_lines lines, int64_t before, int64_t after);

/* Between a complex value whose tensors have `rank` axes, and a real one with a further last axis of 2. */
cv_onnx_value cv_onnx_join_parts(cv_onnx_model *m, cv_onnx_value z, int rank);
cv_onnx_value cv_onnx_split_parts(cv_onnx_model *m, cv_onnx_value pairs, int rank);

/* Complex arithmetic */

cv_onnx_value cv_onnx_conj(cv_onnx_model *m, cv_onnx_value z);
cv_onnx_value cv_onnx_times_i(cv_onnx_model *m, cv_onnx_value z);
/* By an operator that is linear in each operand: Mul or MatMul. Either value may be real. */
cv_onnx_value cv_onnx_product(cv_onnx_model *m, const char *op, cv_onnx_value a, cv_onnx_value b);
/* A promoted value as the real one that it was. */
cv_onnx_value cv_onnx_demote(cv_onnx_value x);
/* Multiplies each line by a matrix (out, length), which has no axis of rows. The result has the three axes of lines. */
cv_onnx_value cv_onnx_transform(cv_onnx_model *m, cv_onnx_value x, cv_onnx_lines lines, cv_onnx_value matrix,
                                int64_t out);

#endif
