#include "ops/resample/along.h"
#include "ir/graph.h"

cv_along cv_along_of(cv_value x, int axis, int64_t length)
{
    int64_t strides[CV_MAX_AXES] = {1};
    cv_type_strides(x, strides);

    int64_t own_length = x->shape.dim[axis];
    return (cv_along){
        .outer = cv_shape_count(x->shape) / (own_length * strides[axis]),
        .in = own_length,
        .out = length,
        .inner = strides[axis] * cv_dtype_parts(x->dtype),
        .axis = axis,
    };
}

cv_value cv_record_along(cv_graph *g, cv_node node)
{
    const cv_along *along = node.attributes;
    cv_type result = *node.in[0];
    result.shape.dim[along->axis] = along->out;
    return cv_graph_record(g, node, result);
}

cv_value cv_lay_out_along(cv_graph *g, const cv_node *node)
{
    const cv_along *logical = node->attributes;
    cv_value x = node->in[0];
    if (cv_graph_failed(g))
        return x;

    cv_along along = cv_along_of(x, logical->axis, logical->out);
    along.taps = logical->taps;

    cv_node primitive = *node;
    primitive.attributes = &along;
    cv_type result = *node->out[0];
    result.channels_last = x->channels_last;
    return cv_graph_append(g, primitive, result);
}
