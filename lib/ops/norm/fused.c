#include "ops/norm/fused.h"
#include "ir/graph.h"
#include "ops/list.h"
#include "ops/norm/whiten.h"

/* The node that made `value`, if that is a complex affine map with no addend. */
static const cv_node *plain_affine(cv_value value)
{
    if (!value || value->dtype != CV_C64)
        return NULL;

    const cv_node *maker = cv_info(value)->maker;
    bool is_plain = maker && maker->op == &cv_affine_op && !maker->in[2];
    return is_plain ? maker : NULL;
}

#define FUSED_OP_ROWS(number, ...) [number] = &cv_activate_op, [number##_GRAD] = &cv_activate_grad_op,

/* What each elementwise function becomes after an affine map, or NULL. */
static const cv_op_def *const fused_ops[CV_MAP_COUNT] = {CV_ACTIVATIONS(FUSED_OP_ROWS)};

static bool fuse_map(cv_graph *g, const cv_node *node, const cv_op_def *wanted, cv_fusion *fusion)
{
    if (node->op != &cv_map_op)
        return false;
    const cv_map *map = node->attributes;
    const cv_node *affine = plain_affine(node->in[0]);
    if (!affine || fused_ops[map->function] != wanted)
        return false;

    cv_activation *activation = cv_graph_alloc(g, 1, sizeof *activation);
    if (!activation)
        return false;
    activation->lines = *(const cv_lines *)affine->attributes;
    activation->map = *map;

    fusion->fused = (cv_node){
        .op = wanted,
        .attributes = activation,
        .in = {affine->in[0], affine->in[1], node->in[1]},
        .out = {node->out[0]},
    };
    return true;
}

/* An activate_grad can sum the cross moments of its result as it goes. */
static bool fuse_cross_moments(const cv_node *moments, cv_fusion *fusion)
{
    if (moments->op != &cv_cross_moments_op)
        return false;
    cv_value x = moments->in[0];
    cv_value dy = moments->in[1];
    cv_value coefficients = moments->in[2];

    cv_node *maker = cv_info(dy)->maker;
    if (!maker || maker->op != &cv_activate_grad_op || maker->out[1])
        return false;
    if (maker->in[0] != x || maker->in[1] != coefficients)
        return false;

    fusion->earlier = maker;
    fusion->fused = *maker;
    fusion->fused.out[1] = moments->out[0];
    return true;
}

static bool fuse_activate(cv_graph *g, const cv_node *node, cv_fusion *fusion)
{
    return fuse_map(g, node, &cv_activate_op, fusion);
}

static bool fuse_activate_grad(cv_graph *g, const cv_node *node, cv_fusion *fusion)
{
    if (fuse_map(g, node, &cv_activate_grad_op, fusion))
        return true;
    return fuse_cross_moments(node, fusion);
}

static bool fuse_affine_pair(cv_graph *g, const cv_node *node, cv_fusion *fusion)
{
    if (node->op != &cv_affine_op)
        return false;
    const cv_node *addend = plain_affine(node->in[2]);
    if (!addend)
        return false;

    fusion->fused = (cv_node){
        .op = &cv_affine_pair_op,
        .attributes = node->attributes,
        .in = {node->in[0], node->in[1], addend->in[0], addend->in[1]},
        .out = {node->out[0]},
    };
    return true;
}

const cv_op_def cv_activate_op = {
    .name = "activate",
    .primitive = CV_OP_ACTIVATE,
    .attribute_size = sizeof(cv_activation),
    .fuse = fuse_activate,
};

const cv_op_def cv_activate_grad_op = {
    .name = "activate_grad",
    .primitive = CV_OP_ACTIVATE_GRAD,
    .attribute_size = sizeof(cv_activation),
    .fuse = fuse_activate_grad,
};

const cv_op_def cv_affine_pair_op = {
    .name = "affine_pair",
    .primitive = CV_OP_AFFINE_PAIR,
    .attribute_size = sizeof(cv_lines),
    .fuse = fuse_affine_pair,
};
