/* Laying samples over an array. Every way of cutting comes down to a grid of boxes: along each axis of the file there
 * are some positions, a hop between them and an extent. Rows count the positions in row-major order. */
#include "data/internal.h"

#define refuse(c, err, ...)       \
    (cv_refuse(err, __VA_ARGS__), \
     cv_error_prefix(err, "%s, of shape %s", (c)->array->path, cv_shape_text((c)->array->shape).text), cv_false())

/* The file's axes that are those of a sample, in order. */
typedef struct {
    int count, axes[CV_MAX_AXES];
} axis_list;

static bool take_out(axis_list *list, int axis)
{
    int at = 0;
    while (at < list->count && list->axes[at] != axis)
        at++;
    if (at == list->count)
        return false;
    memmove(list->axes + at, list->axes + at + 1, (--list->count - at) * sizeof(int));
    return true;
}

static bool claim_axis(cv_cutter *c, axis_list *list, cv_axis given, const char *key, int *axis, cv_error *err)
{
    *axis = given.index + (given.index < 0 ? c->array->shape.ndim : 0);
    if (take_out(list, *axis))
        return true;
    if (!c->array->shape.ndim)
        return refuse(c, err, "it holds a single value, not rows of samples; see `sample_axis: none`");
    return refuse(c, err, "%s is %d, which is %s", key, given.index,
                  *axis >= 0 && *axis < c->array->shape.ndim ? "an axis that another option takes"
                                                             : "none of its axes");
}

static bool cut_windows(cv_cutter *c, axis_list *list, cv_error *err)
{
    const int64_t *sizes = c->array->shape.dim;
    cv_axis time = c->cut.sample_axis;
    for (int i = 0; !c->cut.sample_axis.is_given && !c->cut.follows_annotations && i < list->count; i++)
        if (i == 0 || sizes[list->axes[i]] > sizes[time.index])
            time.index = list->axes[i];
    if (!claim_axis(c, list, time, "sample_axis", &c->along, err))
        return false;
    for (int i = list->count - 1; i >= 0; i--)
        if (sizes[list->axes[i]] == 1)
            take_out(list, list->axes[i]);
    list->axes[list->count++] = c->along;
    int64_t spare = sizes[c->along] - c->cut.extent[0];
    if (c->cut.way == CV_BY_WINDOW)
        c->axes[c->along] =
            (cv_axis_cut){spare < 0 ? 0 : spare / c->cut.hop[0] + 1, c->cut.hop[0], 0, c->cut.extent[0]};
    return true;
}

static bool cut_scene(cv_cutter *c, axis_list *list, cv_error *err)
{
    if (list->count < 2)
        return refuse(c, err, "tiles and patches need a scene (C, H, W), and a label map (H, W)");
    for (int i = 0; i < 2; i++) {
        cv_axis_cut *axis = &c->axes[list->axes[list->count - 2 + i]];
        int64_t length = axis->extent, extent = c->cut.way == CV_BY_PIXEL ? 1 : c->cut.extent[i];
        if (c->cut.way != CV_BY_TILE)
            *axis = (cv_axis_cut){length, 1, -(extent / 2), extent};
        else
            *axis =
                (cv_axis_cut){length < extent ? 0 : (length - extent) / c->cut.hop[i] + 1, c->cut.hop[i], 0, extent};
        c->width = axis->positions;
    }
    if (c->cut.way == CV_BY_PIXEL)
        list->count -= 2;
    return true;
}

static bool resize(cv_cutter *c, const axis_list *list, cv_error *err)
{
    const cv_shape *size = &c->cut.size;
    if (size->ndim > list->count)
        return refuse(c, err, "size has %d numbers, but a sample has %d axes", size->ndim, list->count);
    for (int i = 0; i < size->ndim; i++) {
        cv_axis_cut *axis = &c->axes[list->axes[list->count - size->ndim + i]];
        axis->start = (axis->extent - size->dim[i]) / 2;
        axis->extent = size->dim[i];
    }
    return true;
}

/* An annotation gives as many windows as fit in it, and at least one. */
static bool count_annotations(cv_cutter *c, cv_error *err)
{
    const cv_array *array = c->array;
    cv_axis_cut *time = &c->axes[c->along];
    if (!array->annotations)
        return refuse(c, err, "only a SigMF recording has annotations");
    c->first_rows = cv_alloc(array->annotation_count + 1, sizeof(int64_t), err);
    bool is_sized = c->cut.way == CV_BY_WINDOW || c->cut.size.ndim;
    for (int64_t i = 0; c->first_rows && i < array->annotation_count; i++) {
        const cv_annotation *a = &array->annotations[i];
        if (a->start < 0 || a->count < 1 || a->start + a->count > array->shape.dim[c->along])
            return refuse(c, err,
                          "the annotation of %" PRId64 " samples from %" PRId64 " does not lie within the recording",
                          a->count, a->start);
        if (!is_sized && i == 0)
            time->extent = a->count;
        if (!is_sized && a->count != time->extent)
            return refuse(c, err, "its annotations differ in length; give x a window or a size");
        c->first_rows[i + 1] =
            c->first_rows[i] + 1 + (c->cut.way == CV_BY_WINDOW ? cv_max(0, a->count - time->extent) / time->hop : 0);
    }
    return c->first_rows != NULL;
}

static bool finish(cv_cutter *c, const axis_list *list, cv_error *err)
{
    c->shape.ndim = c->cut.gives_annotation ? 0 : list->count;
    for (int i = 0; i < c->shape.ndim; i++)
        c->shape.dim[i] = c->axes[list->axes[i]].extent;
    c->is_text = c->array->is_text || c->cut.gives_annotation;
    c->is_complex = c->is_complex && !c->is_text;
    if (cv_shape_count(c->shape) > INT32_MAX)
        return refuse(c, err, "a sample of shape %s is over the limit of 2^31 elements; see window and tiles",
                      cv_shape_text(c->shape).text);
    c->floats = c->is_complex ? 2 : 1;
    for (int i = c->shape.ndim - 1; i >= 0; i--) {
        c->axes[list->axes[i]].out_stride = c->floats;
        c->floats *= c->shape.dim[i];
    }
    c->rows = c->first_rows ? c->first_rows[c->array->annotation_count] : 1;
    for (int axis = 0; !c->first_rows && axis < c->array->shape.ndim; axis++)
        c->rows *= c->axes[axis].positions;
    if (c->is_text && c->cut.label_offset != 0)
        return refuse(c, err, "it holds texts, which take no label_offset");
    return c->floats || !c->rows || refuse(c, err, "its rows are empty");
}

static bool lay_out(cv_cutter *c, cv_error *err)
{
    const cv_cut *cut = &c->cut;
    const cv_shape *shape = &c->array->shape;
    axis_list list = {shape->ndim};
    int axis;
    for (axis = 0; axis < shape->ndim; axis++) {
        list.axes[axis] = axis;
        c->axes[axis] = (cv_axis_cut){1, 1, 0, shape->dim[axis]};
    }
    c->is_complex = c->array->is_complex || cut->complex_axis.is_given;
    if (cut->complex_axis.is_given) {
        if (!claim_axis(c, &list, cut->complex_axis, "complex_axis", &axis, err))
            return false;
        if (c->array->is_complex || c->array->is_text)
            return refuse(c, err, "complex_axis is for real numbers, and it holds %s", c->array->element);
        if (shape->dim[axis] != 2 && cv_shape_count(*shape))
            return refuse(c, err, "complex_axis %d does not have length 2", cut->complex_axis.index);
        c->axes[axis].out_stride = 1;
    }
    if (cut->channel_axis.is_given) {
        if (!claim_axis(c, &list, cut->channel_axis, "channel_axis", &axis, err))
            return false;
        memmove(list.axes + 1, list.axes, list.count++ * sizeof(int));
        list.axes[0] = axis;
    }
    if (cut->way == CV_BY_WINDOW || cut->follows_annotations) {
        if (!cut_windows(c, &list, err))
            return false;
    } else if (cut->way == CV_BY_ROW) {
        if (!claim_axis(c, &list, cut->sample_axis, "sample_axis", &c->along, err))
            return false;
        c->axes[c->along] = (cv_axis_cut){shape->dim[c->along], 1, 0, 1};
    } else if (cut->way != CV_BY_FILE && !cut_scene(c, &list, err)) {
        return false;
    }
    return (!cv_shape_count(*shape) || resize(c, &list, err)) &&
           (!cut->follows_annotations || count_annotations(c, err)) && finish(c, &list, err);
}

/* Whether a sample is many stretches of the file, and short enough ones to matter to this format. */
static bool is_scattered(const cv_cutter *c)
{
    enum { LONG_STRETCH = 1024 };
    const cv_array *array = c->array;
    if (c->cut.way >= CV_BY_TILE || c->cut.way == CV_BY_FILE)
        return c->cut.way >= CV_BY_TILE;
    int64_t stride = array->strides[c->along];
    bool is_outermost = stride * array->shape.dim[c->along] >= cv_shape_count(array->shape);
    return !is_outermost && (!array->is_direct || array->piece || stride * c->axes[c->along].extent < LONG_STRETCH);
}

cv_cutter *cv_cutter_open(const char *path, const cv_cut *cut, cv_access access, cv_error *err)
{
    cv_cutter *c = cv_alloc(1, sizeof *c, err);
    if (!c)
        return NULL;
    c->cut = *cut;
    c->cut.request.access = cut->way == CV_BY_FILE   ? CV_READ_WHOLE
                            : cut->way >= CV_BY_TILE ? CV_READ_SCATTERED
                                                     : access;
    c->array = cv_array_open(path, &c->cut.request, err);
    bool ok = c->array && lay_out(c, err), is_held = ok && c->array->is_held;
    if (ok && (is_held || c->cut.request.access == CV_READ_SCATTERED || !is_scattered(c)))
        return c;
    cv_cutter_close(c);
    return ok ? cv_cutter_open(path, cut, CV_READ_SCATTERED, err) : NULL;
}

cv_cutter *cv_cutter_reopen(const char *path, const cv_cut *cut, cv_access access, uint64_t version, cv_error *err)
{
    cv_cutter *c = cv_cutter_open(path, cut, access, err);
    if (!c || c->array->version == version)
        return c;

    cv_refuse(err, CV_CHANGED, path);
    cv_cutter_close(c);
    return NULL;
}

void cv_cutter_close(cv_cutter *c)
{
    if (!c)
        return;
    cv_array_close(c->array);
    free(c->first_rows);
    free(c->scratch);
    free(c);
}
