/* A back end owns a device's memory and runs primitives on it, behind one table of functions. */
#ifndef CV_BACKEND_H
#define CV_BACKEND_H

#include "ops/attributes.h"

/* Every operand of every slice starts on a multiple of this, because libraries choose code by alignment. */
enum { CV_ALIGNMENT = 256 };
enum { CV_MAX_SLICES = 4096, CV_MAX_LIBRARIES = 6, CV_MAX_KERNELS = 48 };

typedef struct {
    cv_type type;
    char *data;          /* for the rank's first slice; NULL if the value lives only while a tile is worked on */
    size_t local_offset; /* in that case, its place in the tile's memory */
} cv_operand;

typedef struct {
    cv_op op;
    int layer; /* whose time this is */
    int input_count, output_count;
    cv_operand in[CV_MAX_INPUTS], out[CV_MAX_OUTPUTS];
} cv_call;

/* Calls with no exchange between them. Per-slice calls run a tile of a slice's rows at a time, each tile through all
 * the calls, so that values pass from one call to the next in cache. */
typedef struct {
    const cv_call *calls;
    int call_count;
    bool per_slice; /* otherwise the calls run once, on shared values */
    int slices;
    size_t slice_stride; /* bytes from a slice's operands to the next's */
    int64_t tile_rows;
    size_t local_bytes;
    /* A wide product is alone in its segment, and takes all the rank's slices at once. If its result is partial, it
     * also adds up the subtrees that the rank has whole, and writes only their sums, each in the place of its first
     * slice. */
    bool is_wide;
    int first_slice, all_slices;
} cv_segment;

/* The tree that all sums across slices follow: a run of slices splits after the largest power of two below its length.
 */
static inline int cv_tree_middle(int begin, int end)
{
    int half = 1;
    while (2 * half < end - begin)
        half *= 2;
    return begin + half;
}

typedef enum {
    CV_BRANCH, /* what follows goes on a side queue, after all that is on the main one */
    CV_RETURN, /* back to the main queue, while the side one goes on */
    CV_JOIN,   /* the main queue waits for the side one */
} cv_queue_move;

typedef struct cv_backend cv_backend;
typedef struct cv_task cv_task;

typedef struct {
    size_t tile_bytes;   /* how much of a call's rows should be in flight at once */
    size_t wide_bytes;   /* if not 0: a product with a weight this large is wide */
    size_t bucket_bytes; /* if not 0: gradients are sent, on a side queue, whenever this much is ready */

    int steps_between_checks; /* how often the host should stop to look at a step's status */
    /* Whether it has a kernel for this call of a fused primitive. NULL if it has none at all. */
    bool (*accepts_fused)(const cv_call *call);
    void (*close)(cv_backend *backend);
    /* Work may be queued. Once some has failed, calls do nothing and this says why: ask after a download. */
    bool (*status)(cv_backend *backend, cv_error *err);
    void *(*alloc)(cv_backend *backend, size_t bytes, cv_error *err); /* zeroed */
    void (*release)(cv_backend *backend, void *data, size_t bytes);
    void (*upload)(cv_backend *backend, void *to, const void *from, size_t bytes);
    void (*download)(cv_backend *backend, void *to, const void *from, size_t bytes);
    void (*copy)(cv_backend *backend, void *to, const void *from, size_t bytes);
    /* to += from, as CV_F32 or CV_F64 */
    void (*add)(cv_backend *backend, void *to, const void *from, size_t bytes, cv_dtype dtype);
    /* Borrows the segment's calls. Running allocates only to plan for a row count that is new to a library. */
    cv_task *(*plan)(cv_backend *backend, const cv_segment *segment, cv_error *err);
    /* `rows` has the row count of each slice. A slice with none gives partial sums of zero. */
    bool (*run)(cv_backend *backend, cv_task *task, const int64_t *rows, cv_error *err);
    void (*drop)(cv_backend *backend, cv_task *task);
    /* Only with buckets. */
    void (*switch_queue)(cv_backend *backend, cv_queue_move move);
    /* Checks and clips the gradients, updates the weights, and zeroes the gradients. */
    void (*step)(cv_backend *backend, const cv_step_job *job);
} cv_backend_ops;

typedef struct {
    const char *name;
    char version[48];
} cv_library;

typedef struct {
    const char *name; /* NULL after the last */
    int64_t calls;
    double seconds;
} cv_kernel_time;

struct cv_backend {
    const cv_backend_ops *ops;
    char device[24], instruction_set[16], model[96];
    cv_hash identity; /* of a GPU */
    int threads;
    size_t host_bytes; /* what it has allocated, if its memory is the host's */
    bool deterministic;
    cv_library libraries[CV_MAX_LIBRARIES + 1]; /* ends with a NULL name */
    void *queue;                                /* the stream that a device's transport must join */
    int failed_layer;                           /* 1 + the layer that could not be planned, or 0 */
    /* Others may set these. */
    atomic_llong *layer_nanoseconds; /* on the CPU, each call adds its time to its layer's entry */
    cv_kernel_time *kernel_times; /* on a GPU, CV_MAX_KERNELS of them: each launch is waited for, and adds its time */
    bool (*while_waiting)(void *waiter, cv_error *err); /* polled during a wait for the device, which false ends */
    void (*note_choice)(void *chooser, const cv_call *call, const char *engine); /* a library's, for a full slice */
    void *waiter, *chooser;
};

typedef struct {
    int threads;
    double spin; /* seconds that an idle thread stays awake */
    bool deterministic;
    int instruction_set;
    /* For CUDA: */
    int local_rank;
    bool allows_tf32, uses_graphs;
    double timeout;
} cv_backend_settings;

/* These two are in the CUDA module. Where there is no GPU that it can use, the count is 0 and `err` says why. */
int cv_cuda_count(cv_error *err);
cv_backend *cv_cuda_open(const cv_backend_settings *settings, cv_error *err);

/* How far a device's results for one primitive have been from the reference's, as a share of the largest. */
typedef struct {
    int64_t calls;
    double worst;
} cv_primitive_error;
/* A back end that computes with `reference`, which must be the CPU's, and tries each call on `device` too. It borrows
 * the device and the errors, and unless it fails, takes over the reference. */
cv_backend *cv_comparison_open(cv_backend *reference, cv_backend *device, cv_primitive_error *errors, cv_error *err);

/* Instruction sets are numbered from 0, the portable one, and each can run those below it. This is the best that
 * the processor has, or the lower one that the environment variable CVTRAIN_ISA names; -1 on error. */
int cv_cpu_instruction_set(cv_error *err);
const char *cv_cpu_instruction_set_name(int set);
/* Applies the settings to every library. The first call in a process fixes oneDNN's instruction set. */
cv_backend *cv_cpu_open(const cv_backend_settings *settings, cv_error *err);

#endif
