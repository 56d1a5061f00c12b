/* Structural similarity (Wang et al., 2004) over square windows of 7, with sample covariances and no padding. */
#include "train/metrics.h"

enum { SIDE = 7 };

/* Down the columns first, so that a GPU has many short searches and not one long one. */
static cv_value largest(cv_graph *g, cv_value x)
{
    int64_t count = cv_shape_count(x->shape), columns = x->shape.ndim ? x->shape.dim[x->shape.ndim - 1] : 1;
    for (int stage = 0; stage < 2; stage++, count = columns, columns = 1) {
        int64_t rows = count / columns;
        cv_window w = {1, 1, columns, columns, {1, 1, rows}, {1, 1, 1}, {1, 1, rows}, {1, 1, 1}, {1, 1, 1}};
        x = cv_op_max_pool(g, cv_op_permute(g, cv_op_reshape(g, x, (cv_shape){2, {rows, columns}}), (int[]){1, 0}), &w);
    }
    return cv_op_reshape(g, x, (cv_shape){0});
}

cv_value cv_peak_power(cv_graph *g, cv_value y)
{
    return largest(g, cv_op_unary(g, CV_MAP_ABS2, y));
}

/* One axis at a time. */
static cv_value local_mean(cv_graph *g, cv_value x)
{
    for (int rank = x->shape.ndim - 1, along = 3 - rank; along < 3 && !cv_graph_failed(g); along++) {
        cv_window w = {rank,      1,         x->shape.dim[0], x->shape.dim[0], {1, 1, 1},
                       {1, 1, 1}, {1, 1, 1}, {1, 1, 1},       {1, 1, 1}};
        for (int axis = 3 - rank; axis < 3; axis++)
            w.in[axis] = w.out[axis] = x->shape.dim[axis - 2 + rank];
        w.kernel[along] = SIDE;
        w.out[along] -= SIDE - 1;
        x = cv_op_avg_pool(g, x, &w);
    }
    return x;
}

/* (2 product + floor) / (squares + floor). The floor is never quite 0, so that two empty images are alike. */
static cv_value likeness(cv_graph *g, cv_value product, cv_value squares, cv_value peak, double share)
{
    cv_value floor = cv_op_plus(g, cv_op_times(g, peak, share), 1e-36);
    cv_value above = cv_op_binary(g, CV_MAP_ADD, cv_op_times(g, product, 2), floor);
    return cv_op_div(g, above, cv_op_binary(g, CV_MAP_ADD, squares, floor));
}

static cv_value sum_of_squares(cv_graph *g, cv_value a, cv_value b)
{
    cv_value first = cv_op_unary(g, CV_MAP_ABS2, a);
    return cv_op_binary(g, CV_MAP_ADD, first, cv_op_unary(g, CV_MAP_ABS2, b));
}

void cv_ssim_record(cv_graph *g, const cv_loss *loss, cv_value output, cv_value totals[CV_MAX_TOTALS])
{
    cv_shape given = output->shape, shape = {1, {1}};
    bool has_channels = given.ndim > 2 || (given.ndim == 2 && given.dim[0] < SIDE), fits = true;
    double taps = 1;
    for (int axis = has_channels; axis < given.ndim; axis++, taps *= SIDE) {
        shape.dim[shape.ndim++] = given.dim[axis];
        fits = fits && given.dim[axis] >= SIDE;
    }
    if (has_channels)
        shape.dim[0] = given.dim[0];
    if (!fits || shape.ndim < 2 || shape.ndim > 4) {
        cv_graph_refuse(g, "needs one to three axes of 7 or more after the channels, but the output has shape %s",
                        cv_shape_text(given).text);
        return;
    }
    cv_value a = cv_op_reshape(g, cv_op_unary(g, CV_MAP_ABS, output), shape),
             b = cv_op_reshape(g, cv_op_unary(g, CV_MAP_ABS, loss->target), shape);
    cv_value peak = cv_peak_power(g, b), a_mean = local_mean(g, a), b_mean = local_mean(g, b);
    cv_value product = cv_op_mul(g, a_mean, b_mean), squares = sum_of_squares(g, a_mean, b_mean);
    cv_value covariance = cv_op_binary(g, CV_MAP_SUB, local_mean(g, cv_op_mul(g, a, b)), product);
    cv_value variances = cv_op_binary(g, CV_MAP_SUB, local_mean(g, sum_of_squares(g, a, b)), squares);
    cv_value brightness = likeness(g, product, squares, peak, 0.01 * 0.01);
    cv_value map = cv_op_mul(g, brightness, likeness(g, covariance, variances, peak, 0.03 * 0.03 * (taps - 1) / taps));
    totals[0] = cv_op_total(g, map);
    totals[1] = cv_op_total(g, cv_op_fill(g, (cv_shape){0}, (double)cv_shape_count(map->shape)));
}
