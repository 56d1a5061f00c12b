/* The kernels that belong to no primitive and no optimiser. */
#ifndef CV_DEVICE_CUDA_KERNELS_BUILTINS_H
#define CV_DEVICE_CUDA_KERNELS_BUILTINS_H

#include "device/cuda/launcher.h"
#include "device/step_call.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A move is a copy or an addition. Many go in one launch, if none touches what another writes. Each is cut into tiles,
 * which are numbered through all the moves. */
typedef enum { CV_COPY, CV_ADD_FLOATS, CV_ADD_DOUBLES } cv_move_kind;

enum { CV_MOVE_TILE_BYTES = 16 * CV_THREADS, CV_MOST_MOVES = 120 };

typedef struct {
    char *to;
    const char *from;
    size_t bytes; /* a multiple of 4 */
    cv_move_kind kind;
    int end_tile;
} cv_move;

typedef struct {
    int count;
    cv_move moves[CV_MOST_MOVES];
} cv_moves_args;

extern const cv_cuda_kernel cv_cuda_moves_kernel;

/* An upload begins with this, which says where its pieces go. */
typedef struct {
    const cv_move *moves;
    int count;
} cv_upload_header;

/* Its argument is a pointer to that header. */
extern const cv_cuda_kernel cv_cuda_unpack_kernel;

typedef struct {
    cv_place place;
    size_t floats;
} cv_clear_args;

extern const cv_cuda_kernel cv_cuda_clear_kernel;

/* Its argument is a cv_tree_sum. */
extern const cv_cuda_kernel cv_cuda_tree_kernel;

typedef struct {
    float *averages;
    const float *weights;
    int64_t count;
    float decay;
} cv_average_args;

extern const cv_cuda_kernel cv_cuda_average_kernel;

typedef struct {
    const cv_step_call *call;
    double *squares; /* by span and chunk */
    unsigned *counter;
} cv_norm_args;

/* Squares the gradients, with a block for each chunk of each span, and settles whether and how far to step. */
extern const cv_cuda_kernel cv_cuda_norm_kernel;

/* Keeps a stream busy. Its argument is an unsigned count of nanoseconds. */
extern const cv_cuda_kernel cv_cuda_pause_kernel;

/* The lowest compute capability that the kernels were built for, as in 75 for 7.5. */
int cv_cuda_oldest_architecture(void);

#ifdef __cplusplus
}
#endif

#endif
