#include "device/cpu/simd/multiply.h"
#include "device/cpu/simd/prefetch.h"

/* Memory delivers a few cache lines in about the time of this many multiply-adds of vectors. */
enum { FEW_LINES = 4, PRODUCTS_FOR_A_FEW_LINES = 128 };

/* Prefetches are asked for between stretches of a sum that have at most this many terms. */
enum { STRETCH = 32 };

CV_INLINE void prefetch_behind(int64_t products, cv_prefetch_queue *queue)
{
    for (; queue && queue->count > 0 && products > 0; products -= PRODUCTS_FOR_A_FEW_LINES)
        cv_prefetch_next(queue, FEW_LINES);
}

CV_INLINE void multiply_by_stretches(cv_block *sum, int height, int vectors, const cv_product *p, const float *left,
                                     const float *right)
{
    cv_block_walk walk = p->walk;

    for (int64_t remaining = p->walk.depth; remaining > 0; remaining -= walk.depth) {
        const bool prefetches = p->prefetch && p->prefetch->count > 0;
        walk.depth = prefetches ? cv_min(STRETCH, remaining) : remaining;
        prefetch_behind(walk.depth * height * vectors, p->prefetch);

        cv_block_multiply(sum, height, vectors, left, right, &walk);
        left += walk.depth * walk.left_term;
        right += walk.depth * walk.right_term;
    }
}

/* The same block of every plane. Around a short sum every instruction counts, so it has code of its own. */
CV_INLINE void multiply_block(int height, int vectors, bool is_short, const cv_product *given, const float *left,
                              const float *right, const float *bias, float *result)
{
    const cv_product p = *given; /* which the compiler then knows that no store changes */

    for (int64_t planes = cv_max(1, p.planes); planes > 0; planes--) {
        cv_block sum = {0};
        if (p.mode == CV_CONTINUE)
            cv_block_add(&sum, height, vectors, result, p.result_row, p.result_vector, false);

        if (is_short) {
            prefetch_behind(p.walk.depth * height * vectors, p.prefetch);
            cv_block_multiply(&sum, height, vectors, left, right, &p.walk);
        } else {
            multiply_by_stretches(&sum, height, vectors, &p, left, right);
        }

        if (p.mode == CV_ADD)
            cv_block_add(&sum, height, vectors, result, p.result_row, p.result_vector, true);
        if (bias)
            cv_block_add(&sum, height, vectors, bias, 0, CV_LANES, true);
        cv_block_store(&sum, height, vectors, result, p.result_row, p.result_vector);

        left += p.left_plane;
        right += p.right_plane;
        result += p.result_plane;
    }
}

/* Each size of block is a function of its own, with all the registers to itself. */
typedef void block_function(const cv_product *p, const float *left, const float *right, const float *bias,
                            float *result);

#define DEFINE_BLOCK(height, vectors)                                                                     \
    static void block_##height##_by_##vectors(const cv_product *p, const float *left, const float *right, \
                                              const float *bias, float *result)                           \
    {                                                                                                     \
        if (p->walk.depth <= STRETCH)                                                                     \
            multiply_block(height, vectors, true, p, left, right, bias, result);                          \
        else                                                                                              \
            multiply_block(height, vectors, false, p, left, right, bias, result);                         \
    }
#define BLOCK_ROW(height, vectors) [(vectors)-1][(height)-1] = block_##height##_by_##vectors,

#if CV_BLOCK_VECTORS == 3
#define BLOCK_SIZES(X) CV_BLOCK_HEIGHTS(X, 1) CV_BLOCK_HEIGHTS(X, 2) CV_BLOCK_HEIGHTS(X, 3)
#else
#define BLOCK_SIZES(X) CV_BLOCK_HEIGHTS(X, 1) CV_BLOCK_HEIGHTS(X, 2)
#endif

BLOCK_SIZES(DEFINE_BLOCK)

static block_function *const blocks[CV_BLOCK_VECTORS][CV_BLOCK_ROWS] = {BLOCK_SIZES(BLOCK_ROW)};

/* A block's rows of the left factor stay in the first cache, while the right factor streams past. */
void CV_FOR_ISA(cv_multiply)(const cv_product *product, const float *left, const float *right, float *result)
{
    const int64_t vectors = cv_ceil_div(product->columns, CV_LANES);

    for (int64_t row = 0; row < product->rows;) {
        const int height = cv_block_height(product->rows - row);
        const float *left_rows = left + row * product->walk.left_row;
        float *result_rows = result + row * product->result_row;

        for (int64_t vector = 0; vector < vectors;) {
            int64_t width = cv_even_piece(vectors - vector, CV_BLOCK_VECTORS);
            blocks[width - 1][height - 1](product, left_rows, right + vector * product->walk.right_vector,
                                          product->bias ? product->bias + vector * CV_LANES : NULL,
                                          result_rows + vector * product->result_vector);
            vector += width;
        }
        row += height;
    }
}
