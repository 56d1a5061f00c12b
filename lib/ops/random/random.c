#include "ops/random/random.h"
#include "ir/ir.h"
#include "ops/list.h"

cv_value cv_op_random(cv_graph *g, cv_draw draw, cv_dtype dtype, cv_shape shape, cv_value partner)
{
    cv_node node = {.op = &cv_random_op, .attributes = &draw, .in = {cv_graph_use_keys(g), partner}};
    return cv_graph_record(g, node, (cv_type){.dtype = dtype, .scope = CV_ROWS, .shape = shape});
}

/* The primitive reads only the keys. */
static cv_value lay_out(cv_graph *g, const cv_node *node)
{
    cv_value partner = node->in[1];
    cv_type result = *node->out[0];
    result.channels_last = partner && partner->channels_last;

    cv_node primitive = {.op = node->op, .attributes = node->attributes, .in = {node->in[0]}};
    return cv_graph_append(g, primitive, result);
}

const cv_op_def cv_random_op = {
    .name = "random",
    .primitive = CV_OP_RANDOM,
    .attribute_size = sizeof(cv_draw),
    .lay_out = lay_out,
};
