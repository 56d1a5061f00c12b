#include "export/onnx/ops/polar.h"

#include <float.h>

/* z = scale reduced, where the larger part of `reduced` is 1 or -1, so that no square overflows or vanishes. */
typedef struct {
    cv_onnx_tensor *scale;
    cv_onnx_value reduced;
    cv_onnx_tensor *root; /* |reduced| */
} scaled_number;

static cv_onnx_value magnitudes_of_parts(cv_onnx_model *m, cv_onnx_value z)
{
    return cv_onnx_on_parts(m, z, (cv_onnx_node){"Abs"});
}

/* The scale is kept from 0 and from infinity, so that both can be divided by it. */
static scaled_number scale_down(cv_onnx_model *m, cv_onnx_value z)
{
    cv_onnx_value magnitudes = magnitudes_of_parts(m, z);
    cv_onnx_node clip = {"Clip"};
    clip.in[0] = cv_onnx_binary(m, "Max", magnitudes.re, magnitudes.im);
    clip.in[1] = cv_onnx_scalar(m, CV_ONNX_FLOAT, FLT_MIN);
    clip.in[2] = cv_onnx_scalar(m, CV_ONNX_FLOAT, FLT_MAX);

    scaled_number number;
    number.scale = cv_onnx_add(m, clip);
    number.reduced = cv_onnx_combine(m, "Div", z, (cv_onnx_value){number.scale});

    cv_onnx_value squares = cv_onnx_combine(m, "Mul", number.reduced, number.reduced);
    number.root = cv_onnx_unary(m, "Sqrt", cv_onnx_binary(m, "Add", squares.re, squares.im));
    return number;
}

cv_onnx_value cv_onnx_abs(cv_onnx_model *m, cv_onnx_value z)
{
    if (!z.im)
        return magnitudes_of_parts(m, z);

    scaled_number number = scale_down(m, z);
    return (cv_onnx_value){cv_onnx_binary(m, "Mul", number.root, number.scale)};
}

/* The root is at least 1, unless z is 0. */
cv_onnx_value cv_onnx_sign(cv_onnx_model *m, cv_onnx_value z)
{
    if (!z.im)
        return (cv_onnx_value){cv_onnx_unary(m, "Sign", z.re)};

    scaled_number number = scale_down(m, z);
    cv_onnx_value divisor = {cv_onnx_binary_with(m, "Max", number.root, 1)};
    return cv_onnx_combine(m, "Div", number.reduced, divisor);
}

cv_onnx_value cv_onnx_cardioid(cv_onnx_model *m, cv_onnx_value z)
{
    if (!z.im)
        return (cv_onnx_value){cv_onnx_unary(m, "Relu", z.re)};

    cv_onnx_tensor *half_cosine = cv_onnx_binary_with(m, "Mul", cv_onnx_sign(m, z).re, 0.5);
    cv_onnx_value gain = {cv_onnx_binary_with(m, "Add", half_cosine, 0.5)};
    return cv_onnx_combine(m, "Mul", z, gain);
}

/* copysign(size, y). The sign of a zero shows only in its reciprocal, and y + 1 / y is never 0. */
static cv_onnx_tensor *with_sign_of(cv_onnx_model *m, cv_onnx_tensor *size, cv_onnx_tensor *y)
{
    cv_onnx_tensor *never_zero = cv_onnx_binary(m, "Add", y, cv_onnx_unary(m, "Reciprocal", y));
    return cv_onnx_binary(m, "Mul", size, cv_onnx_unary(m, "Sign", never_zero));
}

cv_onnx_value cv_onnx_angle(cv_onnx_model *m, cv_onnx_value z)
{
    cv_onnx_tensor *is_left = cv_onnx_binary_with(m, "Less", z.re, 0);
    if (!z.im)
        return (cv_onnx_value){cv_onnx_binary_with(m, "Mul", cv_onnx_cast(m, is_left, CV_ONNX_FLOAT), CV_PI)};

    /* In the first quadrant, where the reduced real part is 0 only on the imaginary axis and at 0. */
    cv_onnx_value reduced = magnitudes_of_parts(m, scale_down(m, z).reduced);
    cv_onnx_tensor *run = cv_onnx_binary_with(m, "Max", reduced.re, FLT_MIN);
    cv_onnx_tensor *angle = cv_onnx_unary(m, "Atan", cv_onnx_binary(m, "Div", reduced.im, run));

    cv_onnx_tensor *mirrored = cv_onnx_binary(m, "Sub", cv_onnx_scalar(m, CV_ONNX_FLOAT, CV_PI), angle);
    return (cv_onnx_value){with_sign_of(m, cv_onnx_where(m, is_left, mirrored, angle), z.im)};
}

/* As cv_formula_complex_sqrt, which derives it. */
cv_onnx_value cv_onnx_complex_sqrt(cv_onnx_model *m, cv_onnx_value z)
{
    cv_onnx_value magnitudes = magnitudes_of_parts(m, z);
    cv_onnx_tensor *half_modulus = cv_onnx_binary_with(m, "Mul", cv_onnx_abs(m, z).re, 0.5);
    cv_onnx_tensor *half_real = cv_onnx_binary_with(m, "Mul", magnitudes.re, 0.5);
    cv_onnx_tensor *larger = cv_onnx_unary(m, "Sqrt", cv_onnx_binary(m, "Add", half_modulus, half_real));

    cv_onnx_tensor *divisor = cv_onnx_binary_with(m, "Max", cv_onnx_binary_with(m, "Mul", larger, 2), FLT_MIN);
    cv_onnx_tensor *smaller = cv_onnx_binary(m, "Div", magnitudes.im, divisor);

    cv_onnx_tensor *is_left = cv_onnx_binary_with(m, "Less", z.re, 0);
    cv_onnx_value root = {cv_onnx_where(m, is_left, smaller, larger)};
    root.im = with_sign_of(m, cv_onnx_where(m, is_left, larger, smaller), z.im);
    return root;
}
