/* An ONNX model while it is being built: tensors, the nodes that compute them, and the graphs that hold those.
 *
 * Equal constants are kept once, and so are equal nodes. A node goes into the innermost graph that any of its inputs is
 * in, so what does not change from turn to turn is computed outside a loop.
 *
 * As in a cv_graph, building never returns NULL. The model keeps the first error and hands out a stand-in tensor. */
#ifndef CV_EXPORT_ONNX_MODEL_H
#define CV_EXPORT_ONNX_MODEL_H

#include "base/names.h"
#include "base/shape.h"

/* The operators are those of ONNX 1.12, the first to have DFT. */
enum { CV_ONNX_OPSET = 17, CV_ONNX_IR_VERSION = 8 };

enum { CV_ONNX_MAX_AXES = CV_MAX_AXES + 2, CV_ONNX_MAX_OPERANDS = 5, CV_ONNX_MAX_ATTRIBUTES = 6 };

/* In the shape of a graph's input or output: a length that is known only when the model runs. */
enum { CV_ONNX_ANY_LENGTH = -1 };

typedef enum { CV_ONNX_FLOAT, CV_ONNX_DOUBLE, CV_ONNX_INT32, CV_ONNX_INT64, CV_ONNX_BOOL } cv_onnx_type;

/* Lengths, axes and the like. */
typedef struct {
    int count;
    int64_t at[CV_ONNX_MAX_AXES];
} cv_onnx_list;

typedef struct cv_onnx_graph cv_onnx_graph;
typedef struct cv_onnx_node cv_onnx_node;

typedef struct {
    const char *name;
    int id;
    cv_onnx_graph *graph;
    const cv_onnx_node *maker; /* NULL for an input or a constant */
    bool is_needed;            /* see cv_onnx_mark_needed */

    /* Only of a constant, and of a graph's input or output: */
    cv_onnx_type type;
    const cv_onnx_list *shape;

    /* Only of a constant: */
    const void *data;
    size_t bytes;
} cv_onnx_tensor;

typedef struct {
    const char *name;
    enum { CV_ONNX_INTEGER, CV_ONNX_REAL, CV_ONNX_TEXT, CV_ONNX_LIST, CV_ONNX_ELEMENT_TYPE, CV_ONNX_GRAPH } kind;
    int64_t integer; /* or a cv_onnx_type */
    float real;
    const char *text;
    const cv_onnx_list *list;
    cv_onnx_graph *graph;
} cv_onnx_attribute;

/* The unused entries of each array are zeros. An attribute is an integer, unless its `kind` says otherwise. */
struct cv_onnx_node {
    const char *op;
    cv_onnx_tensor *in[CV_ONNX_MAX_OPERANDS];
    cv_onnx_attribute attributes[CV_ONNX_MAX_ATTRIBUTES];
    cv_onnx_tensor *out[CV_ONNX_MAX_OPERANDS]; /* filled in by the model */
};

typedef struct {
    cv_onnx_tensor **items;
    int count;
} cv_onnx_tensors;

/* The main graph, or the body of a loop. */
struct cv_onnx_graph {
    const char *name;
    bool is_body;
    cv_onnx_tensors inputs, outputs;
    cv_onnx_node **nodes;
    int node_count;
};

typedef struct {
    cv_onnx_graph main;
    cv_onnx_tensors constants;
    const char *layer; /* goes into the names of what is added */

    cv_onnx_node **shared_nodes;
    cv_names constant_keys, node_keys; /* the hashes of `constants` and of `shared_nodes` */
    int tensor_count;

    cv_arena arena;
    cv_error *err;
    bool has_failed;
    cv_onnx_tensor stand_in;
    cv_onnx_node stand_in_node;
} cv_onnx_model;

/* It borrows `err`, and must not be moved. */
void cv_onnx_model_open(cv_onnx_model *m, cv_error *err);
void cv_onnx_model_close(cv_onnx_model *m);

/* Zeroed memory that lasts as long as the model; NULL once that has failed. */
void *cv_onnx_alloc(cv_onnx_model *m, int64_t count, size_t size);

/* `data` must last as long as the model. It may be the NULL of a failed cv_onnx_alloc. */
cv_onnx_tensor *cv_onnx_constant(cv_onnx_model *m, cv_onnx_type type, cv_onnx_list shape, const void *data);
/* A constant with no axes. */
cv_onnx_tensor *cv_onnx_scalar(cv_onnx_model *m, cv_onnx_type type, double number);
/* A constant with one axis, of int64. */
cv_onnx_tensor *cv_onnx_integers(cv_onnx_model *m, cv_onnx_list list);

/* These copy the node and its lists. */
cv_onnx_tensor *cv_onnx_add(cv_onnx_model *m, cv_onnx_node node);
const cv_onnx_node *cv_onnx_add_many(cv_onnx_model *m, cv_onnx_node node, int output_count);

cv_onnx_tensor *cv_onnx_unary(cv_onnx_model *m, const char *op, cv_onnx_tensor *x);
cv_onnx_tensor *cv_onnx_binary(cv_onnx_model *m, const char *op, cv_onnx_tensor *a, cv_onnx_tensor *b);
/* The second operand is a float. */
cv_onnx_tensor *cv_onnx_binary_with(cv_onnx_model *m, const char *op, cv_onnx_tensor *a, double b);
cv_onnx_tensor *cv_onnx_where(cv_onnx_model *m, cv_onnx_tensor *condition, cv_onnx_tensor *a, cv_onnx_tensor *b);
cv_onnx_tensor *cv_onnx_cast(cv_onnx_model *m, cv_onnx_tensor *x, cv_onnx_type type);

/* The body of a loop in the main graph; NULL once the model has failed. */
cv_onnx_graph *cv_onnx_add_body(cv_onnx_model *m);

/* An input or an output of a graph. `name` is borrowed, and if it is NULL, one is made up. */
typedef struct {
    const char *name;
    cv_onnx_type type;
    cv_onnx_list shape;
} cv_onnx_port;

cv_onnx_tensor *cv_onnx_add_input(cv_onnx_model *m, cv_onnx_graph *graph, cv_onnx_port port);
void cv_onnx_add_output(cv_onnx_model *m, cv_onnx_graph *graph, cv_onnx_port port, cv_onnx_tensor *x);

/* Marks the tensors that the graph's outputs are computed from. A lowering may leave others behind. */
void cv_onnx_mark_needed(cv_onnx_graph *graph);
bool cv_onnx_node_is_needed(const cv_onnx_node *node);

#endif
