#include "objective/peak.h"
#include "ops/ops.h"

/* The largest of each column of x, taken as a matrix with this many. */
static cv_value column_maxima(cv_graph *g, cv_value x, int64_t columns)
{
    int64_t rows = cv_shape_count(x->shape) / columns;
    cv_value matrix = cv_op_reshape(g, x, (cv_shape){.ndim = 2, .dim = {rows, columns}});
    cv_value columns_as_channels = cv_op_permute(g, matrix, (int[]){1, 0});

    cv_window whole_column = cv_window_of_one_tap(columns_as_channels->shape);
    whole_column.kernel[CV_WINDOW_AXES - 1] = rows;
    whole_column.out[CV_WINDOW_AXES - 1] = 1;
    return cv_op_max_pool(g, columns_as_channels, &whole_column);
}

/* Down the columns first, so that a GPU has many short searches and not one long one. */
cv_value cv_peak_power(cv_graph *g, cv_value y)
{
    cv_value power = cv_op_unary(g, CV_MAP_ABS2, y);
    int64_t columns = power->shape.ndim ? power->shape.dim[power->shape.ndim - 1] : 1;

    cv_value of_columns = column_maxima(g, power, columns);
    cv_value of_all = column_maxima(g, of_columns, 1);
    return cv_op_reshape(g, of_all, (cv_shape){0});
}
