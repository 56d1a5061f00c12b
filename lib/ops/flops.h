/* For counting floating-point operations. */
#ifndef CV_OPS_FLOPS_H
#define CV_OPS_FLOPS_H

#include "ir/op.h"

/* The real numbers in one sample of a node's result. */
static inline double cv_result_numbers(const cv_node *node)
{
    return (double)cv_shape_count(node->out[0]->shape) * cv_dtype_parts(node->out[0]->dtype);
}

/* A real multiply-add is 2 operations, and a complex one 8. */
static inline double cv_multiply_add_flops(cv_dtype dtype)
{
    return dtype == CV_C64 ? 8 : 2;
}

/* Of a node that makes each element of its result from this many products. */
static inline double cv_product_flops(const cv_node *node, int64_t terms)
{
    cv_value result = node->out[0];
    return cv_multiply_add_flops(result->dtype) * (double)cv_shape_count(result->shape) * (double)terms;
}

#endif
