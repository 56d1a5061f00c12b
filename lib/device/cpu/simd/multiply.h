/* Real matrix products, for every kernel whose factors are packed. Each element of the result is one chain of fused
 * multiply-adds, in the order of the terms, so no size of block or vector shows in its bits. */
#ifndef CV_DEVICE_CPU_SIMD_MULTIPLY_H
#define CV_DEVICE_CPU_SIMD_MULTIPLY_H

#include "device/cpu/kernel.h"
#include "device/cpu/simd/block.h"

typedef enum {
    CV_OVERWRITE, /* the chain starts from zero */
    CV_CONTINUE,  /* it starts from what is in the result */
    CV_ADD,       /* it starts from zero, and is then added to the result */
} cv_chain_mode;

/* result (rows, columns) = left (rows, depth) right (depth, columns), for each of `planes` such products. The columns
 * are read and written in whole vectors. Strides are in floats. */
typedef struct {
    int64_t rows, columns;
    cv_block_walk walk;
    int64_t result_row, result_vector;
    cv_chain_mode mode;
    const float *bias; /* added to each row last of all; or NULL */

    int64_t planes; /* 0 counts as 1 */
    int64_t left_plane, right_plane, result_plane;
    cv_prefetch_queue *prefetch; /* or NULL */
} cv_product;

void CV_FOR_ISA(cv_multiply)(const cv_product *product, const float *left, const float *right, float *result);

#endif
