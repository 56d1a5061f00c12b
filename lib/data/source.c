/* The options of a source, and what each source of a split takes over from the others. */
#include "data/internal.h"

/* clang-format off */
#define AXIS_ARG(name, ...) {name, CV_ARG_INT, .limit = CV_MAX_AXES, __VA_ARGS__}
/* clang-format on */

const cv_arg cv_source_args[] = {
    {"files", CV_ARG_PATH, .many = true, .help = "A path, a glob or a list of them."},
    {"key", CV_ARG_TEXT, .help = "The array, variable, dataset or column, if the file has several."},
    AXIS_ARG("sample_axis", .words = "none",
             .help = "The axis that counts samples; 0 if left out. With `none`, each file is one sample."),
    AXIS_ARG("complex_axis", .help = "An axis of length 2 that holds real and imaginary parts."),
    AXIS_ARG("channel_axis", .help = "An axis to move to the front of each sample."),
    {"size", CV_ARG_INT, CV_POSITIVE, .many = true, .help = "Crops or zero-pads the last axes about their centre."},
    {"dtype", CV_ARG_TEXT, .help = "Of a raw file, as SigMF writes it: cf32_le, ci16_le, ru8."},
    {"shape", CV_ARG_INT, CV_POSITIVE, .many = true, .help = "Of one sample of a raw file."},
    {"offset", CV_ARG_INT, CV_NOT_NEGATIVE, .limit = CV_MAX_ELEMENTS, .implied = "0",
     .help = "Bytes to skip at the start of a raw file."},
    {"header", CV_ARG_BOOL, .help = "Whether the first row of a CSV file names its columns, where that is unclear."},
    {"window", CV_ARG_INT, CV_POSITIVE,
     .help = "Cuts a recording into samples of this length, along sample_axis or else its longest axis."},
    {"tiles", CV_ARG_INT, CV_POSITIVE, .many = true,
     .help = "Cuts a scene (C, H, W), and its label map alike, into whole tiles of this size."},
    {"hop", CV_ARG_INT, CV_POSITIVE, .many = true,
     .help = "From one window or tile to the next; its size if left out."},
    {"patches", CV_ARG_INT, CV_POSITIVE, .many = true,
     .help = "Cuts a patch of this size around each pixel of a scene whose label is not 0."},
    {"label_offset", CV_ARG_INT, .limit = 1 << 24, .implied = "0",
     .help = "Subtracted from labels, for classes counted from 1."},
    {0},
};

bool cv_source_has_option(const char *key)
{
    const cv_arg *arg = cv_source_args;
    while (arg->name && !cv_equal(arg->name, key))
        arg++;
    return arg->name != NULL;
}

static bool check_options(const cv_yaml *source, cv_error *err)
{
    static const char *const lists[] = {"tiles", "patches", "hop", "size", "shape"};
    const cv_yaml *window = cv_yaml_get(source, "window"), *tiles = cv_yaml_get(source, "tiles"),
                  *patches = cv_yaml_get(source, "patches");
    if (!!window + !!tiles + !!patches > 1)
        return cv_yaml_refuse(source, err, "only one of window, tiles and patches can cut a source");
    if (cv_yaml_get(source, "hop") && !window && !tiles)
        return cv_yaml_refuse(cv_yaml_get(source, "hop"), err, "'hop' needs a window or tiles");
    if (window && cv_yaml_is(source, "sample_axis", "none"))
        return cv_yaml_refuse(window, err, "with a window, sample_axis is the axis of time, and cannot be none");
    if ((tiles || patches) && cv_yaml_get(source, "sample_axis") && !cv_yaml_is(source, "sample_axis", "none"))
        return cv_yaml_refuse(source, err, "tiles and patches cut one scene in each file, so there is no sample_axis");
    if ((window || tiles || patches) && cv_yaml_get(source, "size"))
        return cv_yaml_refuse(cv_yaml_get(source, "size"), err, "windows, tiles and patches have a size already");
    for (int i = 0; i < CV_COUNT(lists); i++) {
        const cv_yaml *list = cv_yaml_get(source, lists[i]);
        int most = i > 2 ? CV_MAX_AXES - 1 : window ? 1 : 2;
        if (list && (cv_yaml_length(list) < 1 || cv_yaml_length(list) > most))
            return cv_yaml_refuse(list, err, "'%s' takes 1 to %d numbers here", lists[i], most);
    }
    return true;
}

cv_yaml *cv_source_resolve(cv_arena *arena, const cv_yaml *written, const char *owner, cv_error *err)
{
    cv_yaml *source = cv_args_resolve(arena, written, cv_source_args, owner, err);
    return source && check_options(source, err) ? source : NULL;
}

static cv_shape shape_at(const cv_yaml *source, const char *key)
{
    const cv_yaml *sizes = cv_yaml_get(source, key);
    cv_shape shape = {cv_yaml_length(sizes)};
    for (int i = 0; i < shape.ndim; i++)
        shape.dim[i] = cv_yaml_item(sizes, i)->integer;
    return shape;
}

static cv_axis axis_at(const cv_yaml *source, const char *key)
{
    const cv_yaml *axis = cv_yaml_get(source, key);
    return (cv_axis){axis && axis->kind == CV_INT, (int)cv_yaml_int(source, key)};
}

cv_cut cv_cut_of(const cv_yaml *source)
{
    static const char *const keys[] = {[CV_BY_WINDOW] = "window", [CV_BY_TILE] = "tiles", [CV_BY_PATCH] = "patches"};
    cv_cut cut = {
        .request = {cv_yaml_text(source, "key"), .dtype = cv_yaml_text(source, "dtype"),
                    .sample = shape_at(source, "shape"), .offset = cv_yaml_int(source, "offset")},
        .way = cv_yaml_is(source, "sample_axis", "none") ? CV_BY_FILE : CV_BY_ROW,
        .sample_axis = axis_at(source, "sample_axis"),
        .complex_axis = axis_at(source, "complex_axis"),
        .channel_axis = axis_at(source, "channel_axis"),
        .size = shape_at(source, "size"),
        .label_offset = (float)cv_yaml_int(source, "label_offset"),
    };
    if (cv_yaml_get(source, "header"))
        cut.request.header = cv_yaml_int(source, "header") ? CV_HAS_HEADER : CV_HAS_NO_HEADER;
    for (int way = CV_BY_WINDOW; way < CV_COUNT(keys); way++) {
        cv_shape extent = shape_at(source, keys[way]),
                 hop = cv_yaml_get(source, "hop") ? shape_at(source, "hop") : extent;
        if (extent.ndim)
            cut.way = way;
        for (int i = 0; extent.ndim && i < 2; i++) {
            cut.extent[i] = extent.dim[i % extent.ndim];
            cut.hop[i] = hop.dim[i % hop.ndim];
        }
    }
    return cut;
}

const cv_yaml *cv_split_source(const cv_yaml *split, int index, const char **name)
{
    const cv_yaml *x = cv_yaml_get(split, "x"), *inputs = cv_yaml_get(x, "inputs");
    int place = index == CV_X ? 0 : index - 1;
    if (index == CV_Y || index == CV_GROUP)
        return cv_yaml_get(split, index == CV_Y ? "y" : "group");
    if (!inputs || place >= inputs->count)
        return index == CV_X ? x : NULL;
    if (name)
        *name = inputs->keys[place]->text;
    return inputs->items[place];
}

const cv_yaml *cv_split_files(const cv_yaml *split, int index)
{
    const cv_yaml *source =
        cv_split_source(split, index == CV_Y && cv_yaml_is(split, "y", "annotations") ? CV_X : index, NULL);
    return cv_yaml_get(cv_yaml_get(source, "files") ? source : split, "files");
}

cv_cut cv_split_cut(const cv_yaml *split, int index, cv_reading reading)
{
    cv_cut x = cv_cut_of(cv_split_source(split, CV_X, NULL));
    x.follows_annotations = cv_yaml_is(split, "y", "annotations");
    if (x.way == CV_BY_ROW && !x.sample_axis.is_given && !x.request.sample.ndim && cv_yaml_is(split, "y", "folder"))
        x.way = CV_BY_FILE;
    x.gives_annotation = x.follows_annotations && index == CV_Y;
    if (index == CV_X || x.gives_annotation)
        return x;
    cv_cut cut = cv_cut_of(cv_split_source(split, index, NULL));
    if (cut.way != CV_BY_ROW || cut.sample_axis.is_given)
        return cut;
    if (reading == CV_AS_ROW_VECTOR) {
        cut.sample_axis = (cv_axis){true, 1};
    } else if (reading == CV_AS_X_IS || x.way >= CV_BY_TILE) {
        cut.way = x.way == CV_BY_PATCH && (index == CV_Y || index == CV_GROUP) ? CV_BY_PIXEL : x.way;
        cut.sample_axis = x.sample_axis;
        memcpy(cut.extent, x.extent, sizeof x.extent);
        memcpy(cut.hop, x.hop, sizeof x.hop);
    }
    return cut;
}

cv_short_text cv_folder_of(const char *path)
{
    cv_short_text name = {""};
    const char *end = cv_path_name(path), *start;
    while (end > path && end[-1] == '/')
        end--;
    for (start = end; start > path && start[-1] != '/';)
        start--;
    snprintf(name.text, sizeof name.text, "%.*s", (int)(end - start), start);
    return name;
}

int cv_compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *cv_split_first_name(const cv_yaml *split)
{
    const char *name = cv_yaml_is(split, "task", cv_task_phantom.kind.name) ? CV_PHANTOM_INPUT : NULL;
    cv_split_source(split, CV_X, &name);
    return name;
}
