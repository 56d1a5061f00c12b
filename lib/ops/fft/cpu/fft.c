/* The fast path of the FFT. A batch of CV_LANES lines is copied to the scratch, goes through all its passes there, and
 * is copied back.
 *
 * Where there are too few lines for that, a line of n = n1 n2 points makes its own batches. Its first passes are n2
 * transforms of n1 points each, and its later ones keep n1 sets of points apart. */
#include "device/cpu/share.h"
#include "device/cpu/simd/simd.h"
#include "device/cpu/simd/transpose.h"
#include "ops/fft/plan.h"

#include <string.h>

enum {
    STAGED_POINTS = 32, /* of each line, where its lanes must be brought together first */
    SHORTEST_SPLIT_LINE = 128,
};

/* Where lines are. They come in runs that lie side by side. Strides are in floats. */
typedef struct {
    float *data;
    int64_t run, run_stride, point_stride;
} layout;

typedef struct {
    layout from, to;
    int64_t lines, length;
    bool is_inverse;

    /* Of whole lines, `passes` is NULL. Point t goes to places[t place_step] / step. */
    const cv_fft_line *line;
    const cv_fft_pass *passes;
    int pass_count;
    int64_t place_step, step;
} sweep;

/* Batches. One has a part of a long run, or as many short runs as fit. */

static int64_t shorter_run(const sweep *s)
{
    return cv_min(s->from.run, s->to.run);
}

static int64_t batch_count(const sweep *s)
{
    const int64_t run = shorter_run(s);
    if (run >= CV_LANES)
        return s->lines / run * cv_ceil_div(run, CV_LANES);
    return cv_ceil_div(s->lines, CV_LANES / run * run);
}

typedef struct {
    int64_t first, lines;
} batch;

static batch batch_at(const sweep *s, int64_t index)
{
    const int64_t run = shorter_run(s);
    if (run < CV_LANES) {
        const int64_t lines = CV_LANES / run * run;
        return (batch){index * lines, cv_min(lines, s->lines - index * lines)};
    }

    const int64_t in_a_run = cv_ceil_div(run, CV_LANES);
    const int64_t within = index % in_a_run * CV_LANES;
    return (batch){index / in_a_run * run + within, cv_min(CV_LANES, run - within)};
}

/* Moving points */

CV_INLINE float *start_of(const layout *l, batch b, int64_t point)
{
    return l->data + b.first / l->run * l->run_stride + 2 * (b.first % l->run) + point * l->point_stride;
}

typedef float staged_point[2 * CV_LANES];

/* Between some points of a batch of short runs, and rows that have all its lanes. */
CV_INLINE void stage(const layout *l, batch b, int64_t first, int64_t count, staged_point *staged, bool is_loading)
{
    float *start = start_of(l, b, first);
    if (l->run == 1 && l->point_stride == 2) {
        if (is_loading)
            CV_FOR_ISA(cv_transpose)
        (&(cv_transposition){2, b.lines, count, l->run_stride, 2L * CV_LANES}, start, *staged);
        else CV_FOR_ISA(cv_transpose)(&(cv_transposition){2, count, b.lines, 2L * CV_LANES, l->run_stride}, *staged,
                                      start);
        return;
    }

    const int64_t floats = 2 * l->run;
    const int64_t point_stride = l->point_stride;
    for (int64_t lane = 0; lane < 2 * b.lines; lane += floats) {
        for (int64_t j = 0; j < floats; j += CV_LANES) {
            for (int64_t t = 0; t < count; t++) {
                float *stored = start + t * point_stride + j;
                float *row = staged[t] + lane + j;
                cv_store_up_to(is_loading ? row : stored, cv_load_up_to(is_loading ? stored : row, floats - j),
                               floats - j);
            }
        }
        start += l->run_stride;
    }
}

/* Points that lie far apart are not an order that the processor foresees. So while a batch is loaded, it asks for the
 * places of the batch after the next. Those may lie past the end, where a prefetch does no harm. */
CV_INLINE void prefetch_later_batch(const float *point)
{
    enum { FOR_READING = 0, INTO_L2 = 2 };
    const uintptr_t later = (uintptr_t)point + 2 * sizeof(cv_cvec);
    for (uintptr_t at = later; at < later + sizeof(cv_cvec); at += CV_CACHE_LINE * sizeof(float))
        __builtin_prefetch((const void *)at, FOR_READING, INTO_L2); /* NOLINT(performance-no-int-to-ptr) */
}

static void load_batch(const sweep *s, batch b, cv_cvec *points)
{
    const int64_t *places = s->line->places;
    const bool is_staged = s->from.run < b.lines;
    const int64_t stride = is_staged ? 2L * CV_LANES : s->from.point_stride;
    const sweep own = *s;

    for (int64_t first = 0; first < own.length; first += STAGED_POINTS) {
        const int64_t count = cv_min(STAGED_POINTS, own.length - first);
        staged_point staged[STAGED_POINTS];
        if (is_staged)
            stage(&own.from, b, first, count, staged, true);

        const float *from = is_staged ? *staged : start_of(&own.from, b, first);
        for (int64_t t = 0; t < count; t++) {
            int64_t place = places[(first + t) * own.place_step];
            cv_cvec z = cv_load_complex(from + t * stride, b.lines);
            if (!is_staged)
                prefetch_later_batch(from + t * stride);
            points[own.step == 1 ? place : place / own.step] = cv_exchanged_if(own.is_inverse, z);
        }
    }
}

static void store_batch(const sweep *s, batch b, const cv_cvec *points)
{
    const bool is_staged = s->to.run < b.lines;
    const int64_t stride = is_staged ? 2L * CV_LANES : s->to.point_stride;
    const sweep own = *s;

    for (int64_t first = 0; first < own.length; first += STAGED_POINTS) {
        const int64_t count = cv_min(STAGED_POINTS, own.length - first);
        staged_point staged[STAGED_POINTS];

        float *to = is_staged ? *staged : start_of(&own.to, b, first);
        for (int64_t t = 0; t < count; t++)
            cv_store_complex(to + t * stride, cv_exchanged_if(own.is_inverse, points[first + t]), b.lines);

        if (is_staged)
            stage(&own.to, b, first, count, staged, false);
    }
}

/* Sweeps */

static void transform_batches(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const sweep *s = context;
    cv_cvec *points = tile->scratch;

    for (int64_t index = begin; index < end; index++) {
        const batch b = batch_at(s, index);
        load_batch(s, b, points);
        if (s->passes)
            cv_run_passes(s->passes, s->pass_count, (cv_fft_points){s->length, s->step == 1 ? 0 : b.first, s->step},
                          points);
        else
            cv_fft_transform(s->line, points);
        store_batch(s, b, points);
    }
}

static void run_sweep(const sweep *s, const cv_tile *tile)
{
    enum { MOVES_OF_A_FLOAT = 4 };
    cv_share(tile, batch_count(s), s->length * 2 * CV_LANES * MOVES_OF_A_FLOAT, transform_batches, s);
}

/* The pass at which a line is split, so that n1 and n2 are nearly equal; or 0 if it is not. */
static int split_of(const cv_fft_axis *axis, int64_t rows)
{
    const cv_fft_line *line = &axis->line;
    const bool has_few_lines = rows * axis->outer * axis->inner < CV_LANES / 2;
    const bool outgrows_cache = line->size * sizeof(cv_cvec) > 1 << 20;
    if (line->size < SHORTEST_SPLIT_LINE || !(has_few_lines || outgrows_cache))
        return 0;

    int split = 1;
    while (split + 1 < line->pass_count && line->passes[split].span * line->passes[split + 1].span < line->size)
        split++;
    return split;
}

/* `count` lines whose neighbours are `stride` floats apart, with their points `count` times as far apart. */
static layout interleaved_lines(float *data, int64_t count, int64_t stride)
{
    return (layout){data, .run = stride == 2 ? count : 1, .run_stride = stride, .point_stride = count * stride};
}

/* All the passes of one line. Between its two sweeps, it is in the staging as (n2, n1). */
static void transform_split_line(sweep s, int split, const cv_tile *tile)
{
    const cv_fft_line *line = s.line;
    const int64_t n1 = line->passes[split].span;
    const int64_t n2 = line->size / n1;

    sweep first = {.lines = n2, .length = n1, .is_inverse = s.is_inverse, .line = line, .place_step = n2, .step = 1};
    first.from = interleaved_lines(s.from.data, n2, s.from.point_stride);
    first.to = (layout){tile->staging, .run = 1, .run_stride = 2 * n1, .point_stride = 2};
    first.passes = line->passes;
    first.pass_count = split;
    run_sweep(&first, tile);

    sweep later = {.lines = n1, .length = n2, .is_inverse = s.is_inverse, .line = line, .place_step = 1, .step = n1};
    later.from = interleaved_lines(tile->staging, n1, 2);
    later.to = interleaved_lines(s.to.data, n1, s.to.point_stride);
    later.passes = line->passes + split;
    later.pass_count = line->pass_count - split;
    run_sweep(&later, tile);
}

/* Bluestein's way for a split line, as cv_fft_transform has it. The line is in the staging, after what the sweeps use.
 */

typedef enum { AS_IT_IS, CONJUGATE_AFTER, CONJUGATE_BEFORE } conjugation;

static void multiply_by_table(float *line, const float *table, int64_t count, conjugation how)
{
    for (int64_t t = 0; t < count; t += CV_LANES) {
        cv_cvec z = cv_load_complex(line + 2 * t, count - t);
        z = cv_cvec_mul(how == CONJUGATE_BEFORE ? cv_cvec_conj(z) : z, cv_load_complex(table + 2 * t, count - t));
        cv_store_complex(line + 2 * t, how == CONJUGATE_AFTER ? cv_cvec_conj(z) : z, count - t);
    }
}

static void copy_line(const layout *from, const layout *to, int64_t count, bool exchanges_parts)
{
    for (int64_t t = 0; t < count; t++) {
        to->data[t * to->point_stride] = from->data[t * from->point_stride + exchanges_parts];
        to->data[t * to->point_stride + 1] = from->data[t * from->point_stride + !exchanges_parts];
    }
}

static void convolve_split_line(const sweep *s, int split, const cv_tile *tile)
{
    const cv_fft_line *line = s->line;
    const layout padded = {.data = (float *)tile->staging + 2 * line->size, .point_stride = 2};
    const sweep in_place = {.from = padded, .to = padded, .line = line};

    copy_line(&s->from, &padded, line->length, s->is_inverse);
    multiply_by_table(padded.data, line->chirp, line->length, AS_IT_IS);
    memset(padded.data + 2 * line->length, 0, 2 * (line->size - line->length) * sizeof(float));

    transform_split_line(in_place, split, tile);
    multiply_by_table(padded.data, line->filter, line->size, CONJUGATE_AFTER);
    transform_split_line(in_place, split, tile);

    multiply_by_table(padded.data, line->chirp, line->length, CONJUGATE_BEFORE);
    copy_line(&padded, &s->to, line->length, s->is_inverse);
}

/* The kernel */

static void transform_axis(const cv_planned_call *planned, const cv_fft_axis *axis, const float *from,
                           const cv_tile *tile)
{
    const cv_fft_plan *plan = planned->state;
    const int64_t length = axis->line.length;
    const layout in = {(float *)from, axis->inner, 2 * length * axis->inner, 2 * axis->inner};
    const layout out = {tile->out[0], in.run, in.run_stride, in.point_stride};

    sweep s = {.from = in, .to = out, .lines = tile->rows * axis->outer * axis->inner, .length = length};
    s.is_inverse = plan->is_inverse;
    s.line = &axis->line;
    s.place_step = 1;
    s.step = 1;

    const int split = split_of(axis, planned->tile_rows);
    if (split == 0) {
        run_sweep(&s, tile);
        return;
    }

    for (int64_t line = 0; line < s.lines; line++) {
        s.from.data = start_of(&in, (batch){.first = line}, 0);
        s.to.data = start_of(&out, (batch){.first = line}, 0);
        if (axis->line.chirp)
            convolve_split_line(&s, split, tile);
        else
            transform_split_line(s, split, tile);
    }
}

static bool plan_fft(cv_planned_call *planned, cv_error *err)
{
    cv_fft_plan *plan = cv_fft_plan_create(planned->call->attributes, &planned->call->out[0].type, err);
    if (!plan)
        return false;
    planned->state = plan;

    for (const cv_fft_axis *axis = plan->axes; axis < plan->axes + plan->axis_count; axis++) {
        const cv_fft_line *line = &axis->line;
        const int split = split_of(axis, planned->tile_rows);
        int64_t points = cv_fft_room(line);
        if (split > 0) {
            points = cv_max(line->passes[split].span, line->size / line->passes[split].span);
            planned->staging_bytes = cv_max(planned->staging_bytes, 2 * cv_fft_room(line) * sizeof(float));
        }
        planned->scratch_bytes = cv_max(planned->scratch_bytes, points * sizeof(cv_cvec));
    }
    return true;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_fft_plan *plan = planned->state;
    for (int axis = 0; axis < plan->axis_count; axis++)
        transform_axis(planned, &plan->axes[axis], axis == 0 ? tile->in[0] : tile->out[0], tile);
}

const cv_kernel CV_FOR_ISA(cv_fft_kernel) = {.plan = plan_fft, .run = run};
