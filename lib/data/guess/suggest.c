/* Writes a split such as
 *
 *   train:
 *     x: {files: radio.mat, key: "X", sample_axis: -1}
 *     y: {files: radio.mat, key: "labels", label_offset: 1} */
#include "data/guess/suggest.h"

#include "base/common.h"
#include "base/os/file.h"
#include "data/guess/quote.h"
#include "data/source/options.h"
#include "yaml/fields.h"

#include <inttypes.h>

enum { MOST_NAMED = 40, KEYS_ON_A_LINE = 12 };

/* One split's arrays, and its files for x and for the targets that the user gave. */
typedef struct {
    const cv_guess *guess;
    const cv_array_summary *x, *y, *group;
    const char *data, *targets;
    const char *folder;
    FILE *out;
} printer;

static printer printer_of(const cv_guess *guess, cv_split_id split)
{
    const cv_roles *roles = &guess->roles;
    printer p = {.guess = guess, .x = roles->x, .y = roles->y, .group = roles->group};
    p.data = guess->data.patterns[split];
    p.targets = guess->targets.patterns[split];
    if (p.data)
        return p;

    p.x = cv_counterpart_in(&guess->list, roles->x, split);
    p.y = cv_counterpart_in(&guess->list, roles->y, split);
    p.group = cv_counterpart_in(&guess->list, roles->group, split);
    p.data = guess->data.patterns[CV_TRAIN];
    p.targets = guess->targets.patterns[CV_TRAIN];
    return p;
}

bool cv_guess_has_split(const cv_guess *guess, cv_split_id split)
{
    printer p = printer_of(guess, split);
    bool has_y = p.y && (p.targets || !p.y->is_of_targets);
    return p.x && (has_y || !guess->roles.y);
}

/* Sources */

static void print_keys(const char *option, cv_keys keys, FILE *out)
{
    fprintf(out, ", %s: %s", option, keys.count > 1 ? "[" : "");
    for (int i = 0; i < keys.count; i++) {
        if (i > 0)
            fputs(i % KEYS_ON_A_LINE == 0 ? ",\n      " : ", ", out);
        cv_print_quoted(keys.items[i], out);
    }
    if (keys.count > 1)
        fputc(']', out);
}

static void print_array(const cv_array_summary *array, FILE *out)
{
    const char *key = array->key;
    if (array->imaginary_parts.count > 0) {
        print_keys("real", array->parts, out);
        print_keys("imag", array->imaginary_parts, out);
    } else if (array->parts.count > 0) {
        print_keys("key", array->parts, out);
    } else if (key) {
        print_keys("key", (cv_keys){.items = &key, .count = 1}, out);
    }
}

static void begin_source(const printer *p, const char *name, const cv_array_summary *array)
{
    fprintf(p->out, "    %s: {files: ", name);
    cv_print_path(array->is_of_targets ? p->targets : p->data, p->folder, p->out);
    print_array(array, p->out);
}

static void end_source(const printer *p)
{
    fputs("}\n", p->out);
}

static const cv_yaml *given(const printer *p, const char *option)
{
    return cv_args_get(p->guess->source, option);
}

static void repeat_option(const printer *p, const char *option)
{
    const cv_yaml *value = given(p, option);
    if (!value)
        return;

    fprintf(p->out, ", %s: %s", option, value->kind == CV_LIST ? "[" : "");
    for (int i = 0; i < cv_yaml_length(value); i++) {
        const cv_yaml *item = cv_yaml_item(value, i);
        fputs(i > 0 ? ", " : "", p->out);
        if (cv_args_find(cv_source_args, option)->type == CV_ARG_TEXT)
            cv_print_quoted(item->text, p->out);
        else
            fputs(item->text, p->out);
    }
    if (value->kind == CV_LIST)
        fputc(']', p->out);
}

/* Those that say how a file is read hold for any array of a file like x's. */
static void repeat_options_of_file(const printer *p, const cv_array_summary *array)
{
    static const char *const options[] = {"dtype", "shape", "offset", "header", "skip"};
    for (int i = 0; i < CV_COUNT(options); i++)
        if (!array->is_of_targets || p->guess->targets_are_like_x)
            repeat_option(p, options[i]);
}

/* Real samples of several axes, one of which has length 2, are taken for complex ones. The last such axis is chosen. */
static int find_complex_axis(const printer *p)
{
    const cv_guess *guess = p->guess;
    const cv_array_summary *x = p->x;
    if (given(p, "complex_axis"))
        return (int)given(p, "complex_axis")->integer;

    bool has_sample_axis = !guess->labels_are_folders;
    if (x->is_complex || x->parts.count > 0 || guess->is_scene || guess->size.ndim > 0 || given(p, "channel_axis"))
        return CV_MAX_AXES;
    if (x->shape.ndim <= (has_sample_axis ? 2 : 1))
        return CV_MAX_AXES;

    bool is_given = given(p, "sample_axis") && !guess->are_files_stacked;
    int sample_axis = is_given ? (int)given(p, "sample_axis")->integer : guess->roles.sample_axis;
    for (int axis = x->shape.ndim - 1; axis >= 0; axis--)
        if (x->shape.dim[axis] == 2 && !(has_sample_axis && axis == (sample_axis + x->shape.ndim) % x->shape.ndim))
            return axis;
    return CV_MAX_AXES;
}

/* The user's own counts the file's axes already. */
static void print_complex_axis(const printer *p)
{
    int axis = find_complex_axis(p);
    if (axis != CV_MAX_AXES)
        fprintf(p->out, ", complex_axis: %d", given(p, "complex_axis") ? axis : axis - p->guess->are_files_stacked);
}

static void print_shape(const char *option, cv_shape shape, FILE *out)
{
    for (int i = 0; i < shape.ndim; i++) {
        if (i == 0)
            fprintf(out, ", %s: [", option);
        fprintf(out, "%" PRId64 "%s", shape.dim[i], i + 1 < shape.ndim ? ", " : "]");
    }
}

/* A label map without a class 0 to leave out is cut into tiles, in which every pixel counts. */
static bool takes_tiles(const cv_guess *guess)
{
    const cv_array_summary *y = guess->roles.y;
    if (!guess->is_scene)
        return cv_args_get(guess->source, "tiles") != NULL;
    return y && y->number_count == 2 && y->least == 0;
}

static void print_scene_options(const printer *p)
{
    enum { USUAL_TILE = 32, FEWEST_TILES_ON_A_SIDE = 5 };
    const cv_array_summary *y = p->y;
    if (p->guess->is_scene && takes_tiles(p->guess)) {
        int64_t side = cv_min(y->shape.dim[0], y->shape.dim[1]) / FEWEST_TILES_ON_A_SIDE;
        fprintf(p->out, ", tiles: %" PRId64, cv_min(side, USUAL_TILE));
    } else if (p->guess->is_scene) {
        fprintf(p->out, ", patches: %d", CV_USUAL_PATCH);
    }

    bool is_label_map = y && p->guess->roles.target == CV_TARGET_LABEL_MAP;
    bool has_channels_first = is_label_map && cv_shape_equal(y->shape, cv_shape_without(p->x->shape, 0));
    if (is_label_map && !has_channels_first && !given(p, "channel_axis"))
        fputs(", channel_axis: -1", p->out);
}

/* Masks of (N, H, W) show that the last axis of (N, H, W, C) has the channels. */
static bool has_channels_last(const printer *p)
{
    cv_shape x = p->x->shape;
    if (p->guess->roles.target != CV_TARGET_MASKS || x.ndim < 3 || given(p, "channel_axis"))
        return false;

    bool is_free = find_complex_axis(p) != x.ndim - 1 && p->guess->roles.sample_axis == 0;
    return is_free && cv_shape_equal(cv_shape_without(x, x.ndim - 1), cv_shape_squeezed(p->y->shape));
}

static void print_cut(const printer *p)
{
    const cv_guess *guess = p->guess;
    int sample_axis = guess->roles.sample_axis;
    bool is_cut_by_user = cv_source_options_of(guess->source).cut.way != CV_BY_ROW || given(p, "sample_axis");
    bool has_rows = !is_cut_by_user && !guess->is_scene && !guess->labels_are_folders;

    if (guess->window > 0)
        fprintf(p->out, ", window: %" PRId64, guess->window);
    else if (guess->is_one_sample_a_file)
        fputs(", sample_axis: none", p->out);
    else if (has_rows && sample_axis != 0)
        fprintf(p->out, ", sample_axis: %d", sample_axis == p->x->shape.ndim - 1 ? -1 : sample_axis);

    print_shape("size", guess->size, p->out);
    print_scene_options(p);
    if (has_channels_last(p))
        fputs(", channel_axis: -1", p->out);
}

/* The options for labels are y's. */
static void print_x(const printer *p)
{
    cv_request request = cv_source_options_of(p->guess->source).cut.request;
    bool is_named_by_user = cv_request_names_an_array(&request) && p->x == p->guess->roles.x;
    cv_array_summary unnamed = {0};
    begin_source(p, "x", is_named_by_user ? &unnamed : p->x);

    for (const cv_arg *option = cv_source_args; option->name; option++) {
        bool is_for_labels = cv_equal(option->name, "label_offset") || cv_equal(option->name, "labels");
        bool is_another_splits = cv_equal(option->name, "key") && !is_named_by_user;
        if (!cv_equal(option->name, "files") && !is_for_labels && !is_another_splits)
            repeat_option(p, option->name);
    }

    if (!given(p, "complex_axis"))
        print_complex_axis(p);
    print_cut(p);
    end_source(p);
}

/* Labels */

static bool leaves_out_class_0(const cv_guess *guess)
{
    return guess->roles.target == CV_TARGET_LABEL_MAP && guess->roles.y->least == 0 && !takes_tiles(guess);
}

const float *cv_guess_class_numbers(const cv_guess *guess, int64_t *count)
{
    const cv_roles *roles = &guess->roles;
    const cv_array_summary *y = roles->y;
    *count = 0;
    if (y && roles->target == CV_TARGET_ONE_HOT)
        *count = cv_shape_squeezed(y->shape).dim[roles->sample_axis == 0 ? 1 : 0];
    if (!y || !y->numbers || *count > 0 || roles->target == CV_TARGET_VALUES)
        return NULL;

    const cv_yaml *offset = cv_args_get(guess->source, "label_offset");
    const cv_yaml *listed = cv_args_get(guess->source, "labels");
    if (offset || listed) {
        *count = listed ? cv_yaml_length(listed) : (int64_t)y->most - offset->integer + 1;
        return NULL;
    }

    const float *numbers = y->numbers + leaves_out_class_0(guess);
    *count = y->number_count - leaves_out_class_0(guess);
    bool has_no_gaps = y->most - numbers[0] == (float)(*count - 1);
    return has_no_gaps && (numbers[0] == 0 || numbers[0] == 1) ? NULL : numbers;
}

static void print_numbering(const printer *p)
{
    int64_t count;
    const float *numbers = cv_guess_class_numbers(p->guess, &count);
    const cv_array_summary *y = p->guess->roles.y;
    repeat_option(p, "label_offset");
    repeat_option(p, "labels");

    bool is_numbered_by_user = given(p, "label_offset") || given(p, "labels");
    if (!numbers && !is_numbered_by_user && y->numbers && count > 0 && y->most == (float)count)
        fputs(", label_offset: 1", p->out);

    if (numbers) {
        fputs(", labels: ", p->out);
        cv_print_whole_numbers(numbers, count, p->out);
    }
}

static bool has_a_file_for_each_sample(const printer *p)
{
    return !p->y->is_of_targets || p->guess->targets.files[CV_TRAIN].count == p->guess->data.files[CV_TRAIN].count;
}

static void print_y(const printer *p)
{
    const cv_roles *roles = &p->guess->roles;
    begin_source(p, "y", p->y);
    repeat_options_of_file(p, p->y);

    bool is_like_x = roles->target == CV_TARGET_VALUES && cv_shape_equal(p->y->shape, p->x->shape);
    if (is_like_x) {
        repeat_option(p, "scale");
        repeat_option(p, "channel_axis");
    }
    if (is_like_x || roles->target == CV_TARGET_MASKS)
        repeat_option(p, "size");
    if (is_like_x && !p->y->is_complex)
        print_complex_axis(p);

    bool has_several_axes = cv_shape_squeezed(p->y->shape).ndim > 1;
    bool has_rows = cv_source_options_of(p->guess->source).cut.way == CV_BY_ROW && p->guess->window == 0;
    if (has_several_axes && has_rows && roles->sample_axis != 0 && roles->target != CV_TARGET_LABEL_MAP)
        fputs(", sample_axis: -1", p->out);

    if (p->guess->are_files_stacked && has_several_axes && has_a_file_for_each_sample(p))
        fputs(", sample_axis: none", p->out);

    print_numbering(p);
    end_source(p);
}

void cv_suggest_split(const cv_guess *guess, cv_split_id split, const char *folder, FILE *out)
{
    printer p = printer_of(guess, split);
    p.folder = folder;
    p.out = out;

    fprintf(out, "  %s:\n", cv_split_names[split]);
    print_x(&p);
    if (p.y)
        print_y(&p);
    else if (guess->labels_are_folders)
        fputs("    y: folder\n", out);
    else if (p.x->has_annotations)
        fputs("    y: annotations\n", out);

    if (p.group && guess->window == 0) {
        begin_source(&p, "group", p.group);
        repeat_options_of_file(&p, p.group);
        end_source(&p);
    }
}

/* What is left out */

static bool has_role(const cv_guess *guess, const printer *splits, const cv_array_summary *array)
{
    for (const printer *p = splits; p < splits + CV_SPLIT_COUNT; p++)
        if (array == p->x || array == p->y || (array == p->group && guess->window == 0))
            return true;
    return false;
}

/* Keeps count, and names the first few. */
static void name_omission(const char *name, const char *prefix, const char *heading, size_t *count, FILE *out)
{
    if (*count == 0)
        fprintf(out, "%s%s: ", prefix, heading);
    if (*count > 0 && *count < MOST_NAMED)
        fputs(", ", out);
    if (*count < MOST_NAMED)
        cv_print_quoted(name, out);
    (*count)++;
}

static void end_omissions(size_t count, FILE *out)
{
    if (count > MOST_NAMED)
        fprintf(out, " and %zu more", count - MOST_NAMED);
    if (count > 0)
        fputc('\n', out);
}

static void print_unused_arrays(const cv_guess *guess, const char *prefix, FILE *out)
{
    printer splits[CV_SPLIT_COUNT] = {0};
    for (cv_split_id split = 0; split < CV_SPLIT_COUNT; split++)
        if (cv_guess_has_split(guess, split))
            splits[split] = printer_of(guess, split);

    size_t count = 0;
    for (int i = 0; i < guess->list.count; i++) {
        const cv_array_summary *array = &guess->list.arrays[i];
        if (!array->key || array->is_part || has_role(guess, splits, array))
            continue;

        if (array->parts.count == 0)
            name_omission(array->key, prefix, "not used", &count, out);
        for (int k = 0; k < array->parts.count; k++)
            name_omission(array->parts.items[k], prefix, "not used", &count, out);
        for (int k = 0; k < array->imaginary_parts.count; k++)
            name_omission(array->imaginary_parts.items[k], prefix, "not used", &count, out);
    }
    end_omissions(count, out);
}

static void print_unused_files(cv_paths files, const char *prefix, FILE *out)
{
    size_t count = 0;
    for (size_t i = 0; i < files.count; i++) {
        const char *name = files.paths[i];
        cv_short_text with_folder;
        snprintf(with_folder.text, sizeof with_folder.text, "%.90s/%.90s", cv_folder_of(name).text, cv_path_name(name));
        name_omission(with_folder.text, prefix, "files that are not used", &count, out);
    }
    end_omissions(count, out);
}

void cv_suggest_omissions(const cv_guess *guess, const char *prefix, FILE *out)
{
    print_unused_arrays(guess, prefix, out);
    print_unused_files(guess->data.left_out, prefix, out);
    print_unused_files(guess->targets.left_out, prefix, out);

    if (guess->labels_are_folders && strstr(guess->data.patterns[CV_TRAIN], "**"))
        fprintf(out, "%sa file's class is the folder that it lies directly in; the folders above that are not used\n",
                prefix);
    if (guess->roles.y && leaves_out_class_0(guess))
        fprintf(out,
                "%spixels whose label is 0 are taken for unlabelled, and left out; with tiles=32 they are a class\n",
                prefix);
}
