#include "report/findings/values.h"

enum {
    SMALLEST_SIDE = 8,
    WIDEST_ASPECT = 16, /* what is wider than this for its height is a few channels of a signal */
    SHORTEST_SIGNAL = 32,
};

cv_values cv_values_of(const cv_type *type, const float *floats)
{
    return (cv_values){
        .is_complex = type->dtype == CV_C64,
        .shape = cv_shape_squeezed(type->shape),
        .floats = floats,
    };
}

int64_t cv_values_count(cv_values values)
{
    return values.floats ? cv_shape_count(values.shape) : 0;
}

int64_t cv_values_floats(cv_values values)
{
    return cv_values_count(values) * (values.is_complex ? 2 : 1);
}

int64_t cv_values_length(cv_values values)
{
    return values.shape.ndim > 0 ? values.shape.dim[values.shape.ndim - 1] : 1;
}

cv_form cv_values_form(cv_values values)
{
    if (cv_values_count(values) == 0)
        return CV_FORM_NONE;

    int64_t width = cv_values_length(values);
    int64_t height = values.shape.ndim >= 2 ? values.shape.dim[values.shape.ndim - 2] : 1;
    if (height >= SMALLEST_SIDE && width >= SMALLEST_SIDE && width <= WIDEST_ASPECT * height)
        return CV_FORM_IMAGE;
    return width >= SHORTEST_SIGNAL ? CV_FORM_SIGNAL : CV_FORM_NUMBERS;
}

double complex cv_values_at(cv_values values, int64_t index)
{
    if (values.is_complex)
        return values.floats[2 * index] + I * values.floats[2 * index + 1];
    return values.floats[index];
}

double cv_values_energy(cv_values values)
{
    int64_t floats = cv_values_floats(values);

    double energy = 0;
    for (int64_t i = 0; i < floats; i++)
        energy += (double)values.floats[i] * values.floats[i];
    return energy;
}
