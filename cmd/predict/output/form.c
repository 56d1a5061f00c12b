#include "predict/output/form.h"

#include "predict/output/class_map.h"

#include <unistd.h>

bool cv_form_check_ending(const char *path, cv_error *err)
{
    bool is_known = cv_written_format_of(path) || cv_ends_with(path, ".csv") || cv_ends_with(path, ".png");
    if (is_known || cv_path_is_a_stream(path))
        return true;
    return cv_refuse(err, "the output must end in .npy, .h5, .mat, .wav, .cf32, .f32, .csv or .png, or be -, not %s",
                     path);
}

static const cv_join_axis one_pixel = {.length = 1, .extent = 1, .hop = 1};

/* Makes the last `axes` of the plan's item those of a piece. What is before them are the channels. */
static void plan_join(cv_form *form, cv_join_axis down, cv_join_axis across, int axes)
{
    cv_array_plan *plan = &form->plan;
    plan->outer = (cv_shape){.ndim = axes, .dim = {down.length, across.length}};
    plan->item.ndim = (int)cv_max(0, plan->item.ndim - axes);

    form->has_join = true;
    form->join = (cv_join_layout){
        .down = down,
        .across = across,
        .channels = cv_shape_count(plan->item),
        .is_complex = plan->is_complex,
    };
}

/* Joining */

static bool check_pieces(const cv_cut *cut, int axes, cv_shape output, cv_error *err)
{
    cv_shape piece = {.ndim = axes, .dim = {cut->extent[0], cut->extent[1]}};
    for (int i = 0; i < axes; i++) {
        if (cut->hop[i] > cut->extent[i])
            return cv_refuse(err, "the hop is longer than the %s, which leaves gaps that --join cannot fill",
                             axes == 1 ? "window" : "tile");
        if (output.ndim < axes || output.dim[output.ndim - axes + i] != piece.dim[i])
            return cv_refuse(err,
                             "to be joined, an output must end in the shape of a %s, %s, but this one has the shape %s",
                             axes == 1 ? "window" : "tile", cv_shape_text(piece).text, cv_shape_text(output).text);
    }
    return true;
}

/* Every capture has a window, so a file's stretches are its captures. */
static void find_breaks(cv_join_layout *join, const cv_source *x, int file)
{
    int64_t first = cv_last_at_most(x->stretch_rows, x->stretch_count, x->first_rows[file]);
    int64_t last = cv_last_at_most(x->stretch_rows, x->stretch_count, x->first_rows[file + 1] - 1);
    join->breaks = x->stretch_starts + first + 1;
    join->break_count = last - first;
}

static bool plan_whole(cv_form *form, const cv_source *x, int file, cv_error *err)
{
    const cv_cut *cut = &x->cut;
    const cv_grid *grid = &x->grids[file];
    form->plan.item_comes_first = !grid->has_channels_last;
    if (cut->way == CV_BY_PATCH) {
        form->plan.outer = (cv_shape){2, {grid->length, grid->columns}};
        return true;
    }

    int axes = cut->way == CV_BY_WINDOW ? 1 : 2;
    if (!check_pieces(cut, axes, form->plan.item, err))
        return false;

    cv_join_axis down = {.length = grid->length, .extent = cut->extent[0], .hop = cut->hop[0]};
    cv_join_axis across = {.length = grid->columns, .extent = cut->extent[1], .hop = cut->hop[1]};
    plan_join(form, down, axes == 1 ? one_pixel : across, axes);
    if (axes == 1)
        find_breaks(&form->join, x, file);
    return true;
}

/* As sound, the samples' outputs lie end to end, with time along their last axis. */
static void plan_sound(cv_form *form, int64_t samples)
{
    cv_shape output = form->plan.item;
    int64_t instants = output.ndim > 0 ? output.dim[output.ndim - 1] : 1;
    int64_t length = samples == CV_UNKNOWN_LENGTH ? samples : samples * instants;
    plan_join(form, (cv_join_axis){.length = length, .extent = instants, .hop = instants}, one_pixel, 1);
}

static bool plan_items(cv_form *form, const cv_destination *destination, cv_portion portion, cv_error *err)
{
    const cv_source *x = &destination->split->sources[CV_X];
    bool is_sound = form->format && form->format->is_sound;
    if (is_sound && cv_cut_is_of_scenes(&x->cut))
        return cv_refuse(err, "%s would hold a recording, but the input is a scene; write .npy", destination->path);
    if (destination->joins)
        return plan_whole(form, x, portion.file, err);

    /* An input that is one sample has no axis of samples, and neither has its own output. */
    bool is_one_sample = portion.file >= 0 && x->cut.way == CV_BY_FILE;
    if (is_sound)
        plan_sound(form, portion.samples);
    else if (!is_one_sample)
        form->plan.outer = (cv_shape){1, {portion.samples}};
    return true;
}

/* The kind of output */

static bool check_class_map(const cv_form *form, const char *path, const cv_type *type, cv_error *err)
{
    if (form->scoring.count == 0)
        return cv_refuse(err,
                         "%s would hold a class for each pixel, but the output, of shape %s, is not such scores; "
                         "write .npy",
                         path, cv_shape_text(type->shape).text);
    if (cv_scoring_classes(form->scoring) > CV_MOST_MAPPED_CLASSES)
        return cv_refuse(err, "a class map can have at most %d classes; write .npy", CV_MOST_MAPPED_CLASSES);
    return true;
}

static bool choose_kind(cv_form *form, const char *path, const cv_type *type, cv_error *err)
{
    if (form->format) {
        form->kind = CV_AS_ARRAY;
        return cv_written_format_check(form->format, path, &form->plan, err);
    }
    if (cv_ends_with(path, ".png")) {
        form->kind = CV_AS_CLASS_MAP;
        return check_class_map(form, path, type, err);
    }

    bool is_raw = cv_path_is_a_stream(path) && form->scoring.count == 0;
    form->kind = is_raw ? CV_AS_RAW_STREAM : CV_AS_TABLE;
    if (is_raw && isatty(STDOUT_FILENO))
        return cv_refuse(err, "the output is raw float32, which is not for a terminal; send it to a pipe or a file");
    return true;
}

bool cv_form_choose(cv_form *form, const cv_destination *destination, cv_portion portion, const cv_type *type,
                    cv_error *err)
{
    *form = (cv_form){
        .format = cv_written_format_of(destination->path),
        .plan.item = type->shape,
        .plan.is_complex = type->dtype == CV_C64,
        .plan.key = "output",
        .plan.rate = cv_recordings_read(destination->split->sources[CV_X].recordings).rate,
    };
    if (!plan_items(form, destination, portion, err))
        return false;

    form->scoring = cv_scoring_of(destination->e, &form->plan);
    return choose_kind(form, destination->path, type, err);
}
