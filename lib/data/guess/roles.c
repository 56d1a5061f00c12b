#include "data/guess/roles.h"

#include "base/common.h"
#include "data/guess/combine.h"
#include "data/guess/names.h"

#include <string.h>

enum { NO_AXIS = -1 };

static int long_axes(const cv_array_summary *array)
{
    return cv_shape_squeezed(array->shape).ndim;
}

static bool is_vector(const cv_array_summary *array)
{
    return long_axes(array) == 1;
}

/* Whole numbers are classes if they count up from 0 or 1, or if they repeat: many different ones must do so often. */
static bool holds_labels(const cv_array_summary *array)
{
    if (array->is_text)
        return true;
    if (!array->numbers || array->number_count < 2)
        return false;

    bool has_no_gaps = array->most - array->least == (float)(array->number_count - 1);
    bool counts_up = has_no_gaps && (array->least == 0 || array->least == 1);
    enum { FEW = 16, OFTEN = 20 };
    int64_t repeats = array->number_count > FEW && !cv_sounds_like_a_label(array->key) ? OFTEN : 2;
    return counts_up || repeats * array->number_count <= array->seen;
}

/* Whether `array` has x's long axes, but for some of them that could be channels. */
static bool has_positions_of(const cv_array_summary *x, const cv_array_summary *array)
{
    enum { MOST_OTHER_AXES = 2 }; /* the channels, and real and imaginary parts */
    cv_shape whole = cv_shape_squeezed(x->shape);
    cv_shape own = cv_shape_squeezed(array->shape);

    int matched = 0;
    for (int axis = 0; axis < whole.ndim && matched < own.ndim; axis++)
        matched += whole.dim[axis] == own.dim[matched];
    return own.ndim >= 2 && matched == own.ndim && whole.ndim - own.ndim <= MOST_OTHER_AXES;
}

static bool is_mask(const cv_array_summary *x, const cv_array_summary *array)
{
    if (!holds_labels(array) || array->is_text || !has_positions_of(x, array))
        return false;
    if (cv_sounds_like_a_mask(array->key))
        return true;

    /* Rows of 0s and 1s are more often one-hot. */
    bool is_named = array->is_of_targets || cv_sounds_like_y(array->key);
    bool may_be_a_signal = array->number_count > CV_MOST_GUESSED_CLASSES / 10;
    return is_named && !may_be_a_signal &&
           (long_axes(array) > 2 || array->number_count > 2 || array->shape.dim[1] > CV_USUAL_PATCH);
}

/* As in fastMRI: k-space of (slices, coils, H, W) or (slices, H, W), and real images that are no larger. */
static bool are_images_of(const cv_array_summary *x, const cv_array_summary *array)
{
    cv_shape kspace = x->shape;
    cv_shape images = array->shape;
    if (!x->is_complex || !cv_sounds_like_kspace(x->key) || array->is_complex || !cv_sounds_like_y(array->key))
        return false;
    if (kspace.ndim < 3 || kspace.ndim > 4 || long_axes(array) > 3 || images.ndim < 3 || array->numbers)
        return false;

    for (int i = 1; i <= 2; i++)
        if (images.dim[images.ndim - i] > kspace.dim[kspace.ndim - i])
            return false;
    return true;
}

static bool may_be_one_hot(const cv_array_summary *array)
{
    return long_axes(array) == 2 && array->is_whole && array->least == 0 && array->most == 1;
}

/* Whether x is a scene, with its channels first or last, and `array` has a label for each of its pixels. */
static bool is_label_map(const cv_array_summary *x, const cv_array_summary *array)
{
    if (!array->is_read || !holds_labels(array))
        return false;
    if (array->shape.ndim != 2 || x->shape.ndim != 3)
        return false;

    int64_t height = array->shape.dim[0];
    int64_t width = array->shape.dim[1];
    bool is_a_batch_of_masks = x->shape.dim[0] == height && x->shape.dim[2] == width && x->shape.dim[1] != width;
    if (is_a_batch_of_masks || height <= CV_USUAL_PATCH || width <= CV_USUAL_PATCH)
        return false;

    const int64_t *scene = x->shape.dim;
    return (scene[0] == height && scene[1] == width) || (scene[1] == height && scene[2] == width);
}

/* MATLAB's users put the samples last, but square images are square whatever saved them. */
static bool has_samples_last(const cv_array_summary *x)
{
    const int64_t *dim = x->shape.dim;
    int ndim = x->shape.ndim;
    bool is_from_matlab = strncmp(x->format, "MAT", strlen("MAT")) == 0;
    bool ends_in_square_images = ndim > 2 && dim[ndim - 1] == dim[ndim - 2] && dim[0] != dim[1];
    return is_from_matlab && !ends_in_square_images;
}

/* Whether an array of several axes could be the target of x. */
static bool may_be_target(const cv_array_summary *x, const cv_array_summary *array)
{
    if (cv_sounds_like_y(array->key) || array->is_of_targets || is_mask(x, array))
        return true;

    /* Whole numbers of x's shape are more often a mask. */
    if (cv_shape_equal(x->shape, array->shape))
        return !array->is_whole && (x->is_complex || cv_sounds_like_x(x->key));

    bool is_a_table_beside_images = long_axes(array) == 2 && x->shape.ndim > 2;
    return is_a_table_beside_images || may_be_one_hot(array);
}

/* Whether `array` has an entry for each index on this axis of x. A vector may match any axis; a larger array must match
 * x's first with its own first, or x's last with its own last. */
static bool follows_axis(const cv_array_summary *x, int axis, const cv_array_summary *array)
{
    int64_t length = x->shape.dim[axis];
    if (is_vector(array))
        return cv_shape_squeezed(array->shape).dim[0] == length;

    if (!may_be_target(x, array))
        return false;
    if (axis == 0)
        return array->shape.dim[0] == length;
    return axis == x->shape.ndim - 1 && array->shape.dim[array->shape.ndim - 1] == length;
}

/* The likeliest axis of x that `array` follows, or NO_AXIS. */
static int shared_axis(const cv_array_summary *x, const cv_array_summary *array)
{
    if (array == x || !array->is_read || long_axes(array) == 0)
        return NO_AXIS;

    for (int i = 0; i < x->shape.ndim; i++) {
        int axis = has_samples_last(x) ? x->shape.ndim - 1 - i : i;
        if (follows_axis(x, axis, array))
            return axis;
    }
    return NO_AXIS;
}

static bool is_free(const cv_array_summary *array)
{
    bool is_an_index = is_vector(array) && cv_sounds_like_an_index(array->key);
    return array->is_read && !array->is_part && !is_an_index && cv_split_in_name(array->key) == CV_TRAIN;
}

/* x is the largest array, with its name counting for or against it. 0 for one that cannot be x. */
static double score_as_x(const cv_array_summary *array)
{
    if (!array->is_read || array->is_part || array->is_of_targets || array->is_text || array->shape.ndim == 0)
        return 0;

    double floats = (double)cv_shape_count(array->shape) * (array->is_complex ? 2 : 1);
    if (!is_free(array))
        return cv_sounds_like_an_index(array->key) ? 0 : floats * 1e-9;
    if (cv_sounds_like_y(array->key) || cv_sounds_like_a_mask(array->key)) {
        bool is_a_list_of_labels = holds_labels(array) && is_vector(array);
        return is_a_list_of_labels ? 0 : floats * 0.1;
    }
    if (cv_sounds_like_x(array->key))
        return floats * 1.5;
    return floats;
}

/* Each kind of evidence outweighs all that come after it. A column of values is no target without one of the first two.
 */
static double score_as_y(const cv_array_summary *x, const cv_array_summary *array)
{
    double score = 0;
    if (array->is_of_targets)
        score += 8;
    if (cv_sounds_like_y(array->key))
        score += 4;
    if (holds_labels(array))
        score += is_vector(array) ? 2 : 1;

    bool is_a_remark = cv_is_a_column(array) && array->is_complex != x->is_complex;
    if ((is_vector(array) || cv_shape_equal(array->shape, x->shape)) && !is_a_remark)
        score += 0.5;
    return score;
}

static cv_array_summary *choose_x(const cv_summaries *list)
{
    cv_array_summary *x = NULL;
    double best = 0;
    for (int i = 0; i < list->count; i++) {
        double score = score_as_x(&list->arrays[i]);
        if (score > best) {
            best = score;
            x = &list->arrays[i];
        }
    }
    return x;
}

/* The mask of k-space says what was measured, and is no target. */
static bool is_candidate(const cv_array_summary *x, const cv_array_summary *array)
{
    bool is_of_same_split = cv_split_in_name(array->key) == cv_split_in_name(x->key);
    bool is_an_index = is_vector(array) && cv_sounds_like_an_index(array->key);
    bool is_sampling = cv_sounds_like_kspace(x->key) && cv_sounds_like_a_mask(array->key) && !array->is_of_targets;
    return array != x && array->is_read && !array->is_part && !is_an_index && !is_sampling && is_of_same_split;
}

/* Windows and whole files may take a label for each file, which only the user can know of. */
static void choose_y_and_group(cv_roles *roles, const cv_summaries *list, bool takes_any_targets)
{
    double best = 0;
    for (int i = 0; i < list->count; i++) {
        cv_array_summary *array = &list->arrays[i];
        if (!is_candidate(roles->x, array))
            continue;
        bool fits_x = shared_axis(roles->x, array) != NO_AXIS || is_label_map(roles->x, array);
        if (!fits_x && !(takes_any_targets && array->is_of_targets))
            continue;

        if (fits_x && is_vector(array) && cv_sounds_like_a_group(array->key) && !array->is_of_targets) {
            roles->group = array;
            continue;
        }

        double score = score_as_y(roles->x, array);
        if (score > best) {
            best = score;
            roles->y = array;
        }
    }
}

static int choose_sample_axis(const cv_array_summary *x, const cv_array_summary *y)
{
    if (y)
        return (int)cv_max(0, shared_axis(x, y));
    if (has_samples_last(x) && x->shape.ndim > 2)
        return x->shape.ndim - 1;
    return 0;
}

cv_target_kind cv_kind_of_target(const cv_roles *roles)
{
    const cv_array_summary *x = roles->x;
    const cv_array_summary *y = roles->y;
    if (is_label_map(x, y))
        return CV_TARGET_LABEL_MAP;
    if (holds_labels(y) && is_vector(y))
        return x->is_recording && y->is_recording ? CV_TARGET_VALUES : CV_TARGET_LABELS;
    if (is_mask(x, y))
        return CV_TARGET_MASKS;
    if (may_be_one_hot(y))
        return CV_TARGET_ONE_HOT;
    return are_images_of(x, y) ? CV_TARGET_IMAGES : CV_TARGET_VALUES;
}

cv_roles cv_infer_roles(const cv_summaries *list, bool x_is_given, const cv_cut *cut)
{
    cv_roles roles = {.x = x_is_given ? list->arrays : choose_x(list)};
    if (!roles.x)
        return roles;

    choose_y_and_group(&roles, list, cut->way != CV_BY_ROW || roles.x->is_recording);
    roles.sample_axis = choose_sample_axis(roles.x, roles.y);
    if (roles.y)
        roles.target = cv_kind_of_target(&roles);

    bool rows_are_samples = cut->way == CV_BY_ROW;
    if (roles.group && (!rows_are_samples || shared_axis(roles.x, roles.group) != roles.sample_axis))
        roles.group = NULL;
    return roles;
}

const cv_array_summary *cv_counterpart_in(const cv_summaries *list, const cv_array_summary *array, cv_split_id split)
{
    if (!array || !array->key || cv_split_in_name(array->key) == split)
        return NULL;

    cv_short_text name = cv_name_without_split(array->key);
    for (int i = 0; i < list->count; i++) {
        const cv_array_summary *other = &list->arrays[i];
        bool is_alike = other->is_read && !other->is_part && other->is_of_targets == array->is_of_targets;
        if (is_alike && cv_split_in_name(other->key) == split &&
            cv_equal(cv_name_without_split(other->key).text, name.text))
            return other;
    }
    return NULL;
}
