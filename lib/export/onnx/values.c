#include "export/onnx/values.h"

cv_onnx_lines cv_onnx_lines_along(cv_shape shape, int sample_axis)
{
    cv_onnx_lines lines = {.outer = 1, .length = shape.dim[sample_axis], .inner = 1};
    for (int axis = 0; axis < sample_axis; axis++)
        lines.outer *= shape.dim[axis];
    for (int axis = sample_axis + 1; axis < shape.ndim; axis++)
        lines.inner *= shape.dim[axis];
    return lines;
}

cv_shape cv_onnx_shape_of_lines(cv_onnx_lines lines)
{
    return (cv_shape){3, {lines.outer, lines.length, lines.inner}};
}

cv_onnx_list cv_onnx_lengths(int64_t rows, cv_shape shape)
{
    cv_onnx_list lengths = {.count = 1 + shape.ndim, .at = {rows}};
    for (int axis = 0; axis < shape.ndim; axis++)
        lengths.at[1 + axis] = shape.dim[axis];
    return lengths;
}

static cv_onnx_tensor *constant_part(cv_onnx_model *m, cv_onnx_list lengths, const float *first, int stride)
{
    int64_t count = 1;
    for (int axis = 0; axis < lengths.count; axis++)
        count *= lengths.at[axis];

    float *part = cv_onnx_alloc(m, count, sizeof *part);
    for (int64_t i = 0; part && i < count; i++)
        part[i] = first[i * stride];
    return cv_onnx_constant(m, CV_ONNX_FLOAT, lengths, part);
}

cv_onnx_value cv_onnx_constant_value(cv_onnx_model *m, cv_onnx_list lengths, bool is_complex, const float *numbers)
{
    cv_onnx_value value = {constant_part(m, lengths, numbers, is_complex ? 2 : 1)};
    if (is_complex)
        value.im = constant_part(m, lengths, numbers + 1, 2);
    return value;
}

/* Each part by itself */

cv_onnx_value cv_onnx_on_parts(cv_onnx_model *m, cv_onnx_value x, cv_onnx_node node)
{
    node.in[0] = x.re;
    cv_onnx_value y = {cv_onnx_add(m, node)};
    if (x.im) {
        node.in[0] = x.im;
        y.im = cv_onnx_add(m, node);
    }
    return y;
}

cv_onnx_value cv_onnx_combine(cv_onnx_model *m, const char *op, cv_onnx_value a, cv_onnx_value b)
{
    cv_onnx_value y = {cv_onnx_binary(m, op, a.re, b.re)};
    if (a.im)
        y.im = cv_onnx_binary(m, op, a.im, b.im ? b.im : b.re);
    return y;
}

cv_onnx_value cv_onnx_times(cv_onnx_model *m, cv_onnx_value x, double factor)
{
    if (factor == 1)
        return x;
    return cv_onnx_combine(m, "Mul", x, (cv_onnx_value){cv_onnx_scalar(m, CV_ONNX_FLOAT, factor)});
}

/* Shapes */

/* As cv_onnx_on_parts, for a node that only moves elements, and so leaves zeros as they are. */
static cv_onnx_value move_parts(cv_onnx_model *m, cv_onnx_value x, cv_onnx_node node)
{
    cv_onnx_value y = cv_onnx_on_parts(m, x, node);
    y.is_promoted = x.is_promoted;
    return y;
}

static bool is_reshaped_within_rows(const cv_onnx_tensor *x)
{
    if (!x->maker || !cv_equal(x->maker->op, "Reshape"))
        return false;
    const int64_t *lengths = x->maker->in[1]->data;
    return lengths[0] == 0;
}

/* A constant just gets the new shape, and of two reshapes in a row one is enough. */
static cv_onnx_tensor *regroup_part(cv_onnx_model *m, cv_onnx_tensor *x, cv_onnx_list lengths)
{
    if (m->has_failed)
        return x;

    if (x->data && lengths.at[0] >= 0) {
        if (lengths.at[0] == 0)
            lengths.at[0] = x->shape->at[0];
        return cv_onnx_constant(m, x->type, lengths, x->data);
    }

    if (is_reshaped_within_rows(x))
        x = x->maker->in[0];
    return cv_onnx_binary(m, "Reshape", x, cv_onnx_integers(m, lengths));
}

cv_onnx_value cv_onnx_regroup(cv_onnx_model *m, cv_onnx_value x, cv_onnx_list lengths)
{
    x.re = regroup_part(m, x.re, lengths);
    if (x.im)
        x.im = regroup_part(m, x.im, lengths);
    return x;
}

cv_onnx_value cv_onnx_reshape(cv_onnx_model *m, cv_onnx_value x, cv_shape shape)
{
    return cv_onnx_regroup(m, x, cv_onnx_lengths(0, shape));
}

cv_onnx_value cv_onnx_transpose(cv_onnx_model *m, cv_onnx_value x, cv_onnx_list order)
{
    return move_parts(m, x, (cv_onnx_node){"Transpose", .attributes = {{"perm", CV_ONNX_LIST, .list = &order}}});
}

static cv_onnx_tensor *list_of_one(cv_onnx_model *m, int64_t number)
{
    return cv_onnx_integers(m, (cv_onnx_list){1, {number}});
}

cv_onnx_value cv_onnx_slice(cv_onnx_model *m, cv_onnx_value x, int axis, int64_t start, int64_t end, int64_t step)
{
    cv_onnx_node slice = {"Slice"};
    slice.in[1] = list_of_one(m, start);
    slice.in[2] = list_of_one(m, end);
    slice.in[3] = list_of_one(m, axis);
    slice.in[4] = list_of_one(m, step);
    return move_parts(m, x, slice);
}

cv_onnx_value cv_onnx_gather(cv_onnx_model *m, cv_onnx_value x, int axis, cv_onnx_tensor *indices)
{
    return move_parts(m, x, (cv_onnx_node){"Gather", {NULL, indices}, {{"axis", .integer = axis}}});
}

static cv_onnx_tensor *concat_part(cv_onnx_model *m, cv_onnx_tensor *a, cv_onnx_tensor *b, int axis)
{
    return cv_onnx_add(m, (cv_onnx_node){"Concat", {a, b}, {{"axis", .integer = axis}}});
}

cv_onnx_value cv_onnx_concat(cv_onnx_model *m, cv_onnx_value a, cv_onnx_value b, int axis)
{
    cv_onnx_value y = {concat_part(m, a.re, b.re, axis), .is_promoted = a.is_promoted && b.is_promoted};
    if (a.im)
        y.im = concat_part(m, a.im, b.im, axis);
    return y;
}

cv_onnx_value cv_onnx_pad(cv_onnx_model *m, cv_onnx_value x, cv_onnx_lines lines, int64_t before, int64_t after)
{
    x = cv_onnx_reshape(m, x, cv_onnx_shape_of_lines(lines));
    cv_onnx_tensor *pads = cv_onnx_integers(m, (cv_onnx_list){8, {0, 0, before, 0, 0, 0, after, 0}});
    return move_parts(m, x, (cv_onnx_node){"Pad", {NULL, pads}});
}

cv_onnx_value cv_onnx_join_parts(cv_onnx_model *m, cv_onnx_value z, int rank)
{
    z = cv_onnx_on_parts(m, z, (cv_onnx_node){"Unsqueeze", {NULL, list_of_one(m, rank)}});
    return (cv_onnx_value){concat_part(m, z.re, z.im, rank)};
}

cv_onnx_value cv_onnx_split_parts(cv_onnx_model *m, cv_onnx_value pairs, int rank)
{
    const cv_onnx_node *split =
        cv_onnx_add_many(m, (cv_onnx_node){"Split", {pairs.re}, {{"axis", .integer = rank}}}, 2);
    cv_onnx_value z = {split->out[0], split->out[1]};
    return cv_onnx_on_parts(m, z, (cv_onnx_node){"Squeeze", {NULL, list_of_one(m, rank)}});
}

/* Complex arithmetic */

static cv_onnx_tensor *negate(cv_onnx_model *m, cv_onnx_tensor *x)
{
    if (x->maker && cv_equal(x->maker->op, "Neg"))
        return x->maker->in[0];
    return cv_onnx_unary(m, "Neg", x);
}

cv_onnx_value cv_onnx_conj(cv_onnx_model *m, cv_onnx_value z)
{
    if (!z.im)
        return z;
    return (cv_onnx_value){z.re, negate(m, z.im)};
}

cv_onnx_value cv_onnx_times_i(cv_onnx_model *m, cv_onnx_value z)
{
    return (cv_onnx_value){negate(m, z.im), z.re};
}

cv_onnx_value cv_onnx_product(cv_onnx_model *m, const char *op, cv_onnx_value a, cv_onnx_value b)
{
    if (!b.im)
        return cv_onnx_combine(m, op, a, b);

    cv_onnx_value y = {0};
    y.re = cv_onnx_binary(m, op, a.re, b.re);
    y.im = cv_onnx_binary(m, op, a.re, b.im);
    if (!a.im)
        return y;

    y.re = cv_onnx_binary(m, "Sub", y.re, cv_onnx_binary(m, op, a.im, b.im));
    y.im = cv_onnx_binary(m, "Add", y.im, cv_onnx_binary(m, op, a.im, b.re));
    return y;
}

cv_onnx_value cv_onnx_demote(cv_onnx_value x)
{
    return x.is_promoted ? (cv_onnx_value){x.re} : x;
}

cv_onnx_value cv_onnx_transform(cv_onnx_model *m, cv_onnx_value x, cv_onnx_lines lines, cv_onnx_value matrix,
                                int64_t out)
{
    if (matrix.im)
        x = cv_onnx_demote(x);
    if (lines.inner > 1)
        return cv_onnx_product(m, "MatMul", matrix, cv_onnx_reshape(m, x, cv_onnx_shape_of_lines(lines)));

    /* Lines along the last axis are the rows of one large matrix. */
    x = cv_onnx_reshape(m, x, (cv_shape){2, {lines.outer, lines.length}});
    cv_onnx_value transposed = cv_onnx_transpose(m, matrix, (cv_onnx_list){2, {1, 0}});
    cv_onnx_value y = cv_onnx_product(m, "MatMul", x, transposed);
    return cv_onnx_reshape(m, y, (cv_shape){3, {lines.outer, out, 1}});
}
