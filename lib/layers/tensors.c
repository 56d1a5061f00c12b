/* The tensors and draws of a layer. */
#include "layers/internal.h"

#include <math.h>
#include <stdio.h>

cv_value cv_layer_add_tensor(const cv_layer *layer, cv_tensor tensor)
{
    char name[1024];
    if (snprintf(name, sizeof name, "%s.%s", layer->name, tensor.name) >= (int)sizeof name)
        return cv_graph_refuse(layer->g, "a tensor's name is limited to %zu bytes", sizeof name - 1);
    tensor.name = name;
    tensor.is_frozen = layer->is_frozen;
    return cv_store_declare(layer->store, layer->g, &tensor);
}

cv_value cv_layer_add_measured_tensor(const cv_layer *layer, cv_tensor tensor, cv_value watched)
{
    cv_value value = cv_layer_add_tensor(layer, tensor);
    if (!cv_graph_failed(layer->g))
        cv_graph_name(layer->g, cv_graph_tensor_name(layer->g, cv_info(value)->tensor), watched);
    return value;
}

/* Trabelsi et al. draw a Rayleigh modulus and a uniform phase, which makes the two parts independent normals. */
cv_value cv_layer_add_weight(const cv_layer *layer, const char *name, cv_dtype dtype, cv_shape shape, int64_t fan_in,
                             int64_t fan_out)
{
    cv_tensor weight = {name, dtype, shape, CV_INIT_UNIFORM, 1 / sqrt((double)fan_in), .is_parameter = true};
    bool is_glorot = cv_yaml_is(layer->args, "init", "complex_glorot");
    if (is_glorot || cv_yaml_is(layer->args, "init", "complex_he")) {
        weight.init = CV_INIT_NORMAL;
        weight.init_value = sqrt(2.0 / cv_dtype_parts(dtype) / (double)(fan_in + (is_glorot ? fan_out : 0)));
    } else if (!cv_yaml_is(layer->args, "init", "uniform")) {
        weight.init = CV_INIT_CONSTANT;
        weight.init_value = cv_yaml_is(layer->args, "init", "ones");
    }
    return cv_layer_add_tensor(layer, weight);
}

cv_value cv_layer_add_bias(const cv_layer *layer, const char *name, cv_dtype dtype, int64_t length, int64_t fan_in)
{
    cv_shape shape = {1, {length}};
    if (!cv_yaml_int(layer->args, "bias"))
        return NULL;
    if (cv_yaml_is(layer->args, "init", "uniform"))
        return cv_layer_add_weight(layer, name, dtype, shape, fan_in, 0);
    return cv_layer_add_tensor(layer, (cv_tensor){name, dtype, shape, .is_parameter = true});
}

cv_value cv_layer_project(const cv_layer *layer, cv_value x, int64_t outputs, const char *weight, const char *bias)
{
    int64_t inputs = x->shape.dim[cv_max(x->shape.ndim - 1, 0)];
    cv_value y = cv_op_linear(
        layer->g, x, cv_layer_add_weight(layer, weight, x->dtype, (cv_shape){2, {outputs, inputs}}, inputs, outputs));
    cv_value shift = cv_layer_add_bias(layer, bias, x->dtype, outputs, inputs);
    return shift ? cv_op_binary(layer->g, CV_MAP_ADD, y, shift) : y;
}

/* Keyed by the layer's name, so adding a layer leaves the others' draws as they were. */
cv_draw cv_layer_draw(const cv_layer *layer, cv_distribution distribution, double constant, int which)
{
    return (cv_draw){distribution, constant, cv_hash_add_text((cv_hash){0}, layer->name).low + which};
}
