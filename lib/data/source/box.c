/* A box of the array is read as it is stored, in runs that are as long as possible, and then put in the sample's
 * order if that is another. */
#include "data/source/box.h"

#include "base/common.h"
#include "base/finite.h"
#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The part of a box that lies within the array. Its axes are in the order of storage, slowest first, and those of
 * length 1 are left out. Places in the array are in elements, and those in the sample (`out_`) in floats. */
typedef struct {
    int ndim;
    int64_t count[CV_MAX_AXES];
    int64_t stride[CV_MAX_AXES];
    int64_t out_stride[CV_MAX_AXES];
    int64_t start;
    int64_t out_start;
    int64_t elements;
    bool is_padded; /* some of the box lies outside */
} stored_box;

static int64_t floats_per_element(const cv_array *array)
{
    return array->is_complex ? 2 : 1;
}

/* Of the cut's entries, those from `low` up to `high` exist. */
static void add_axis(stored_box *box, const cv_axis_cut *cut, int64_t stride, int64_t low, int64_t high)
{
    int64_t from = cv_max(cut->start, low);
    int64_t to = cv_min(cut->start + cut->extent, high);
    int64_t count = cv_max(0, to - from);

    box->start += from * stride;
    box->out_start += (from - cut->start) * cut->out_stride;
    box->elements *= count;
    if (count < cut->extent)
        box->is_padded = true;
    if (count == 1)
        return;

    /* An insertion sort, by falling stride. */
    int at = box->ndim;
    while (at > 0 && box->stride[at - 1] < stride) {
        box->count[at] = box->count[at - 1];
        box->stride[at] = box->stride[at - 1];
        box->out_stride[at] = box->out_stride[at - 1];
        at--;
    }
    box->count[at] = count;
    box->stride[at] = stride;
    box->out_stride[at] = cut->out_stride;
    box->ndim++;
}

/* Windows start at their stretch's start, or some way on, and none passes its end. A sample that is no window has the
 * stretch at its centre. */
static int64_t start_in_stretch(const cv_cutter *cutter, const cv_stretch *stretch, int64_t window)
{
    const cv_axis_cut *time = &cutter->axes[cutter->along];
    if (cutter->cut.way != CV_BY_WINDOW)
        return stretch->start + (stretch->count - time->extent) / 2;

    int64_t last_start = cv_last_start(stretch->count, time->extent);
    int64_t offset = (int64_t)(cutter->offset * (double)cv_min(time->hop, last_start + 1));
    return stretch->start + cv_min(window * time->hop + offset, last_start);
}

/* `rows` is above 1 only for neighbours along the sample axis, which make one larger box. */
static stored_box box_of(const cv_cutter *cutter, int64_t row, int64_t rows)
{
    const cv_array *array = cutter->array;

    const cv_stretch *stretch = NULL;
    if (cv_cutter_is_of_a_recording(cutter)) {
        int64_t index = cv_stretch_holding(&cutter->stretches, row);
        stretch = &cutter->stretches.items[index];
        row -= cutter->stretches.first_rows[index];
    }

    stored_box box = {.elements = 1};
    for (int axis = array->shape.ndim - 1; axis >= 0; axis--) {
        cv_axis_cut cut = cutter->axes[axis];
        int64_t low = 0;
        int64_t high = array->shape.dim[axis];

        if (stretch && axis == cutter->along) {
            low = stretch->start;
            high = stretch->start + stretch->count;
            cut.start = start_in_stretch(cutter, stretch, row);
        } else if (cut.positions > 1) {
            cut.start += row % cut.positions * cut.hop;
            row /= cut.positions;
            if (cutter->cut.way == CV_BY_TILE)
                cut.start = cv_min(cut.start, cv_last_start(high, cut.extent));
        }

        if (rows > 1 && axis == cutter->along) {
            cut.extent = rows;
            cut.out_stride = cutter->floats;
        }
        add_axis(&box, &cut, array->strides[axis], low, high);
    }
    return box;
}

/* An odometer over the box's first `ndim` axes. */
typedef struct {
    int ndim;
    const int64_t *strides;
    int64_t offset;
    int64_t index[CV_MAX_AXES];
} odometer;

static void advance(odometer *at, const stored_box *box)
{
    for (int axis = at->ndim - 1; axis >= 0; axis--) {
        at->offset += at->strides[axis];
        at->index[axis]++;
        if (at->index[axis] < box->count[axis])
            return;

        at->offset -= at->strides[axis] * box->count[axis];
        at->index[axis] = 0;
    }
}

void cv_cut_apply_scale(const cv_cut *cut, const cv_traits *traits, float *values, int64_t count)
{
    float factor = cut->scale;
    float centre = 0;
    if (cut->is_full_scale && traits->encoding != CV_ENCODING_FLOAT) {
        float half_range = ldexpf(1, traits->bits - 1);
        factor = 1 / half_range;
        centre = traits->encoding == CV_ENCODING_UNSIGNED ? half_range : 0;
    }
    if (factor == 0)
        return;

    for (int64_t i = 0; i < count; i++)
        values[i] = (values[i] - centre) * factor;
}

/* The box's elements, scaled, densely and in the order of storage. */
static bool read_runs(const cv_cutter *cutter, const stored_box *box, float *to, cv_error *err)
{
    cv_array *array = cutter->array;

    /* The innermost axes that have no gaps make one run. */
    int64_t length = 1;
    int outer_axes = box->ndim;
    while (outer_axes > 0 && box->stride[outer_axes - 1] == length) {
        outer_axes--;
        length *= box->count[outer_axes];
    }

    odometer at = {.ndim = outer_axes, .strides = box->stride, .offset = box->start};
    for (int64_t done = 0; done < box->elements; done += length) {
        if (!cv_array_read(array, at.offset, length, to + done * floats_per_element(array), err))
            return false;
        advance(&at, box);
    }

    cv_cut_apply_scale(&cutter->cut, &array->traits, to, box->elements * floats_per_element(array));
    return true;
}

/* Takes what read_runs gave to its places in the sample. An element has `parts` floats: 1 or 2. */
static void scatter(const stored_box *box, int64_t parts, const float *from, float *out)
{
    int innermost = box->ndim - 1;
    int64_t length = innermost >= 0 ? box->count[innermost] : 1;
    int64_t out_stride = innermost >= 0 ? box->out_stride[innermost] : 0;

    odometer at = {.ndim = innermost, .strides = box->out_stride, .offset = box->out_start};
    for (int64_t done = 0; done < box->elements; done += length) {
        for (int64_t i = 0; i < length; i++) {
            /* A real element is copied twice to one place, which spares a branch. */
            float *to = out + at.offset + i * out_stride;
            to[0] = from[0];
            to[parts - 1] = from[parts - 1];
            from += parts;
        }
        advance(&at, box);
    }
}

static bool is_stored_in_sample_order(const stored_box *box, int64_t parts)
{
    if (box->is_padded)
        return false;

    int64_t dense_stride = parts;
    for (int axis = box->ndim - 1; axis >= 0; axis--) {
        if (box->out_stride[axis] != dense_stride)
            return false;
        dense_stride *= box->count[axis];
    }
    return true;
}

static bool reserve_scratch(cv_cutter *cutter, int64_t floats, cv_error *err)
{
    if (cutter->scratch && floats <= cutter->scratch_floats)
        return true;

    free(cutter->scratch);
    cutter->scratch = cv_alloc(floats, sizeof(float), err);
    cutter->scratch_floats = floats;
    return cutter->scratch != NULL;
}

static bool read_box(cv_cutter *cutter, int64_t row, int64_t rows, float *out, cv_error *err)
{
    stored_box box = box_of(cutter, row, rows);
    int64_t parts = floats_per_element(cutter->array);
    if (is_stored_in_sample_order(&box, parts))
        return read_runs(cutter, &box, out, err);

    int64_t floats = rows * cutter->floats;
    if (!reserve_scratch(cutter, floats, err))
        return false;
    if (!read_runs(cutter, &box, cutter->scratch, err))
        return false;

    if (box.is_padded)
        memset(out, 0, floats * sizeof(float));
    scatter(&box, parts, cutter->scratch, out);
    return true;
}

static bool read_rows(cv_cutter *cutter, int64_t first, int64_t count, float *out, cv_error *err)
{
    const cv_stretches *stretches = &cutter->stretches;
    if (cutter->cut.gives_annotation) {
        for (int64_t i = 0; i < count; i++)
            out[i] = (float)stretches->items[cv_stretch_holding(stretches, first + i)].label;
        return true;
    }

    bool are_neighbours = cutter->cut.way == CV_BY_ROW && !cutter->cut.follows_annotations;
    int64_t rows_per_box = are_neighbours ? count : 1;
    for (int64_t done = 0; done < count; done += rows_per_box) {
        if (!read_box(cutter, first + done, rows_per_box, out + done * cutter->floats, err))
            return false;
    }
    return true;
}

/* From real parts only. */
static void subtract_label_offset(const cv_cutter *cutter, int64_t count, float *values)
{
    int64_t parts = cutter->is_complex ? 2 : 1;
    for (int64_t i = 0; i < count * cutter->floats; i += parts)
        values[i] -= cutter->cut.label_offset;
}

static int find_label(const cv_yaml *labels, float value)
{
    for (int number = 0; number < cv_yaml_length(labels); number++)
        if ((float)cv_yaml_item(labels, number)->integer == value)
            return number;
    return -1;
}

/* In a label map, a 0 that is not listed is an unlabelled pixel, and becomes -1 as under a label_offset of 1. */
static bool number_labels(const cv_cutter *cutter, int64_t count, float *values, cv_error *err)
{
    bool is_label_map = cutter->floats > 1 || cutter->cut.way == CV_BY_PIXEL;
    for (int64_t i = 0; i < count * cutter->floats; i++) {
        int number = find_label(cutter->cut.labels, values[i]);
        if (number < 0 && !(is_label_map && values[i] == 0))
            return cv_refuse(err, "%s has the label %.9g, which is not in `labels`", cutter->array->path, values[i]);
        values[i] = (float)number;
    }
    return true;
}

bool cv_cutter_read(cv_cutter *cutter, int64_t first, int64_t count, float *out, cv_error *err)
{
    /* If the file has changed, that explains a failed read better than the read's own error does. */
    bool is_read = read_rows(cutter, first, count, out, err);
    bool is_unchanged = cv_array_check(cutter->array, err);
    if (!is_read || !is_unchanged)
        return false;

    if (cutter->cut.label_offset != 0)
        subtract_label_offset(cutter, count, out);
    return !cutter->cut.labels || number_labels(cutter, count, out, err);
}

bool cv_cutter_read_finite(cv_cutter *cutter, int64_t first, int64_t count, float *out, cv_error *err)
{
    static const char *const nouns[] = {
        [CV_BY_ROW] = "row",
        [CV_BY_FILE] = "sample",
        [CV_BY_WINDOW] = "window",
        [CV_BY_TILE] = "tile",
        [CV_BY_PATCH] = "the patch at pixel",
        [CV_BY_PIXEL] = "pixel",
    };
    if (!cv_cutter_read(cutter, first, count, out, err))
        return false;

    int64_t bad_row = cv_first_row_not_finite(out, count, cutter->floats);
    if (bad_row >= 0)
        return cv_refuse(err, "%s: %s %" PRId64 " holds a NaN, an infinity or a number too large for float32",
                         cutter->array->path, nouns[cutter->cut.way], first + bad_row);
    return true;
}
