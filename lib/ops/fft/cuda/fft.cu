/* The FFT, with a launch for each axis, by the passes and the tables of ops/fft/plan.h. A block takes a few lines into
 * shared memory, and its threads share the butterflies of each pass. A line that is too long for that is taken through
 * the same steps in the scratch. */
#include "device/cuda/kernels/launch.cuh"
#include "ops/fft/cuda/fft.h"
#include "ops/fft/plan.h"

enum {
    MOST_PASSES = 24,           /* of a size that an int holds */
    POINTS_FOR_A_BLOCK = 2048,  /* a butterfly of 8 for each thread */
    MOST_BLOCKS_IN_SCRATCH = 32 /* for one slice */
};

typedef struct {
    cv_fft_pass tables;
    cv_divisor span, butterflies; /* the second are those of a line */
} pass;

typedef struct {
    cv_row_counts rows;
    cv_place from, to, scratch;
    bool is_inverse;

    int row_lines;
    cv_divisor inner, length, size;
    cv_divisor block_lines;
    int room; /* for a line's points; odd, which spreads neighbouring lines over the banks */

    const int64_t *places;
    const float *chirp, *filter;
    int pass_count;
    pass passes[MOST_PASSES];
} fft_args;

/* A block's lines. */
typedef struct {
    int first, count;
    cv_cvec *points;
} batch;

/* Passes */

template <int room> CV_DEVICE void run_butterflies(const fft_args &a, const pass &p, int radix, batch b)
{
    const cv_fft_points all = {a.size.value, 0, 1};

    CV_EACH_IN_BLOCK (i, b.count * p.butterflies.value) {
        int line = i;
        int group = cv_take_digit(&line, p.butterflies);
        const int k = cv_take_digit(&group, p.span);

        cv_cvec x[room];
        cv_cvec *at = b.points + line * a.room + group * radix * p.span.value + k;
        cv_run_butterfly(radix, &p.tables, all, k, at, p.span.value, x);
    }
}

#define RADIX_CASE(radix)                       \
    case radix:                                 \
        run_butterflies<radix>(a, p, radix, b); \
        break;

CV_DEVICE void run_passes(const fft_args &a, batch b)
{
    for (int i = 0; i < a.pass_count; i++) {
        const pass &p = a.passes[i];
        __syncthreads(); /* the points of the pass before are written */
        switch (p.tables.radix) {
            CV_SMALL_RADICES(RADIX_CASE)
        default:
            run_butterflies<CV_LARGEST_RADIX>(a, p, p.tables.radix, b);
        }
    }
    __syncthreads(); /* the last pass is done */
}

/* Lines */

typedef struct {
    int line, t;
    int element; /* in the operands */
} point;

/* Neighbouring threads take neighbours in memory: the points of a line, or if those are apart, the same point of
 * neighbouring lines. */
CV_DEVICE point point_at(const fft_args &a, batch b, cv_divisor count, int i)
{
    point p;
    if (a.inner.value == 1) {
        p.t = cv_take_digit(&i, count);
        p.line = i;
    } else {
        p.line = cv_take_digit(&i, a.block_lines);
        p.t = i;
    }

    int outer = b.first + p.line;
    const int inner = cv_take_digit(&outer, a.inner);
    const bool is_there = p.line < b.count && p.t < a.length.value;
    p.element = is_there ? (outer * a.length.value + p.t) * a.inner.value + inner : -1;
    return p;
}

/* Bluestein's way multiplies by the chirp, and pads with zeros. */
CV_DEVICE void load_lines(const fft_args &a, batch b)
{
    CV_EACH_IN_BLOCK (i, a.block_lines.value * a.size.value) {
        const point p = point_at(a, b, a.size, i);
        cv_cvec z = cv_cvec_zero();
        if (p.element >= 0) {
            const cv_complex given = cv_load_element(cv_floats_here(a.from), p.element, true);
            z = cv_exchanged_if(a.is_inverse, cv_cvec_of(given.re, given.im));
            if (a.chirp)
                z = cv_cvec_mul(z, cv_table_entry(a.chirp, p.t));
        }
        b.points[p.line * a.room + (int)a.places[p.t]] = z;
    }
}

CV_DEVICE void apply_filter(const fft_args &a, batch spectra, batch to)
{
    CV_EACH_IN_BLOCK (i, to.count * a.size.value) {
        int line = i;
        const int k = cv_take_digit(&line, a.size);
        const cv_cvec filtered = cv_cvec_mul(spectra.points[line * a.room + k], cv_table_entry(a.filter, k));
        to.points[line * a.room + (int)a.places[k]] = cv_cvec_conj(filtered);
    }
}

CV_DEVICE void store_lines(const fft_args &a, batch b)
{
    CV_EACH_IN_BLOCK (i, a.block_lines.value * a.length.value) {
        const point p = point_at(a, b, a.length, i);
        if (p.element < 0)
            continue;

        cv_cvec z = b.points[p.line * a.room + p.t];
        if (a.chirp)
            z = cv_cvec_mul(cv_cvec_conj(z), cv_table_entry(a.chirp, p.t));
        z = cv_exchanged_if(a.is_inverse, z);
        cv_store_element(cv_floats_here(a.to), p.element, true, cv_complex_of(z.re, z.im));
    }
}

/* As cv_fft_transform. */
CV_DEVICE void transform_lines(const fft_args &a, cv_cvec *points)
{
    const int lines = cv_rows_here(a.rows) * a.row_lines;

    CV_EACH_BLOCK (index, cv_quotient(lines + a.block_lines.value - 1, a.block_lines)) {
        const int first = index * a.block_lines.value;
        batch b = {.first = first, .count = cv_least(a.block_lines.value, lines - first), .points = points};
        __syncthreads(); /* the last lines are stored */
        load_lines(a, b);

        const int transforms = a.chirp ? 2 : 1;
        for (int done = 0; done < transforms; done++) {
            if (done > 0) {
                const batch spectra = b;
                b.points += a.size.value;
                apply_filter(a, spectra, b);
            }
            run_passes(a, b);
        }
        store_lines(a, b);
    }
}

CV_KERNEL void fft_kernel(const __grid_constant__ fft_args a)
{
    alignas(float2) __shared__ cv_cvec points[CV_FFT_SHARED_POINTS];
    transform_lines(a, points);
}

CV_KERNEL void long_fft_kernel(const __grid_constant__ fft_args a)
{
    transform_lines(a, (cv_cvec *)cv_floats_here(a.scratch) + (size_t)blockIdx.x * a.room);
}

/* Launching */

static int64_t room_of(const cv_fft_axis *axis)
{
    return cv_fft_room(&axis->line) | 1;
}

static int64_t lines_of(const cv_cuda_call *call, const cv_fft_axis *axis)
{
    return call->max_rows * axis->outer * axis->inner;
}

/* Lines that lie side by side come in fours at least, which fill a sector of memory. */
static int64_t lines_for_a_block(const cv_cuda_call *call, const cv_fft_axis *axis)
{
    const int64_t wanted = cv_max(POINTS_FOR_A_BLOCK / axis->line.size, axis->inner > 1 ? 4 : 1);
    return cv_max(1, cv_min(cv_min(wanted, lines_of(call, axis)), CV_FFT_SHARED_POINTS / room_of(axis)));
}

static bool plan(cv_cuda_call *call, cv_error *err)
{
    cv_fft_plan *made = cv_fft_plan_create(cv_attributes_of<cv_fft>(call), &call->call->out[0].type, err);
    if (!made)
        return false;
    call->table = made;
    call->table_bytes = made->bytes;

    for (const cv_fft_axis *axis = made->axes; axis < made->axes + made->axis_count; axis++) {
        if (room_of(axis) > CV_MOST_NUMBERS / 2)
            return cv_refuse(err, "a Fourier transform of %lld points is too long for a GPU",
                             (long long)axis->line.length);

        const int64_t points = cv_min(lines_of(call, axis), MOST_BLOCKS_IN_SCRATCH) * room_of(axis);
        if (room_of(axis) > CV_FFT_SHARED_POINTS)
            call->scratch_bytes = cv_max((int64_t)call->scratch_bytes, points * (int64_t)sizeof(cv_cvec));
    }
    return true;
}

/* A pointer into the plan, for its copy on the device. */
template <typename Entry> static const Entry *on_device(const cv_cuda_call *call, const Entry *on_host)
{
    return on_host ? (const Entry *)(call->device_table + ((const char *)on_host - (const char *)call->table)) : NULL;
}

static void list_passes(const cv_cuda_call *call, const cv_fft_line *line, fft_args *args)
{
    assert(line->pass_count <= MOST_PASSES);
    args->pass_count = line->pass_count;

    for (int i = 0; i < line->pass_count; i++) {
        cv_fft_pass tables = line->passes[i];
        tables.twiddles_re = on_device(call, tables.twiddles_re);
        tables.twiddles_im = on_device(call, tables.twiddles_im);
        tables.roots = on_device(call, tables.roots);
        args->passes[i] = {tables, cv_divisor_of(tables.span), cv_divisor_of(line->size / tables.radix)};
    }
}

static void launch_axis(const cv_cuda_call *call, const cv_fft_axis *axis, cv_place from)
{
    const cv_fft_line *line = &axis->line;
    fft_args args = {
        .rows = call->operands.rows,
        .from = from,
        .to = call->operands.out[0],
        .scratch = call->scratch,
        .is_inverse = cv_attributes_of<cv_fft>(call)->inverse,
        .row_lines = (int)(axis->outer * axis->inner),
        .inner = cv_divisor_of(axis->inner),
        .length = cv_divisor_of(line->length),
        .size = cv_divisor_of(line->size),
        .block_lines = cv_divisor_of(lines_for_a_block(call, axis)),
        .room = (int)room_of(axis),
        .places = on_device(call, line->places),
        .chirp = on_device(call, line->chirp),
        .filter = on_device(call, line->filter),
    };
    list_passes(call, line, &args);

    const int64_t blocks = cv_ceil_div(lines_of(call, axis), args.block_lines.value);
    if (args.room <= CV_FFT_SHARED_POINTS)
        cv_launch<fft_kernel>("fft", call, blocks, args);
    else
        cv_launch<long_fft_kernel>("fft", call, cv_min(blocks, MOST_BLOCKS_IN_SCRATCH), args);
}

static void launch(const cv_cuda_call *call)
{
    const cv_fft_plan *made = (const cv_fft_plan *)call->table;
    for (int axis = 0; axis < made->axis_count; axis++)
        launch_axis(call, &made->axes[axis], axis == 0 ? call->operands.in[0] : call->operands.out[0]);
}

const cv_cuda_launcher cv_own_fft_launcher = {.plan = plan, .launch = launch};
