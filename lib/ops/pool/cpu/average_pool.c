/* The fast path of average pooling and its adjoint. Channels are innermost, so a pixel is `length` floats, real or
 * complex, and the lanes run along those. */
#include "base/memory.h"
#include "device/cpu/share.h"
#include "device/cpu/simd/simd.h"
#include "ops/list.h"
#include "ops/pool/boxes.h"

typedef struct {
    const cv_window *window;
    bool is_adjoint;
    const int64_t *source_size, *result_size;
    int64_t length;
    cv_pixel_span across[]; /* for each column of the result */
} geometry;

/* The rows of the source that one row of the result takes. Strides are in floats. */
typedef struct {
    const float *first;
    int64_t planes, rows;
    int64_t plane_stride, row_stride, length;
    float share;
} rows;

/* Two vectors of channels. */
CV_INLINE void sum_box(rows r, cv_pixel_span across, int64_t at, int64_t floats, float *to)
{
    cv_vec totals[2] = {0};
    cv_vec chains[2] = {0};
    int terms = 0;

    for (int64_t z = 0; z < r.planes; z++) {
        for (int64_t y = 0; y < r.rows; y++) {
            const float *from = r.first + z * r.plane_stride + y * r.row_stride + at;
            for (int64_t x = across.begin; x < across.end; x++) {
                CV_UNROLL
                for (int64_t v = 0; v < 2; v++)
                    chains[v] = cv_fma(cv_load_up_to(from + x * r.length + v * CV_LANES, floats - v * CV_LANES),
                                       cv_splat(r.share), chains[v]);
                if (++terms < CV_POOL_CHUNK)
                    continue;

                terms = 0;
                CV_UNROLL
                for (int v = 0; v < 2; v++) {
                    totals[v] += chains[v];
                    chains[v] = cv_splat(0);
                }
            }
        }
    }

    cv_store_up_to(to + at, totals[0] + chains[0], floats);
    cv_store_up_to(to + at + CV_LANES, totals[1] + chains[1], floats - CV_LANES);
}

CV_INLINE void pool_row(const geometry *g, rows r, float *to)
{
    const int64_t whole = r.length - r.length % (2L * CV_LANES);
    for (int64_t x = 0; x < g->result_size[2]; x++) {
        for (int64_t at = 0; at < whole; at += 2L * CV_LANES)
            sum_box(r, g->across[x], at, 2L * CV_LANES, to);
        if (whole < r.length)
            sum_box(r, g->across[x], whole, r.length - whole, to);
        to += r.length;
    }
}

static void pool_rows(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const geometry *g = context;
    rows r = {.length = g->length, .row_stride = g->source_size[2] * g->length, .share = cv_pool_share(g->window)};
    r.plane_stride = g->source_size[1] * r.row_stride;

    for (int64_t row = begin; row < end; row++) {
        const int64_t plane = row / g->result_size[1];
        const cv_pixel_span down = cv_pool_span(g->window, 1, row % g->result_size[1], g->is_adjoint);
        const cv_pixel_span deep = cv_pool_span(g->window, 0, plane % g->result_size[0], g->is_adjoint);
        const int64_t first_plane = plane / g->result_size[0] * g->source_size[0] + deep.begin;
        r.first = (const float *)tile->in[0] + first_plane * r.plane_stride + down.begin * r.row_stride;
        r.planes = deep.end - deep.begin;
        r.rows = down.end - down.begin;

        /* The usual boxes have code with fewer loops. */
        float *to = (float *)tile->out[0] + row * g->result_size[2] * g->length;
        if (r.planes == 1 && r.rows == 1)
            pool_row(g, (rows){r.first, 1, 1, 0, 0, r.length, r.share}, to);
        else if (r.planes == 1 && r.rows == 2)
            pool_row(g, (rows){r.first, 1, 2, 0, r.row_stride, r.length, r.share}, to);
        else
            pool_row(g, r, to);
    }
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const cv_window *w = planned->call->attributes;
    const bool is_adjoint = planned->call->op->primitive == CV_OP_POOL_GRAD;
    const int64_t columns = is_adjoint ? w->in[2] : w->out[2];
    geometry *g = cv_alloc(1, sizeof *g + columns * sizeof(cv_pixel_span), err);
    if (!g)
        return false;
    planned->state = g;

    g->window = w;
    g->is_adjoint = is_adjoint;
    g->source_size = is_adjoint ? w->out : w->in;
    g->result_size = is_adjoint ? w->in : w->out;
    g->length = w->in_channels * cv_dtype_parts(planned->call->out[0].type.dtype);
    for (int64_t x = 0; x < columns; x++)
        g->across[x] = cv_pool_span(w, 2, x, is_adjoint);
    return true;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const geometry *g = planned->state;
    const int64_t rows_of_a_sample = g->result_size[0] * g->result_size[1];
    const int64_t terms = cv_volume(g->window->out) * cv_volume(g->window->kernel);
    cv_share(tile, tile->rows * rows_of_a_sample, terms * g->length / rows_of_a_sample, pool_rows, g);
}

const cv_kernel CV_FOR_ISA(cv_pool_kernel) = {.plan = plan, .run = run};
