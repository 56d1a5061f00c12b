#include "device/cuda/launch.cuh"
#include "ops/matmul/cuda/conjugate.h"

typedef struct {
    const int64_t *rows;
    cv_place from, to;
    int64_t count; /* in a row */
} conjugate_args;

static __global__ void conjugate_kernel(const __grid_constant__ conjugate_args a)
{
    CV_EACH (i, cv_rows_here(a.rows) * a.count) {
        cv_complex z = cv_load_element(cv_floats_here(a.from), i, true);
        cv_store_element(cv_floats_here(a.to), i, true, cv_complex_of(z.re, -z.im));
    }
}

cv_place cv_cuda_conjugate_b(const cv_cuda_call *call)
{
    const cv_type *type = &call->call->in[1].type;
    conjugate_args args = {
        .rows = call->operands.rows,
        .from = call->operands.in[1],
        .to = call->scratch,
        .count = cv_shape_count(type->shape),
    };
    int64_t rows = call->max_rows;
    int slices = call->slices;

    /* One conjugate of a shared factor serves all the slices. */
    if (type->scope == CV_SHARED) {
        args.rows = NULL;
        args.to.stride = 0;
        rows = 1;
        slices = 1;
    }

    cv_launch<conjugate_kernel>("conjugate", call->gpu, cv_blocks_for(rows * args.count), slices, args);
    return args.to;
}
