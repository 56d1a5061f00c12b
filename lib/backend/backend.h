/* A back end owns a device's memory and runs primitives on it, behind one table of functions. */
#ifndef CV_BACKEND_H
#define CV_BACKEND_H

#include "ops/ops.h"

/* Every operand of every slice starts on a multiple of this, because libraries choose code by alignment. */
enum { CV_ALIGNMENT = 256 };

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
} cv_segment;

typedef struct {
    float *weights, *gradients, *slots[CV_MAX_SLOTS]; /* slots that the rule does not need are NULL */
    int64_t count;                                    /* floats; even */
} cv_update_target;

typedef struct cv_backend cv_backend;
typedef struct cv_task cv_task;

typedef struct {
    size_t tile_bytes; /* how much of a call's rows should be in flight at once */
    void (*close)(cv_backend *backend);
    void *(*alloc)(cv_backend *backend, size_t bytes, cv_error *err); /* zeroed */
    void (*release)(cv_backend *backend, void *data, size_t bytes);
    void (*upload)(cv_backend *backend, void *to, const void *from, size_t bytes);
    void (*download)(cv_backend *backend, void *to, const void *from, size_t bytes);
    void (*copy)(cv_backend *backend, void *to, const void *from, size_t bytes);
    /* to += from, as CV_F32 or CV_F64 */
    void (*add)(cv_backend *backend, void *to, const void *from, size_t bytes, cv_dtype dtype);
    /* Borrows the segment's calls. After planning, running allocates nothing. */
    cv_task *(*plan)(cv_backend *backend, const cv_segment *segment, cv_error *err);
    /* `rows` has the row count of each slice. A slice with none gives partial sums of zero. */
    bool (*run)(cv_backend *backend, cv_task *task, const int64_t *rows, cv_error *err);
    void (*drop)(cv_backend *backend, cv_task *task);
    /* In double, in an order that depends on `count` alone. */
    double (*sum_squares)(cv_backend *backend, const float *values, int64_t count);
    /* Also zeroes the gradients. False if a weight or a slot is no longer finite. */
    bool (*update)(cv_backend *backend, const cv_update *update, const cv_update_target *target);
} cv_backend_ops;

typedef struct {
    const char *name;
    char version[48];
} cv_library;

struct cv_backend {
    const cv_backend_ops *ops;
    const char *device;
    const char *instruction_set;
    char model[96]; /* of the processor */
    int threads;
    bool deterministic;
    cv_library libraries[4];         /* those that do arithmetic; ends with a NULL name */
    atomic_llong *layer_nanoseconds; /* if set, each call adds its time to its layer's entry */
};

typedef struct {
    int threads;
    double spin; /* seconds that an idle thread stays awake */
    bool deterministic;
    int instruction_set;
} cv_backend_settings;

/* Instruction sets are numbered from 0, the portable one, and each can run those below it. This is the best that
 * the processor has, or the lower one that the environment variable CVTRAIN_ISA names; -1 on error. */
int cv_cpu_instruction_set(cv_error *err);
/* Applies the settings to every library. The first call in a process fixes oneDNN's instruction set. */
cv_backend *cv_cpu_open(const cv_backend_settings *settings, cv_error *err);

#endif
