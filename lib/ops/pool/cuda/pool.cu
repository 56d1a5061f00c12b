/* Pooling and its adjoints. A thread has one element of the result, and goes through that element's box of
 * ops/pool/boxes.h in the order of memory. The call's table has the span of each position along each axis. */
#include "device/cuda/kernels/launch.cuh"
#include "ops/list.h"
#include "ops/map/formulas.h"
#include "ops/pool/boxes.h"
#include "ops/pool/key.h"

typedef struct {
    int begin, end;
} span;

typedef struct {
    const span *spans;
    cv_divisor result_size;
    int source_size;
    int kernel, stride, pad;
} pool_axis;

struct pool_args : cv_cuda_operands {
    cv_divisor channels;
    float share;
    pool_axis axes[CV_WINDOW_AXES];
};

typedef struct {
    int at[CV_WINDOW_AXES]; /* of the result's pixel */
    span along[CV_WINDOW_AXES];
    int first; /* the source's element of the same channel, in the sample's first pixel */
} box;

CV_DEVICE box box_of(const pool_args &a, int element)
{
    box b;
    const int channel = cv_take_digit(&element, a.channels);
    CV_UNROLL
    for (int axis = CV_WINDOW_AXES - 1; axis >= 0; axis--) {
        b.at[axis] = cv_take_digit(&element, a.axes[axis].result_size);
        b.along[axis] = a.axes[axis].spans[b.at[axis]];
    }

    const int sample = element;
    b.first = sample * a.in_count + channel;
    return b;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares z, y and x
#define EACH_PIXEL(b, z, y, x)                                          \
    for (int z = (b).along[0].begin; (z) < (b).along[0].end; (z)++)     \
        for (int y = (b).along[1].begin; (y) < (b).along[1].end; (y)++) \
            for (int x = (b).along[2].begin; (x) < (b).along[2].end; (x)++)
// NOLINTEND(bugprone-macro-parentheses)

CV_DEVICE int source_element(const pool_args &a, const box &b, int z, int y, int x)
{
    return b.first + ((z * a.axes[1].source_size + y) * a.axes[2].source_size + x) * a.channels.value;
}

/* Which of an output's taps is on an input, as the float that max pooling keeps. */
CV_DEVICE float tap_between(const pool_args &a, const int output[CV_WINDOW_AXES], const int input[CV_WINDOW_AXES])
{
    int tap = 0;
    CV_UNROLL
    for (int axis = 0; axis < CV_WINDOW_AXES; axis++)
        tap = tap * a.axes[axis].kernel + input[axis] + a.axes[axis].pad - output[axis] * a.axes[axis].stride;
    return (float)tap;
}

CV_KERNEL void average_kernel(const __grid_constant__ pool_args a)
{
    const bool is_complex = a.parts == 2;
    const cv_complex zero = cv_complex_of(0, 0);

    CV_EACH (i, cv_rows_here(a.rows) * a.out_count) {
        const box b = box_of(a, i);
        cv_complex total = zero;
        cv_complex chain = zero;
        int terms = 0;

        EACH_PIXEL (b, z, y, x) {
            const cv_complex term = cv_load_element(cv_floats_here(a.in[0]), source_element(a, b, z, y, x), is_complex);
            chain = cv_complex_of(fmaf(term.re, a.share, chain.re), fmaf(term.im, a.share, chain.im));
            if (++terms % CV_POOL_CHUNK == 0) {
                total = cv_formula_add(total, chain, 0);
                chain = zero;
            }
        }
        cv_store_element(cv_floats_here(a.out[0]), i, is_complex, cv_formula_add(total, chain, 0));
    }
}

/* The first of the largest wins. No window lies wholly in the padding. */
CV_KERNEL void max_kernel(const __grid_constant__ pool_args a)
{
    const bool is_complex = a.parts == 2;

    CV_EACH (i, cv_rows_here(a.rows) * a.out_count) {
        const box b = box_of(a, i);
        cv_complex best = cv_complex_of(0, 0);
        double best_key = 0;
        float best_tap = -1;

        EACH_PIXEL (b, z, y, x) {
            const cv_complex here = cv_load_element(cv_floats_here(a.in[0]), source_element(a, b, z, y, x), is_complex);
            const float parts[] = {here.re, here.im};
            const double key = cv_max_pool_key(parts, is_complex);
            if (best_tap < 0 || key > best_key) {
                const int input[] = {z, y, x};
                best = here;
                best_key = key;
                best_tap = tap_between(a, b.at, input);
            }
        }
        cv_store_element(cv_floats_here(a.out[0]), i, is_complex, best);
        cv_floats_here(a.out[1])[i] = best_tap;
    }
}

/* Each input gathers from the windows that chose it. */
CV_KERNEL void max_grad_kernel(const __grid_constant__ pool_args a)
{
    const bool is_complex = a.parts == 2;

    CV_EACH (i, cv_rows_here(a.rows) * a.out_count) {
        const box b = box_of(a, i);
        cv_complex sum = cv_complex_of(0, 0);

        EACH_PIXEL (b, z, y, x) {
            const int output[] = {z, y, x};
            const int at = source_element(a, b, z, y, x);
            if (cv_floats_here(a.in[1])[at] == tap_between(a, output, b.at))
                sum = cv_formula_add(sum, cv_load_element(cv_floats_here(a.in[0]), at, is_complex), 0);
        }
        cv_store_element(cv_floats_here(a.out[0]), i, is_complex, sum);
    }
}

static bool is_adjoint(const cv_cuda_call *call)
{
    return call->call->op->primitive == CV_OP_POOL_GRAD || call->call->op->primitive == CV_OP_MAX_POOL_GRAD;
}

static bool plan(cv_cuda_call *call, cv_error *err)
{
    const cv_window *w = cv_attributes_of<cv_window>(call);
    const int64_t *sizes = is_adjoint(call) ? w->in : w->out;
    span *next = (span *)cv_cuda_alloc_table(call, (sizes[0] + sizes[1] + sizes[2]) * sizeof(span), err);
    if (!next)
        return false;

    for (int axis = 0; axis < CV_WINDOW_AXES; axis++) {
        for (int64_t at = 0; at < sizes[axis]; at++) {
            const cv_pixel_span found = cv_pool_span(w, axis, at, is_adjoint(call));
            *next++ = {(int)found.begin, (int)found.end};
        }
    }
    return true;
}

template <auto kernel> static void launch(const cv_cuda_call *call)
{
    const cv_window *w = cv_attributes_of<cv_window>(call);
    const int64_t *result_size = is_adjoint(call) ? w->in : w->out;
    const int64_t *source_size = is_adjoint(call) ? w->out : w->in;
    pool_args args = {call->operands, cv_divisor_of(w->in_channels), cv_pool_share(w)};

    const span *spans = (const span *)call->device_table;
    for (int axis = 0; axis < CV_WINDOW_AXES; axis++) {
        args.axes[axis] = {
            .spans = spans,
            .result_size = cv_divisor_of(result_size[axis]),
            .source_size = (int)source_size[axis],
            .kernel = (int)w->kernel[axis],
            .stride = (int)w->stride[axis],
            .pad = (int)w->pad[axis],
        };
        spans += result_size[axis];
    }
    cv_launch<kernel>("pool", call, cv_blocks_for_output(call), args);
}

extern "C" const cv_cuda_launcher cv_pool_launcher = {.plan = plan, .launch = launch<average_kernel>};
extern "C" const cv_cuda_launcher cv_max_pool_launcher = {.plan = plan, .launch = launch<max_kernel>};
extern "C" const cv_cuda_launcher cv_max_pool_grad_launcher = {.plan = plan, .launch = launch<max_grad_kernel>};
