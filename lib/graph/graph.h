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

/* Tensors: the model's lasting state. They lie in one buffer of floats, and their gradients in another like it. */

typedef enum {
    CV_INIT_CONSTANT, /* `init_value`, a real number */
    CV_INIT_UNIFORM,  /* each part within +-init_value */
    CV_INIT_NORMAL,   /* each part with that deviation */
    CV_INIT_DIAGONAL, /* that diagonal in each trailing matrix */
    CV_INIT_SOURCE,   /* read from `source` */
    CV_INIT_MEAN,     /* the next three are of each channel of `watched`, over the training split */
    CV_INIT_DEVIATION,
    CV_INIT_ROOT_MEAN_SQUARE,
} cv_init_rule;

typedef struct {
    const char *name;
    cv_dtype dtype;
    cv_shape shape;
    cv_init_rule init;
    double init_value;
    bool is_parameter; /* otherwise a statistic or a constant */
    bool is_frozen;
    cv_value watched;
    const struct cv_yaml *source;
    /* Filled in by the graph: */
    bool has_gradient;
    int layer;
    int64_t offset, count; /* in floats */
} cv_tensor;

cv_value cv_graph_add_tensor(cv_graph *g, const cv_tensor *tensor);
const cv_tensor *cv_graph_tensors(const cv_graph *g, int *count);
int64_t cv_graph_state_floats(const cv_graph *g);
cv_value cv_graph_add_input(cv_graph *g, cv_dtype dtype, cv_shape shape);
/* One number that the host may change between runs. */
cv_value cv_graph_add_setting(cv_graph *g);
/* The input that holds each sample's eight bytes of random key; NULL if nothing draws. */
cv_value cv_graph_keys(const cv_graph *g);
/* Zeroed memory that lasts as long as the graph; NULL once the graph has failed. */
void *cv_graph_alloc(cv_graph *g, int64_t count, size_t size);
/* A shared value, from such memory. */
cv_value cv_graph_add_constant(cv_graph *g, cv_dtype dtype, cv_shape shape, const void *values);
void cv_graph_assign(cv_graph *g, cv_value tensor, cv_value value);
/* Makes a value readable after each run. */
void cv_graph_keep(cv_graph *g, cv_value value);
/* Records the gradient of the sum of all `terms` of the global batch. Each run adds it to the gradient buffer. */
void cv_graph_differentiate(cv_graph *g, cv_value terms);

/* Elementwise. Two inputs are broadcast together, and a real one is promoted where the function needs it. */

cv_value cv_op_unary(cv_graph *g, cv_map_function function, cv_value x);
cv_value cv_op_unary_with(cv_graph *g, cv_map_function function, cv_value x, double constant);
cv_value cv_op_binary(cv_graph *g, cv_map_function function, cv_value a, cv_value b);
cv_value cv_op_mul(cv_graph *g, cv_value a, cv_value b);
cv_value cv_op_div(cv_graph *g, cv_value a, cv_value b);
cv_value cv_op_plus(cv_graph *g, cv_value x, double constant);
cv_value cv_op_times(cv_graph *g, cv_value x, double constant);
cv_value cv_op_times_i(cv_graph *g, cv_value x, double constant);
cv_value cv_op_promote(cv_graph *g, cv_value x);
cv_value cv_op_real(cv_graph *g, cv_value x);
cv_value cv_op_imag(cv_graph *g, cv_value x);
/* A real constant for each sample. */
cv_value cv_op_fill(cv_graph *g, cv_shape shape, double constant);
/* Random values for each sample, shaped and laid out as `like`. */
cv_value cv_op_random(cv_graph *g, cv_draw draw, cv_type like);

/* Shapes and sums. */

cv_value cv_op_reshape(cv_graph *g, cv_value x, cv_shape shape);
/* A vector of one value for each channel, shaped to broadcast against a sample of `rank` axes. */
cv_value cv_op_per_channel(cv_graph *g, cv_value vector, int rank);
/* `x` broadcast to the shape, scope and layout of `type`. */
cv_value cv_op_conform(cv_graph *g, cv_value x, cv_type type);
/* A shared value as one for each sample. */
cv_value cv_op_for_each_sample(cv_graph *g, cv_value x);
cv_value cv_op_row_major(cv_graph *g, cv_value x);
cv_value cv_op_channels_last(cv_graph *g, cv_value x);
/* Axis i of the result is axis order[i] of x. */
cv_value cv_op_permute(cv_graph *g, cv_value x, const int *order);
/* The same floats as another type: the last axis doubles on going to real, and halves on going to complex. */
cv_value cv_op_reinterpret(cv_graph *g, cv_value x, cv_dtype dtype);
cv_value cv_op_narrow(cv_graph *g, cv_value x, int axis, int64_t start, int64_t length);
cv_value cv_op_pad(cv_graph *g, cv_value x, int axis, int64_t before, int64_t after);
/* Over the axes whose bits are set, which stay with length 1. */
cv_value cv_op_sum(cv_graph *g, cv_value x, unsigned axes);
cv_value cv_op_mean(cv_graph *g, cv_value x, unsigned axes);
/* All elements of a real value over the global batch, as one shared double. It has no gradient. */
cv_value cv_op_total(cv_graph *g, cv_value x);
/* The same for each channel. */
cv_value cv_op_channel_totals(cv_graph *g, cv_value x);

/* Along one axis. */
cv_value cv_op_concat(cv_graph *g, cv_value a, cv_value b, int axis);
/* `table`, from cv_graph_alloc, has `taps` entries for each of the `length` results. */
cv_value cv_op_resample(cv_graph *g, cv_value x, int axis, int64_t length, int64_t taps, const cv_tap *table);
/* Entry i of the result is entry (start + step i) mod n of x. */
cv_value cv_op_cycle(cv_graph *g, cv_value x, int axis, int64_t length, int64_t start, int64_t step);
/* Rolls each sample by its own amount. It has no gradient. */
cv_value cv_op_shift(cv_graph *g, cv_value x, int axis, cv_value amount);
/* Multiplies each line along the axis by a shared matrix (out, in), which gets no gradient. */
cv_value cv_op_transform(cv_graph *g, cv_value x, int axis, cv_value matrix);

/* Products and transforms. Weights are shared, in PyTorch's shapes and of the input's type; `bias` may be NULL. */

cv_value cv_op_linear(cv_graph *g, cv_value x, cv_value weight);
cv_value cv_op_conv(cv_graph *g, cv_value x, cv_value weight, cv_value bias, const cv_window *window);
cv_value cv_op_avg_pool(cv_graph *g, cv_value x, const cv_window *window);
cv_value cv_op_max_pool(cv_graph *g, cv_value x, const cv_window *window);
/* `window` is that of the convolution that goes from the result to x. */
cv_value cv_op_conv_transpose(cv_graph *g, cv_value x, cv_value weight, const cv_window *window);
/* (count, m, k) times (count, k, n) */
cv_value cv_op_matmul(cv_graph *g, cv_value a, cv_value b);
/* y[o, ...] = the sum over i of x[i, ...] weight[i, o, ...], all complex */
cv_value cv_op_mix(cv_graph *g, cv_value x, cv_value weight);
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
/* weight x + bias for each channel, with tensors as for whitening. */
cv_value cv_op_channel_affine(cv_graph *g, cv_value x, cv_value weight, cv_value bias);
/* Whitens each of `groups` runs of channels within a sample. */
cv_value cv_op_standardize_groups(cv_graph *g, cv_value x, int64_t groups, double eps);
/* The same for each line of the last axis. */
cv_value cv_op_standardize_lines(cv_graph *g, cv_value x, double eps);
/* The four lines of CV_OP_MOMENTS, over the global batch. */
cv_value cv_op_moments(cv_graph *g, cv_value x);

/* Programs: a graph scheduled, with its memory planned, for one rank. */

typedef struct {
    cv_backend *backend;
    cv_comm *comm;
    int slices;       /* of this rank */
    int64_t max_rows; /* in any slice of any rank */
    float *state, *gradients;
    int first_slice, other_slices; /* the second counts those of all other ranks */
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
/* Adds kept totals to doubles on the device. */
void cv_program_accumulate(const cv_program *program, cv_value total, double *to);
cv_program_seconds cv_program_time(const cv_program *program);
/* Of what it has allocated, the part that it never touches. */
size_t cv_program_unused_bytes(const cv_program *program);

#endif
