/* The innermost loop of every matrix product: a block of results held in registers. */
#ifndef CV_BLOCK_H
#define CV_BLOCK_H

#include "device/cpu/kernels/simd.h"

enum { CV_BLOCK_ROWS = 6, CV_BLOCK_VECTORS = 2 };

typedef struct {
    cv_vec at[CV_BLOCK_ROWS][CV_BLOCK_VECTORS];
} cv_block;

/* Strides in floats: of the left factor from row to row, of the right one from vector to vector, and of each from
 * one term of the sum to the next. */
typedef struct {
    int64_t depth, left_row, left_step, right_vector, right_step;
} cv_block_walk;

/* The instruction is spelled out because compilers otherwise move the sums between registers, and then spill them. */
CV_INLINE cv_vec cv_accumulate(cv_vec sum, cv_vec a, cv_vec b)
{
#ifdef __FMA__
    __asm__("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else
    return cv_fma(a, b, sum);
#endif
}

/* For a factor that is used once. AVX-512 broadcasts it within the instruction, and only then keeps up. */
CV_INLINE cv_vec cv_accumulate_scalar(cv_vec sum, const float *a, cv_vec b)
{
#ifdef __AVX512F__
    __asm__("vfmadd231ps %2%{1to16%}, %1, %0" : "+v"(sum) : "v"(b), "m"(*a));
    return sum;
#else
    return cv_accumulate(sum, cv_splat(*a), b);
#endif
}

CV_INLINE void cv_block_add_term(cv_block *sum, int rows, int vectors, const float *left, const float *right,
                                 const cv_block_walk *walk)
{
    cv_vec b[CV_BLOCK_VECTORS];
    CV_UNROLL
    for (int v = 0; v < vectors; v++)
        b[v] = cv_load(right + v * walk->right_vector);
    CV_UNROLL
    for (int r = 0; r < rows; r++) {
        if (vectors == 1) {
            sum->at[r][0] = cv_accumulate_scalar(sum->at[r][0], left + r * walk->left_row, b[0]);
            continue;
        }
        cv_vec a = cv_splat(left[r * walk->left_row]);
        CV_UNROLL
        for (int v = 0; v < vectors; v++)
            sum->at[r][v] = cv_accumulate(sum->at[r][v], a, b[v]);
    }
}

/* sum += left right, term by term in order. `rows` and `vectors` must be constants. */
CV_INLINE void cv_block_multiply(cv_block *sum, int rows, int vectors, const float *left, const float *right,
                                 const cv_block_walk *walk)
{
    for (int64_t k = walk->depth; k > 0; k--, left += walk->left_step, right += walk->right_step)
        cv_block_add_term(sum, rows, vectors, left, right, walk);
}

/* `row` and `vector` are strides in floats. */
CV_INLINE void cv_block_store(const cv_block *block, int height, int vectors, float *to, int64_t row, int64_t vector,
                              bool adds)
{
    CV_UNROLL
    for (int r = 0; r < height; r++) {
        CV_UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            float *at = to + r * row + v * vector;
            cv_vec value = block->at[r][v];
            if (adds)
                value += cv_load(at);
            cv_store(at, value);
        }
    }
}

/* Rows are cut into blocks of nearly equal height, since a block of one or two rows waits on its own results. */
CV_INLINE int cv_block_height(int64_t rows_left)
{
    return (int)cv_ceil_div(rows_left, cv_ceil_div(rows_left, CV_BLOCK_ROWS));
}

/* Calls `function(height, ...)` with the height as a constant. */
#define CV_WITH_HEIGHT(height, function, ...) \
    switch (height) {                         \
    case 1:                                   \
        function(1, __VA_ARGS__);             \
        break;                                \
    case 2:                                   \
        function(2, __VA_ARGS__);             \
        break;                                \
    case 3:                                   \
        function(3, __VA_ARGS__);             \
        break;                                \
    case 4:                                   \
        function(4, __VA_ARGS__);             \
        break;                                \
    case 5:                                   \
        function(5, __VA_ARGS__);             \
        break;                                \
    default:                                  \
        function(6, __VA_ARGS__);             \
        break;                                \
    }

#endif
