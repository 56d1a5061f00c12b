/* Laying the grid of boxes over an array. It starts as one box that holds the whole array, with all the array's axes as
 * the sample's. Each option then takes axes out of the sample, reorders them or cuts them. */
#include "data/source/cutter.h"

#include "base/common.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* The array's axes that are those of a sample, in the sample's order. */
typedef struct {
    int count;
    int axes[CV_MAX_AXES];
} axis_list;

/* False if it is not in the list. */
static bool remove_axis(axis_list *list, int axis)
{
    int at = 0;
    while (at < list->count && list->axes[at] != axis)
        at++;
    if (at == list->count)
        return false;

    list->count--;
    memmove(list->axes + at, list->axes + at + 1, (list->count - at) * sizeof(int));
    return true;
}

/* Takes out of the list the axis that the option `key` names, and gives its number from the front. */
static bool claim_axis(const cv_cutter *cutter, axis_list *list, cv_axis given, const char *key, int *axis,
                       cv_error *err)
{
    int ndim = cutter->array->shape.ndim;
    *axis = given.index < 0 ? given.index + ndim : given.index;
    if (remove_axis(list, *axis))
        return true;

    if (ndim == 0)
        return cv_refuse(err, "it holds a single value, not rows of samples; see `sample_axis: none`");
    if (*axis >= 0 && *axis < ndim)
        return cv_refuse(err, "%s is %d, which is an axis that another option takes", key, given.index);
    return cv_refuse(err, "%s is %d, which is none of its axes", key, given.index);
}

static bool pair_up_complex_parts(cv_cutter *cutter, axis_list *list, cv_error *err)
{
    const cv_array *array = cutter->array;
    int axis = 0;
    if (!claim_axis(cutter, list, cutter->cut.complex_axis, "complex_axis", &axis, err))
        return false;
    if (array->is_complex || array->is_text)
        return cv_refuse(err, "complex_axis is for real numbers, and it holds %s", array->element);
    if (array->shape.dim[axis] != 2 && cv_shape_count(array->shape) > 0)
        return cv_refuse(err, "complex_axis %d does not have length 2", cutter->cut.complex_axis.index);

    cutter->axes[axis].out_stride = 1;
    return true;
}

static bool move_channels_to_the_front(const cv_cutter *cutter, axis_list *list, cv_error *err)
{
    int axis = 0;
    if (!claim_axis(cutter, list, cutter->cut.channel_axis, "channel_axis", &axis, err))
        return false;

    memmove(list->axes + 1, list->axes, list->count * sizeof(int));
    list->axes[0] = axis;
    list->count++;
    return true;
}

/* Windows or tiles, along the cut's first or second axis. */
static cv_axis_cut pieces_of(const cv_cut *cut, int axis, int64_t length)
{
    return (cv_axis_cut){
        .positions = cv_cut_count(cut, axis, length), .hop = cut->hop[axis], .extent = cut->extent[axis]};
}

static bool cut_rows(cv_cutter *cutter, axis_list *list, cv_error *err)
{
    if (!claim_axis(cutter, list, cutter->cut.sample_axis, "sample_axis", &cutter->along, err))
        return false;

    cutter->axes[cutter->along] =
        (cv_axis_cut){.positions = cutter->array->shape.dim[cutter->along], .hop = 1, .extent = 1};
    return true;
}

/* The first of the longest; 0 if the list is empty. */
static int longest_axis(const axis_list *list, const cv_shape *shape)
{
    int longest = 0;
    for (int i = 0; i < list->count; i++) {
        if (i == 0 || shape->dim[list->axes[i]] > shape->dim[longest])
            longest = list->axes[i];
    }
    return longest;
}

/* A sample of a recording has time as its last axis, and no axis of length 1 before it. */
static bool cut_recording(cv_cutter *cutter, axis_list *list, cv_error *err)
{
    const cv_cut *cut = &cutter->cut;
    const cv_shape *shape = &cutter->array->shape;

    cv_axis time = cut->sample_axis;
    if (!time.is_given && !cut->follows_annotations)
        time.index = longest_axis(list, shape);
    if (!claim_axis(cutter, list, time, "sample_axis", &cutter->along, err))
        return false;

    for (int i = list->count - 1; i >= 0; i--) {
        if (shape->dim[list->axes[i]] == 1)
            remove_axis(list, list->axes[i]);
    }
    list->axes[list->count++] = cutter->along;
    cutter->grid.length = shape->dim[cutter->along];
    cutter->grid.has_channels_last = list->axes[0] > cutter->along;

    if (cut->way == CV_BY_WINDOW)
        cutter->axes[cutter->along] = pieces_of(cut, 0, shape->dim[cutter->along]);
    return true;
}

/* The sample's last two axes are the scene's height and width. */
static bool cut_scene(cv_cutter *cutter, axis_list *list, cv_error *err)
{
    const cv_cut *cut = &cutter->cut;
    if (list->count < 2)
        return cv_refuse(err, "tiles and patches need a scene (C, H, W), and a label map (H, W)");

    cutter->grid.length = cutter->axes[list->axes[list->count - 2]].extent;
    cutter->grid.columns = cutter->axes[list->axes[list->count - 1]].extent;
    cutter->grid.has_channels_last = list->axes[0] > list->axes[list->count - 1];

    for (int i = 0; i < 2; i++) {
        cv_axis_cut *axis = &cutter->axes[list->axes[list->count - 2 + i]];
        int64_t length = axis->extent;
        int64_t extent = cut->way == CV_BY_PIXEL ? 1 : cut->extent[i];
        if (cut->way == CV_BY_TILE)
            *axis = pieces_of(cut, i, length);
        else
            *axis = (cv_axis_cut){.positions = length, .hop = 1, .start = -(extent / 2), .extent = extent};
    }
    cutter->grid.width = cutter->axes[list->axes[list->count - 1]].positions;

    if (cut->way == CV_BY_PIXEL)
        list->count -= 2;
    return true;
}

static bool cut_samples(cv_cutter *cutter, axis_list *list, cv_error *err)
{
    const cv_cut *cut = &cutter->cut;
    if (cv_cutter_is_of_a_recording(cutter))
        return cut_recording(cutter, list, err);

    bool is_one_value = list->count == 0 && !cut->sample_axis.is_given;
    if (cut->way == CV_BY_ROW && !is_one_value)
        return cut_rows(cutter, list, err);
    if (cv_cut_is_of_scenes(cut))
        return cut_scene(cutter, list, err);
    return true;
}

/* Crops or pads the sample's last axes about their centre. That is entry n / 2 of n, where fftshift puts the zero
 * frequency. */
static bool resize(cv_cutter *cutter, const axis_list *list, cv_error *err)
{
    const cv_shape *size = &cutter->cut.size;
    if (size->ndim > list->count)
        return cv_refuse(err, "size has %d numbers, but a sample has %d axes", size->ndim, list->count);

    for (int i = 0; i < size->ndim; i++) {
        cv_axis_cut *axis = &cutter->axes[list->axes[list->count - size->ndim + i]];
        axis->start = axis->extent / 2 - size->dim[i] / 2;
        axis->extent = size->dim[i];
    }
    return true;
}

/* With no window and no size, a sample is as long as the annotations are. */
static bool take_length_of_annotations(cv_cutter *cutter, cv_error *err)
{
    const cv_stretches *stretches = &cutter->stretches;
    for (int64_t i = 0; i < stretches->count; i++) {
        if (stretches->items[i].count != stretches->items[0].count)
            return cv_refuse(err, "its annotations differ in length; give x a window or a size");
        cutter->axes[cutter->along].extent = stretches->items[i].count;
    }
    return true;
}

static bool find_stretches(cv_cutter *cutter, cv_error *err)
{
    const cv_cut *cut = &cutter->cut;
    if (!cv_stretches_find(&cutter->stretches, cutter->array, cut, cutter->along, err))
        return false;

    bool has_a_set_length = cut->way == CV_BY_WINDOW || cut->size.ndim > 0;
    return has_a_set_length || take_length_of_annotations(cutter, err);
}

static int64_t count_rows(const cv_cutter *cutter)
{
    if (cv_cutter_is_of_a_recording(cutter))
        return cutter->stretches.rows;

    int64_t rows = 1;
    for (int axis = 0; axis < cutter->array->shape.ndim; axis++)
        rows *= cutter->axes[axis].positions;
    return rows;
}

/* A sample is dense, in the row-major order of the listed axes. */
static bool settle_sample(cv_cutter *cutter, const axis_list *list, cv_error *err)
{
    const cv_cut *cut = &cutter->cut;
    cutter->is_text = cutter->array->is_text || cut->gives_annotation;
    cutter->is_complex = !cutter->is_text && (cutter->array->is_complex || cut->complex_axis.is_given);

    cv_shape *shape = &cutter->shape;
    shape->ndim = cut->gives_annotation ? 0 : list->count;
    for (int i = 0; i < shape->ndim; i++)
        shape->dim[i] = cutter->axes[list->axes[i]].extent;
    if (cv_shape_count(*shape) > INT32_MAX)
        return cv_refuse(err, "a sample of shape %s is over the limit of 2^31 elements; see window and tiles",
                         cv_shape_text(*shape).text);

    cutter->floats = cutter->is_complex ? 2 : 1;
    for (int i = shape->ndim - 1; i >= 0; i--) {
        cutter->axes[list->axes[i]].out_stride = cutter->floats;
        cutter->floats *= shape->dim[i];
    }
    cutter->rows = count_rows(cutter);

    if (cutter->is_text && cut->label_offset != 0)
        return cv_refuse(err, "it holds texts, which take no label_offset");
    if ((cutter->is_text || cutter->is_complex) && cut->labels)
        return cv_refuse(err, "`labels` is for real numbers, and it holds %s", cutter->array->element);
    if (cutter->floats == 0 && cutter->rows > 0)
        return cv_refuse(err, "its rows are empty");
    return true;
}

static bool check_scale(const cv_cutter *cutter, cv_error *err)
{
    const cv_cut *cut = &cutter->cut;
    if (cutter->array->is_text && (cut->is_full_scale || cut->scale != 0))
        return cv_refuse(err, "it holds texts, which take no scale");
    if (cut->is_full_scale && cutter->array->traits.encoding == CV_ENCODING_NONE)
        return cv_refuse(err, "it does not say how many bits its numbers have, so `scale` must be a factor");
    return true;
}

static bool lay_out(cv_cutter *cutter, cv_error *err)
{
    const cv_cut *cut = &cutter->cut;
    const cv_shape *shape = &cutter->array->shape;

    axis_list list = {.count = shape->ndim};
    for (int axis = 0; axis < shape->ndim; axis++) {
        list.axes[axis] = axis;
        cutter->axes[axis] = (cv_axis_cut){.positions = 1, .hop = 1, .extent = shape->dim[axis]};
    }

    if (cut->complex_axis.is_given && !pair_up_complex_parts(cutter, &list, err))
        return false;
    if (cut->channel_axis.is_given && !move_channels_to_the_front(cutter, &list, err))
        return false;
    if (!cut_samples(cutter, &list, err))
        return false;

    bool is_empty = cv_shape_count(*shape) == 0;
    if (!is_empty && !resize(cutter, &list, err))
        return false;
    if (cv_cutter_is_of_a_recording(cutter) && !find_stretches(cutter, err))
        return false;
    if (!check_scale(cutter, err))
        return false;
    return settle_sample(cutter, &list, err);
}

static cv_cutter *open_for_access(const char *path, const cv_cut *cut, cv_access access, cv_error *err)
{
    cv_cutter *cutter = cv_alloc(1, sizeof *cutter, err);
    if (!cutter)
        return NULL;
    cutter->cut = *cut;
    cutter->cut.request.access = access;

    cutter->array = cv_array_open(path, &cutter->cut.request, err);
    if (!cutter->array)
        goto failed;
    if (!lay_out(cutter, err)) {
        cv_error_prefix(err, "%s, of shape %s", cutter->array->path, cv_shape_text(cutter->array->shape).text);
        goto failed;
    }
    return cutter;

failed:
    cv_cutter_close(cutter);
    return NULL;
}

/* Whether a row or window is many stretches of the file, and short enough ones to matter to this format. */
static bool is_scattered(const cv_cutter *cutter)
{
    enum { LONG_STRETCH = 1024 };
    const cv_array *array = cutter->array;

    int64_t stride = array->strides[cutter->along];
    bool follows_outermost_axis = stride * array->shape.dim[cutter->along] >= cv_shape_count(array->shape);
    if (array->shape.ndim == 0 || follows_outermost_axis)
        return false;

    bool reads_any_stretch_quickly = array->is_direct && !array->piece;
    int64_t stretch = stride * cutter->axes[cutter->along].extent;
    return !reads_any_stretch_quickly || stretch < LONG_STRETCH;
}

cv_cutter *cv_cutter_open(const char *path, const cv_cut *cut, cv_access access, cv_error *err)
{
    if (cut->way == CV_BY_FILE)
        return open_for_access(path, cut, CV_READ_WHOLE, err);
    if (cv_cut_is_of_scenes(cut) || access == CV_READ_SCATTERED)
        return open_for_access(path, cut, CV_READ_SCATTERED, err);

    /* How rows or windows lie in the file shows only once it is open. */
    cv_cutter *cutter = open_for_access(path, cut, access, err);
    if (!cutter || cutter->array->is_held || !is_scattered(cutter))
        return cutter;

    cv_cutter_close(cutter);
    return open_for_access(path, cut, CV_READ_SCATTERED, err);
}

cv_cutter *cv_cutter_reopen(const char *path, const cv_cut *cut, cv_access access, uint64_t version, cv_error *err)
{
    cv_cutter *cutter = cv_cutter_open(path, cut, access, err);
    if (!cutter)
        return NULL;

    if (cutter->array->version != version) {
        cv_refuse(err, CV_CHANGED, path);
        cv_cutter_close(cutter);
        return NULL;
    }
    return cutter;
}

void cv_cutter_close(cv_cutter *cutter)
{
    if (!cutter)
        return;
    cv_array_close(cutter->array);
    cv_stretches_free(&cutter->stretches);
    free(cutter->scratch);
    free(cutter);
}
