/* Primitives that join the passes around a complex batch norm. Nothing records them: the compiler puts them in.
 *
 *   activate (x, coefficients)                        map(affine(x))
 *   activate_grad (x, coefficients, dy)               map(affine(x), dy); a second output has its cross moments with x
 *   affine_pair (x, coefficients, x2, coefficients2)  affine(x) + affine(x2); the attributes are a cv_lines */
#ifndef CV_OPS_NORM_FUSED_H
#define CV_OPS_NORM_FUSED_H

#include "ops/lines.h"
#include "ops/map/map.h"

/* The maps that can be fused, each with its _GRAD: X(number, first, value, gradient). With d = first(z), they are
 * value(z, d) and gradient(d, g). */
#define CV_ACTIVATIONS(X)                                                                        \
    X(CV_MAP_CARDIOID, cv_formula_direction, cv_cardioid_along, cv_cardioid_grad_along)          \
    X(CV_MAP_RELU, cv_formula_identity, cv_formula_relu, cv_formula_relu_grad)                   \
    X(CV_MAP_LEAKY_RELU, cv_formula_identity, cv_formula_leaky_relu, cv_formula_leaky_relu_grad) \
    X(CV_MAP_GELU, cv_formula_identity, cv_formula_gelu, cv_formula_gelu_grad)

typedef struct {
    cv_lines lines;
    cv_map map;
} cv_activation;

extern const cv_op_def cv_activate_op, cv_activate_grad_op, cv_affine_pair_op;

#endif
