/* The fast path of a copy that exchanges the last two axes of its view, as a change of layout does, and of its adjoint.
 */
#include "device/cpu/simd/transpose.h"
#include "device/cpu/share.h"
#include "ops/copy/view.h"
#include "ops/list.h"

/* An item of work is a square of one matrix, which fits the first cache. */
enum { SIDE = 64, SHORTEST_SIDE = 4 };

static bool accepts(const cv_call *call)
{
    const cv_view *view = call->attributes;
    const cv_type *in = &call->in[0].type;
    const cv_type *out = &call->out[0].type;
    if (view->ndim < 2 || view->ndim > 3 || in->scope != out->scope || cv_type_bytes(in) != cv_type_bytes(out))
        return false;

    for (int axis = 0; axis < view->ndim; axis++)
        if (view->stride[axis] == 0)
            return false;
    const int last = view->ndim - 1;
    return view->stride[last - 1] == 1 && cv_min(view->size[last - 1], view->size[last]) >= SHORTEST_SIDE;
}

/* The dense side's matrices, in elements. */
typedef struct {
    const cv_call *call;
    int64_t count, rows, columns;
    int64_t matrix_stride, column_stride; /* on the strided side */
    int64_t down, across;                 /* squares in a matrix */
} matrices;

static void move_squares(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const matrices *m = context;
    const int64_t parts = cv_dtype_parts(m->call->in[0].type.dtype);
    const int64_t size = m->rows * m->columns;

    for (int64_t item = begin; item < end; item++) {
        const int64_t matrix = item / (m->down * m->across);
        const int64_t row = item / m->across % m->down * SIDE;
        const int64_t column = item % m->across * SIDE;
        const int64_t rows = cv_min(SIDE, m->rows - row);
        const int64_t columns = cv_min(SIDE, m->columns - column);

        const int64_t dense = parts * (matrix * size + row * m->columns + column);
        const int64_t in_sample = matrix % m->count * m->matrix_stride + column * m->column_stride + row;
        const int64_t strided = parts * (matrix / m->count * m->count * size + in_sample);

        const float *in = tile->in[0];
        float *out = tile->out[0];
        const cv_transposition gather = {parts, columns, rows, parts * m->column_stride, parts * m->columns};
        const cv_transposition scatter = {parts, rows, columns, parts * m->columns, parts * m->column_stride};
        if (m->call->op->primitive == CV_OP_COPY)
            CV_FOR_ISA(cv_transpose)(&gather, in + strided, out + dense);
        else
            CV_FOR_ISA(cv_transpose)(&scatter, in + dense, out + strided);
    }
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_view *view = planned->call->attributes;
    const int last = view->ndim - 1;
    matrices m = {
        .call = planned->call,
        .count = view->ndim == 3 ? view->size[0] : 1,
        .rows = view->size[last - 1],
        .columns = view->size[last],
        .matrix_stride = view->stride[0],
        .column_stride = view->stride[last],
    };
    m.down = cv_ceil_div(m.rows, SIDE);
    m.across = cv_ceil_div(m.columns, SIDE);

    const int64_t work = 4 * cv_min(SIDE, m.rows) * cv_min(SIDE, m.columns);
    cv_share(tile, tile->rows * m.count * m.down * m.across, work, move_squares, &m);
}

const cv_kernel CV_FOR_ISA(cv_transpose_kernel) = {.accepts = accepts, .run = run};
