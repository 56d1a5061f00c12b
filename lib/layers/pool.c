/* Pooling by a sliding window. A definition's variant is its number of spatial axes. */
#include "layers/internal.h"

static const cv_arg pool_args[] = {
    {"kernel_size", CV_ARG_INT, CV_POSITIVE, .many = true, .required = true, .help = "The window along each axis."},
    {"stride", CV_ARG_INT, CV_POSITIVE, .many = true, .help = "Step between windows; the kernel size if left out."},
    {"padding", CV_ARG_INT, CV_NOT_NEGATIVE, .many = true, .fallback = "0", .help = "At both ends of each axis."},
    {0},
};

static bool get_pool(const cv_layer *layer, cv_value x, cv_window *w)
{
    int64_t after[3] = {0};
    if (!cv_layer_get_window(layer, x, w, after))
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (2 * w->pad[axis] > w->kernel[axis])
            cv_graph_refuse(layer->g, "padding can be at most half of kernel_size");
    return cv_layer_expect_output(layer, w);
}

static cv_value avg_pool_record(const cv_layer *layer, cv_value x)
{
    cv_window w;
    return get_pool(layer, x, &w) ? cv_op_avg_pool(layer->g, x, &w) : x;
}

static cv_value max_pool_record(const cv_layer *layer, cv_value x)
{
    cv_window w;
    return get_pool(layer, x, &w) ? cv_op_max_pool(layer->g, x, &w) : x;
}

static const char avg_help[] = "The mean over each window, in which padding counts as zeros.";
static const char max_help[] = "The largest of each window, by modulus if complex, and the first of equals.";

const cv_layer_def cv_layer_avg_pool1d = {{"avg_pool1d", .help = avg_help, .args = pool_args},
                                          .record = avg_pool_record,
                                          .variant = 1,
                                          .example = "kernel_size: 2",
                                          .example_shape = {2, {4, 7}}};
const cv_layer_def cv_layer_avg_pool2d = {{"avg_pool2d", .help = avg_help, .args = pool_args},
                                          .record = avg_pool_record,
                                          .variant = 2,
                                          .example = "kernel_size: 2"};
const cv_layer_def cv_layer_avg_pool3d = {{"avg_pool3d", .help = avg_help, .args = pool_args},
                                          .record = avg_pool_record,
                                          .variant = 3,
                                          .example = "kernel_size: 2",
                                          .example_shape = {4, {2, 4, 3, 5}}};
const cv_layer_def cv_layer_max_pool1d = {{"max_pool1d", .help = max_help, .args = pool_args},
                                          .record = max_pool_record,
                                          .variant = 1,
                                          .example = "kernel_size: 2",
                                          .example_shape = {2, {4, 7}}};
const cv_layer_def cv_layer_max_pool2d = {{"max_pool2d", .help = max_help, .args = pool_args},
                                          .record = max_pool_record,
                                          .variant = 2,
                                          .example = "kernel_size: 2"};
const cv_layer_def cv_layer_max_pool3d = {{"max_pool3d", .help = max_help, .args = pool_args},
                                          .record = max_pool_record,
                                          .variant = 3,
                                          .example = "kernel_size: 2",
                                          .example_shape = {4, {2, 4, 3, 5}}};
