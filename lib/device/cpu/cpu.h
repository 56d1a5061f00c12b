/* The inside of the CPU back end: a kernel for each primitive, and the tasks that string them together. */
#ifndef CV_CPU_H
#define CV_CPU_H

#include "device/backend.h"
#include "ops/update/rule.h"

enum { CV_PACK_PARTS = 8 };

/* A call as planned. Its kernel's `plan` asks for memory by setting the sizes. */
typedef struct {
    const cv_call *call;
    const struct cv_kernel *kernel;
    int64_t tile_rows;
    int threads, slices;
    size_t packed_bytes;  /* shared operands in the kernel's own layout, made by `pack` before each run */
    size_t scratch_bytes; /* for one thread, during one tile */
    size_t carry_bytes;   /* for one thread, from a slice's first tile to its last */
    size_t packed_offset, carry_offset;
    int pack_parts; /* that threads share out: 1, or up to CV_PACK_PARTS */
    float *packed;
    void *state;
    _Atomic(const char *) failure;
} cv_step;

/* The stored operands of a thread's next tile. A kernel that is busy with arithmetic asks for them a little at a time,
 * so that they come from memory meanwhile. */
enum { CV_PREFETCH_RANGES = 8 };
typedef struct {
    const char *at, *end;
} cv_range;
typedef struct {
    cv_range ranges[CV_PREFETCH_RANGES];
    int count;
} cv_prefetch_queue;

typedef struct {
    const void *in[CV_MAX_INPUTS];
    void *out[CV_MAX_OUTPUTS];
    int64_t rows;
    bool first, last; /* of its slice: a partial sum is complete after the last */
    void *scratch, *carry;
    cv_prefetch_queue *prefetch;
    int thread;
} cv_tile;

/* A step with all of a rank's slices. */
typedef struct {
    cv_task *task;
    const cv_segment *segment;
    const int64_t *rows;
} cv_whole;

/* Shares items among the threads, each with the step's scratch. */
typedef void cv_item_function(const void *context, int item, void *scratch);
void cv_cpu_share_out(const cv_whole *whole, int items, cv_item_function *function, const void *context);

/* Only `run` is required, or for a wide product `run_whole`. */
typedef struct cv_kernel {
    bool (*accepts)(const cv_call *call);
    const struct cv_kernel *otherwise; /* the next to ask */
    bool (*plan)(cv_step *step, cv_error *err);
    void (*pack)(cv_step *step, int part, void *scratch, int thread);
    void (*run)(cv_step *step, const cv_tile *tile);
    void (*drop)(cv_step *step);
    void (*run_whole)(cv_step *step, const cv_whole *whole);
} cv_kernel;

typedef struct {
    float *weights, *gradients, *slots[CV_MAX_SLOTS];
    int64_t count;
} cv_update_target;

/* What kernels/ offers, once for each instruction set. Its kernels come first; the others serve what they lack or
 * do not accept. */
typedef struct {
    const cv_kernel *kernels[CV_OP_COUNT], *whole_batch_gemm;
    void (*add)(void *to, const void *from, size_t bytes, cv_dtype dtype);
    double (*sum_squares)(const float *values, int64_t count);
    bool (*update)(int rule, const cv_update *update, const cv_update_target *target);
} cv_kernel_set;
extern const cv_kernel_set cv_kernel_set_portable, cv_kernel_set_avx2, cv_kernel_set_avx512;

extern const cv_kernel cv_onednn_kernel, cv_fft_kernel, cv_channel_kernel;
void cv_onednn_configure(int instruction_set, cv_library *library);
void cv_fft_configure(cv_library *library);

typedef struct {
    char *data;
    size_t bytes;
} cv_room;

typedef struct {
    cv_backend base;
    const cv_kernel_set *set;
    cv_threads *pool;
    /* These hold nothing between runs, so all tasks share them, and they stay in cache. */
    cv_room packed;
    cv_room workspace; /* a part for each thread: local values, carries and scratch */
    bool backwards;    /* through the slices */
} cv_cpu;

void *cv_cpu_alloc(cv_backend *backend, size_t bytes, cv_error *err);
void cv_cpu_release(cv_backend *backend, void *data, size_t bytes);
cv_task *cv_cpu_plan(cv_backend *backend, const cv_segment *segment, cv_error *err);
bool cv_cpu_run(cv_backend *backend, cv_task *task, const int64_t *rows, cv_error *err);
void cv_cpu_drop(cv_backend *backend, cv_task *task);

/* Kernels run with subnormal numbers taken as zero, on every thread alike: they are slow, and of no use to training.
 * Returns the mode to restore. */
unsigned cv_cpu_flush_subnormals(void);
void cv_cpu_restore(unsigned mode);

#endif
