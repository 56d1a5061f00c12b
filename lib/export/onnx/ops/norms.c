/* The affine map of batch norm, whose coefficients are folded, and whitening within a sample. */
#include "export/onnx/ops/windows.h"
#include "ops/norm/channel.h"
#include "ops/norm/standardize.h"

/* y = diagonal u + cross swap(u), part by part. A real u has no cross term. */
static cv_onnx_value multiply_pairs(cv_onnx_model *m, cv_onnx_value u, cv_onnx_value diagonal, cv_onnx_value cross)
{
    cv_onnx_value y = cv_onnx_combine(m, "Mul", u, diagonal);
    if (!u.im)
        return y;

    cv_onnx_value swapped = {u.im, u.re};
    return cv_onnx_combine(m, "Add", y, cv_onnx_combine(m, "Mul", swapped, cross));
}

/* An affine map for each channel. See ops/norm/whiten.h. */

typedef struct {
    const float *coefficients;
    int64_t channels;
    int parts;
} affine_map;

static const float *line_of(const affine_map *map, int line)
{
    return map->coefficients + line * map->channels * map->parts;
}

/* In what follows, x has `inner_axes` after its channels. */

static cv_onnx_value coefficient(cv_onnx_model *m, const affine_map *map, int line, int inner_axes)
{
    cv_onnx_list lengths = {.count = 1 + inner_axes, .at = {map->channels}};
    for (int axis = 1; axis < lengths.count; axis++)
        lengths.at[axis] = 1;
    return cv_onnx_constant_value(m, lengths, map->parts == 2, line_of(map, line));
}

static cv_onnx_value apply_matrix(cv_onnx_model *m, const affine_map *map, cv_onnx_value x, int inner_axes)
{
    cv_onnx_value diagonal = coefficient(m, map, CV_DIAGONAL_LINE, inner_axes);
    cv_onnx_value cross = coefficient(m, map, CV_CROSS_LINE, inner_axes);
    return multiply_pairs(m, x, diagonal, cross);
}

static bool has_centre(const affine_map *map)
{
    const float *centre = line_of(map, CV_CENTRE_LINE);
    for (int64_t i = 0; i < map->channels * map->parts; i++)
        if (centre[i] != 0)
            return true;
    return false;
}

static cv_onnx_value apply_map(cv_onnx_model *m, const affine_map *map, cv_onnx_value x, int inner_axes)
{
    if (has_centre(map))
        x = cv_onnx_combine(m, "Sub", x, coefficient(m, map, CV_CENTRE_LINE, inner_axes));
    x = apply_matrix(m, map, x, inner_axes);
    return cv_onnx_combine(m, "Add", x, coefficient(m, map, CV_SHIFT_LINE, inner_axes));
}

/* The convolution that made x, if nothing else reads its result. Between them is a node that asks for a layout. */
static const cv_node *own_convolution(cv_value x)
{
    const cv_node *layout = cv_onnx_maker(x, "broadcast");
    if (!layout)
        return NULL;

    cv_value convolved = layout->in[0];
    bool has_one_reader = !cv_info(convolved)->uses->earlier;
    return has_one_reader ? cv_onnx_maker(convolved, "conv") : NULL;
}

/* With M the map's matrix, M (x * W + b - centre) + shift = x * (M W) + the map of b. Nothing but constants goes into
 * the new weight and bias, so a runtime computes them once, as it loads the model. */
static cv_onnx_value convolve_and_map(cv_onnx_translation *t, const cv_node *conv, const affine_map *map)
{
    cv_onnx_model *m = t->model;
    int inner_axes = conv->in[1]->shape.ndim - 1;

    cv_onnx_filter filter = cv_onnx_filter_of(t, conv);
    if (!filter.bias.re) {
        filter.bias.re = cv_onnx_scalar(m, CV_ONNX_FLOAT, 0);
        filter.bias.im = map->parts == 2 ? filter.bias.re : NULL;
    }

    filter.of_re = apply_matrix(m, map, filter.of_re, inner_axes);
    if (filter.of_im.re)
        filter.of_im = apply_matrix(m, map, filter.of_im, inner_axes);
    filter.bias = apply_map(m, map, filter.bias, 0);
    return cv_onnx_convolve(t, conv, filter);
}

static cv_onnx_value lower_affine(cv_onnx_translation *t, const cv_node *node)
{
    cv_value x = node->in[0];
    affine_map map = {
        .coefficients = t->numbers[cv_info(node->in[1])->id],
        .channels = x->shape.dim[0],
        .parts = cv_dtype_parts(x->dtype),
    };

    const cv_node *conv = own_convolution(x);
    if (conv)
        return convolve_and_map(t, conv, &map);
    return apply_map(t->model, &map, cv_onnx_operand(t, x), x->shape.ndim - 1);
}

/* Whitening groups. Here x is (rows, groups, elements). */

static cv_onnx_value group_means(cv_onnx_model *m, cv_onnx_value x)
{
    cv_onnx_list elements = {1, {2}};
    return cv_onnx_on_parts(m, x,
                            (cv_onnx_node){"ReduceMean", .attributes = {{"axes", CV_ONNX_LIST, .list = &elements}}});
}

static cv_onnx_value centred(cv_onnx_model *m, cv_onnx_value x)
{
    return cv_onnx_combine(m, "Sub", x, group_means(m, x));
}

static cv_onnx_value cast_parts(cv_onnx_model *m, cv_onnx_value z, cv_onnx_type type)
{
    cv_onnx_value cast = {0};
    cast.re = cv_onnx_cast(m, z.re, type);
    cast.im = cv_onnx_cast(m, z.im, type);
    return cast;
}

static cv_onnx_tensor *with_double(cv_onnx_model *m, const char *op, cv_onnx_tensor *a, double b)
{
    return cv_onnx_binary(m, op, a, cv_onnx_scalar(m, CV_ONNX_DOUBLE, b));
}

/* [rr ri; ri ii] */
typedef struct {
    cv_onnx_value diagonal;
    cv_onnx_tensor *cross;
} symmetric_matrix;

/* cv_root_of of ops/norm/inverse_root.h, which derives it, with the same letters. */
static symmetric_matrix inverse_root(cv_onnx_model *m, symmetric_matrix v, double least_eps)
{
    cv_onnx_tensor *trace = cv_onnx_binary(m, "Add", v.diagonal.re, v.diagonal.im);
    cv_onnx_tensor *cross_square = cv_onnx_binary(m, "Mul", v.cross, v.cross);
    cv_onnx_tensor *determinant = cv_onnx_binary(m, "Mul", v.diagonal.re, v.diagonal.im);
    determinant = with_double(m, "Max", cv_onnx_binary(m, "Sub", determinant, cross_square), 0);

    /* cv_root_eps. Where the trace is 0, so is the shortfall. */
    cv_onnx_tensor *shortfall = cv_onnx_binary(m, "Sub", with_double(m, "Mul", cross_square, 0x1p-32), determinant);
    cv_onnx_tensor *eps = cv_onnx_binary(m, "Div", shortfall, with_double(m, "Max", trace, 0x1p-1000));
    eps = with_double(m, "Max", eps, least_eps);

    /* s^2 = det V + eps (tr V + eps), and t^2 = tr V + 2 (eps + s) */
    cv_onnx_tensor *growth = cv_onnx_binary(m, "Mul", eps, cv_onnx_binary(m, "Add", trace, eps));
    cv_onnx_tensor *s = cv_onnx_unary(m, "Sqrt", cv_onnx_binary(m, "Add", determinant, growth));
    cv_onnx_tensor *added = cv_onnx_binary(m, "Add", eps, s);
    cv_onnx_tensor *t = cv_onnx_unary(m, "Sqrt", cv_onnx_binary(m, "Add", trace, with_double(m, "Mul", added, 2)));
    cv_onnx_value divisor = {cv_onnx_binary(m, "Mul", s, t)};

    cv_onnx_value exchanged = {v.diagonal.im, v.diagonal.re};
    symmetric_matrix root;
    root.diagonal = cv_onnx_combine(m, "Div", cv_onnx_combine(m, "Add", exchanged, (cv_onnx_value){added}), divisor);
    root.cross = cv_onnx_binary(m, "Div", cv_onnx_unary(m, "Neg", v.cross), divisor.re);
    return root;
}

/* The covariance is in double, because its determinant cancels where the two parts follow each other. */
static cv_onnx_value whiten_complex(cv_onnx_model *m, cv_onnx_value z, double eps)
{
    cv_onnx_value u = centred(m, cast_parts(m, z, CV_ONNX_DOUBLE));
    symmetric_matrix covariance;
    covariance.diagonal = group_means(m, cv_onnx_combine(m, "Mul", u, u));
    covariance.cross = group_means(m, (cv_onnx_value){cv_onnx_binary(m, "Mul", u.re, u.im)}).re;

    symmetric_matrix root = inverse_root(m, covariance, eps);
    cv_onnx_value diagonal = cast_parts(m, root.diagonal, CV_ONNX_FLOAT);
    cv_onnx_value cross = {cv_onnx_cast(m, root.cross, CV_ONNX_FLOAT)};
    return multiply_pairs(m, cast_parts(m, u, CV_ONNX_FLOAT), diagonal, cross);
}

/* Centring twice takes out the rounding of the first mean, which shows if that is large beside the deviation. */
static cv_onnx_value whiten_real(cv_onnx_model *m, cv_onnx_value x, double eps)
{
    cv_onnx_value u = centred(m, centred(m, x));
    cv_onnx_tensor *variance = group_means(m, cv_onnx_combine(m, "Mul", u, u)).re;
    cv_onnx_tensor *deviation = cv_onnx_unary(m, "Sqrt", cv_onnx_binary_with(m, "Add", variance, eps));
    return cv_onnx_combine(m, "Div", u, (cv_onnx_value){deviation});
}

static cv_onnx_value lower_standardize(cv_onnx_translation *t, const cv_node *node)
{
    cv_onnx_model *m = t->model;
    const cv_groups *op = node->attributes;
    cv_shape shape = node->in[0]->shape;

    cv_shape in_groups = {2, {op->groups, cv_shape_count(shape) / op->groups}};
    cv_onnx_value x = cv_onnx_reshape(m, cv_onnx_operand(t, node->in[0]), in_groups);
    cv_onnx_value y = x.im ? whiten_complex(m, x, op->eps) : whiten_real(m, x, op->eps);
    return cv_onnx_reshape(m, y, shape);
}

const cv_onnx_lowering cv_onnx_norm_lowerings[] = {{"affine", lower_affine}, {"standardize", lower_standardize}, {0}};
