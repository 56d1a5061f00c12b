/* The back end's own kernels, as the host sees them. Each takes one struct, and works on all of a rank's slices in one
 * launch: the slice is the grid's y. No sum depends on the grid, and none uses atomics. */
#ifndef CV_CUDA_KERNELS_H
#define CV_CUDA_KERNELS_H

#include "ops/attributes.h"

/* A block that sums takes CV_COLUMNS results, with CV_DEPTH threads on each. */
enum { CV_THREADS = 256, CV_COLUMNS = 4, CV_DEPTH = CV_THREADS / CV_COLUMNS, CV_LONGEST_CHAIN = 8 };

typedef struct {
    char *data;
    size_t stride; /* bytes from slice to slice; 0 for a shared value */
} cv_place;

/* Elementwise calls on one number of elements, which a thread takes an element through in turn. */
typedef struct {
    bool is_affine, is_complex;
    cv_map map;
    cv_domain slots[3]; /* of a map: result, first, second */
    int64_t channels;
    cv_place out, in[3];
} cv_link;
typedef struct {
    const int64_t *rows; /* by slice; NULL for shared work, which has one row */
    int64_t elements;
    int count;
    cv_link links[CV_LONGEST_CHAIN];
} cv_chain_args;

/* The arguments of most kernels. Sizes are of one row. */
typedef struct {
    const int64_t *rows;
    cv_op op;
    cv_place in[CV_MAX_INPUTS], out[CV_MAX_OUTPUTS];
    int64_t in_count, out_count;
    int parts;
    bool in_is_shared, out_is_partial, out_is_double;
} cv_call_args;

typedef struct {
    void *to;
    const void *from;
    int64_t count;
    bool is_double;
} cv_add_args;

/* A tensor's gradient is squared in CV_NORM_PIECES pieces. */
enum { CV_NORM_PIECES = 16 };
typedef struct {
    cv_step_job job;
    double *squares; /* by span and piece */
} cv_step_args;

typedef enum {
    CV_KERNEL_CHAIN,
    CV_KERNEL_COPY,
    CV_KERNEL_SCATTER,
    CV_KERNEL_REDUCE,
    CV_KERNEL_MOMENTS,
    CV_KERNEL_CHANNELS,
    CV_KERNEL_POOL,
    CV_KERNEL_POOL_GRAD,
    CV_KERNEL_MAX_POOL,
    CV_KERNEL_MAX_POOL_GRAD,
    CV_KERNEL_MIX,
    CV_KERNEL_ALONG,
    CV_KERNEL_RANDOM,
    CV_KERNEL_STANDARDIZE,
    CV_KERNEL_CLASSES,
    CV_KERNEL_CONJUGATE,
    CV_KERNEL_EXPAND,
    CV_KERNEL_FOLD,
    CV_KERNEL_BIAS,
    CV_KERNEL_ADD,
    CV_KERNEL_SQUARES,
    CV_KERNEL_DECIDE,
    CV_KERNEL_UPDATE,
    CV_KERNEL_PAUSE,
} cv_kernel_id;

#ifdef __cplusplus
extern "C" {
#endif

const void *cv_cuda_kernel(cv_kernel_id id);
const char *cv_cuda_kernel_name(cv_kernel_id id);
/* The lowest compute capability that the kernels were built for, as in 75 for 7.5. */
int cv_cuda_oldest_architecture(void);

#ifdef __cplusplus
}
#endif

#endif
