/* How a product is shared among blocks and threads. None of it moves a bit, so it may follow the GPU and the number of
 * slices. */
#ifndef CV_OPS_MATMUL_CUDA_TILING_H
#define CV_OPS_MATMUL_CUDA_TILING_H

#include "ops/matmul/cuda/product.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A block has a square of threads, and each keeps a few rows and columns of results in registers. Where that square
 * would be mostly empty, the product is *thin*, and a thread has one result of any batch. */
enum { CV_TILE_SIDE = 16, CV_TALL_ROWS = 4, CV_WIDE_REAL_COLUMNS = 4, CV_WIDE_COMPLEX_COLUMNS = 2 };
typedef enum { CV_THIN_TILE, CV_SMALL_TILE, CV_TALL_TILE, CV_WIDE_TILE } cv_tile_kind;

/* How a factor is fetched to shared memory. */
typedef struct {
    bool is_along_terms; /* neighbouring threads take neighbouring terms, and not rows or columns */
    bool is_by_16_bytes;
} cv_fetching;

typedef struct {
    cv_tile_kind kind;
    int tiles;           /* of a full slice */
    int chunks;          /* likewise */
    int splits;          /* blocks for each tile: 1, or one for each chunk */
    size_t split_floats; /* that a block then leaves in the scratch */
    cv_fetching left, right;
} cv_tiling;

cv_tiling cv_tiling_of(const cv_cuda_call *call, const cv_cuda_product *product);

/* Raises the call's scratch and counters to what the product needs. Its places may be unknown. */
void cv_cuda_plan_product(cv_cuda_call *call, const cv_cuda_product *product);

#ifdef __cplusplus
}
#endif

#endif
