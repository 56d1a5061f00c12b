#include "data/guess/guess.h"

#include "data/guess/combine.h"
#include "data/guess/names.h"
#include "data/source/options.h"
#include "yaml/fields.h"

/* A recording is cut into windows of the usual length, or shorter ones if that would give too few. */
enum { USUAL_WINDOW = 1024, FEWEST_WINDOWS = 16, SHORTEST_WINDOW = 4 };

/* With so many, one lies wholly within the last fifth. */
enum { WINDOWS_TO_SPLIT = 10 };

/* Fewer arrays with a label map each are taken for scenes. */
enum { FEWEST_PICTURES = 5 };

/* What says how to read a file, and not which of its arrays. */
static cv_request without_keys(cv_request request)
{
    request.key = NULL;
    request.attribute = NULL;
    request.columns = NULL;
    request.real = NULL;
    request.imag = NULL;
    return request;
}

static bool is_among(const char *key, const cv_yaml *keys)
{
    for (int i = 0; key && i < cv_yaml_length(keys); i++) {
        const char *other = cv_yaml_item(keys, i)->text;
        if (cv_equal(key + (*key == '/'), other + (*other == '/')))
            return true;
    }
    return false;
}

/* The array that the user has named comes first. The others are looked at for y, but not listed. */
static bool look_at_data(cv_guess *guess, cv_error *err)
{
    cv_summaries *list = &guess->list;
    const char *path = guess->data.files[CV_TRAIN].paths[0];
    cv_request request = cv_source_options_of(guess->source).cut.request;
    if (!cv_summaries_look_at(list, path, request, err))
        return false;
    list->listing = NULL;
    if (!cv_request_names_an_array(&request))
        return true;

    cv_error ignored;
    cv_summaries_look_at(list, path, without_keys(request), &ignored);
    for (int i = 1; i < list->count; i++) {
        cv_array_summary *array = &list->arrays[i];
        array->is_part = !array->key || is_among(array->key, cv_args_get(guess->source, "key")) ||
                         is_among(array->key, request.real) || is_among(array->key, request.imag);
    }
    return true;
}

/* A raw file's targets are often raw in the same way, and an instrument's have the same rows on top. */
static bool look_at_targets(cv_guess *guess, cv_error *err)
{
    cv_summaries *list = &guess->list;
    const char *path = guess->targets.files[CV_TRAIN].paths[0];
    cv_request like_x = without_keys(cv_source_options_of(guess->source).cut.request);
    guess->targets_are_like_x = cv_equal(strrchr(path, '.'), strrchr(guess->data.files[CV_TRAIN].paths[0], '.'));

    int first = list->count;
    if (!cv_summaries_look_at(list, path, guess->targets_are_like_x ? like_x : (cv_request){0}, err))
        return false;
    for (int i = first; i < list->count; i++)
        list->arrays[i].is_of_targets = true;
    return true;
}

/* A class may be missing from the first file, or from the start of it. Only the training split must be readable. */
static bool count_classes(cv_guess *guess, cv_request request, cv_error *err)
{
    cv_array_summary *y = guess->roles.y;
    const cv_location *location = y->is_of_targets ? &guess->targets : &guess->data;
    y->seen = 0;

    for (cv_split_id split = 0; split < CV_SPLIT_COUNT; split++) {
        bool has_own_files = location->patterns[split] != NULL;
        const cv_array_summary *array = has_own_files ? y : cv_counterpart_in(&guess->list, y, split);
        if (!array)
            continue;

        request.key = array->key;
        cv_paths files = location->files[has_own_files ? split : CV_TRAIN];
        if (!cv_summary_extend(y, files, request, err) && split == CV_TRAIN)
            return false;
    }
    return true;
}

static const cv_array_summary *first_of_targets(const cv_summaries *list)
{
    for (int i = 0; i < list->count; i++)
        if (list->arrays[i].is_of_targets && list->arrays[i].is_read && list->arrays[i].shape.ndim > 0)
            return &list->arrays[i];
    return NULL;
}

/* They are if the targets have a row for each, or if they look like pictures. */
static bool are_files_samples(const cv_guess *guess, const cv_cut *given)
{
    enum { SMALLEST_PICTURE = 16 };
    int64_t files = (int64_t)guess->data.files[CV_TRAIN].count;
    const cv_array_summary *x = guess->roles.x;
    if (given->way != CV_BY_ROW || given->sample_axis.is_given)
        return given->way == CV_BY_FILE;
    if (files < 2 || x->is_recording || cv_is_of_a_table(x))
        return false;

    const cv_array_summary *targets = first_of_targets(&guess->list);
    if (targets && guess->targets.files[CV_TRAIN].count == 1)
        return targets->shape.dim[0] == files;

    const cv_array_summary *y = guess->roles.y;
    if (y && guess->roles.target == CV_TARGET_LABEL_MAP)
        return files >= FEWEST_PICTURES;
    if (x->shape.ndim != 2 || (y && !cv_shape_equal(x->shape, y->shape)))
        return false;
    return x->shape.dim[0] == x->shape.dim[1] && x->shape.dim[0] >= SMALLEST_PICTURE;
}

/* From here on, the arrays are taken as if one file had them all, along a new first axis. */
static void stack_files(cv_guess *guess)
{
    size_t files = guess->data.files[CV_TRAIN].count;
    for (int i = 0; i < guess->list.count; i++) {
        cv_array_summary *array = &guess->list.arrays[i];
        bool has_as_many = !array->is_of_targets || guess->targets.files[CV_TRAIN].count == files;
        if (has_as_many && array->shape.ndim < CV_MAX_AXES)
            array->shape = cv_shape_in_rows((int64_t)files, array->shape);
    }
    guess->are_files_stacked = true;
}

static bool find_roles(cv_guess *guess, cv_error *err)
{
    cv_summaries *list = &guess->list;
    cv_cut cut = cv_source_options_of(guess->source).cut;
    bool x_is_given = cv_request_names_an_array(&cut.request);
    if (!cv_combine_complex_parts(list, err) || !cv_combine_columns(list, !x_is_given, err))
        return false;

    guess->roles = cv_infer_roles(list, x_is_given, &cut);
    bool may_have_folders_for_labels = guess->data.has_class_folders && !first_of_targets(list);
    if (guess->roles.x && !may_have_folders_for_labels && are_files_samples(guess, &cut)) {
        stack_files(guess);
        guess->roles = cv_infer_roles(list, x_is_given, &cut);
        guess->roles.sample_axis = 0;
    }

    cv_array_summary *y = guess->roles.y;
    if (!y || !y->numbers)
        return true;

    bool is_like_x = !y->is_of_targets || guess->targets_are_like_x;
    if (!count_classes(guess, is_like_x ? without_keys(cut.request) : (cv_request){0}, err))
        return false;

    guess->roles.target = cv_kind_of_target(&guess->roles);
    return true;
}

/* How x is cut */

static bool has_time(const cv_guess *guess)
{
    for (int i = 0; i < guess->list.count; i++) {
        const cv_array_summary *array = &guess->list.arrays[i];
        bool is_an_axis =
            cv_shape_squeezed(array->shape).ndim == 1 && array != guess->roles.x && array != guess->roles.y;
        if (is_an_axis && !array->is_of_targets && cv_sounds_like_time(array->key))
            return true;
    }
    return false;
}

static bool is_recording(const cv_guess *guess)
{
    const cv_array_summary *x = guess->roles.x;
    if (x->is_recording)
        return cv_source_options_of(guess->source).cut.request.sample.ndim == 0;

    bool is_vector = cv_shape_squeezed(x->shape).ndim == 1;
    bool is_signal = is_vector ? x->is_complex || guess->has_time : guess->has_time && x->parts.count > 0;
    bool has_a_class_for_each_row = guess->roles.y && guess->roles.target != CV_TARGET_VALUES;
    return is_signal && !has_a_class_for_each_row;
}

static int64_t longest_side(cv_shape shape)
{
    int64_t longest = 0;
    for (int axis = 0; axis < shape.ndim; axis++)
        longest = cv_max(longest, shape.dim[axis]);
    return longest;
}

/* Of x, over all its files. */
typedef struct {
    int64_t shortest, total; /* of their longest axes */
    cv_shape largest;
    bool do_differ;
} file_sizes;

/* Of one that is made of columns, the first has the length of all. */
static bool measure_files(const cv_guess *guess, file_sizes *sizes, cv_error *err)
{
    const cv_array_summary *x = guess->roles.x;
    cv_request request = cv_source_options_of(guess->source).cut.request;
    request.access = CV_READ_PREVIEW;
    if (!cv_request_names_an_array(&request))
        request.key = x->parts.count > 0 ? x->parts.items[0] : x->key;

    *sizes = (file_sizes){.shortest = INT64_MAX};
    for (size_t i = 0; i < guess->data.files[CV_TRAIN].count; i++) {
        cv_array *array = cv_array_open(guess->data.files[CV_TRAIN].paths[i], &request, err);
        if (!array)
            return false;
        cv_shape shape = array->shape;
        cv_array_close(array);

        sizes->do_differ = sizes->do_differ || (i > 0 && !cv_shape_equal(shape, sizes->largest));
        sizes->shortest = cv_min(sizes->shortest, longest_side(shape));
        sizes->total += longest_side(shape);
        sizes->largest.ndim = shape.ndim;
        for (int axis = 0; axis < shape.ndim; axis++)
            sizes->largest.dim[axis] = cv_max(sizes->largest.dim[axis], shape.dim[axis]);
    }
    return true;
}

/* A window fits in every file. Files that are one sample each are padded to the largest. */
static bool fit_cut_to_files(cv_guess *guess, cv_error *err)
{
    const cv_array_summary *x = guess->roles.x;
    file_sizes sizes;
    if (!measure_files(guess, &sizes, err))
        return false;

    /* In a folder of its class, a short signal is one sample, if there are enough and all are of one length. */
    bool is_windowed = is_recording(guess);
    bool are_few = guess->data.files[CV_TRAIN].count < FEWEST_WINDOWS;
    if (guess->labels_are_folders && cv_shape_squeezed(x->shape).ndim == 1)
        is_windowed = sizes.do_differ || sizes.shortest > (are_few ? 1 : FEWEST_WINDOWS) * USUAL_WINDOW;

    int64_t window = cv_min(cv_min(USUAL_WINDOW, sizes.shortest), sizes.total / FEWEST_WINDOWS);
    if (are_few && guess->labels_are_folders)
        window = cv_min(window, sizes.shortest / WINDOWS_TO_SPLIT);
    if (is_windowed && (window >= SHORTEST_WINDOW || !guess->roles.y))
        guess->window = cv_max(1, window);
    else if (guess->labels_are_folders && sizes.do_differ)
        guess->size = sizes.largest;
    return true;
}

static bool is_scene(const cv_roles *roles)
{
    if (roles->y)
        return roles->target == CV_TARGET_LABEL_MAP;
    return cv_equal(roles->x->format, "PolSARpro") || cv_equal(roles->x->format, "ENVI");
}

static bool choose_cut(cv_guess *guess, cv_error *err)
{
    cv_roles *roles = &guess->roles;

    /* Beside a folder's name, only what sounds like a target is taken for one. */
    bool y_is_certain =
        roles->y && (roles->y->is_of_targets || cv_sounds_like_y(roles->y->key) || roles->target == CV_TARGET_MASKS);
    guess->labels_are_folders = guess->data.has_class_folders && !y_is_certain && !roles->x->has_annotations;
    if (guess->labels_are_folders)
        *roles = (cv_roles){.x = roles->x};

    cv_cut given = cv_source_options_of(guess->source).cut;
    if (given.way != CV_BY_ROW || given.sample_axis.is_given)
        return true;

    guess->is_one_sample_a_file = guess->are_files_stacked;
    if (guess->are_files_stacked || given.size.ndim > 0)
        return true;

    guess->is_scene = is_scene(roles) && !guess->labels_are_folders;
    guess->is_one_sample_a_file = !roles->y && cv_equal(roles->x->format, "cfl");
    if (!guess->labels_are_folders && !is_recording(guess))
        return true;
    return fit_cut_to_files(guess, err);
}

bool cv_guess_make(cv_guess *guess, const cv_yaml *source, const cv_yaml *targets, FILE *listing, cv_error *err)
{
    *guess = (cv_guess){.source = source};
    guess->list = (cv_summaries){.arena = &guess->arena, .listing = listing};

    const cv_yaml *path = cv_yaml_item(cv_args_get(source, "files"), 0);
    if (!cv_location_find(&guess->data, targets ? NULL : &guess->targets, path, &guess->arena, err))
        return false;
    if (targets && !cv_location_find(&guess->targets, NULL, targets, &guess->arena, err))
        return false;

    if (!look_at_data(guess, err))
        return false;
    if (guess->targets.patterns[CV_TRAIN] && !look_at_targets(guess, err))
        return false;
    if (!find_roles(guess, err))
        return false;

    guess->has_time = has_time(guess);
    return !guess->roles.x || choose_cut(guess, err);
}
