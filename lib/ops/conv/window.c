#include "ops/conv/window.h"

cv_window cv_window_of_one_tap(cv_shape shape)
{
    cv_window window = {.ndim = shape.ndim - 1, .groups = 1, .in_channels = shape.dim[0], .out_channels = shape.dim[0]};
    int first_axis = CV_WINDOW_AXES - window.ndim;

    for (int axis = 0; axis < CV_WINDOW_AXES; axis++) {
        window.in[axis] = axis < first_axis ? 1 : shape.dim[1 + axis - first_axis];
        window.out[axis] = window.in[axis];
        window.kernel[axis] = 1;
        window.stride[axis] = 1;
        window.dilation[axis] = 1;
    }
    return window;
}

static cv_type sample_type(cv_dtype dtype, int64_t channels, int ndim, const int64_t sizes[CV_WINDOW_AXES])
{
    cv_type type = {.dtype = dtype, .scope = CV_ROWS, .shape = {.ndim = 1 + ndim, .dim = {channels}}};
    for (int axis = 0; axis < ndim; axis++)
        type.shape.dim[1 + axis] = sizes[CV_WINDOW_AXES - ndim + axis];
    return type;
}

cv_type cv_window_input(const cv_window *window, cv_dtype dtype)
{
    return sample_type(dtype, window->in_channels, window->ndim, window->in);
}

cv_type cv_window_output(const cv_window *window, cv_dtype dtype)
{
    return sample_type(dtype, window->out_channels, window->ndim, window->out);
}

bool cv_window_equal(const cv_window *a, const cv_window *b)
{
    /* There may be padding around the sizes, but those are all of one type. */
    const size_t start = offsetof(cv_window, groups);
    const size_t bytes = offsetof(cv_window, algorithm) - start;
    bool sizes_are_equal = memcmp((const char *)a + start, (const char *)b + start, bytes) == 0;
    return a->ndim == b->ndim && a->algorithm == b->algorithm && sizes_are_equal;
}
