/* Both directions go through the dense samples in order, one line of the view's last axis at a time. */
#include "ops/copy/plain/moves.h"
#include "device/cpu/share.h"
#include "ops/copy/view.h"

#include <string.h>

enum { REAL_BYTES = sizeof(float), COMPLEX_BYTES = 2 * sizeof(float) };

typedef struct {
    const cv_view *view;
    bool gathers;
    int64_t element_bytes;
    char *dense, *strided;
    int64_t sample_stride; /* of the strided samples, in elements; 0 if one serves all */
} move;

typedef struct {
    int64_t index[CV_MAX_AXES];
    int64_t offset; /* of the line in the strided samples, in elements */
} cursor;

static cursor cursor_at(const move *m, int64_t element)
{
    const cv_view *view = m->view;
    cursor at = {.offset = view->offset};
    for (int axis = view->ndim - 1; axis >= 0; axis--) {
        at.index[axis] = element % view->size[axis];
        element /= view->size[axis];
        if (axis < view->ndim - 1)
            at.offset += at.index[axis] * view->stride[axis];
    }
    at.offset += element * m->sample_stride;
    return at;
}

/* Counts on like an odometer. */
CV_INLINE void next_line(const move *m, cursor *at)
{
    const cv_view *view = m->view;
    for (int axis = view->ndim - 2; axis >= 0; axis--) {
        at->index[axis]++;
        at->offset += view->stride[axis];
        if (at->index[axis] < view->size[axis])
            return;

        at->index[axis] = 0;
        at->offset -= view->stride[axis] * view->size[axis];
    }
    at->offset += m->sample_stride;
}

/* `bytes` and `gathers` must be constants, so that moving an element is one instruction. */
CV_INLINE void move_line(int64_t bytes, bool gathers, char *restrict dense, char *restrict strided, int64_t stride,
                         int64_t count)
{
    if (stride == 1) {
        memcpy(gathers ? dense : strided, gathers ? strided : dense, count * bytes);
    } else if (!gathers) {
        for (int64_t i = 0; i < count; i++)
            memcpy(strided + i * stride * bytes, dense + i * bytes, bytes);
    } else if (stride == 0) {
        for (int64_t i = 0; i < count; i++)
            memcpy(dense + i * bytes, strided, bytes);
    } else {
        for (int64_t i = 0; i < count; i++)
            memcpy(dense + i * bytes, strided + i * stride * bytes, bytes);
    }
}

CV_INLINE void move_lines(int64_t bytes, bool gathers, const move *m, char *dense, int64_t first, int64_t count)
{
    const int last = m->view->ndim - 1;
    const int64_t length = m->view->size[last];
    const int64_t stride = m->view->stride[last];

    cursor at = cursor_at(m, first);
    for (int64_t skipped = at.index[last]; count > 0; skipped = 0) {
        const int64_t moved = cv_min(count, length - skipped);
        move_line(bytes, gathers, dense, m->strided + (at.offset + skipped * stride) * bytes, stride, moved);
        dense += moved * bytes;
        count -= moved;
        next_line(m, &at);
    }
}

/* `dense` is where the element `first` is. */
static void move_elements(const move *m, char *dense, int64_t first, int64_t count)
{
    if (m->gathers && m->element_bytes == REAL_BYTES)
        move_lines(REAL_BYTES, true, m, dense, first, count);
    else if (m->gathers)
        move_lines(COMPLEX_BYTES, true, m, dense, first, count);
    else if (m->element_bytes == REAL_BYTES)
        move_lines(REAL_BYTES, false, m, dense, first, count);
    else
        move_lines(COMPLEX_BYTES, false, m, dense, first, count);
}

static void move_part(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const move *m = context;
    move_elements(m, m->dense + begin * m->element_bytes, begin, end - begin);
}

static move move_of(const cv_call *call, const cv_tile *tile, bool gathers)
{
    const cv_type *strided = gathers ? &call->in[0].type : &call->out[0].type;
    return (move){
        .view = call->attributes,
        .gathers = gathers,
        .element_bytes = strided->dtype == CV_F32 ? REAL_BYTES : COMPLEX_BYTES,
        .dense = gathers ? tile->out[0] : (char *)tile->in[0],
        .strided = gathers ? (char *)tile->in[0] : tile->out[0],
        .sample_stride = strided->scope == CV_ROWS ? cv_shape_count(strided->shape) : 0,
    };
}

static void move_all(const move *m, const cv_tile *tile, const cv_type *dense)
{
    cv_share(tile, tile->rows * cv_shape_count(dense->shape), m->element_bytes / 2, move_part, m);
}

static void clear_floats(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    memset((float *)tile->out[0] + begin, 0, (end - begin) * sizeof(float));
}

void CV_FOR_ISA(cv_scatter)(const cv_call *call, const cv_tile *tile)
{
    const size_t out_bytes = cv_type_bytes(&call->out[0].type);
    bool leaves_gaps = cv_type_bytes(&call->in[0].type) < out_bytes;
    if (leaves_gaps)
        cv_share(tile, tile->rows * (int64_t)(out_bytes / sizeof(float)), 1, clear_floats, NULL);

    const move m = move_of(call, tile, false);
    move_all(&m, tile, &call->in[0].type);
}

static void run_copy(cv_planned_call *planned, const cv_tile *tile)
{
    const move m = move_of(planned->call, tile, true);
    if (tile->strip_elements)
        move_elements(&m, m.dense, tile->strip_start, tile->strip_elements);
    else
        move_all(&m, tile, &planned->call->out[0].type);
}

/* So a bias or a constant is repeated only for the strip at hand. */
static bool repeats_a_shared_value(const cv_call *call)
{
    return call->in[0].type.scope == CV_SHARED && call->out[0].type.scope == CV_ROWS;
}

const cv_kernel CV_FOR_ISA(cv_copy_definition) = {.is_elementwise = repeats_a_shared_value, .run = run_copy};
