/* What an op is, and a node, which is one use of an op in a graph.
 *
 * A logical op says what is computed. Laying it out turns it into primitives, which are the ops that back ends have
 * kernels for. Many ops, such as a convolution, are both. The ops themselves are in lib/ops. */
#ifndef CV_IR_OP_H
#define CV_IR_OP_H

#include "ir/type.h"

enum { CV_MAX_INPUTS = 4, CV_MAX_OUTPUTS = 3 };

typedef struct cv_graph cv_graph;

/* A value is known by the address of its type, so `x->shape` is its shape, and two values are the same if their
 * pointers are. The graph keeps the rest behind the type: see cv_value_info. */
typedef const cv_type *cv_value;

/* The attributes of the node that counts a loop's turns. See ops/loop/loop.h. */
typedef struct {
    int32_t turns;
    bool is_reversed; /* the first turn has the last entry */
} cv_loop;

/* In place of the number of a region that is recomputed. */
enum { CV_NO_REGION = 0, CV_AFTER_FORWARD = -1 };

typedef struct cv_node {
    const struct cv_op_def *op;
    const void *attributes;                          /* the op's own struct */
    cv_value in[CV_MAX_INPUTS], out[CV_MAX_OUTPUTS]; /* the unused are NULL */
    /* Filled in by the graph: */
    int input_count, output_count;
    int layer;
    int region;                 /* see cv_graph_set_region */
    int64_t rows_per_sample;    /* more than 1 within a `map`. If it is 0, that of the inputs is taken. */
    const struct cv_node *loop; /* the counter of the loop that it runs in, or NULL */
} cv_node;

/* How often a node runs. */
static inline int32_t cv_node_turns(const cv_node *node)
{
    return node->loop ? ((const cv_loop *)node->loop->attributes)->turns : 1;
}

/* One node that does the work of two. */
typedef struct {
    cv_node fused;
    cv_node *earlier; /* NULL, or a node whose place `fused` takes; all its inputs must be ready by then */
} cv_fusion;

/* Whether the backward pass makes a forward result again in place of keeping it, where an adjoint has allowed that with
 * cv_op_allow_recompute. */
typedef enum {
    CV_ALWAYS_KEPT,
    CV_CHEAP_TO_RECOMPUTE,
    CV_CHEAP_WITH_ITS_INPUT, /* if it has one input, and that is recomputed */
} cv_recompute_rule;

typedef struct cv_op_def {
    const char *name;
    int primitive; /* its number in ops/list.h, if back ends have kernels for it; otherwise 0 */
    size_t attribute_size;

    /* Appends the primitives that do a logical node's work, and returns the first result; any others are the
     * further outputs of the same primitive. The node's inputs are laid out already, and its outputs give only types.
     * If this is NULL, the node is appended as it is. */
    cv_value (*lay_out)(cv_graph *g, const cv_node *node);

    /* Given the gradient of a primitive's first output, records those of its inputs and gives each to
     * cv_graph_add_gradient. The gradient of a complex value is dL/dRe + i dL/dIm. If this is NULL, a gradient that
     * reaches the node is an error.
     *
     * Ops that are only ever recorded together may agree on more: to pass a gradient between them in another form, or
     * to have one adjoint serve them all. Batch norm does both, in ops/norm/whiten.c. */
    void (*adjoint)(cv_graph *g, const cv_node *node, cv_value dy);

    /* All that follows is optional. */

    /* True where the result is constant almost everywhere, as a comparison is, so that no gradient passes. */
    bool (*has_zero_gradient)(const cv_node *node);
    /* Floating-point operations for one sample, as the direct algorithm would do them. */
    double (*flops)(const cv_node *node);
    cv_recompute_rule recompute;
    /* The fewest rows that it is efficient on, whatever their size. */
    int64_t least_tile_rows;
    /* Each element of its result comes from the same one of its inputs, and so can be written over that. */
    bool is_elementwise;

    /* Of the ops that make up a loop: */
    bool begins_loop;   /* it is the counter; whatever depends on that is in the loop */
    bool outlasts_loop; /* its result is made over all the turns, and is read afterwards */
    bool is_in_place;   /* its result has the memory of its first input */
    /* Appends the node again, so that it also adds `addend` to its result in the same pass; or returns NULL. */
    cv_value (*with_addend)(cv_graph *g, const cv_node *node, cv_value addend);
    /* Of a fused primitive: whether it can stand in for `node` and one that comes before it. */
    bool (*fuse)(cv_graph *g, const cv_node *node, cv_fusion *fusion);
    /* Of a matrix product: the size of the weight, or of its gradient. */
    size_t (*weight_bytes)(const cv_node *node);

    /* Of an op that stands for several functions: how many, which one these attributes choose, and its name. */
    int function_count;
    int (*function_of)(const void *attributes);
    const char *(*function_name)(int function);
} cv_op_def;

#endif
