/* The one product behind direct convolutions, linear layers, matrix products and mixing, and all their gradients:
 *
 *     result[batch, row, column] = the sum over terms of left[batch, row, term] right[batch, term, column]
 *
 * None of the three need be a matrix in memory. Each index is a number with digits, and each digit has a step in each
 * operand. In a convolution, a row is (sample, z, y, x) and a term is (z, y, x, channel) of a tap. Both move along the
 * axes of the left factor, which is an image, and is 0 outside its edges. */
#ifndef CV_OPS_MATMUL_CUDA_PRODUCT_H
#define CV_OPS_MATMUL_CUDA_PRODUCT_H

#include "device/cuda/kernels/indices.h"
#include "device/cuda/launcher.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { CV_IMAGE_AXES = 3 };

/* In elements. */
typedef struct {
    int left, right, result;
} cv_steps;

typedef struct {
    cv_divisor size;
    cv_steps step;
    int shift; /* along its axis of the image */
} cv_digit;

/* From the fastest to the slowest, its digits are `inner`, the axes from the last to the first, and what is left. */
typedef struct {
    int count;
    bool is_for_each_row; /* of the slice: there are `count` for each */
    cv_digit inner, axes[CV_IMAGE_AXES];
    cv_steps outer;
} cv_product_index;

/* One with only its outer digit. */
cv_product_index cv_plain_index(int64_t count, bool is_for_each_row, int64_t left, int64_t right, int64_t result);

/* What an index, or a sum of them, comes to. */
typedef struct {
    cv_steps offset;
    int at[CV_IMAGE_AXES];
} cv_spot;

/* The real chains that make up a sum. */
typedef enum {
    CV_ONE_CHAIN,    /* of real numbers */
    CV_TWO_CHAINS,   /* one for each part, with two multiply-adds a term */
    CV_THREE_CHAINS, /* one for each plane of ops/conv/product_forms.h */
    CV_FOUR_CHAINS,  /* one for each product of two parts */
} cv_sum_form;

typedef struct {
    cv_place left, right, result;
    const float *bias; /* by batch and column, or NULL */

    cv_product_index batches, rows, columns, terms;
    cv_spot origin;
    int image_size[CV_IMAGE_AXES];

    cv_sum_form form;
    cv_chunking chunking;
    bool conjugates_left, conjugates_right;
    bool swaps_planes;     /* of three chains: each factor has the planes of the other side */
    bool joins_each_chunk; /* of four chains: they become a complex number after each chunk, and not at the end */
} cv_cuda_product;

#ifdef __cplusplus
}
#endif

#endif
