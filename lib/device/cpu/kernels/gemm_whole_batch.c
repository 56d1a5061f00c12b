/* Matrix products whose weight does not fit in cache. Threads share out blocks of the weight, and take each block past
 * the rows of all the rank's slices, so the weight is read once and its gradient is written once. A row's result does
 * not depend on which other rows are there. Complex products take three real ones. */
#include "device/cpu/kernels/kernels.h"
#include "device/cpu/kernels/product_3m.h"

enum {
    PANEL = CV_BLOCK_VECTORS * CV_LANES,
    DEPTH = 256,           /* terms summed from zero at a time */
    COLUMNS = 64,          /* of a block of the weight */
    LINE = 3 * DEPTH + 16, /* floats in a packed row of the left factor */
    OUTPUTS = 48,          /* rows in a block of the gradient */
};

typedef struct {
    const cv_step *step;
    const cv_whole *whole;
    const cv_gemm *op;
    int64_t parts, each, total; /* rows of the product: for a sample, and in all */
} product;

/* A block of results, with the parts apart. */
typedef struct {
    float at[CV_BLOCK_ROWS][2][PANEL];
} result;

static int64_t first_row_of(const product *p, int slice)
{
    int64_t row = 0;
    for (int earlier = 0; earlier < slice; earlier++)
        row += p->whole->rows[earlier] * p->each;
    return row;
}

static float *slice_of(const product *p, const cv_operand *operand, int slice)
{
    return (float *)(operand->data + slice * p->whole->segment->slice_stride);
}

CV_INLINE cv_cvec load_entries(const product *p, const float *from, int64_t left)
{
    return p->parts == 2 ? cv_load_complex(from, left) : (cv_cvec){cv_load_up_to(from, left)};
}

/* `count` entries as one row of a panel of the right factor. */
CV_INLINE void pack_right(const product *p, const float *from, int64_t count, float *to, int64_t plane)
{
    for (int64_t j = 0; j < PANEL; j += CV_LANES) {
        cv_cvec z = load_entries(p, from + j * p->parts, count - j);
        if (p->op->conjugate_b)
            z.im = -z.im;
        if (p->parts == 2)
            cv_store_right(to + j, plane, z);
        else
            cv_store(to + j, z.re);
    }
}

CV_INLINE void pack_left(const product *p, const float *from, int64_t count, float *to, int64_t plane)
{
    for (int64_t j = 0; j < count; j += CV_LANES) {
        cv_cvec z = load_entries(p, from + j * p->parts, count - j);
        if (p->parts == 2)
            cv_store_left(to + j, plane, z);
        else
            cv_store(to + j, z.re);
    }
}

CV_INLINE void multiply_real(int height, const cv_triple *t, const float *left, const float *right, float *to)
{
    cv_block sum = {0};
    cv_block_multiply(&sum, height, CV_BLOCK_VECTORS, left, right, &t->walk);
    cv_block_store(&sum, height, CV_BLOCK_VECTORS, to, t->result_row, CV_LANES, t->adds);
}

static void multiply(const product *p, cv_triple t, int64_t height, const float *left, const float *right, result *out)
{
    t.result_row = (int64_t)2 * PANEL;
    t.result_part = PANEL;
    t.walk.right_vector = CV_LANES;
    t.walk.right_step = PANEL;
    if (p->parts == 2) {
        CV_WITH_HEIGHT(height, cv_triple_multiply, &t, left, right, out->at[0][0])
    } else {
        CV_WITH_HEIGHT(height, multiply_real, &t, left, right, out->at[0][0])
    }
}

CV_INLINE void store_row(const product *p, const result *block, int64_t row, float *to, int64_t count)
{
    for (int64_t j = 0; j < PANEL; j += CV_LANES)
        if (p->parts == 2)
            cv_store_complex(to + 2 * j, (cv_cvec){cv_load(block->at[row][0] + j), cv_load(block->at[row][1] + j)},
                             count - j);
        else
            cv_store_up_to(to + j, cv_load(block->at[row][0] + j), count - j);
}

/* The forward pass and the input's gradient. The packed rows are in the order: stretch of the sum, row, plane. */

static void pack_rows(const void *context, int slice, void *scratch)
{
    const product *p = context;
    const float *from = slice_of(p, &p->step->call->in[0], slice);
    int64_t first = first_row_of(p, slice), k = p->op->k;
    for (int64_t row = 0; row < p->whole->rows[slice] * p->each; row++)
        for (int64_t top = 0; top < k; top += DEPTH)
            pack_left(p, from + (row * k + top) * p->parts, cv_min(DEPTH, k - top),
                      p->step->packed + (top / DEPTH * p->total + first + row) * LINE, DEPTH);
}

static void pack_weight(const product *p, int64_t top, int64_t depth, int64_t column, float *panel)
{
    const float *weight = (const float *)p->step->call->in[1].data;
    int64_t width = cv_min(PANEL, p->op->n - column);
    float turned[DEPTH][2 * PANEL];
    for (int64_t j = 0; p->op->transpose_b && j < width; j++) {
        const float *from = weight + ((column + j) * p->op->k + top) * p->parts;
        for (int64_t k = 0; p->parts == 2 && k < depth; k++)
            memcpy(turned[k] + 2 * j, from + 2 * k, 2 * sizeof(float));
        for (int64_t k = 0; p->parts == 1 && k < depth; k++)
            turned[k][j] = from[k];
    }
    for (int64_t k = 0; k < depth; k++)
        pack_right(p, p->op->transpose_b ? turned[k] : weight + ((top + k) * p->op->n + column) * p->parts, width,
                   panel + k * PANEL, (int64_t)DEPTH * PANEL);
}

static void multiply_columns(const void *context, int item, void *scratch)
{
    enum { PANELS = COLUMNS / PANEL, PANEL_FLOATS = 3 * DEPTH * PANEL };
    const product *p = context;
    int64_t first = (int64_t)item * COLUMNS, n = p->op->n, panels = cv_min(PANELS, cv_ceil_div(n - first, PANEL));
    float *weight = scratch;
    result *sums = (result *)(weight + (int64_t)PANELS * PANEL_FLOATS);
    for (int64_t top = 0; top < p->op->k; top += DEPTH) {
        cv_triple t = {{cv_min(DEPTH, p->op->k - top), LINE, 1}, DEPTH, (int64_t)DEPTH * PANEL, .adds = top > 0};
        for (int64_t i = 0; i < panels; i++)
            pack_weight(p, top, t.walk.depth, first + i * PANEL, weight + i * PANEL_FLOATS);
        for (int64_t row = 0; row < p->total; row += CV_BLOCK_ROWS)
            for (int64_t i = 0; i < panels; i++)
                multiply(p, t, cv_min(CV_BLOCK_ROWS, p->total - row),
                         p->step->packed + (top / DEPTH * p->total + row) * LINE, weight + i * PANEL_FLOATS,
                         &sums[row / CV_BLOCK_ROWS * PANELS + i]);
    }
    for (int64_t slice = 0, row = 0; slice < p->step->slices; slice++)
        for (int64_t own = 0; own < p->whole->rows[slice] * p->each; own++, row++)
            for (int64_t i = 0, column = first; i < panels; i++, column += PANEL)
                store_row(p, &sums[row / CV_BLOCK_ROWS * PANELS + i], row % CV_BLOCK_ROWS,
                          slice_of(p, p->step->call->out, (int)slice) + (own * n + column) * p->parts, n - column);
}

/* The weight's gradient. The packed inputs are in the order: panel, plane, row. */

static void pack_inputs(const void *context, int slice, void *scratch)
{
    const product *p = context;
    const float *from = slice_of(p, &p->step->call->in[1], slice);
    int64_t first = first_row_of(p, slice), n = p->op->n;
    for (int64_t column = 0; column < n; column += PANEL)
        for (int64_t row = 0; row < p->whole->rows[slice] * p->each; row++)
            pack_right(p, from + (row * n + column) * p->parts, n - column,
                       p->step->packed + 3 * column * p->total + (first + row) * PANEL, p->total * PANEL);
}

/* A block of the gradient. Slices are counted through all ranks. */
typedef struct {
    const product *p;
    const float *left, *right;
    const int64_t *first_rows; /* of the rank's slices, and then the total */
    int64_t output, height, column;
} block;

static void add_results(const block *b, result *to, const result *from)
{
    for (int64_t row = 0; row < b->height; row++)
        for (int64_t part = 0; part < b->p->parts; part++)
            for (int64_t j = 0; j < PANEL; j += CV_LANES)
                cv_store(to->at[row][part] + j, cv_load(to->at[row][part] + j) + cv_load(from->at[row][part] + j));
}

static void sum_slice(const block *b, int slice, result *sum)
{
    int64_t total = b->p->total;
    const int64_t *bounds = b->first_rows + (slice - b->p->whole->segment->first_slice);
    for (int64_t row = bounds[0]; row == bounds[0] || row < bounds[1]; row += DEPTH)
        multiply(
            b->p,
            (cv_triple){
                {cv_min(DEPTH, bounds[1] - row), 1, OUTPUTS}, total * OUTPUTS, total * PANEL, .adds = row > bounds[0]},
            b->height, b->left + row * OUTPUTS, b->right + row * PANEL, sum);
}

static void sum_subtree(const block *b, int begin, int end, result *sum)
{
    if (end - begin == 1) {
        sum_slice(b, begin, sum);
        return;
    }
    result rest;
    sum_subtree(b, begin, cv_tree_middle(begin, end), sum);
    sum_subtree(b, cv_tree_middle(begin, end), end, &rest);
    add_results(b, sum, &rest);
}

static void write_subtrees(const block *b, int begin, int end)
{
    const product *p = b->p;
    int first = p->whole->segment->first_slice, last = first + p->step->slices;
    if (begin >= first && end <= last) {
        result sum;
        sum_subtree(b, begin, end, &sum);
        float *to = slice_of(p, p->step->call->out, begin - first) + (b->output * p->op->n + b->column) * p->parts;
        for (int64_t row = 0; row < b->height; row++)
            store_row(p, &sum, row, to + row * p->op->n * p->parts, p->op->n - b->column);
    } else if (begin < last && end > first) {
        write_subtrees(b, begin, cv_tree_middle(begin, end));
        write_subtrees(b, cv_tree_middle(begin, end), end);
    }
}

static void multiply_outputs(const void *context, int item, void *scratch)
{
    const product *p = context;
    int64_t first = (int64_t)item * OUTPUTS, m = p->op->m, count = cv_min(OUTPUTS, m - first);
    float *left = scratch;
    int64_t *first_rows = (int64_t *)(left + 3 * p->total * OUTPUTS), row = 0;
    for (int slice = 0; slice < p->step->slices; slice++) {
        first_rows[slice] = row;
        for (int64_t own = 0; own < p->whole->rows[slice] * p->each; own++, row++)
            pack_left(p, slice_of(p, &p->step->call->in[0], slice) + (own * m + first) * p->parts, count,
                      left + row * OUTPUTS, p->total * OUTPUTS);
    }
    first_rows[p->step->slices] = row;
    for (int64_t column = 0; column < p->op->n; column += PANEL)
        for (int64_t output = 0; output < count; output += CV_BLOCK_ROWS)
            write_subtrees(&(block){p, left + output, p->step->packed + 3 * column * p->total, first_rows,
                                    first + output, cv_min(CV_BLOCK_ROWS, count - output), column},
                           0, p->whole->segment->all_slices);
}

static bool sums_rows(const cv_step *step)
{
    return step->call->out[0].type.scope == CV_PARTIAL;
}

static bool wide_plan(cv_step *step, cv_error *err)
{
    const cv_gemm *op = &step->call->op.gemm;
    int64_t rows = step->slices * step->tile_rows * (sums_rows(step) ? op->k : op->m);
    if (sums_rows(step)) {
        step->packed_bytes = 3 * rows * cv_round_up(op->n, PANEL) * sizeof(float);
        step->scratch_bytes = 3 * rows * OUTPUTS * sizeof(float) + (step->slices + 1) * sizeof(int64_t);
    } else {
        step->packed_bytes = cv_ceil_div(op->k, DEPTH) * rows * LINE * sizeof(float);
        step->scratch_bytes =
            sizeof(float) * 3 * DEPTH * COLUMNS + cv_ceil_div(rows, CV_BLOCK_ROWS) * (COLUMNS / PANEL) * sizeof(result);
    }
    return true;
}

static void wide_run(cv_step *step, const cv_whole *whole)
{
    const cv_gemm *op = &step->call->op.gemm;
    product p = {step, whole, op, cv_dtype_parts(step->call->out[0].type.dtype), sums_rows(step) ? op->k : op->m};
    p.total = first_row_of(&p, step->slices);
    cv_cpu_share_out(whole, step->slices, sums_rows(step) ? pack_inputs : pack_rows, &p);
    if (sums_rows(step))
        cv_cpu_share_out(whole, (int)cv_ceil_div(op->m, OUTPUTS), multiply_outputs, &p);
    else if (p.total)
        cv_cpu_share_out(whole, (int)cv_ceil_div(op->n, COLUMNS), multiply_columns, &p);
}

const cv_kernel CV_FOR_ISA(cv_whole_batch_gemm_kernel) = {.plan = wide_plan, .run_whole = wide_run};
