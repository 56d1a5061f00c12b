/* Random values: a thread for each four floats of a sample, which one counter of Philox gives. */
#include "device/cuda/kernels/launch.cuh"
#include "ops/random/draws.h"

enum { QUAD_FLOATS = 4, KEY_WORDS = 2 };

typedef struct {
    cv_row_counts rows;
    cv_place keys, out;
    int floats;       /* in a row */
    cv_divisor quads; /* likewise; the last may be cut short */
    cv_draw op;
} random_args;

CV_KERNEL void random_kernel(const __grid_constant__ random_args a)
{
    const uint32_t *keys = (const uint32_t *)cv_floats_here(a.keys);
    float *y = cv_floats_here(a.out);

    CV_EACH (i, cv_rows_here(a.rows) * a.quads.value) {
        int row = i;
        const int quad = cv_take_digit(&row, a.quads);
        float drawn[QUAD_FLOATS];
        cv_draw_four(&a.op, keys + KEY_WORDS * row, quad, drawn);

        const int first = quad * QUAD_FLOATS;
        CV_UNROLL
        for (int k = 0; k < QUAD_FLOATS; k++)
            if (first + k < a.floats)
                y[row * a.floats + first + k] = drawn[k];
    }
}

static void launch_random(const cv_cuda_call *call)
{
    const int floats = call->operands.out_count * cv_dtype_parts(call->call->out[0].type.dtype);
    const random_args args = {
        .rows = call->operands.rows,
        .keys = call->operands.in[0],
        .out = call->operands.out[0],
        .floats = floats,
        .quads = cv_divisor_of(cv_ceil_div(floats, QUAD_FLOATS)),
        .op = *cv_attributes_of<cv_draw>(call),
    };
    cv_launch<random_kernel>("random", call, cv_blocks_for(call->max_rows * args.quads.value), args);
}

extern "C" const cv_cuda_launcher cv_random_launcher = {.launch = launch_random};
