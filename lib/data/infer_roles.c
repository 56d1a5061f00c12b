/* The rules of thumb behind `cvtrain init` and `cvtrain inspect`. A wrong answer costs little, since the user sees it
 * in a spec and can mend it. */
#include "data/infer_roles.h"

#include "base/common.h"

#include <ctype.h>
#include <string.h>

enum { MOST_CLASSES = 1000 };
enum { NO_AXIS = -1 };

/* The part of a key after its last / or dot. */
static const char *last_part_of(const char *key)
{
    const char *name = key + strlen(key);
    while (name > key && name[-1] != '/' && name[-1] != '.')
        name--;
    return name;
}

/* A word may be anywhere in the name. A single letter must be its first, with no letter after it, as in X_train. */
static bool name_has(const char *name, const char *word)
{
    if (strlen(word) > 1)
        return strcasestr(name, word) != NULL;
    return tolower((unsigned char)name[0]) == word[0] && !isalpha((unsigned char)name[1]);
}

/* `words` ends with NULL. */
static bool is_named(const cv_array_summary *array, const char *const *words)
{
    if (!array->key)
        return false;

    const char *name = last_part_of(array->key);
    for (int i = 0; words[i]; i++) {
        if (name_has(name, words[i]))
            return true;
    }
    return false;
}

static bool sounds_like_x(const cv_array_summary *array)
{
    static const char *const words[] = {"x", "input", "kspace", "noisy", NULL};
    return is_named(array, words);
}

static bool sounds_like_y(const cv_array_summary *array)
{
    static const char *const words[] = {"y",     "label", "class",  "target",    "mod",
                                        "truth", "clean", "output", "reference", NULL};
    return is_named(array, words);
}

static bool sounds_like_a_group(const cv_array_summary *array)
{
    static const char *const words[] = {"z", "snr", "group", "patient", "subject", NULL};
    return is_named(array, words);
}

static int long_axes(const cv_array_summary *array)
{
    return cv_shape_squeezed(array->shape).ndim;
}

static bool is_vector(const cv_array_summary *array)
{
    return long_axes(array) == 1;
}

static bool holds_labels(const cv_array_summary *array)
{
    if (array->is_text)
        return true;
    return array->is_whole && array->least >= 0 && array->most > array->least && array->most < MOST_CLASSES;
}

static bool may_be_one_hot(const cv_array_summary *array)
{
    return long_axes(array) == 2 && array->is_whole && array->least == 0 && array->most == 1;
}

/* Whether x is a scene, with its channels first or last, and `array` has a label for each of its pixels. */
static bool is_label_map(const cv_array_summary *x, const cv_array_summary *array)
{
    if (!array->is_read || !holds_labels(array) || array->most <= 1)
        return false;
    if (array->shape.ndim != 2 || x->shape.ndim != 3)
        return false;

    int64_t height = array->shape.dim[0];
    int64_t width = array->shape.dim[1];
    if (height <= CV_USUAL_PATCH || width <= CV_USUAL_PATCH)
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
    if (sounds_like_y(array) || array->path != x->path)
        return true;

    /* Whole numbers of x's shape are more often a mask. */
    if (cv_shape_equal(x->shape, array->shape))
        return !array->is_whole && (x->is_complex || sounds_like_x(x));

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

/* x is the largest array, with its name counting for or against it. 0 for one that cannot be x. */
static double score_as_x(const cv_array_summary *array)
{
    if (!array->is_read || array->is_text || array->shape.ndim == 0)
        return 0;

    double floats = (double)cv_shape_count(array->shape) * (array->is_complex ? 2 : 1);
    if (sounds_like_y(array)) {
        bool is_a_list_of_labels = holds_labels(array) && is_vector(array);
        return is_a_list_of_labels ? 0 : floats * 0.1;
    }
    if (sounds_like_x(array))
        return floats * 1.5;
    return floats;
}

/* Each kind of evidence outweighs all that come after it. */
static double score_as_y(const cv_array_summary *x, const cv_array_summary *array)
{
    double score = 0;
    if (array->path != x->path) /* the user gave it as the file of labels */
        score += 8;
    if (sounds_like_y(array))
        score += 4;
    if (holds_labels(array))
        score += is_vector(array) ? 2 : 1;
    if (is_vector(array) || cv_shape_equal(array->shape, x->shape))
        score += 0.5;
    return score;
}

static const cv_array_summary *choose_x(const cv_array_summary *arrays, int count)
{
    const cv_array_summary *x = NULL;
    double best = 0;
    for (int i = 0; i < count; i++) {
        if (arrays[i].path != arrays[0].path)
            continue;

        double score = score_as_x(&arrays[i]);
        if (score > best) {
            best = score;
            x = &arrays[i];
        }
    }
    return x;
}

static void choose_y_and_group(cv_roles *roles, const cv_array_summary *arrays, int count)
{
    double best = 0;
    for (int i = 0; i < count; i++) {
        const cv_array_summary *array = &arrays[i];
        bool fits_x = shared_axis(roles->x, array) != NO_AXIS || is_label_map(roles->x, array);
        if (!fits_x)
            continue;
        if (is_vector(array) && sounds_like_a_group(array)) {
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

static cv_target_kind kind_of_target(const cv_array_summary *x, const cv_array_summary *y)
{
    if (is_label_map(x, y))
        return CV_TARGET_LABEL_MAP;
    if (holds_labels(y) && is_vector(y))
        return CV_TARGET_LABELS;
    if (may_be_one_hot(y))
        return CV_TARGET_ONE_HOT;
    return CV_TARGET_VALUES;
}

cv_roles cv_infer_roles(const cv_array_summary *arrays, int count)
{
    cv_roles roles = {.x = choose_x(arrays, count)};
    if (!roles.x)
        return roles;

    choose_y_and_group(&roles, arrays, count);
    roles.sample_axis = choose_sample_axis(roles.x, roles.y);
    if (roles.y)
        roles.target = kind_of_target(roles.x, roles.y);
    if (roles.group && shared_axis(roles.x, roles.group) != roles.sample_axis)
        roles.group = NULL;
    return roles;
}
