/* The discrete Fourier transform, one axis at a time. With w = e^(-2 pi i / n), it is y[k] = the sum of x[t] w^kt.
 *
 * ONNX Runtime's DFT keeps its digits only if n is a power of two: at n = 16000 it is off by 4e-3 of the largest
 * result. So other lengths are brought down to powers of two and to short lines, for which a matrix product is faster
 * anyway. */
#include "ops/fft/fft.h"
#include "export/onnx/lowering.h"
#include "math/elementary.h"

enum { LONGEST_BY_MATRIX = 128, LONGEST_PRIME_BY_MATRIX = 512 };

/* Stores e^(-2 pi i power / n) as two floats, which are exact at each quarter turn. */
static void store_root(float *root, int64_t power, int64_t n)
{
    int64_t quarters = 4 * (power % n) / n;
    double angle = CV_PI / 2 * (double)(4 * (power % n) % n) / (double)n;
    double re = cv_double_cos(angle);
    double im = -cv_double_sin(angle);

    for (int64_t i = 0; i < quarters; i++) {
        double turned = im;
        im = -re;
        re = turned;
    }
    root[0] = (float)re;
    root[1] = (float)im;
}

static cv_onnx_value stand_in(cv_onnx_model *m)
{
    return (cv_onnx_value){&m->stand_in, &m->stand_in};
}

/* w^jk, for j and k along the first two of these lengths. Any other is 1. */
static cv_onnx_value table_of_roots(cv_onnx_model *m, cv_onnx_list lengths, int64_t n)
{
    float *roots = cv_onnx_alloc(m, lengths.at[0] * lengths.at[1], 2 * sizeof *roots);
    if (!roots)
        return stand_in(m);

    for (int64_t j = 0; j < lengths.at[0]; j++)
        for (int64_t k = 0; k < lengths.at[1]; k++)
            store_root(roots + 2 * (j * lengths.at[1] + k), j * k, n);
    return cv_onnx_constant_value(m, lengths, true, roots);
}

/* swap(z) = i conj z, so the inverse transform is the forward one between two swaps. */
static cv_onnx_value swap_parts(cv_onnx_value z)
{
    return (cv_onnx_value){z.im, z.re};
}

/* Each of the four ways takes rows of any shape, and gives them the three axes of lines. */

static cv_onnx_value transform_lines(cv_onnx_model *m, cv_onnx_value x, cv_onnx_lines lines);

static cv_onnx_value by_matrix(cv_onnx_model *m, cv_onnx_value x, cv_onnx_lines lines)
{
    const int64_t n = lines.length;
    return cv_onnx_transform(m, x, lines, table_of_roots(m, (cv_onnx_list){2, {n, n}}, n), n);
}

static cv_onnx_value by_operator(cv_onnx_model *m, cv_onnx_value x, cv_onnx_lines lines)
{
    const int rank = 4;
    cv_onnx_value pairs = cv_onnx_join_parts(m, cv_onnx_reshape(m, x, cv_onnx_shape_of_lines(lines)), rank);
    pairs = cv_onnx_on_parts(m, pairs, (cv_onnx_node){"DFT", .attributes = {{"axis", .integer = 2}}});
    return cv_onnx_split_parts(m, pairs, rank);
}

/* Cooley and Tukey's way, for n = p q. With t = q t1 + t2 and k = k1 + p k2,
 *
 *     w^kt = (w^q)^(k1 t1)  w^(k1 t2)  (w^p)^(k2 t2)
 *
 * That is a transform of length p, a factor for each element, and a transform of length q. It leaves k1 outside k2. */
static cv_onnx_value by_factors(cv_onnx_model *m, cv_onnx_value x, cv_onnx_lines lines, int64_t p)
{
    const int64_t q = lines.length / p;
    const cv_shape split = {4, {lines.outer, p, q, lines.inner}};

    x = transform_lines(m, x, (cv_onnx_lines){lines.outer, p, q * lines.inner});
    x = cv_onnx_reshape(m, x, split);
    x = cv_onnx_product(m, "Mul", x, table_of_roots(m, (cv_onnx_list){3, {p, q, 1}}, lines.length));
    x = transform_lines(m, x, (cv_onnx_lines){lines.outer * p, q, lines.inner});

    x = cv_onnx_transpose(m, cv_onnx_reshape(m, x, split), (cv_onnx_list){5, {0, 1, 3, 2, 4}});
    return cv_onnx_reshape(m, x, cv_onnx_shape_of_lines(lines));
}

/* Bluestein's way. Since 2 k t = k^2 + t^2 - (k - t)^2, with the chirp c[t] = w^(t^2 / 2)
 *
 *     y[k] = c[k] times the sum of (x[t] c[t]) conj c[k - t]
 *
 * That sum is a convolution, which transforms of any length from 2 n - 1 on can do. */
static cv_onnx_value by_convolution(cv_onnx_model *m, cv_onnx_value x, cv_onnx_lines lines)
{
    const int64_t n = lines.length;
    cv_onnx_lines padded = {lines.outer, 1, lines.inner};
    while (padded.length < 2 * n - 1)
        padded.length *= 2;

    /* c[-t] = c[t] lies t places before the end. */
    float *wrapped = cv_onnx_alloc(m, padded.length, 2 * sizeof *wrapped);
    if (!wrapped)
        return stand_in(m);
    for (int64_t t = 0; t < n; t++) {
        int64_t square = (int64_t)((uint64_t)t * (uint64_t)t % (uint64_t)(2 * n));
        store_root(wrapped + 2 * t, square, 2 * n);
        store_root(wrapped + 2 * ((padded.length - t) % padded.length), square, 2 * n);
    }
    cv_onnx_value chirp = cv_onnx_constant_value(m, (cv_onnx_list){2, {n, 1}}, true, wrapped);

    cv_onnx_value filter = cv_onnx_constant_value(m, (cv_onnx_list){2, {1, padded.length}}, true, wrapped);
    filter = by_operator(m, cv_onnx_conj(m, filter), (cv_onnx_lines){1, padded.length, 1});
    filter = cv_onnx_times(m, filter, 1 / (double)padded.length);

    x = cv_onnx_reshape(m, cv_onnx_demote(x), cv_onnx_shape_of_lines(lines));
    x = cv_onnx_product(m, "Mul", x, chirp);
    x = by_operator(m, cv_onnx_pad(m, x, lines, 0, padded.length - n), padded);
    x = cv_onnx_product(m, "Mul", x, filter);
    x = swap_parts(by_operator(m, swap_parts(x), padded));
    return cv_onnx_product(m, "Mul", cv_onnx_slice(m, x, 2, 0, n, 1), chirp);
}

/* The largest that is not above the square root; 1 for a prime. */
static int64_t middle_factor(int64_t n)
{
    int64_t found = 1;
    for (int64_t factor = 2; factor * factor <= n; factor++)
        if (n % factor == 0)
            found = factor;
    return found;
}

static cv_onnx_value transform_lines(cv_onnx_model *m, cv_onnx_value x, cv_onnx_lines lines)
{
    const int64_t n = lines.length;
    if (n <= LONGEST_BY_MATRIX)
        return by_matrix(m, x, lines);

    bool is_power_of_two = (n & (n - 1)) == 0;
    if (is_power_of_two)
        return by_operator(m, x, lines);

    int64_t factor = middle_factor(n);
    if (factor > 1)
        return by_factors(m, x, lines, factor);
    return n <= LONGEST_PRIME_BY_MATRIX ? by_matrix(m, x, lines) : by_convolution(m, x, lines);
}

/* A real signal's spectrum is real at the frequencies that are their own negatives. Rounding would leave an imaginary
 * part of either sign there, and so turn an angle of pi into -pi. */
static cv_onnx_value clear_real_frequencies(cv_onnx_model *m, cv_onnx_value spectrum, cv_shape shape, unsigned axes)
{
    cv_onnx_tensor *is_real = cv_onnx_scalar(m, CV_ONNX_BOOL, true);
    for (int axis = 0; axis < shape.ndim; axis++) {
        if (!(axes >> axis & 1))
            continue;

        const int64_t n = shape.dim[axis];
        bool *is_own_negative = cv_onnx_alloc(m, n, sizeof *is_own_negative);
        for (int64_t k = 0; is_own_negative && k < n; k++)
            is_own_negative[k] = k == 0 || 2 * k == n;

        cv_onnx_list lengths = {.count = shape.ndim - axis, .at = {n}};
        for (int i = 1; i < lengths.count; i++)
            lengths.at[i] = 1;
        is_real = cv_onnx_binary(m, "And", is_real, cv_onnx_constant(m, CV_ONNX_BOOL, lengths, is_own_negative));
    }

    spectrum.im = cv_onnx_where(m, is_real, cv_onnx_scalar(m, CV_ONNX_FLOAT, 0), spectrum.im);
    return spectrum;
}

static cv_onnx_value lower_fft(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_model *m = t->model;
    const cv_fft *fft = node->attributes;
    cv_shape shape = node->in[0]->shape;
    cv_onnx_value signal = cv_onnx_operand(t, node->in[0]);

    cv_onnx_value x = fft->inverse ? swap_parts(signal) : signal;
    for (int axis = shape.ndim - 1; axis >= 0; axis--)
        if ((fft->axes >> axis & 1) && shape.dim[axis] > 1)
            x = transform_lines(m, x, cv_onnx_lines_along(shape, axis));
    x = cv_onnx_reshape(m, fft->inverse ? swap_parts(x) : x, shape);

    return signal.is_promoted ? clear_real_frequencies(m, x, shape, fft->axes) : x;
}

const cv_onnx_lowering cv_onnx_fft_lowerings[] = {{"fft", lower_fft}, {0}};
