#include "device/cuda/kernels/launch.cuh"
#include "ops/matmul/cuda/conjugate.h"

typedef struct {
    cv_row_counts rows;
    cv_place from, to;
    int count; /* in a row */
} conjugate_args;

CV_KERNEL void conjugate_kernel(const __grid_constant__ conjugate_args a)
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
        .count = (int)cv_shape_count(type->shape),
    };
    if (type->scope != CV_SHARED) {
        cv_launch<conjugate_kernel>("conjugate", call, cv_blocks_for(call->max_rows * args.count), args);
        return args.to;
    }

    /* One conjugate of a shared factor serves all the slices. */
    args.rows = {};
    args.to.stride = 0;
    cv_launch_once<conjugate_kernel>("conjugate", call, cv_blocks_for(args.count), args);
    return args.to;
}
