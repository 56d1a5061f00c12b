/* Matrix products. Weights are shared, in PyTorch's shapes, and of the input's type. */
#ifndef CV_OPS_MATMUL_PRODUCTS_H
#define CV_OPS_MATMUL_PRODUCTS_H

#include "ir/op.h"

/* The attributes of three primitives, each C (m, n) = A (m, k) B (k, n) on dense matrices, perhaps stored transposed.
 *
 *   gemm     The samples of a slice extend m when C is CV_ROWS (B is then shared), and k when C is CV_PARTIAL (A is
 *            then transposed, and B is not). It is only ever one of the three products of a linear layer.
 *   mix      The same, but each element is a vector of `count` complex numbers, which are multiplied one by one.
 *   matmul   A sample holds `count` matrices B, and as many A unless one is shared by all. B is as stored, and A is as
 *            stored or its conjugate transpose. */
typedef struct {
    int64_t m, n, k;
    bool transpose_a, transpose_b, conjugate_a, conjugate_b;
    int64_t count;
} cv_gemm;

enum { CV_MATMUL_CHUNK = 256 }; /* the most terms in a chain */

extern const cv_op_def cv_gemm_op, cv_mix_op, cv_matmul_op;

/* x weight^T, on the last axis. */
cv_value cv_op_linear(cv_graph *g, cv_value x, cv_value weight);
/* For an adjoint: a slice's part of the gradient of that weight, from a row-major x and dy. */
cv_value cv_op_linear_weight_gradient(cv_graph *g, cv_value x, cv_value dy, cv_value weight);
/* y[o, ...] = the sum over i of x[i, ...] weight[i, o, ...], all complex */
cv_value cv_op_mix(cv_graph *g, cv_value x, cv_value weight);
/* (count, m, k) times (count, k, n) */
cv_value cv_op_matmul(cv_graph *g, cv_value a, cv_value b);
/* Multiplies each line along the axis by a shared matrix (out, in), which cannot be trained. */
cv_value cv_op_transform(cv_graph *g, cv_value x, int axis, cv_value matrix);

#endif
