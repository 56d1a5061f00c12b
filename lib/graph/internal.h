#ifndef CV_GRAPH_INTERNAL_H
#define CV_GRAPH_INTERNAL_H

#include "graph/graph.h"

typedef enum { CV_COMPUTED, CV_INPUT, CV_CONSTANT, CV_IN_STATE, CV_IN_GRADIENTS } cv_home;

/* What a cv_value points into. */
typedef struct cv_entry {
    cv_type type;
    int id;
    cv_home home;
    int tensor;             /* if at home in the state or the gradients */
    const void *constant;   /* if CV_CONSTANT */
    struct cv_entry *store; /* whose memory this is: its own, unless it is a view */
    struct cv_record *maker;
    bool needs_gradient, kept;
    int readers;
    cv_value gradient, recomputed;
} cv_entry;

/* Given the gradient of the first output, calls cv_graph_accumulate for the inputs. */
typedef void cv_adjoint(cv_graph *g, const struct cv_record *record, cv_value gradient);

typedef struct cv_record {
    cv_op op;
    cv_value in[CV_MAX_INPUTS], out[CV_MAX_OUTPUTS]; /* the unused are NULL */
    cv_adjoint *adjoint;                             /* NULL stops gradients */
    int axis;                                        /* of a primitive that works along one */
    int layer;
} cv_record;

struct cv_graph {
    cv_arena arena;
    cv_error *err;
    bool failed;
    int layer;
    double flops;
    cv_value keys;
    cv_entry **entries, stand_in;
    cv_record **records, stand_in_record;
    cv_tensor *tensors;
    int entry_count, record_count, tensor_count;
    int64_t state_floats;
};

static inline cv_entry *cv_entry_of(cv_value value)
{
    return (cv_entry *)value;
}
static inline bool cv_needs_gradient(cv_value value)
{
    return value && cv_entry_of(value)->needs_gradient;
}
static inline cv_type cv_type_in(cv_scope scope, cv_value like)
{
    return (cv_type){like->dtype, scope, like->channels_last, like->shape};
}

/* Appends a copy of `record` with new outputs of the given types. */
const cv_record *cv_graph_record_many(cv_graph *g, cv_record record, const cv_type *types, int count);
cv_value cv_graph_record(cv_graph *g, cv_record record, cv_type type);
/* The gradient of a tensor in its buffer, as a value. */
cv_value cv_graph_gradient_of(cv_graph *g, int tensor);
/* Moves a value that has just been recorded to where `target` is. */
void cv_graph_place(cv_graph *g, cv_value value, cv_value target);

void cv_graph_accumulate(cv_graph *g, cv_value value, cv_value gradient);
/* A forward value for use in an adjoint: the value itself, or a cheap way to get it again. */
cv_value cv_graph_recall(cv_graph *g, cv_value value);

cv_value cv_op_sum_slices(cv_graph *g, cv_value partial);

/* The sum of a channels-last value over pixels and samples, for each channel; partial. */
cv_value cv_op_sum_pixels(cv_graph *g, cv_value x);
/* How x lies in memory around an axis that is to get this length. */
cv_along cv_along_of(cv_value x, int axis, int64_t length);
/* An elementwise function with its result laid out as `like`, on inputs that already are. */
cv_value cv_op_map(cv_graph *g, cv_map map, cv_value like, cv_value a, cv_value b);

/* The order of work. A stage of sums is one exchange. */
typedef enum { CV_STAGE_SHARED, CV_STAGE_ROWS, CV_STAGE_SUMS } cv_stage_kind;
typedef struct {
    cv_stage_kind kind;
    int first, count; /* in the plan's order */
    int64_t tile_rows;
    size_t local_bytes;
    bool is_wide;                                /* one wide product, or the sums of such */
    bool can_wait;                               /* of a stage of sums: only the last stage reads them */
    size_t partials, total, double_bytes, bytes; /* the bucket of a stage of sums */
} cv_stage;

typedef enum { CV_NOWHERE, CV_IN_SHARED, CV_IN_SLICE, CV_IN_TILE } cv_region;
typedef struct {
    cv_region region;
    size_t offset;
} cv_address;

typedef struct {
    const cv_graph *graph;
    int64_t max_rows;
    const cv_record **order;
    cv_stage *stages;
    int record_count, stage_count;
    cv_address *addresses; /* by id, for values that are their own store */
    size_t shared_bytes, slice_bytes;
} cv_plan;

/* Rewrites copies of the records, and returns how many are left. */
int cv_fuse(cv_record *records, int count, const cv_backend_ops *backend);
bool cv_plan_schedule(cv_plan *plan, const cv_backend_ops *backend, cv_arena *arena, cv_error *err);
bool cv_plan_memory(cv_plan *plan, cv_arena *arena, cv_error *err);

#endif
