/* Records primitives, differentiates them, and turns the record into a program for a back end.
 *
 * Shapes and axes are those of one sample, in PyTorch's order; the graph picks the layout in memory. Recording never
 * returns NULL: the graph keeps the first error and hands out a stand-in value, so callers check once, at the end. */
#ifndef CV_GRAPH_H
#define CV_GRAPH_H

#include "comm/comm.h"

typedef struct cv_graph cv_graph;
typedef const cv_type *cv_value;

/* Borrows `err` for as long as recording goes on. */
cv_graph *cv_graph_create(cv_error *err);
void cv_graph_free(cv_graph *g);
bool cv_graph_failed(const cv_graph *g);
/* Keeps this refusal, unless there is an earlier one, and returns the stand-in. */
cv_value cv_graph_refuse(cv_graph *g, const char *format, ...) CV_PRINTF(2);
/* What is recorded from now on, and its gradient, belongs to this layer. */
void cv_graph_set_layer(cv_graph *g, int layer);
/* Of everything recorded so far, for one sample. */
double cv_graph_flops(const cv_graph *g);

/* Each primitive, elementwise function and per-channel step has a bit. These are set for the ones recorded. */
enum { CV_PRIMITIVE_BITS = CV_OP_KERNEL_COUNT + CV_MAP_COUNT + CV_CHANNEL_COUNT };
uint64_t cv_graph_primitives(const cv_graph *g);

/* Tensors: the model's lasting state. They lie in one buffer of floats, and their gradients in another like it. */

typedef enum { CV_INIT_CONSTANT, CV_INIT_UNIFORM, CV_INIT_DIAGONAL } cv_init_rule;
typedef struct {
    const char *name;
    cv_dtype dtype;
    cv_shape shape;
    cv_init_rule init;
    double init_value; /* the constant, the bound, or the diagonal of each trailing matrix */
    bool is_parameter; /* otherwise a running statistic */
    /* Filled in by the graph: */
    bool has_gradient;
    int layer;
    int64_t offset, count; /* in floats */
} cv_tensor;

cv_value cv_graph_add_tensor(cv_graph *g, const cv_tensor *tensor);
const cv_tensor *cv_graph_tensors(const cv_graph *g, int *count);
int64_t cv_graph_state_floats(const cv_graph *g);
cv_value cv_graph_add_input(cv_graph *g, cv_dtype dtype, cv_shape shape);
/* A shared vector. With no `values`, it counts 0, 1, 2, ... */
cv_value cv_graph_add_constant(cv_graph *g, const float *values, int64_t count);
void cv_graph_assign(cv_graph *g, cv_value tensor, cv_value value);
/* Makes a value readable after each run. */
void cv_graph_keep(cv_graph *g, cv_value value);
/* Records the gradient of the sum of all `terms` of the global batch. Each run adds it to the gradient buffer. */
void cv_graph_differentiate(cv_graph *g, cv_value terms);

/* Elementwise. Two inputs are broadcast together, and a real one is promoted where the function needs it. */

cv_value cv_op_unary(cv_graph *g, cv_map_function function, cv_value x);
cv_value cv_op_binary(cv_graph *g, cv_map_function function, cv_value a, cv_value b);
cv_value cv_op_plus(cv_graph *g, cv_value x, double constant);
cv_value cv_op_times(cv_graph *g, cv_value x, double constant);
cv_value cv_op_times_i(cv_graph *g, cv_value x, double constant);
cv_value cv_op_promote(cv_graph *g, cv_value x);
/* A real constant for each sample. */
cv_value cv_op_fill(cv_graph *g, cv_shape shape, double constant);

/* Shapes and sums. */

cv_value cv_op_reshape(cv_graph *g, cv_value x, cv_shape shape);
/* A vector of one value for each channel, shaped to broadcast against a sample of `rank` axes. */
cv_value cv_op_per_channel(cv_graph *g, cv_value vector, int rank);
/* A shared value as one for each sample. */
cv_value cv_op_for_each_sample(cv_graph *g, cv_value x);
cv_value cv_op_row_major(cv_graph *g, cv_value x);
cv_value cv_op_narrow(cv_graph *g, cv_value x, int axis, int64_t start, int64_t length);
cv_value cv_op_pad(cv_graph *g, cv_value x, int axis, int64_t before, int64_t after);
/* Over the axes whose bits are set, which stay with length 1. */
cv_value cv_op_sum(cv_graph *g, cv_value x, unsigned axes);
/* All elements of a real value over the global batch, as one shared double. It has no gradient. */
cv_value cv_op_total(cv_graph *g, cv_value x);

/* Products and transforms. Weights are shared, in PyTorch's shapes and of the input's type; `bias` may be NULL. */

cv_value cv_op_linear(cv_graph *g, cv_value x, cv_value weight);
cv_value cv_op_conv(cv_graph *g, cv_value x, cv_value weight, cv_value bias, const cv_window *window);
cv_value cv_op_avg_pool(cv_graph *g, cv_value x, const cv_window *window);
cv_value cv_op_fft(cv_graph *g, cv_value x, cv_fft fft);
/* Both along axis 0 of a real value; argmax leaves it with length 1. */
cv_value cv_op_log_softmax(cv_graph *g, cv_value x);
cv_value cv_op_argmax(cv_graph *g, cv_value x);

/* Normalisation. Statistics are each channel's mean and covariance. */

cv_value cv_op_batch_statistics(cv_graph *g, cv_value x);
cv_value cv_op_running_statistics(cv_graph *g, cv_value mean, cv_value variance);
void cv_op_track_statistics(cv_graph *g, cv_value statistics, cv_value mean, cv_value variance, double momentum);
/* weight (V + eps I)^(-1/2) (x - mean) + bias */
cv_value cv_op_whiten(cv_graph *g, cv_value x, cv_value statistics, cv_value weight, cv_value bias, double eps);

/* Programs: a graph scheduled, with its memory planned, for one rank. */

typedef struct {
    cv_backend *backend;
    cv_comm *comm;
    int slices;       /* of this rank */
    int64_t max_rows; /* in any slice of any rank */
    float *state, *gradients;
} cv_placement;
typedef struct {
    double compute, exchange;
} cv_program_seconds;

typedef struct cv_program cv_program;
/* Borrows the graph and all that the placement points to. */
cv_program *cv_program_create(const cv_graph *g, const cv_placement *placement, cv_error *err);
void cv_program_free(cv_program *program);
/* `slice` counts from the rank's first. An input that nothing reads is skipped. */
void cv_program_write(cv_program *program, cv_value input, int slice, const void *data, int64_t rows);
/* All ranks run together. */
bool cv_program_run(cv_program *program, const int64_t *rows, cv_error *err);
/* For a shared value, `slice` is 0 and `rows` is 1. */
void cv_program_read(const cv_program *program, cv_value kept, int slice, void *data, int64_t rows);
/* Adds a kept total to a double on the device. */
void cv_program_accumulate(const cv_program *program, cv_value total, double *to);
cv_program_seconds cv_program_time(const cv_program *program);

#endif
