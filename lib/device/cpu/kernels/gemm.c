/* Matrix products. A complex one is done as a real one: the rows of A and C are read as floats, and each element
 * c + id of B becomes the block [c d; -d c]. A library's gemm would allocate its packing buffers on every call. */
#include "device/cpu/kernels/block.h"
#include "device/cpu/kernels/kernels.h"

enum { PANEL = CV_BLOCK_VECTORS * CV_LANES, DEPTH = 256 };

/* The sizes of the real product. */
typedef struct {
    const cv_gemm *op;
    int64_t parts, m, n, k;
} product;

static product product_of(const cv_step *step, int64_t rows)
{
    const cv_gemm *op = &step->call->op.gemm;
    const cv_type *out = &step->call->out[0].type;
    int64_t parts = cv_dtype_parts(out->dtype);
    bool sums_rows = out->scope == CV_PARTIAL;
    return (product){op, parts, op->m * (sums_rows ? 1 : rows), op->n * parts, op->k * parts * (sums_rows ? rows : 1)};
}

/* Writes `depth` rows of the real B, from row `top`, for the panel of columns that starts at `column`. */
static void pack_panel(const product *p, const float *b, int64_t top, int64_t depth, int64_t column, float *panel)
{
    int64_t parts = p->parts, width = cv_min(PANEL, p->n - column);
    int64_t down = p->op->transpose_b ? parts : p->n, across = p->op->transpose_b ? p->k : parts;
    cv_vec conjugate = cv_splat(1), turn = cv_splat(1);
    for (int lane = 0; parts == 2 && lane < CV_LANES; lane += 2) {
        conjugate[lane + 1] = p->op->conjugate_b ? -1 : 1;
        turn[lane] = -1;
    }
    const float *from = b + top / parts * down + column / parts * across;
    for (int64_t k = 0; k < depth; k += parts, from += down, panel += parts * PANEL) {
        float gathered[PANEL] = {0};
        for (int64_t j = 0; p->op->transpose_b && parts == 1 && j < width; j++)
            gathered[j] = from[j * across];
        for (int64_t j = 0; p->op->transpose_b && parts == 2 && j < width / 2; j++)
            memcpy(gathered + 2 * j, from + j * across, 8);
        for (int64_t j = 0; j < PANEL; j += CV_LANES) {
            cv_vec v = cv_load_up_to((p->op->transpose_b ? gathered : from) + j, width - j) * conjugate;
            cv_store(panel + j, v);
            if (parts == 2)
                cv_store(panel + PANEL + j, cv_swap(v) * turn);
        }
    }
}

/* Each stretch of the sum starts from zero and is then added to C, which keeps the error of a long sum small. */
CV_INLINE void multiply_block(int height, const float *a, const float *panel, const cv_block_walk *walk, float *c,
                              int64_t c_row, int64_t width, bool adds)
{
    cv_block sum = {0};
    cv_block_multiply(&sum, height, CV_BLOCK_VECTORS, a, panel, walk);
    CV_UNROLL
    for (int r = 0; r < height; r++) {
        CV_UNROLL
        for (int64_t v = 0; v < CV_BLOCK_VECTORS; v++) {
            float *to = c + r * c_row + v * CV_LANES;
            int64_t left = width - v * CV_LANES;
            if (adds)
                sum.at[r][v] += cv_load_up_to(to, left);
            cv_store_up_to(to, sum.at[r][v], left);
        }
    }
}

static bool gemm_plan(cv_step *step, cv_error *err)
{
    product p = product_of(step, step->tile_rows);
    size_t stretch = cv_round_up(p.n, PANEL) * sizeof(float);
    if (step->call->in[1].type.scope == CV_SHARED)
        step->packed_bytes = p.k * stretch;
    else
        step->scratch_bytes = cv_min(p.k, DEPTH) * (stretch + p.m * sizeof(float));
    return true;
}

/* The panels of one stretch of the sum, one after the other. */
static void pack_stretch(const product *p, const float *b, int64_t top, float *panels)
{
    int64_t depth = cv_min(DEPTH, p->k - top);
    for (int64_t column = 0; column < p->n; column += PANEL)
        pack_panel(p, b, top, depth, column, panels + column * depth);
}

static void gemm_pack(cv_step *step, int part, void *scratch, int thread)
{
    product p = product_of(step, 1);
    for (int64_t top = 0; top < p.k; top += DEPTH)
        pack_stretch(&p, (const float *)step->call->in[1].data, top, step->packed + top * cv_round_up(p.n, PANEL));
}

/* From A stored as (k, m) to the real (m, depth). */
static void transpose_stretch(const product *p, const float *a, int64_t top, int64_t depth, float *to)
{
    for (int64_t k = 0; k < depth; k += p->parts) {
        const float *from = a + (top + k) * p->m;
        for (int64_t i = 0; p->parts == 1 && i < p->m; i++)
            to[i * depth + k] = from[i];
        for (int64_t i = 0; p->parts == 2 && i < p->m; i++)
            memcpy(to + i * depth + k, from + 2 * i, 8);
    }
}

static void gemm_run(cv_step *step, const cv_tile *tile)
{
    enum { ROWS_IN_CACHE = 96 };
    product p = product_of(step, tile->rows);
    int64_t padded = cv_round_up(p.n, PANEL);
    for (int64_t top = 0; top < p.k; top += DEPTH) {
        cv_block_walk walk = {cv_min(DEPTH, p.k - top), p.k, 1, CV_LANES, PANEL};
        const float *a = (const float *)tile->in[0] + top, *panels = tile->scratch;
        if (step->packed) {
            panels = step->packed + top * padded;
        } else {
            float *rows = (float *)tile->scratch + walk.depth * padded;
            pack_stretch(&p, tile->in[1], top, tile->scratch);
            transpose_stretch(&p, tile->in[0], top, walk.depth, rows);
            a = rows;
            walk.left_row = walk.depth;
        }
        bool adds = top > 0 || (!step->packed && !tile->first);
        /* A short sum is bound by writing C, so it goes along C's rows. */
        int64_t band = walk.depth < 64 ? CV_BLOCK_ROWS : ROWS_IN_CACHE;
        for (int64_t start = 0; start < p.m; start += band)
            for (int64_t column = 0; column < p.n; column += PANEL)
                for (int64_t row = start, end = cv_min(start + band, p.m), height; row < end; row += height) {
                    height = cv_block_height(end - row);
                    CV_WITH_HEIGHT(height, multiply_block, a + row * walk.left_row, panels + column * walk.depth, &walk,
                                   (float *)tile->out[0] + row * p.n + column, p.n, p.n - column, adds)
                }
    }
}

const cv_kernel CV_FOR_ISA(cv_gemm_kernel) = {.plan = gemm_plan, .pack = gemm_pack, .run = gemm_run};
