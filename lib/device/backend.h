/* A back end owns a device's memory and runs primitives on it, behind one table of functions. It knows no primitive and
 * no optimiser: lib/kernels opens it with tables of their kernels. */
#ifndef CV_DEVICE_BACKEND_H
#define CV_DEVICE_BACKEND_H

#include "base/error.h"
#include "base/hash.h"
#include "device/call.h"
#include "device/settings.h"
#include "device/slices.h"
#include "device/step_call.h"
#include "device/tree_sum.h"

#include <stdatomic.h>

enum { CV_MAX_LIBRARIES = 6, CV_MAX_KERNELS = 48 };

/* As `tile_bytes`: so much that a slice is never cut. */
#define CV_WHOLE_SLICE ((size_t)1 << 60)

typedef struct cv_backend cv_backend;
/* A segment that a back end has made ready to run. */
typedef struct cv_plan cv_plan;

typedef enum {
    CV_BRANCH, /* what follows goes on a side queue, after all that is on the main one */
    CV_RETURN, /* back to the main queue, while the side one goes on */
    CV_JOIN,   /* the main queue waits for the side one */
} cv_queue_move;

typedef struct {
    /* How it wants a graph compiled. */
    size_t tile_bytes;        /* how much of a call's rows should be in flight at once */
    size_t whole_batch_bytes; /* if not 0: a product with a weight this large takes the whole batch at once */
    size_t bucket_bytes;      /* if not 0: gradients are sent, on a side queue, whenever this much is ready */
    /* Whether it has a kernel for this call of a fused primitive. NULL if it has none at all. */
    bool (*accepts_fused)(const cv_backend *backend, const cv_call *call);

    /* Work may be queued. Once some has failed, calls do nothing and this says why: ask after a download. */
    bool (*status)(cv_backend *backend, cv_error *err);
    int steps_between_checks; /* how often the host should stop to look at a step's status */
    /* Only with buckets. After `flush`, all work so far is on `queue`, and a transport may add its own. */
    void (*flush)(cv_backend *backend);
    void (*switch_queue)(cv_backend *backend, cv_queue_move move);

    /* Memory, which comes zeroed. */
    void *(*alloc)(cv_backend *backend, size_t bytes, cv_error *err);
    void (*release)(cv_backend *backend, void *data, size_t bytes);
    void (*upload)(cv_backend *backend, void *to, const void *from, size_t bytes);
    void (*download)(cv_backend *backend, void *to, const void *from, size_t bytes);
    /* to += from, as CV_F32 or CV_F64 */
    void (*add)(cv_backend *backend, void *to, const void *from, size_t bytes, cv_dtype dtype);
    void (*add_tree)(cv_backend *backend, const cv_tree_sum *sum);

    /* Borrows the segment's calls. Running allocates only to plan for a row count that is new to a library. */
    cv_plan *(*plan)(cv_backend *backend, const cv_segment *segment, cv_error *err);
    /* `rows` has the row count of each slice. A slice with none gives partial sums of zero. */
    bool (*run)(cv_backend *backend, cv_plan *plan, const int64_t *rows, cv_error *err);
    void (*drop)(cv_backend *backend, cv_plan *plan);

    /* Checks and clips the gradients, updates the weights, and zeroes the gradients. */
    void (*step)(cv_backend *backend, const cv_step_call *call);

    /* averages = decay averages + (1 - decay) weights, for `count` floats */
    void (*average)(cv_backend *backend, float *averages, const float *weights, int64_t count, float decay);

    void (*close)(cv_backend *backend);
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

/* Each back end's own struct begins with this. */
struct cv_backend {
    const cv_backend_ops *ops;

    /* What it is. */
    char device[24], instruction_set[16], model[96];
    cv_hash identity; /* of a GPU */
    int threads;
    bool deterministic;
    cv_library libraries[CV_MAX_LIBRARIES + 1]; /* ends with a NULL name */

    /* How it stands. */
    size_t host_bytes; /* what it has allocated, if its memory is the host's */
    void *queue;       /* the stream that a device's transport must join */
    int failed_layer;  /* 1 + the layer that could not be planned, or 0 */

    /* Others may set all that follows. */

    /* On the CPU, each call adds its time to its layer's entry. */
    atomic_llong *layer_nanoseconds;
    /* On the CPU, one for each thread: its part of each loop within a slice, as if all were equally fast. */
    atomic_llong *thread_work;
    /* On a GPU, CV_MAX_KERNELS of them: each launch is waited for, and adds its time. */
    cv_kernel_time *kernel_times;
    /* Polled during a wait for the device, which false ends. */
    bool (*while_waiting)(void *waiter, cv_error *err);
    void *waiter;
    /* Told which engine a library has chosen for a full slice. */
    void (*note_choice)(void *chooser, const cv_call *call, const char *engine);
    void *chooser;
};

#endif
