#include "ops/copy/broadcast.h"
#include "ir/graph.h"
#include "ops/copy/view.h"

#include <assert.h>

/* An axis counted from the end, where 1 is the last. One that the shape lacks has length 1. */
static int64_t length_from_end(cv_shape shape, int place)
{
    return place <= shape.ndim ? shape.dim[shape.ndim - place] : 1;
}

bool cv_broadcast_shapes(cv_shape a, cv_shape b, cv_shape *both)
{
    both->ndim = (int)cv_max(a.ndim, b.ndim);
    for (int place = 1; place <= both->ndim; place++) {
        int64_t in_a = length_from_end(a, place);
        int64_t in_b = length_from_end(b, place);
        if (in_a != in_b && in_a != 1 && in_b != 1)
            return false;
        both->dim[both->ndim - place] = cv_max(in_a, in_b);
    }
    return true;
}

static cv_value lay_out(cv_graph *g, const cv_node *node)
{
    const cv_memory_format *layout = node->attributes;
    cv_value x = node->in[0];

    cv_type type = *node->out[0];
    type.channels_last = *layout == CV_SAME_LAYOUT ? x->channels_last : *layout == CV_CHANNELS_LAST;
    return cv_conform(g, x, type);
}

static const cv_op_def broadcast_op = {
    .name = "broadcast",
    .attribute_size = sizeof(cv_memory_format),
    .lay_out = lay_out,
};

static cv_value record(cv_graph *g, cv_value x, cv_type result, cv_memory_format layout)
{
    return cv_graph_record(g, (cv_node){.op = &broadcast_op, .attributes = &layout, .in = {x}}, result);
}

cv_value cv_op_broadcast(cv_graph *g, cv_value x, cv_shape shape, cv_memory_format layout)
{
    cv_type result = *x;
    result.shape = shape;
    return record(g, x, result, layout);
}

cv_value cv_op_for_each_sample(cv_graph *g, cv_value x)
{
    if (x->scope == CV_ROWS)
        return x;
    return record(g, x, cv_type_in_scope(x, CV_ROWS), CV_SAME_LAYOUT);
}

cv_value cv_shared_origin(cv_value x)
{
    const cv_node *maker = cv_info(x)->maker;
    if (!maker || maker->op != &broadcast_op)
        return x;

    cv_value origin = maker->in[0];
    return origin->scope == CV_SHARED && cv_shape_equal(origin->shape, x->shape) ? origin : x;
}

cv_value cv_repeated_number(cv_value x)
{
    cv_value origin = x;
    while (cv_info(origin)->maker && cv_info(origin)->maker->op == &broadcast_op)
        origin = cv_info(origin)->maker->in[0];
    return origin->scope == CV_SHARED && cv_shape_count(origin->shape) == 1 ? origin : x;
}

cv_value cv_op_row_major(cv_graph *g, cv_value x)
{
    return record(g, x, *x, CV_ROW_MAJOR);
}

cv_value cv_op_channels_last(cv_graph *g, cv_value x)
{
    return record(g, x, *x, CV_CHANNELS_LAST);
}

static cv_value lay_out_primitive(cv_graph *g, const cv_node *node, cv_memory_format layout)
{
    assert(node->in[0]);
    cv_node primitive = *node;
    for (int i = 0; i < CV_MAX_INPUTS && node->in[i]; i++)
        primitive.in[i] = record(g, node->in[i], *node->in[i], i == 0 ? layout : CV_ROW_MAJOR);

    cv_type results[CV_MAX_OUTPUTS];
    int count = 0;
    for (; count < CV_MAX_OUTPUTS && node->out[count]; count++) {
        results[count] = *node->out[count];
        results[count].channels_last = layout == CV_CHANNELS_LAST && results[count].scope == node->in[0]->scope;
    }
    return cv_graph_append_many(g, primitive, results, count)->out[0];
}

cv_value cv_lay_out_row_major(cv_graph *g, const cv_node *node)
{
    return lay_out_primitive(g, node, CV_ROW_MAJOR);
}

cv_value cv_lay_out_channels_last(cv_graph *g, const cv_node *node)
{
    return lay_out_primitive(g, node, CV_CHANNELS_LAST);
}
