/* The matrix product C = A B, on one tile. A library's gemm would allocate its packing buffers on every call.
 *
 * A complex product is done as a real one. The rows of A and C are read as floats, and each element c + id of B becomes
 * a 2 x 2 block, since
 *
 *     [a b] [ c d]  =  [ac - bd   ad + bc]
 *           [-d c]
 *
 * The sum over k goes in chunks of CHUNK_DEPTH terms. B is packed by chunk, then by panel of CV_PANEL columns, then by
 * row, with zeros past its last column. There are two cases:
 *
 *   B is shared, as a weight is    it is packed once before the run, and A is read where it lies
 *   B belongs to the samples       for a weight's gradient; each chunk of B is packed, and of A transposed */
#include "device/cpu/kernel.h"
#include "device/cpu/simd/block.h"
#include "ops/matmul/cpu/gemm_whole_batch.h"
#include "ops/matmul/products.h"

#include <string.h>

enum {
    CHUNK_DEPTH = 256,
    ROWS_IN_CACHE = 96, /* of A, which all the panels pass before the next such band begins */
    SHORT_DEPTH = 64,   /* a sum with fewer terms is bound by writing C */
    COMPLEX_BYTES = 2 * sizeof(float),
};

/* The sizes of the real product. */
typedef struct {
    const cv_gemm *op;
    int64_t parts;
    int64_t m, n, k;
} product;

static product product_of(const cv_planned_call *planned, int64_t samples)
{
    const cv_gemm *op = planned->call->attributes;
    const cv_type *result = &planned->call->out[0].type;
    int64_t parts = cv_dtype_parts(result->dtype);

    product p = {.op = op, .parts = parts, .m = op->m, .n = op->n * parts, .k = op->k * parts};
    if (result->scope == CV_PARTIAL)
        p.k *= samples;
    else
        p.m *= samples;
    return p;
}

/* Copies elements that lie `stride` floats apart to `floats` consecutive floats. */
CV_INLINE void gather_elements(int64_t parts, const float *from, int64_t stride, int64_t floats, float *to)
{
    if (parts == 1) {
        for (int64_t j = 0; j < floats; j++)
            to[j] = from[j * stride];
    } else {
        for (int64_t j = 0; j < floats / 2; j++)
            memcpy(to + 2 * j, from + j * stride, COMPLEX_BYTES);
    }
}

/* Writes `depth` rows of the real B, from row `top`, for the panel that starts at `column`. */
static void pack_panel(const product *p, const float *b, int64_t top, int64_t depth, int64_t column, float *panel)
{
    const int64_t parts = p->parts;
    const int64_t width = cv_min(CV_PANEL, p->n - column);
    const bool is_transposed = p->op->transpose_b;
    const int64_t row_stride = is_transposed ? parts : p->n;
    const int64_t column_stride = is_transposed ? p->k : parts;

    const bool conjugates = parts == 2 && p->op->conjugate_b;
    const cv_vec conjugate_signs = cv_pairs(1, conjugates ? -1 : 1);
    const cv_vec second_row_signs = cv_pairs(-1, 1);

    const float *from = b + top / parts * row_stride + column / parts * column_stride;
    for (int64_t k = 0; k < depth; k += parts) {
        float gathered[CV_PANEL] = {0};
        const float *row = from;
        if (is_transposed) {
            gather_elements(parts, from, column_stride, width, gathered);
            row = gathered;
        }

        for (int64_t j = 0; j < CV_PANEL; j += CV_LANES) {
            cv_vec v = cv_load_up_to(row + j, width - j) * conjugate_signs;
            cv_store(panel + j, v);
            if (parts == 2)
                cv_store(panel + CV_PANEL + j, cv_swap(v) * second_row_signs);
        }

        from += row_stride;
        panel += parts * CV_PANEL;
    }
}

/* The panels of the chunk that starts at row `top`, one after the other. */
static void pack_chunk(const product *p, const float *b, int64_t top, float *panels)
{
    int64_t depth = cv_min(CHUNK_DEPTH, p->k - top);
    for (int64_t column = 0; column < p->n; column += CV_PANEL)
        pack_panel(p, b, top, depth, column, panels + column * depth);
}

/* One chunk of an A that is stored as (k, m), to the real (m, depth). */
static void transpose_chunk(const product *p, const float *a, int64_t top, int64_t depth, float *to)
{
    for (int64_t k = 0; k < depth; k += p->parts) {
        const float *from = a + (top + k) * p->m;
        if (p->parts == 1) {
            for (int64_t i = 0; i < p->m; i++)
                to[i * depth + k] = from[i];
        } else {
            for (int64_t i = 0; i < p->m; i++)
                memcpy(to + i * depth + k, from + 2 * i, COMPLEX_BYTES);
        }
    }
}

/* Each chunk's sum starts from zero and is then added to C, which keeps the error of a long sum small. */
CV_INLINE void multiply_block(int height, const float *a, const float *panel, const cv_block_walk *walk, float *c,
                              int64_t c_row, int64_t remaining_columns, bool accumulates)
{
    cv_block sum = {0};
    cv_block_multiply(&sum, height, CV_BLOCK_VECTORS, a, panel, walk);

    CV_UNROLL
    for (int r = 0; r < height; r++) {
        CV_UNROLL
        for (int64_t v = 0; v < CV_BLOCK_VECTORS; v++) {
            float *to = c + r * c_row + v * CV_LANES;
            int64_t remaining = remaining_columns - v * CV_LANES;
            if (accumulates)
                sum.at[r][v] += cv_load_up_to(to, remaining);
            cv_store_up_to(to, sum.at[r][v], remaining);
        }
    }
}

CV_INLINE void multiply_chunk(const product *p, const cv_block_walk *walk, const float *a, const float *panels,
                              float *c, bool accumulates)
{
    /* With a band of one block, the writes go along C's rows. */
    int64_t band = walk->depth < SHORT_DEPTH ? CV_BLOCK_ROWS : ROWS_IN_CACHE;

    for (int64_t start = 0; start < p->m; start += band) {
        int64_t end = cv_min(start + band, p->m);
        for (int64_t column = 0; column < p->n; column += CV_PANEL) {
            const float *panel = panels + column * walk->depth;
            for (int64_t row = start; row < end;) {
                int height = cv_block_height(end - row);
                const float *a_rows = a + row * walk->left_row;
                float *c_block = c + row * p->n + column;
                CV_WITH_HEIGHT(height, multiply_block, a_rows, panel, walk, c_block, p->n, p->n - column, accumulates)
                row += height;
            }
        }
    }
}

static bool gemm_plan(cv_planned_call *planned, cv_error *err)
{
    product p = product_of(planned, planned->tile_rows);
    int64_t padded_n = cv_round_up(p.n, CV_PANEL);

    if (planned->call->in[1].type.scope == CV_SHARED)
        planned->packed_bytes = p.k * padded_n * sizeof(float);
    else
        planned->scratch_bytes = cv_min(p.k, CHUNK_DEPTH) * (padded_n + p.m) * sizeof(float);
    return true;
}

static void gemm_pack(cv_planned_call *planned, int part, void *scratch, int thread)
{
    product p = product_of(planned, 1);
    const float *b = (const float *)planned->call->in[1].data;
    int64_t padded_n = cv_round_up(p.n, CV_PANEL);

    for (int64_t top = 0; top < p.k; top += CHUNK_DEPTH)
        pack_chunk(&p, b, top, planned->packed + top * padded_n);
}

static void gemm_run(cv_planned_call *planned, const cv_tile *tile)
{
    const product p = product_of(planned, tile->rows);
    const int64_t padded_n = cv_round_up(p.n, CV_PANEL);

    for (int64_t top = 0; top < p.k; top += CHUNK_DEPTH) {
        cv_block_walk walk = {
            .depth = cv_min(CHUNK_DEPTH, p.k - top),
            .left_term = 1,
            .right_vector = CV_LANES,
            .right_term = CV_PANEL,
        };
        const float *a;
        float *panels;
        bool accumulates = top > 0;

        if (planned->packed) {
            panels = planned->packed + top * padded_n;
            a = (const float *)tile->in[0] + top;
            walk.left_row = p.k;
        } else {
            panels = tile->scratch;
            pack_chunk(&p, tile->in[1], top, panels);

            float *transposed = panels + walk.depth * padded_n;
            transpose_chunk(&p, tile->in[0], top, walk.depth, transposed);
            a = transposed;
            walk.left_row = walk.depth;

            /* The sum goes on through the slice's tiles. */
            accumulates = accumulates || !tile->first;
        }

        multiply_chunk(&p, &walk, a, panels, tile->out[0], accumulates);
    }
}

const cv_kernel CV_FOR_ISA(cv_gemm_kernel) = {
    .whole_batch = &CV_FOR_ISA(cv_whole_batch_gemm_kernel),
    .plan = gemm_plan,
    .pack = gemm_pack,
    .run = gemm_run,
};
