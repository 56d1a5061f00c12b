#include "run/files/input_types.h"

static json_t *describe(const char *name, cv_value value)
{
    json_t *shape = json_array();
    for (int axis = 0; axis < value->shape.ndim; axis++)
        json_array_append_new(shape, json_integer(value->shape.dim[axis]));
    return json_pack("{s:s, s:b, s:o}", "name", name, "complex", value->dtype == CV_C64, "shape", shape);
}

json_t *cv_input_types_list(const cv_network *network)
{
    json_t *list = json_array();
    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        const char *name = cv_input_name(&network->samples.parts[i]);
        if (network->inputs[i] && i != CV_Y)
            json_array_append_new(list, describe(name, network->inputs[i]));
    }

    if (network->model.untransformed_target) {
        json_t *target = describe("", network->model.untransformed_target);
        json_object_set_new(target, "target", json_true());
        json_array_append_new(list, target);
    }
    return list;
}

bool cv_input_types_have_target(const json_t *list)
{
    const json_t *last = json_array_get(list, json_array_size(list) - 1);
    return json_is_true(json_object_get(last, "target"));
}

static bool read_shape(const json_t *list, cv_shape *shape)
{
    if (!json_is_array(list) || json_array_size(list) > CV_MAX_AXES)
        return false;

    int64_t elements = 1;
    shape->ndim = (int)json_array_size(list);
    for (int axis = 0; axis < shape->ndim; axis++) {
        shape->dim[axis] = json_integer_value(json_array_get(list, axis));
        if (shape->dim[axis] < 1 || shape->dim[axis] > CV_MAX_ELEMENTS / elements)
            return false;
        elements *= shape->dim[axis];
    }
    return true;
}

bool cv_input_types_read(const json_t *list, cv_sample_part parts[CV_MAX_SOURCES])
{
    size_t count = json_array_size(list);
    size_t inputs = count - cv_input_types_have_target(list);
    if (inputs < 1 || inputs >= CV_MAX_SOURCES)
        return false;

    for (size_t i = 0; i < count; i++) {
        const json_t *input = json_array_get(list, i);
        size_t index = i == 0 ? CV_X : CV_Y + i;
        cv_sample_part *part = &parts[i < inputs ? index : CV_Y];
        *part = (cv_sample_part){
            .exists = true,
            .name = json_string_value(json_object_get(input, "name")),
            .dtype = json_is_true(json_object_get(input, "complex")) ? CV_C64 : CV_F32,
        };
        if (!part->name || !read_shape(json_object_get(input, "shape"), &part->shape))
            return false;
    }
    return true;
}
