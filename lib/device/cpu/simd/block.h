/* The microkernel of every matrix product: a block of results that stays in registers while its sums are taken.
 *
 * Each term k of the sum is an outer product: a column of the left factor, broadcast one float at a time, times a row
 * of the right factor, loaded as vectors.
 *
 *     sum[r][v] += left[r, k] * right[k, v]      r < height <= CV_BLOCK_ROWS,  v < vectors <= CV_BLOCK_VECTORS
 *
 * The sums, a row of vectors and a broadcast float must fit the registers: 16 of AVX2, or 32 of the others. `height`
 * and `vectors` must be constants where these functions are inlined, so that the loops over them unroll and the sums
 * need no memory. */
#ifndef CV_DEVICE_CPU_SIMD_BLOCK_H
#define CV_DEVICE_CPU_SIMD_BLOCK_H

#include "device/cpu/simd/simd.h"

#if CV_LANES == 8
#define CV_BLOCK_ROWS 6
#define CV_BLOCK_VECTORS 2
#define CV_BLOCK_HEIGHTS(X, ...) \
    X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__) X(5, __VA_ARGS__) X(6, __VA_ARGS__)
#else
#define CV_BLOCK_ROWS 8
#define CV_BLOCK_VECTORS 3
#define CV_BLOCK_HEIGHTS(X, ...) \
    X(1, __VA_ARGS__)            \
    X(2, __VA_ARGS__)            \
    X(3, __VA_ARGS__) X(4, __VA_ARGS__) X(5, __VA_ARGS__) X(6, __VA_ARGS__) X(7, __VA_ARGS__) X(8, __VA_ARGS__)
#endif

typedef struct {
    cv_vec at[CV_BLOCK_ROWS][CV_BLOCK_VECTORS];
} cv_block;

/* How a block goes through its two factors. Strides are in floats. */
typedef struct {
    int64_t depth;        /* terms in the sum */
    int64_t left_row;     /* from one row of the left factor to the next */
    int64_t left_term;    /* from one term of the sum to the next */
    int64_t right_vector; /* from one vector of the right factor to the next */
    int64_t right_term;
} cv_block_walk;

/* sum + a b. The instruction is spelled out because compilers otherwise move the sums between registers, and then
 * spill them. */
CV_INLINE cv_vec cv_accumulate(cv_vec sum, cv_vec a, cv_vec b)
{
#ifdef __x86_64__
    __asm__("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else
    return cv_fma(a, b, sum);
#endif
}

/* The same for a factor that is used once. AVX-512 broadcasts it within the instruction, and only then keeps up. */
CV_INLINE cv_vec cv_accumulate_scalar(cv_vec sum, const float *a, cv_vec b)
{
#ifdef __AVX512F__
    __asm__("vfmadd231ps %2%{1to16%}, %1, %0" : "+v"(sum) : "v"(b), "m"(*a));
    return sum;
#else
    return cv_accumulate(sum, cv_splat(*a), b);
#endif
}

CV_INLINE void cv_block_add_term(cv_block *sum, int height, int vectors, const float *left, const float *right,
                                 const cv_block_walk *walk)
{
    cv_vec b[CV_BLOCK_VECTORS];
    CV_UNROLL
    for (int v = 0; v < vectors; v++)
        b[v] = cv_load(right + v * walk->right_vector);

    CV_UNROLL
    for (int r = 0; r < height; r++) {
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

/* sum += left right, term by term in order. */
CV_INLINE void cv_block_multiply(cv_block *sum, int height, int vectors, const float *left, const float *right,
                                 const cv_block_walk *walk)
{
    for (int64_t k = walk->depth; k > 0; k--) {
        cv_block_add_term(sum, height, vectors, left, right, walk);
        left += walk->left_term;
        right += walk->right_term;
    }
}

/* Loads the block, or adds what is in memory to it. Strides are in floats. */
CV_INLINE void cv_block_add(cv_block *block, int height, int vectors, const float *from, int64_t row_stride,
                            int64_t vector_stride, bool adds)
{
    CV_UNROLL
    for (int r = 0; r < height; r++) {
        CV_UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            cv_vec value = cv_load(from + v * vector_stride);
            if (adds)
                value += block->at[r][v];
            block->at[r][v] = value;
        }
        from += row_stride;
    }
}

CV_INLINE void cv_block_store(const cv_block *block, int height, int vectors, float *to, int64_t row_stride,
                              int64_t vector_stride)
{
    CV_UNROLL
    for (int r = 0; r < height; r++) {
        CV_UNROLL
        for (int64_t v = 0; v < vectors; v++)
            cv_store(to + v * vector_stride, block->at[r][v]);
        to += row_stride;
    }
}

/* The size of the next piece, when `remaining` things are cut into the fewest pieces of at most `largest`, and those
 * are of nearly equal size: 13 by 6 goes as 5, 4, 4. */
CV_INLINE int64_t cv_even_piece(int64_t remaining, int64_t largest)
{
    /* The usual cases need no division by a variable. */
    if (remaining <= largest || remaining % largest == 0)
        return cv_min(remaining, largest);

    int64_t pieces = cv_ceil_div(remaining, largest);
    return cv_ceil_div(remaining, pieces);
}

/* Rows are cut evenly, since a block of one or two rows waits on its own results. */
CV_INLINE int cv_block_height(int64_t remaining_rows)
{
    return (int)cv_even_piece(remaining_rows, CV_BLOCK_ROWS);
}

/* Calls `function(height, ...)` with the height as a constant. */
#define CV_WITH_HEIGHT(height, ...)                   \
    switch (height) {                                 \
        CV_BLOCK_HEIGHTS(CV_HEIGHT_CASE, __VA_ARGS__) \
    default:                                          \
        break;                                        \
    }
#define CV_HEIGHT_CASE(height, function, ...) \
    case height:                              \
        function(height, __VA_ARGS__);        \
        break;

#endif
