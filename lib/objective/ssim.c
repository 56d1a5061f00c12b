/* Structural similarity (Wang et al., 2004) of the moduli a and b, over square windows with no padding. With the means,
 * variances and covariance of a window:
 *
 *          2 mean(a) mean(b) + (K1 range)^2         2 cov(a, b) + (K2 range)^2
 *   SSIM = ------------------------------------  x  -------------------------------
 *          mean(a)^2 + mean(b)^2 + (K1 range)^2     var(a) + var(b) + (K2 range)^2
 *
 * The variances are a sample's, over n - 1. They are computed over n here, and the constant is scaled to match. */
#include "objective/ssim.h"
#include "math/elementary.h"
#include "objective/peak.h"
#include "ops/ops.h"

#include <math.h>

enum { SIDE = 7 };
static const double k1 = 0.01, k2 = 0.03;

/* One axis at a time. */
static cv_value local_mean(cv_graph *g, cv_value x)
{
    int ndim = x->shape.ndim - 1;
    for (int axis = CV_WINDOW_AXES - ndim; axis < CV_WINDOW_AXES && !cv_graph_failed(g); axis++) {
        cv_window window = cv_window_of_one_tap(x->shape);
        window.kernel[axis] = SIDE;
        window.out[axis] -= SIDE - 1;
        x = cv_op_avg_pool(g, x, &window);
    }
    return x;
}

/* (2 product + floor) / (squares + floor). The floor is never quite 0, so that two empty images are alike. */
static cv_value likeness(cv_graph *g, cv_value product, cv_value squares, cv_value peak_power, double share_of_peak)
{
    const double least_floor = 1e-36;
    cv_value floor = cv_op_plus(g, cv_op_times(g, peak_power, share_of_peak), least_floor);
    cv_value numerator = cv_op_add(g, cv_op_times(g, product, 2), floor);
    cv_value denominator = cv_op_add(g, squares, floor);
    return cv_op_div(g, numerator, denominator);
}

static cv_value sum_of_squares(cv_graph *g, cv_value a, cv_value b)
{
    cv_value a_squared = cv_op_unary(g, CV_MAP_ABS2, a);
    cv_value b_squared = cv_op_unary(g, CV_MAP_ABS2, b);
    return cv_op_add(g, a_squared, b_squared);
}

/* The shape as (channels, ...), with an axis of one channel put in front if it has none. False if no window fits. */
static bool shape_as_image(cv_shape given, cv_shape *image)
{
    bool has_channels = given.ndim > 2 || (given.ndim == 2 && given.dim[0] < SIDE);
    *image = has_channels ? given : cv_shape_in_rows(1, given);

    for (int axis = 1; axis < image->ndim; axis++)
        if (image->dim[axis] < SIDE)
            return false;
    return image->ndim >= 2 && image->ndim <= 1 + CV_WINDOW_AXES;
}

static cv_value square_of_range(cv_graph *g, cv_value target, cv_value data_range)
{
    if (!data_range)
        return cv_peak_power(g, target);
    if (data_range->dtype == CV_C64 || cv_shape_count(data_range->shape) != 1)
        return cv_graph_refuse(g, "data_range must be one real number for each sample, but it is %s, of shape %s",
                               cv_dtype_name(data_range->dtype), cv_shape_text(data_range->shape).text);
    return cv_op_unary(g, CV_MAP_ABS2, cv_op_reshape(g, data_range, (cv_shape){0}));
}

cv_value cv_similarity(cv_graph *g, cv_value output, cv_value target, cv_value data_range)
{
    cv_shape shape;
    if (!shape_as_image(output->shape, &shape))
        return cv_graph_refuse(g,
                               "needs one to three axes of 7 or more after the channels, but the output has shape %s",
                               cv_shape_text(output->shape).text);

    cv_value a = cv_op_reshape(g, cv_op_unary(g, CV_MAP_ABS, output), shape);
    cv_value b = cv_op_reshape(g, cv_op_unary(g, CV_MAP_ABS, target), shape);
    cv_value range_squared = square_of_range(g, b, data_range);

    cv_value a_mean = local_mean(g, a);
    cv_value b_mean = local_mean(g, b);
    cv_value product = cv_op_mul(g, a_mean, b_mean);
    cv_value squares = sum_of_squares(g, a_mean, b_mean);
    cv_value covariance = cv_op_sub(g, local_mean(g, cv_op_mul(g, a, b)), product);
    cv_value variances = cv_op_sub(g, local_mean(g, sum_of_squares(g, a, b)), squares);

    double taps = cv_double_power(SIDE, shape.ndim - 1);
    cv_value luminance = likeness(g, product, squares, range_squared, k1 * k1);
    cv_value structure = likeness(g, covariance, variances, range_squared, k2 * k2 * (taps - 1) / taps);
    return cv_op_mul(g, luminance, structure);
}
