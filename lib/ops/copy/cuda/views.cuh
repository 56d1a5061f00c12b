/* A view's axes, as kernels count through them. */
#ifndef CV_OPS_COPY_CUDA_VIEWS_CUH
#define CV_OPS_COPY_CUDA_VIEWS_CUH

#include "device/cuda/kernels/kernel.cuh"

/* Both are in elements. */
typedef struct {
    int dense, strided;
} cv_offsets;

typedef struct {
    cv_divisor size;
    cv_offsets step;
} cv_view_axis;

/* Where entry `index` lies, when it counts through these axes, innermost first, and then on through the rows. */
CV_DEVICE cv_offsets cv_locate(const cv_view_axis *axes, int ndim, cv_offsets row_step, int index)
{
    cv_offsets found = {0, 0};
    for (int axis = 0; axis < ndim; axis++) {
        const int position = cv_take_digit(&index, axes[axis].size);
        found.dense += position * axes[axis].step.dense;
        found.strided += position * axes[axis].step.strided;
    }
    return {found.dense + index * row_step.dense, found.strided + index * row_step.strided};
}

/* Copying through a view, or back through one that repeats nothing: a thread for each element. */
typedef struct {
    cv_row_counts rows;
    cv_place dense, strided; /* the second is at the view's offset */
    cv_offsets row_step;
    bool is_complex, gathers;
    int ndim;
    cv_view_axis axes[CV_MAX_AXES];
} cv_copy_args;

extern "C" const cv_cuda_kernel cv_copy_cuda_kernel;

CV_DEVICE void cv_run_copy(const cv_copy_args &a)
{
    float *dense = cv_floats_here(a.dense);
    float *strided = cv_floats_here(a.strided);

    CV_EACH (i, cv_rows_here(a.rows) * a.row_step.dense) {
        const int there = cv_locate(a.axes, a.ndim, a.row_step, i).strided;
        if (a.gathers)
            cv_store_element(dense, i, a.is_complex, cv_load_element(strided, there, a.is_complex));
        else
            cv_store_element(strided, there, a.is_complex, cv_load_element(dense, i, a.is_complex));
    }
}

#endif
