/* Random values: a thread for each four floats of a sample, which one counter of Philox gives. */
#include "device/cuda/launch.cuh"
#include "ops/random/draws.h"

enum { QUAD_FLOATS = 4, KEY_WORDS = 2 };

typedef struct {
    const int64_t *rows;
    cv_place keys, out;
    int64_t floats, quads; /* in a row; its last quad may be cut short */
    cv_draw op;
} random_args;

static __global__ void random_kernel(const __grid_constant__ random_args a)
{
    const uint32_t *keys = (const uint32_t *)cv_floats_here(a.keys);
    float *y = cv_floats_here(a.out);

    CV_EACH (i, cv_rows_here(a.rows) * a.quads) {
        int64_t row = i / a.quads;
        int64_t quad = i % a.quads;
        float drawn[QUAD_FLOATS];
        cv_draw_four(&a.op, keys + KEY_WORDS * row, quad, drawn);

        int64_t first = quad * QUAD_FLOATS;
        for (int k = 0; k < QUAD_FLOATS && first + k < a.floats; k++)
            y[row * a.floats + first + k] = drawn[k];
    }
}

static void launch_random(const cv_cuda_call *call)
{
    const int64_t floats = call->operands.out_count * cv_dtype_parts(call->call->out[0].type.dtype);
    const random_args args = {
        .rows = call->operands.rows,
        .keys = call->operands.in[0],
        .out = call->operands.out[0],
        .floats = floats,
        .quads = cv_ceil_div(floats, QUAD_FLOATS),
        .op = *(const cv_draw *)call->call->attributes,
    };
    cv_launch<random_kernel>("random", call->gpu, cv_blocks_for(call->max_rows * args.quads), call->slices, args);
}

extern "C" const cv_cuda_launcher cv_random_launcher = {.launch = launch_random};
