/* Recording what only moves or sums elements. It all comes down to copy and reduce, each the other's adjoint. */
#include "graph/internal.h"

static cv_value record_view(cv_graph *g, cv_op_kind kind, cv_view view, cv_value x, cv_type type);

static void view_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_value x = record->in[0];
    cv_op_kind kind = record->op.kind;
    kind = kind == CV_OP_VIEW ? kind : kind == CV_OP_COPY ? CV_OP_REDUCE : CV_OP_COPY;
    cv_type type = cv_type_in(x->scope == dy->scope ? x->scope : CV_PARTIAL, x);
    cv_graph_accumulate(g, x, record_view(g, kind, record->op.view, dy, type));
}

static cv_value record_view(cv_graph *g, cv_op_kind kind, cv_view view, cv_value x, cv_type type)
{
    bool is_in_order = view.ndim == 1 && view.stride[0] == 1 && cv_shape_count(x->shape) == cv_shape_count(type.shape);
    if (is_in_order && x->scope == type.scope && x->dtype == type.dtype)
        kind = CV_OP_VIEW;
    return cv_graph_record(g, (cv_record){.op = {.kind = kind, .view = view}, .in = {x}, .adjoint = view_adjoint},
                           type);
}

/* The view that goes through `dense` in memory order, stepping by `strides` along its axes. Axes that follow on from
 * each other are merged. */
static cv_view view_of(const cv_type *dense, const int64_t *strides, int64_t offset)
{
    cv_view view = {.offset = offset};
    for (int i = 0, rank = dense->shape.ndim; i < rank; i++) {
        int axis = dense->channels_last ? (i + 1) % rank : i;
        int64_t size = dense->shape.dim[axis];
        if (size == 1)
            continue;
        if (view.ndim && view.stride[view.ndim - 1] == size * strides[axis])
            view.size[view.ndim - 1] *= size;
        else
            view.size[view.ndim++] = size;
        view.stride[view.ndim - 1] = strides[axis];
    }
    return view.ndim ? view : (cv_view){1, {1}, {1}, offset};
}

/* The strides that repeat `narrow` to fill a shape of `rank` axes. */
static void broadcast_strides(const cv_type *narrow, int rank, int64_t *strides)
{
    int64_t own[CV_MAX_AXES];
    cv_type_strides(narrow, own);
    for (int i = 0, axis = narrow->shape.ndim - rank; i < rank; i++, axis++)
        strides[i] = axis < 0 || narrow->shape.dim[axis] == 1 ? 0 : own[axis];
}

cv_value cv_op_conform(cv_graph *g, cv_value x, cv_type type)
{
    type.dtype = x->dtype;
    type.channels_last = type.channels_last && type.shape.ndim > 1;
    if (g->failed ||
        (x->scope == type.scope && x->channels_last == type.channels_last && cv_shape_equal(x->shape, type.shape)))
        return x;
    int64_t strides[CV_MAX_AXES];
    broadcast_strides(x, type.shape.ndim, strides);
    return record_view(g, CV_OP_COPY, view_of(&type, strides, 0), x, type);
}

cv_value cv_op_row_major(cv_graph *g, cv_value x)
{
    return cv_op_conform(g, x, (cv_type){x->dtype, x->scope, false, x->shape});
}

cv_value cv_op_channels_last(cv_graph *g, cv_value x)
{
    return cv_op_conform(g, x, (cv_type){x->dtype, x->scope, true, x->shape});
}

cv_value cv_op_for_each_sample(cv_graph *g, cv_value x)
{
    return cv_op_conform(g, x, cv_type_in(CV_ROWS, x));
}

cv_value cv_op_reshape(cv_graph *g, cv_value x, cv_shape shape)
{
    if (cv_shape_equal(x->shape, shape))
        return x;
    if (cv_shape_count(shape) != cv_shape_count(x->shape))
        return cv_graph_refuse(g, "cannot reshape %s, with %" PRId64 " elements, to %s", cv_shape_text(x->shape).text,
                               cv_shape_count(x->shape), cv_shape_text(shape).text);
    return record_view(g, CV_OP_VIEW, (cv_view){0}, cv_op_row_major(g, x), (cv_type){x->dtype, x->scope, false, shape});
}

/* Of the two layouts, it takes the one that needs no copy, or else one that copies whole lines. */
cv_value cv_op_permute(cv_graph *g, cv_value x, const int *order)
{
    if (g->failed)
        return x;
    int64_t own[CV_MAX_AXES], strides[CV_MAX_AXES] = {0};
    cv_type rows = {x->dtype, x->scope, false, x->shape};
    cv_type_strides(x, own);
    for (int i = 0; i < x->shape.ndim; i++) {
        rows.shape.dim[i] = x->shape.dim[order[i]];
        strides[i] = own[order[i]];
    }
    cv_type pixels = {x->dtype, x->scope, true, rows.shape};
    cv_view by_rows = view_of(&rows, strides, 0), by_pixels = view_of(&pixels, strides, 0);
    if (by_rows.ndim > 1 &&
        (by_pixels.ndim == 1 || (by_rows.stride[by_rows.ndim - 1] > 1 && by_pixels.stride[by_pixels.ndim - 1] == 1)))
        return record_view(g, CV_OP_COPY, by_pixels, x, pixels);
    return record_view(g, CV_OP_COPY, by_rows, x, rows);
}

cv_value cv_op_reinterpret(cv_graph *g, cv_value x, cv_dtype dtype)
{
    if (g->failed || x->dtype == dtype)
        return x;
    cv_type type = {dtype, x->scope, false, x->shape};
    int64_t *last = &type.shape.dim[type.shape.ndim - 1];
    *last = dtype == CV_C64 ? *last / 2 : *last * 2;
    return record_view(g, CV_OP_VIEW, (cv_view){0}, cv_op_row_major(g, x), type);
}

cv_value cv_op_per_channel(cv_graph *g, cv_value vector, int rank)
{
    cv_shape shape = {rank, {vector->shape.dim[0]}};
    for (int i = 1; i < rank; i++)
        shape.dim[i] = 1;
    return cv_op_reshape(g, vector, shape);
}

/* The view of `part` as the stretch of `whole` that begins at `start` along an axis. */
static cv_view stretch_of(const cv_type *whole, const cv_type *part, int axis, int64_t start)
{
    int64_t strides[CV_MAX_AXES] = {0};
    cv_type_strides(whole, strides);
    return view_of(part, strides, start * strides[axis]);
}

cv_value cv_op_narrow(cv_graph *g, cv_value x, int axis, int64_t start, int64_t length)
{
    cv_type type = *x;
    type.shape.dim[axis] = length;
    return g->failed ? x : record_view(g, CV_OP_COPY, stretch_of(x, &type, axis, start), x, type);
}

cv_value cv_op_pad(cv_graph *g, cv_value x, int axis, int64_t before, int64_t after)
{
    cv_type type = *x;
    type.shape.dim[axis] += before + after;
    return g->failed ? x : record_view(g, CV_OP_REDUCE, stretch_of(&type, x, axis, before), x, type);
}

/* `result` has length 1 along the axes to sum. */
static cv_view summing_view(cv_value x, const cv_type *result)
{
    int64_t strides[CV_MAX_AXES];
    broadcast_strides(result, x->shape.ndim, strides);
    return view_of(x, strides, 0);
}

cv_value cv_op_sum(cv_graph *g, cv_value x, unsigned axes)
{
    cv_type type = *x;
    for (int i = 0; i < x->shape.ndim; i++)
        if (axes >> i & 1)
            type.shape.dim[i] = 1;
    return record_view(g, CV_OP_REDUCE, summing_view(x, &type), x, type);
}

cv_value cv_op_mean(cv_graph *g, cv_value x, unsigned axes)
{
    cv_value sum = cv_op_sum(g, x, axes);
    return cv_op_times(g, sum, (double)cv_shape_count(sum->shape) / (double)cv_shape_count(x->shape));
}

static cv_value sum_pixels_as(cv_graph *g, cv_value x, cv_dtype dtype)
{
    int64_t strides[CV_MAX_AXES] = {1};
    return record_view(g, CV_OP_REDUCE, view_of(x, strides, 0), x,
                       (cv_type){dtype, CV_PARTIAL, false, {1, {x->shape.dim[0]}}});
}

cv_value cv_op_sum_pixels(cv_graph *g, cv_value x)
{
    return sum_pixels_as(g, x, x->dtype);
}

cv_value cv_op_channel_totals(cv_graph *g, cv_value x)
{
    return cv_op_sum_slices(g, sum_pixels_as(g, x, CV_F64));
}

cv_value cv_op_total(cv_graph *g, cv_value x)
{
    cv_type type = {.dtype = CV_F64, .scope = CV_PARTIAL};
    return cv_op_sum_slices(g, record_view(g, CV_OP_REDUCE, summing_view(x, &type), x, type));
}
