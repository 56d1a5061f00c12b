/* Pooling by a sliding window. */
#include "layers/window.h"

static const cv_arg pool_args[] = {
    {.name = "kernel_size",
     .type = CV_ARG_INT,
     .range = CV_POSITIVE,
     .many = true,
     .required = true,
     .help = "The window along each axis."},
    {.name = "stride",
     .type = CV_ARG_INT,
     .range = CV_POSITIVE,
     .many = true,
     .help = "Step between windows; the kernel size if left out."},
    {.name = "padding",
     .type = CV_ARG_INT,
     .range = CV_NOT_NEGATIVE,
     .many = true,
     .fallback = "0",
     .help = "At both ends of each axis."},
    {0},
};

static bool read_window(const cv_layer *layer, cv_value x, cv_window *w)
{
    if (!cv_layer_start_window(layer, x, w))
        return false;
    if (!cv_layer_get_window_sizes(layer, "padding", w->pad))
        return false;

    /* PyTorch's rule, which leaves some of the input in every window. */
    for (int i = 0; i < CV_WINDOW_AXES; i++) {
        if (2 * w->pad[i] > w->kernel[i]) {
            cv_graph_refuse(layer->g, "padding can be at most half of kernel_size");
            return false;
        }
    }

    return cv_layer_finish_window(layer, w, w->pad);
}

static cv_value avg_pool_record(const cv_layer *layer, cv_value x)
{
    cv_window w;
    if (!read_window(layer, x, &w))
        return x;
    return cv_op_avg_pool(layer->g, x, &w);
}

static const char avg_pool_help[] = "The mean over each window, in which padding counts as zeros.";

const cv_layer_def cv_layer_avg_pool1d = {
    .kind.name = "avg_pool1d",
    .kind.help = avg_pool_help,
    .kind.args = pool_args,
    .record = avg_pool_record,
    .ndim = 1,
    .example = "kernel_size: 2",
    .example_shape = {2, {4, 7}},
};

const cv_layer_def cv_layer_avg_pool2d = {
    .kind.name = "avg_pool2d",
    .kind.help = avg_pool_help,
    .kind.args = pool_args,
    .record = avg_pool_record,
    .ndim = 2,
    .example = "kernel_size: 2",
};

const cv_layer_def cv_layer_avg_pool3d = {
    .kind.name = "avg_pool3d",
    .kind.help = avg_pool_help,
    .kind.args = pool_args,
    .record = avg_pool_record,
    .ndim = 3,
    .example = "kernel_size: 2",
    .example_shape = {4, {2, 4, 3, 5}},
};

static cv_value max_pool_record(const cv_layer *layer, cv_value x)
{
    cv_window w;
    if (!read_window(layer, x, &w))
        return x;
    return cv_op_max_pool(layer->g, x, &w);
}

static const char max_pool_help[] = "The largest of each window, by modulus if complex, and the first of equals.";

const cv_layer_def cv_layer_max_pool1d = {
    .kind.name = "max_pool1d",
    .kind.help = max_pool_help,
    .kind.args = pool_args,
    .record = max_pool_record,
    .ndim = 1,
    .example = "kernel_size: 2",
    .example_shape = {2, {4, 7}},
};

const cv_layer_def cv_layer_max_pool2d = {
    .kind.name = "max_pool2d",
    .kind.help = max_pool_help,
    .kind.args = pool_args,
    .record = max_pool_record,
    .ndim = 2,
    .example = "kernel_size: 2",
};

const cv_layer_def cv_layer_max_pool3d = {
    .kind.name = "max_pool3d",
    .kind.help = max_pool_help,
    .kind.args = pool_args,
    .record = max_pool_record,
    .ndim = 3,
    .example = "kernel_size: 2",
    .example_shape = {4, {2, 4, 3, 5}},
};
