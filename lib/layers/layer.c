#include "layers/internal.h"

#include <math.h>
#include <stdio.h>

cv_value cv_layer_add_tensor(const cv_layer *layer, cv_tensor tensor)
{
    char name[1024];
    if (snprintf(name, sizeof name, "%s.%s", layer->name, tensor.name) >= (int)sizeof name)
        return cv_graph_refuse(layer->g, "a tensor's name is limited to %zu bytes", sizeof name - 1);
    tensor.name = name;
    return cv_graph_add_tensor(layer->g, &tensor);
}

cv_value cv_layer_add_weight(const cv_layer *layer, const char *name, cv_dtype dtype, cv_shape shape, int64_t fan_in)
{
    return cv_layer_add_tensor(
        layer, (cv_tensor){name, dtype, shape, CV_INIT_UNIFORM, 1 / sqrt((double)fan_in), .is_parameter = true});
}

bool cv_layer_expect_size(const cv_layer *layer, const char *key, int64_t actual)
{
    const cv_node *given = cv_node_get(layer->args, key);
    if (!given || given->integer == actual) return true;
    cv_graph_refuse(layer->g, "%s is %" PRId64 ", but the input %s has %" PRId64, key, given->integer,
                    cv_shape_text(layer->inputs[0]->shape).text, actual);
    return false;
}

bool cv_layer_get_shape(const cv_layer *layer, const char *key, cv_shape *shape)
{
    const cv_node *sizes = cv_node_get(layer->args, key);
    if (cv_node_length(sizes) > CV_MAX_RANK) {
        cv_graph_refuse(layer->g, "%s has more than the limit of %d axes", key, CV_MAX_RANK);
        return false;
    }
    *shape = (cv_shape){.rank = cv_node_length(sizes)};
    for (int i = 0; i < shape->rank; i++) shape->dim[i] = cv_node_item(sizes, i)->integer;
    return true;
}

bool cv_layer_get_axis(const cv_layer *layer, const cv_node *given, cv_value x, int *axis)
{
    *axis = (int)given->integer + (given->integer < 0 ? x->shape.rank : 0);
    if (*axis >= 0 && *axis < x->shape.rank) return true;
    cv_graph_refuse(layer->g, "the input %s has no axis %" PRId64 "; axes are those of one sample, without the batch",
                    cv_shape_text(x->shape).text, given->integer);
    return false;
}

cv_value cv_layer_cast(const cv_layer *layer, cv_value x)
{
    if (cv_node_is(layer->args, "dtype", "real") && x->dtype == CV_C64)
        return cv_graph_refuse(layer->g, "dtype is real, but the input is complex; put abs, real or to_real before it");
    return cv_node_is(layer->args, "dtype", "complex") ? cv_op_promote(layer->g, x) : x;
}
