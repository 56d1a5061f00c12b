/* Reading a layer's arguments against its input. */
#include "layers/internal.h"

bool cv_layer_expect_size(const cv_layer *layer, const char *key, int64_t actual)
{
    const cv_yaml *given = cv_yaml_get(layer->args, key);
    if (!given || given->integer == actual)
        return true;
    cv_graph_refuse(layer->g, "%s is %" PRId64 ", but the input %s has %" PRId64, key, given->integer,
                    cv_shape_text(layer->inputs[0]->shape).text, actual);
    return false;
}

bool cv_layer_get_shape(const cv_layer *layer, const char *key, cv_shape *shape)
{
    const cv_yaml *sizes = cv_yaml_get(layer->args, key);
    if (cv_yaml_length(sizes) > CV_MAX_AXES) {
        cv_graph_refuse(layer->g, "%s has more than the limit of %d axes", key, CV_MAX_AXES);
        return false;
    }
    *shape = (cv_shape){.ndim = cv_yaml_length(sizes)};
    for (int i = 0; i < shape->ndim; i++)
        shape->dim[i] = cv_yaml_item(sizes, i)->integer;
    return true;
}

bool cv_layer_get_axis(const cv_layer *layer, const cv_yaml *given, cv_value x, int *axis)
{
    *axis = (int)given->integer + (given->integer < 0 ? x->shape.ndim : 0);
    if (*axis >= 0 && *axis < x->shape.ndim)
        return true;
    cv_graph_refuse(layer->g, "the input %s has no axis %" PRId64 "; axes are those of one sample, without the batch",
                    cv_shape_text(x->shape).text, given->integer);
    return false;
}

cv_value cv_layer_cast(const cv_layer *layer, cv_value x)
{
    if (cv_yaml_is(layer->args, "dtype", "real") && x->dtype == CV_C64)
        return cv_graph_refuse(layer->g, "dtype is real, but the input is complex; put abs, real or to_real before it");
    return cv_yaml_is(layer->args, "dtype", "complex") ? cv_op_promote(layer->g, x) : x;
}

bool cv_layer_get_axes(const cv_layer *layer, cv_value x, unsigned *axes)
{
    const cv_yaml *dims = cv_yaml_get(layer->args, "dims");
    *axes = dims ? 0 : (1u << x->shape.ndim) - 1;
    for (int i = 0, axis; i < cv_yaml_length(dims) && cv_layer_get_axis(layer, cv_yaml_item(dims, i), x, &axis); i++) {
        if (*axes >> axis & 1)
            cv_graph_refuse(layer->g, "dims names axis %d twice", axis);
        *axes |= 1u << axis;
    }
    if (dims && !*axes)
        cv_graph_refuse(layer->g, "dims names no axis");
    return !cv_graph_failed(layer->g);
}

bool cv_layer_get_sizes(const cv_layer *layer, const char *key, int count, int64_t *sizes)
{
    const cv_yaml *given = cv_yaml_get(layer->args, key);
    int length = cv_yaml_length(given);
    if (!given || given->kind == CV_STRING)
        return !cv_graph_failed(layer->g);
    if (length != 1 && length != count)
        cv_graph_refuse(layer->g, "%s needs one number or %d, not %d", key, count, length);
    for (int i = 0; i < count && !cv_graph_failed(layer->g); i++) {
        const cv_yaml *item = cv_yaml_item(given, length == 1 ? 0 : i);
        if (item->kind != CV_INT)
            cv_graph_refuse(layer->g, "%s: '%s' cannot stand in a list", key, item->text);
        sizes[i] = item->integer;
    }
    return !cv_graph_failed(layer->g);
}

bool cv_layer_expect_axes(const cv_layer *layer, cv_value x, int count)
{
    static const char *const axes[] = {"", "length", "height, width", "depth, height, width"};
    if (x->shape.ndim == count + 1)
        return true;
    cv_graph_refuse(layer->g, "needs an input of shape (channels, %s), not %s; a reshape can add a channel axis",
                    axes[count], cv_shape_text(x->shape).text);
    return false;
}

bool cv_layer_expect_an_axis(const cv_layer *layer, cv_value x)
{
    if (x->shape.ndim == 0)
        cv_graph_refuse(layer->g, "needs an input with an axis, not a single number");
    return x->shape.ndim > 0;
}

bool cv_layer_expect_dtype(const cv_layer *layer, cv_value x, cv_dtype dtype)
{
    if (x->dtype != dtype)
        cv_graph_refuse(layer->g, "needs a %s input, but this one, of shape %s, is %s; %s", cv_dtype_name(dtype),
                        cv_shape_text(x->shape).text, cv_dtype_name(x->dtype),
                        dtype == CV_C64 ? "to_complex, fft, or `dtype: complex` on an earlier layer makes one"
                                        : "put abs, real or to_real before it");
    return x->dtype == dtype;
}

bool cv_layer_get_window(const cv_layer *layer, cv_value x, cv_window *w, int64_t after[3])
{
    int rank = layer->def->variant, first = 3 - rank;
    *w = (cv_window){rank,      1,         x->shape.dim[0], x->shape.dim[0], {1, 1, 1},
                     {1, 1, 1}, {1, 1, 1}, {1, 1, 1},       {1, 1, 1},       {0}};
    if (!cv_layer_expect_axes(layer, x, rank) || !cv_layer_get_sizes(layer, "kernel_size", rank, w->kernel + first) ||
        !cv_layer_get_sizes(layer, cv_yaml_get(layer->args, "stride") ? "stride" : "kernel_size", rank,
                            w->stride + first) ||
        !cv_layer_get_sizes(layer, "dilation", rank, w->dilation + first) ||
        !cv_layer_get_sizes(layer, "padding", rank, w->pad + first))
        return false;
    for (int axis = first; axis < 3; axis++) {
        int64_t reach = (w->kernel[axis] - 1) * w->dilation[axis] + 1;
        bool is_same = cv_yaml_is(layer->args, "padding", "same");
        after[axis] = is_same ? reach / 2 : w->pad[axis];
        w->pad[axis] = is_same ? (reach - 1) / 2 : w->pad[axis];
        w->in[axis] = x->shape.dim[axis - first + 1];
        int64_t spare = w->pad[axis] + w->in[axis] + after[axis] - reach;
        w->out[axis] = spare < 0 ? 0 : spare / w->stride[axis] + 1;
    }
    return true;
}

bool cv_layer_expect_output(const cv_layer *layer, const cv_window *w)
{
    for (int axis = 0; axis < 3; axis++)
        if (w->out[axis] < 1)
            cv_graph_refuse(layer->g, "the kernel spans %" PRId64 ", more than the input %s with its padding",
                            (w->kernel[axis] - 1) * w->dilation[axis] + 1, cv_shape_text(layer->inputs[0]->shape).text);
    return !cv_graph_failed(layer->g);
}
