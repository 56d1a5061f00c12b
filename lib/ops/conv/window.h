/* The attributes of convolution and pooling. */
#ifndef CV_OPS_CONV_WINDOW_H
#define CV_OPS_CONV_WINDOW_H

#include "ir/type.h"

enum { CV_WINDOW_AXES = 3 };

typedef enum { CV_ANY_ALGORITHM, CV_DIRECT_ALGORITHM } cv_conv_algorithm;

/* A window that slides over channels-last samples. With under three axes, the first entries are 1 (`pad`: 0).
 * `pad` is the padding in front of each axis; that behind follows from `out`. */
typedef struct {
    int ndim;
    int64_t groups, in_channels, out_channels;
    int64_t in[CV_WINDOW_AXES], out[CV_WINDOW_AXES];
    int64_t kernel[CV_WINDOW_AXES], stride[CV_WINDOW_AXES], dilation[CV_WINDOW_AXES], pad[CV_WINDOW_AXES];
    cv_conv_algorithm algorithm; /* of a convolution */
} cv_window;

static inline int64_t cv_volume(const int64_t sizes[CV_WINDOW_AXES])
{
    return sizes[0] * sizes[1] * sizes[2];
}

/* The window that gives back samples of this shape, (channels, ...), as they are. Others can be made from it. */
cv_window cv_window_of_one_tap(cv_shape shape);

/* The types of the samples that the window slides over, and of those that it gives. */
cv_type cv_window_input(const cv_window *window, cv_dtype dtype);
cv_type cv_window_output(const cv_window *window, cv_dtype dtype);
bool cv_window_equal(const cv_window *a, const cv_window *b);

#endif
