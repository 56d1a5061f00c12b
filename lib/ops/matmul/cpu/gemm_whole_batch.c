/* Matrix products whose weight does not fit in cache, on the rank's whole batch at once.
 *
 * Tile by tile, as in gemm.c, such a weight would come from memory again for each tile. Here threads share out blocks
 * of the weight, and take each block past the rows of all the rank's slices, so the weight is read once and its
 * gradient is written once. A row's result does not depend on which other rows are there.
 *
 * Complex products take three real ones, so factors are packed as the planes of product_3m.h. A real factor has the
 * same layout, and uses only the first plane. */
#include "ops/matmul/cpu/gemm_whole_batch.h"
#include "device/cpu/kernel.h"
#include "device/cpu/run.h"
#include "device/cpu/simd/product_3m.h"
#include "device/slices.h"
#include "ops/matmul/products.h"

#include <string.h>

enum {
    CHUNK_DEPTH = 256, /* terms that are summed from zero at a time */

    /* For a product with the weight, a thread's item is a band of the weight's columns. */
    BAND_COLUMNS = 64,
    BAND_PANELS = BAND_COLUMNS / CV_PANEL,
    WEIGHT_PLANE = CHUNK_DEPTH * CV_PANEL, /* floats, for one chunk of one panel */
    WEIGHT_PANEL = CV_3M_PLANES * WEIGHT_PLANE,
    PACKED_ROW = CV_3M_PLANES * CHUNK_DEPTH + CV_CACHE_LINE, /* the extra line puts rows in different cache sets */

    /* For the weight's gradient, it is a band of the gradient's rows. */
    BAND_ROWS = 48,
};

typedef struct {
    const cv_planned_call *planned;
    const cv_whole_batch *whole;
    const cv_gemm *op;
    int64_t parts;
    int64_t rows_per_sample;
    int64_t batch_rows; /* of all the rank's slices, which are packed one after the other */
} product;

/* A block of results, with the real and imaginary parts apart. */
typedef struct {
    float at[CV_BLOCK_ROWS][2][CV_PANEL];
} result_block;

static int64_t rows_in_slice(const product *p, int slice)
{
    return p->whole->rows[slice] * p->rows_per_sample;
}

static int64_t rows_before_slice(const product *p, int slice)
{
    int64_t rows = 0;
    for (int earlier = 0; earlier < slice; earlier++)
        rows += rows_in_slice(p, earlier);
    return rows;
}

static float *slice_data(const product *p, const cv_operand *operand, int slice)
{
    return (float *)(operand->data + slice * p->whole->segment->slice_stride);
}

CV_INLINE cv_cvec load_elements(const product *p, const float *from, int64_t remaining)
{
    if (p->parts == 2)
        return cv_load_complex(from, remaining);
    return (cv_cvec){.re = cv_load_up_to(from, remaining)};
}

/* Packs `count` elements as one row of the left factor. */
CV_INLINE void pack_left_row(const product *p, const float *from, int64_t count, float *to, int64_t plane_stride)
{
    for (int64_t j = 0; j < count; j += CV_LANES) {
        cv_cvec z = load_elements(p, from + j * p->parts, count - j);
        if (p->parts == 2)
            cv_3m_store_left(to + j, plane_stride, z);
        else
            cv_store(to + j, z.re);
    }
}

/* Packs one row of a panel of the right factor, with zeros past the first `count` elements. */
CV_INLINE void pack_right_row(const product *p, const float *from, int64_t count, float *to, int64_t plane_stride)
{
    for (int64_t j = 0; j < CV_PANEL; j += CV_LANES) {
        cv_cvec z = load_elements(p, from + j * p->parts, count - j);
        if (p->op->conjugate_b)
            z = cv_cvec_conj(z);

        if (p->parts == 2)
            cv_3m_store_right(to + j, plane_stride, z);
        else
            cv_store(to + j, z.re);
    }
}

CV_INLINE void multiply_real(int height, const cv_3m_walk *w, const float *left, const float *right, float *result)
{
    cv_block sum = {0};
    cv_block_multiply(&sum, height, CV_BLOCK_VECTORS, left, right, &w->walk);
    cv_block_store(&sum, height, CV_BLOCK_VECTORS, result, w->result_row, CV_LANES, w->accumulates);
}

/* The strides within a panel and within a result_block are set here, so that the inner loops have them as constants. */
static void multiply_block(const product *p, cv_3m_walk w, int64_t height, const float *left, const float *panel,
                           result_block *result)
{
    w.walk.right_vector = CV_LANES;
    w.walk.right_term = CV_PANEL;
    w.result_row = (int64_t)2 * CV_PANEL;
    w.result_part = CV_PANEL;

    if (p->parts == 2) {
        CV_WITH_HEIGHT(height, cv_3m_multiply, &w, left, panel, result->at[0][0])
    } else {
        CV_WITH_HEIGHT(height, multiply_real, &w, left, panel, result->at[0][0])
    }
}

/* Writes one row of a block, or its first `count` elements if those are fewer. */
CV_INLINE void store_row(const product *p, const result_block *block, int64_t row, float *to, int64_t count)
{
    for (int64_t j = 0; j < CV_PANEL; j += CV_LANES) {
        cv_vec re = cv_load(block->at[row][0] + j);
        if (p->parts == 2) {
            cv_vec im = cv_load(block->at[row][1] + j);
            cv_store_complex(to + 2 * j, (cv_cvec){re, im}, count - j);
        } else {
            cv_store_up_to(to + j, re, count - j);
        }
    }
}

/* The forward pass and the input's gradient: C (batch rows, n) = A (batch rows, k) B (k, n), where B is the weight.
 *
 * First the threads pack A, by chunk of the sum, row and plane. Then each takes a band of B's columns, and packs that
 * in its own scratch, a chunk at a time. */

CV_INLINE float *packed_a_row(const product *p, int64_t top, int64_t row)
{
    int64_t chunk = top / CHUNK_DEPTH;
    return p->planned->packed + (chunk * p->batch_rows + row) * PACKED_ROW;
}

static void pack_slice_of_a(const void *context, int slice, void *scratch)
{
    const product *p = context;
    const float *a = slice_data(p, &p->planned->call->in[0], slice);
    const int64_t first_row = rows_before_slice(p, slice);
    const int64_t k = p->op->k;

    for (int64_t row = 0; row < rows_in_slice(p, slice); row++) {
        for (int64_t top = 0; top < k; top += CHUNK_DEPTH) {
            const float *from = a + (row * k + top) * p->parts;
            int64_t depth = cv_min(CHUNK_DEPTH, k - top);
            pack_left_row(p, from, depth, packed_a_row(p, top, first_row + row), CHUNK_DEPTH);
        }
    }
}

/* From a weight that is stored as (n, k), to `depth` rows of `width` elements. */
CV_INLINE void transpose_weight(const product *p, const float *from, int64_t depth, int64_t width,
                                float to[][2 * CV_PANEL])
{
    for (int64_t j = 0; j < width; j++) {
        if (p->parts == 2) {
            for (int64_t k = 0; k < depth; k++)
                memcpy(to[k] + 2 * j, from + 2 * k, 2 * sizeof(float));
        } else {
            for (int64_t k = 0; k < depth; k++)
                to[k][j] = from[k];
        }
        from += p->op->k * p->parts;
    }
}

/* Packs `depth` rows of B, from row `top`, for the panel that starts at `column`. */
static void pack_weight_panel(const product *p, int64_t top, int64_t depth, int64_t column, float *panel)
{
    const cv_gemm *op = p->op;
    const float *weight = (const float *)p->planned->call->in[1].data;
    const int64_t width = cv_min(CV_PANEL, op->n - column);

    float transposed[CHUNK_DEPTH][2 * CV_PANEL];
    if (op->transpose_b)
        transpose_weight(p, weight + (column * op->k + top) * p->parts, depth, width, transposed);

    for (int64_t k = 0; k < depth; k++) {
        const float *row = transposed[k];
        if (!op->transpose_b)
            row = weight + ((top + k) * op->n + column) * p->parts;
        pack_right_row(p, row, width, panel + k * CV_PANEL, WEIGHT_PLANE);
    }
}

/* A band's results go by block of rows, and then by panel. */
CV_INLINE result_block *block_of_band(result_block *results, int64_t row, int64_t panel)
{
    return &results[row / CV_BLOCK_ROWS * BAND_PANELS + panel];
}

CV_INLINE void store_column_band(const product *p, result_block *results, int64_t first_column, int64_t panels)
{
    const int64_t n = p->op->n;
    int64_t batch_row = 0;

    for (int slice = 0; slice < p->planned->slices; slice++) {
        float *c = slice_data(p, &p->planned->call->out[0], slice);
        for (int64_t row = 0; row < rows_in_slice(p, slice); row++) {
            for (int64_t panel = 0; panel < panels; panel++) {
                const result_block *block = block_of_band(results, batch_row, panel);
                int64_t column = first_column + panel * CV_PANEL;
                store_row(p, block, batch_row % CV_BLOCK_ROWS, c + (row * n + column) * p->parts, n - column);
            }
            batch_row++;
        }
    }
}

/* The scratch has one chunk of the band's panels, and then the band's results. */
static void multiply_column_band(const void *context, int band, void *scratch)
{
    const product *p = context;
    const int64_t first_column = (int64_t)band * BAND_COLUMNS;
    const int64_t panels = cv_min(BAND_PANELS, cv_ceil_div(p->op->n - first_column, CV_PANEL));
    float *weight = scratch;
    result_block *results = (result_block *)(weight + (int64_t)BAND_PANELS * WEIGHT_PANEL);

    for (int64_t top = 0; top < p->op->k; top += CHUNK_DEPTH) {
        int64_t depth = cv_min(CHUNK_DEPTH, p->op->k - top);
        for (int64_t panel = 0; panel < panels; panel++)
            pack_weight_panel(p, top, depth, first_column + panel * CV_PANEL, weight + panel * WEIGHT_PANEL);

        cv_3m_walk w = {
            .walk = {.depth = depth, .left_row = PACKED_ROW, .left_term = 1},
            .left_plane = CHUNK_DEPTH,
            .right_plane = WEIGHT_PLANE,
            .accumulates = top > 0,
        };
        for (int64_t row = 0; row < p->batch_rows; row += CV_BLOCK_ROWS) {
            int64_t height = cv_min(CV_BLOCK_ROWS, p->batch_rows - row);
            const float *a = packed_a_row(p, top, row);
            for (int64_t panel = 0; panel < panels; panel++)
                multiply_block(p, w, height, a, weight + panel * WEIGHT_PANEL, block_of_band(results, row, panel));
        }
    }

    store_column_band(p, results, first_column, panels);
}

/* The weight's gradient: C (m, n) = A^T B, where A (batch rows, m) is the output's gradient and B (batch rows, n) the
 * input.
 *
 * First the threads pack B, by panel, plane and row. Then each takes a band of C's rows, and packs those columns of A
 * in its own scratch, by plane and row. The sum over the batch follows the fixed tree over slices, one block of C at a
 * time, so no slice's own gradient is written to memory. */

CV_INLINE float *packed_b_panel(const product *p, int64_t column)
{
    return p->planned->packed + CV_3M_PLANES * column * p->batch_rows;
}

static void pack_slice_of_b(const void *context, int slice, void *scratch)
{
    const product *p = context;
    const float *b = slice_data(p, &p->planned->call->in[1], slice);
    const int64_t first_row = rows_before_slice(p, slice);
    const int64_t n = p->op->n;

    for (int64_t column = 0; column < n; column += CV_PANEL) {
        for (int64_t row = 0; row < rows_in_slice(p, slice); row++) {
            const float *from = b + (row * n + column) * p->parts;
            float *to = packed_b_panel(p, column) + (first_row + row) * CV_PANEL;
            pack_right_row(p, from, n - column, to, p->batch_rows * CV_PANEL);
        }
    }
}

/* A block of C, and the packed factors that it is summed from. */
typedef struct {
    const product *p;
    const float *left, *right;
    const int64_t *slice_starts; /* the first batch row of each of the rank's slices, and then their number */
    int64_t row, column;
    int64_t height;
} gradient_block;

static void add_block(const gradient_block *block, result_block *sum, const result_block *addend)
{
    for (int64_t row = 0; row < block->height; row++) {
        for (int64_t part = 0; part < block->p->parts; part++) {
            float *to = sum->at[row][part];
            const float *from = addend->at[row][part];
            for (int64_t j = 0; j < CV_PANEL; j += CV_LANES)
                cv_store(to + j, cv_load(to + j) + cv_load(from + j));
        }
    }
}

/* In this function and the next two, slices are numbered through all the ranks. */
static void sum_slice(const gradient_block *block, int slice, result_block *sum)
{
    const product *p = block->p;
    const int own_slice = slice - p->whole->segment->first_slice;
    const int64_t begin = block->slice_starts[own_slice];
    const int64_t end = block->slice_starts[own_slice + 1];

    /* An empty slice has one chunk of no terms, which writes zeros. */
    int64_t row = begin;
    do {
        cv_3m_walk w = {
            .walk = {.depth = cv_min(CHUNK_DEPTH, end - row), .left_row = 1, .left_term = BAND_ROWS},
            .left_plane = p->batch_rows * BAND_ROWS,
            .right_plane = p->batch_rows * CV_PANEL,
            .accumulates = row > begin,
        };
        multiply_block(p, w, block->height, block->left + row * BAND_ROWS, block->right + row * CV_PANEL, sum);
        row += CHUNK_DEPTH;
    } while (row < end);
}

static void sum_subtree(const gradient_block *block, int begin, int end, result_block *sum)
{
    if (end - begin == 1) {
        sum_slice(block, begin, sum);
        return;
    }

    int middle = cv_tree_middle(begin, end);
    result_block second_half;
    sum_subtree(block, begin, middle, sum);
    sum_subtree(block, middle, end, &second_half);
    add_block(block, sum, &second_half);
}

/* Finds the largest subtrees that the rank has whole, and writes the sum of each in the place of its first slice. */
static void write_subtrees(const gradient_block *block, int begin, int end)
{
    const product *p = block->p;
    const int own_begin = p->whole->segment->first_slice;
    const int own_end = own_begin + p->planned->slices;

    bool has_all = begin >= own_begin && end <= own_end;
    bool has_some = begin < own_end && end > own_begin;
    if (has_all) {
        result_block sum;
        sum_subtree(block, begin, end, &sum);

        const int64_t n = p->op->n;
        float *c = slice_data(p, &p->planned->call->out[0], begin - own_begin);
        float *to = c + (block->row * n + block->column) * p->parts;
        for (int64_t row = 0; row < block->height; row++)
            store_row(p, &sum, row, to + row * n * p->parts, n - block->column);
    } else if (has_some) {
        int middle = cv_tree_middle(begin, end);
        write_subtrees(block, begin, middle);
        write_subtrees(block, middle, end);
    }
}

/* Packs `count` columns of A from `first_column` on, and notes where each slice starts. */
CV_INLINE void pack_columns_of_a(const product *p, int64_t first_column, int64_t count, float *to,
                                 int64_t *slice_starts)
{
    int64_t batch_row = 0;
    for (int slice = 0; slice < p->planned->slices; slice++) {
        slice_starts[slice] = batch_row;

        const float *a = slice_data(p, &p->planned->call->in[0], slice);
        for (int64_t row = 0; row < rows_in_slice(p, slice); row++) {
            const float *from = a + (row * p->op->m + first_column) * p->parts;
            pack_left_row(p, from, count, to + batch_row * BAND_ROWS, p->batch_rows * BAND_ROWS);
            batch_row++;
        }
    }
    slice_starts[p->planned->slices] = batch_row;
}

/* The scratch has the band's columns of A, and then the slices' starts. */
static void multiply_row_band(const void *context, int band, void *scratch)
{
    const product *p = context;
    const int64_t first_row = (int64_t)band * BAND_ROWS;
    const int64_t rows = cv_min(BAND_ROWS, p->op->m - first_row);

    float *left = scratch;
    int64_t *slice_starts = (int64_t *)(left + CV_3M_PLANES * p->batch_rows * BAND_ROWS);
    pack_columns_of_a(p, first_row, rows, left, slice_starts);

    for (int64_t column = 0; column < p->op->n; column += CV_PANEL) {
        for (int64_t row = 0; row < rows; row += CV_BLOCK_ROWS) {
            gradient_block block = {
                .p = p,
                .left = left + row,
                .right = packed_b_panel(p, column),
                .slice_starts = slice_starts,
                .row = first_row + row,
                .column = column,
                .height = cv_min(CV_BLOCK_ROWS, rows - row),
            };
            write_subtrees(&block, 0, p->whole->segment->all_slices);
        }
    }
}

static bool is_weight_gradient(const cv_call *call)
{
    return call->out[0].type.scope == CV_PARTIAL;
}

static int64_t rows_per_sample(const cv_call *call)
{
    const cv_gemm *op = call->attributes;
    return is_weight_gradient(call) ? op->k : op->m;
}

static bool whole_batch_plan(cv_planned_call *planned, cv_error *err)
{
    const cv_gemm *op = planned->call->attributes;
    const int64_t max_rows = planned->slices * planned->tile_rows * rows_per_sample(planned->call);

    if (is_weight_gradient(planned->call)) {
        size_t band_bytes = CV_3M_PLANES * max_rows * BAND_ROWS * sizeof(float);
        size_t starts_bytes = (planned->slices + 1) * sizeof(int64_t);
        planned->scratch_bytes = band_bytes + starts_bytes;
        planned->packed_bytes = CV_3M_PLANES * max_rows * cv_round_up(op->n, CV_PANEL) * sizeof(float);
    } else {
        size_t panels_bytes = sizeof(float) * BAND_PANELS * WEIGHT_PANEL;
        size_t results_bytes = cv_ceil_div(max_rows, CV_BLOCK_ROWS) * BAND_PANELS * sizeof(result_block);
        planned->scratch_bytes = panels_bytes + results_bytes;
        planned->packed_bytes = cv_ceil_div(op->k, CHUNK_DEPTH) * max_rows * PACKED_ROW * sizeof(float);
    }
    return true;
}

static void whole_batch_run(cv_planned_call *planned, const cv_whole_batch *whole)
{
    const cv_gemm *op = planned->call->attributes;
    product p = {
        .planned = planned,
        .whole = whole,
        .op = op,
        .parts = cv_dtype_parts(planned->call->out[0].type.dtype),
        .rows_per_sample = rows_per_sample(planned->call),
    };
    p.batch_rows = rows_before_slice(&p, planned->slices);

    if (is_weight_gradient(planned->call)) {
        cv_cpu_share_out(whole, planned->slices, pack_slice_of_b, &p);
        cv_cpu_share_out(whole, (int)cv_ceil_div(op->m, BAND_ROWS), multiply_row_band, &p);
    } else {
        cv_cpu_share_out(whole, planned->slices, pack_slice_of_a, &p);
        if (p.batch_rows > 0)
            cv_cpu_share_out(whole, (int)cv_ceil_div(op->n, BAND_COLUMNS), multiply_column_band, &p);
    }
}

const cv_kernel CV_FOR_ISA(cv_whole_batch_gemm_kernel) = {.plan = whole_batch_plan, .run_whole_batch = whole_batch_run};
