/* Summing through a view, in the order of ops/copy/reduce_order.h. */
#include "base/memory.h"
#include "device/cpu/long_sum.h"
#include "device/cpu/share.h"
#include "math/ways.h"
#include "ops/copy/plain/moves.h"
#include "ops/copy/reduce_order.h"

#include <string.h>

enum { BLOCK_FLOATS = 512 }; /* of the result, which are summed together */

/* Some of the view's axes, but never its last. Strides are in floats. */
typedef struct {
    int ndim;
    int64_t size[CV_MAX_AXES], dense_stride[CV_MAX_AXES], result_stride[CV_MAX_AXES];
    int64_t count;
} axes;

typedef struct {
    int parts;
    cv_reduce_order order;
    axes kept, summed;
    int64_t sample_floats;

    /* The sums go by the kept axes, and then have `width` floats: a line's, or one number's. Those come in blocks. */
    int64_t width, blocks_across;
    cv_long_sum sum;
    const cv_call *call;
} reduction;

CV_INLINE int64_t offset_of(const axes *a, const int64_t *strides, int64_t index)
{
    int64_t offset = 0;
    for (int axis = a->ndim - 1; axis > 0; axis--) {
        offset += index % a->size[axis] * strides[axis];
        index /= a->size[axis];
    }
    return offset + index * strides[0];
}

/* Terms */

typedef struct {
    int64_t line; /* counts through the kept axes */
    int64_t column, floats;
} block;

static block block_at(const reduction *r, int64_t index)
{
    block b = {.line = index, .floats = r->width};
    if (r->blocks_across > 1) {
        b.line = index / r->blocks_across;
        b.column = index % r->blocks_across * BLOCK_FLOATS;
        b.floats = cv_min(BLOCK_FLOATS, r->width - b.column);
    }
    return b;
}

/* As many strips of `width` columns as there are from `done` on. The width must be a constant, so that the sums stay
 * in registers. Returns how many columns are then done. */
CV_INLINE int64_t add_strips(int width, const float *from, int64_t terms, int64_t stride, int64_t done, int64_t floats,
                             double *chains)
{
    for (; done + width <= floats; done += width) {
        double sums[CV_WAYS];
        for (int j = 0; j < width; j++)
            sums[j] = chains[done + j];
        for (int64_t term = 0; term < terms; term++) {
#pragma omp simd
            for (int j = 0; j < width; j++)
                sums[j] += from[term * stride + done + j];
        }
        for (int j = 0; j < width; j++)
            chains[done + j] = sums[j];
    }
    return done;
}

/* A few terms at a time, so that they are still in cache for the next strip. */
static void add_floats(const reduction *r, const float *from, int64_t floats, int64_t begin, int64_t end,
                       double *chains)
{
    enum { FEW = 32 };
    const int innermost = (int)cv_max(0, r->summed.ndim - 1);
    const int64_t evenly_spaced = cv_max(1, r->summed.size[innermost]);
    const int64_t stride = r->summed.dense_stride[innermost];

    for (int64_t term = begin; term < end;) {
        const int64_t terms = cv_min(FEW, cv_min(end - term, evenly_spaced - term % evenly_spaced));
        const float *first = from + offset_of(&r->summed, r->summed.dense_stride, term);

        int64_t done = add_strips(CV_WAYS, first, terms, stride, 0, floats, chains);
        done = add_strips(CV_WAYS / 4, first, terms, stride, done, floats, chains);
        add_strips(1, first, terms, stride, done, floats, chains);
        term += terms;
    }
}

CV_INLINE void add_stretches(int parts, const reduction *r, const float *from, int64_t begin, int64_t end,
                             double *chains)
{
    for (int64_t term = begin; term < end; term++) {
        const int64_t line = r->order.stretches == 1 ? term : term / r->order.stretches;
        const int64_t start = (term - line * r->order.stretches) * CV_STRETCH_FLOATS;
        const float *stretch = from + offset_of(&r->summed, r->summed.dense_stride, line) + start;

        double sums[2];
        cv_sum_by_ways(stretch, cv_min(CV_STRETCH_FLOATS, r->order.line_floats - start), false, parts, sums);
        for (int part = 0; part < parts; part++)
            chains[part] += sums[part];
    }
}

/* Of one sample. */
static void add_terms(const reduction *r, const float *sample, block b, int64_t begin, int64_t end, double *chains)
{
    const float *from = sample + offset_of(&r->kept, r->kept.dense_stride, b.line) + b.column;
    if (!r->order.sums_lines)
        add_floats(r, from, b.floats, begin, end, chains);
    else if (r->parts == 2)
        add_stretches(2, r, from, begin, end, chains);
    else
        add_stretches(1, r, from, begin, end, chains);
}

/* Results */

static int64_t block_count(const reduction *r)
{
    return r->kept.count * r->blocks_across;
}

static void store_block(const reduction *r, block b, const double *totals, void *result)
{
    const cv_view *view = r->call->attributes;
    const int64_t stride = view->stride[view->ndim - 1];
    const int64_t start =
        view->offset * r->parts + offset_of(&r->kept, r->kept.result_stride, b.line) + b.column * stride;

    if (stride == 1 && r->call->out[0].type.dtype != CV_F64) {
        for (int64_t j = 0; j < b.floats; j++)
            ((float *)result)[start + j] = (float)totals[j];
        return;
    }

    for (int64_t j = 0; j < b.floats; j += r->parts) {
        for (int part = 0; part < r->parts; part++) {
            if (r->call->out[0].type.dtype == CV_F64)
                ((double *)result)[start + j * stride + part] = totals[j + part];
            else
                ((float *)result)[start + j * stride + part] = (float)totals[j + part];
        }
    }
}

static void clear_gaps(const reduction *r, int64_t rows, void *result)
{
    const cv_type *type = &r->call->out[0].type;
    if (r->kept.count * r->width < cv_shape_count(type->shape) * r->parts)
        memset(result, 0, rows * cv_type_bytes(type));
}

/* Within each sample */

static void reduce_blocks(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const reduction *r = context;
    const cv_chunking chunking = r->sum.chunking;
    const size_t result_bytes = cv_type_bytes(&r->call->out[0].type);
    double totals[BLOCK_FLOATS];
    double chains[BLOCK_FLOATS];

    for (int64_t item = begin; item < end; item++) {
        const int64_t row = item / block_count(r);
        const block b = block_at(r, item - row * block_count(r));
        const float *sample = (const float *)tile->in[0] + row * r->sample_floats;

        for (int64_t term = 0; term < chunking.terms; term += chunking.size) {
            double *chain = term == 0 ? totals : chains;
            memset(chain, 0, b.floats * sizeof(double));
            add_terms(r, sample, b, term, cv_min(chunking.terms, term + chunking.size), chain);
            if (term > 0)
                tile->add(totals, chain, b.floats * sizeof(double), CV_F64);
        }
        store_block(r, b, totals, (char *)tile->out[0] + row * result_bytes);
    }
}

/* Through a slice */

typedef struct {
    const reduction *r;
    const cv_terms *terms;
} extension;

static void extend_blocks(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const extension *e = context;
    const reduction *r = e->r;
    const int64_t in_a_sample = r->sum.chunking.terms;

    for (int64_t index = begin; index < end; index++) {
        const block b = block_at(r, index);
        double *chains = (double *)e->terms->chain + b.line * r->width + b.column;
        if (e->terms->is_fresh)
            memset(chains, 0, b.floats * sizeof(double));

        for (int64_t row = e->terms->begin / in_a_sample; row * in_a_sample < e->terms->end; row++) {
            const int64_t first = cv_max(0, e->terms->begin - row * in_a_sample);
            const int64_t last = cv_min(in_a_sample, e->terms->end - row * in_a_sample);
            add_terms(r, (const float *)tile->in[0] + row * r->sample_floats, b, first, last, chains);
        }
    }
}

static void extend(const void *context, const cv_tile *tile, const cv_terms *terms)
{
    const reduction *r = context;
    const int64_t work = (terms->end - terms->begin) * r->sum.work / block_count(r);
    cv_share(tile, block_count(r), work, extend_blocks, &(extension){r, terms});
}

static void reduce_slice(const reduction *r, const cv_tile *tile)
{
    cv_long_sum_add(&r->sum, tile, r);
    if (!tile->last)
        return;

    const double *totals = cv_long_sum_total(&r->sum, tile, 0);
    clear_gaps(r, 1, tile->out[0]);
    for (int64_t index = 0; index < block_count(r); index++) {
        const block b = block_at(r, index);
        store_block(r, b, totals + b.line * r->width + b.column, tile->out[0]);
    }
}

/* The kernel */

static void sort_axes(reduction *r, const cv_view *view)
{
    r->kept.count = 1;
    r->summed.count = 1;

    int64_t dense_stride = r->sample_floats;
    for (int axis = 0; axis < view->ndim - 1; axis++) {
        dense_stride /= view->size[axis];

        axes *a = view->stride[axis] == 0 ? &r->summed : &r->kept;
        a->size[a->ndim] = view->size[axis];
        a->dense_stride[a->ndim] = dense_stride;
        a->result_stride[a->ndim] = view->stride[axis] * r->parts;
        a->ndim++;
        a->count *= view->size[axis];
    }
}

static bool is_partial(const cv_call *call)
{
    return call->out[0].type.scope == CV_PARTIAL;
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const cv_call *call = planned->call;
    const cv_view *view = call->attributes;
    reduction *r = cv_alloc(1, sizeof *r, err);
    if (!r)
        return false;
    planned->state = r;

    r->call = call;
    r->parts = cv_dtype_parts(call->in[0].type.dtype);
    r->sample_floats = cv_shape_count(call->in[0].type.shape) * r->parts;
    sort_axes(r, view);

    r->order = cv_reduce_order_of(view, r->parts);
    r->width = r->order.sums_lines ? r->parts : r->order.line_floats;
    r->blocks_across = cv_ceil_div(r->width, BLOCK_FLOATS);

    r->sum = (cv_long_sum){
        .chunking = r->order.chunking,
        .bands = 1,
        .dtype = CV_F64,
        .chain_bytes = r->kept.count * r->width * sizeof(double),
        .work = r->sample_floats / r->order.chunking.terms,
        .extend = extend,
    };
    if (is_partial(call))
        cv_long_sum_plan(&r->sum, planned);
    return true;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const reduction *r = planned->state;
    if (is_partial(planned->call)) {
        reduce_slice(r, tile);
    } else if (r->summed.ndim == 0 && !r->order.sums_lines) {
        CV_FOR_ISA(cv_scatter)(planned->call, tile);
    } else {
        clear_gaps(r, tile->rows, tile->out[0]);
        cv_share(tile, tile->rows * block_count(r), r->sample_floats / block_count(r), reduce_blocks, r);
    }
}

const cv_kernel CV_FOR_ISA(cv_reduce_definition) = {.plan = plan, .run = run};
