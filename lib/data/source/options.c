/* The table of a source's options, the rules between them, and the cut that they ask for. */
#include "data/source/options.h"

#include "base/common.h"
#include "yaml/args.h"
#include "yaml/fields.h"

#include <assert.h>
#include <math.h>

/* What the table fills. A key that is left out stays 0 or NULL, and an axis NO_AXIS. */
typedef struct {
    const cv_yaml *files;
    const cv_yaml *key;
    const cv_yaml *real;
    const cv_yaml *imag;
    const char *attribute;
    int64_t sample_axis;
    int64_t complex_axis;
    int64_t channel_axis;
    const cv_yaml *size;
    const char *dtype;
    const cv_yaml *shape;
    int64_t offset;
    bool header;
    int64_t skip;
    int64_t window;
    const cv_yaml *tiles;
    const cv_yaml *hop;
    const cv_yaml *patches;
    int64_t label_offset;
    double scale;

    /* What a field alone cannot tell. */
    bool sample_axis_is_none;
    bool header_is_given;
    bool scale_is_full;
    bool hop_is_random;
} source_fields;

#define FIELD(member) CV_FIELD(source_fields, member)
#define NO_AXIS INT64_MIN

const cv_arg cv_source_args[] = {
    {"files", CV_ARG_PATH, .many = true, FIELD(files), .help = "A path, a glob or a list of them."},
    {"key", CV_ARG_TEXT, .many = true, FIELD(key),
     .help = "The array, variable, dataset or column, if the file has several. A list of them becomes the last axis."},
    {"real", CV_ARG_TEXT, .many = true, FIELD(real), .help = "In place of `key`: that of the real parts."},
    {"imag", CV_ARG_TEXT, .many = true, FIELD(imag), .help = "And that of the imaginary parts."},
    {"attribute", CV_ARG_TEXT, FIELD(attribute),
     .help = "An HDF5 attribute, of the file or of `key`. It is one sample, unless sample_axis is given."},
    {"sample_axis", CV_ARG_INT, .limit = CV_MAX_AXES, .words = "none", FIELD(sample_axis),
     .help = "The axis that counts samples; 0 if left out. With `none`, each file is one sample."},
    {"complex_axis", CV_ARG_INT, .limit = CV_MAX_AXES, FIELD(complex_axis),
     .help = "An axis of length 2 that holds real and imaginary parts."},
    {"channel_axis", CV_ARG_INT, .limit = CV_MAX_AXES, FIELD(channel_axis),
     .help = "An axis to move to the front of each sample."},
    {"size", CV_ARG_INT, CV_POSITIVE, .many = true, FIELD(size),
     .help = "Crops or zero-pads the last axes about their centre."},
    {"scale", CV_ARG_REAL, .words = "full", FIELD(scale),
     .help = "A factor for the values. `full` divides whole numbers of n bits by 2^(n-1), and centres unsigned ones."},
    {"dtype", CV_ARG_TEXT, FIELD(dtype), .help = "Of a raw file, as SigMF writes it: cf32_le, ci16_le, ru8."},
    {"shape", CV_ARG_INT, CV_POSITIVE, .many = true, FIELD(shape), .help = "Of one sample of a raw file."},
    {"offset", CV_ARG_INT, CV_NOT_NEGATIVE, .limit = CV_MAX_ELEMENTS, .implied = "0", FIELD(offset),
     .help = "Bytes to skip at the start of a raw file."},
    {"header", CV_ARG_BOOL, FIELD(header),
     .help = "Whether the first row of a CSV file names its columns, where that is unclear."},
    {"skip", CV_ARG_INT, CV_NOT_NEGATIVE, .implied = "0", FIELD(skip),
     .help = "Rows to skip at the top of a CSV file."},
    {"window", CV_ARG_INT, CV_POSITIVE, FIELD(window),
     .help = "Cuts a recording into samples of this length, along sample_axis or else its longest axis."},
    {"tiles", CV_ARG_INT, CV_POSITIVE, .many = true, FIELD(tiles),
     .help = "Cuts a scene (C, H, W), and its label map alike, into whole tiles of this size."},
    {"hop", CV_ARG_INT, CV_POSITIVE, .many = true, .words = "random", FIELD(hop),
     .help = "From one window or tile to the next; its size if left out. `random` also starts the windows at a fresh "
             "offset in each epoch of training."},
    {"patches", CV_ARG_INT, CV_POSITIVE, .many = true, FIELD(patches),
     .help = "Cuts a patch of this size around each pixel of a scene whose label is not 0."},
    {"label_offset", CV_ARG_INT, .limit = 1 << 24, .implied = "0", FIELD(label_offset),
     .help = "Subtracted from labels, for classes counted from 1."},
    {0},
};

bool cv_source_has_option(const char *key)
{
    return cv_args_find(cv_source_args, key) != NULL;
}

static source_fields fields_of(const cv_yaml *source)
{
    assert(source->table == cv_source_args);
    source_fields fields = {
        .sample_axis = NO_AXIS,
        .complex_axis = NO_AXIS,
        .channel_axis = NO_AXIS,
        .sample_axis_is_none = cv_args_is(source, "sample_axis", "none"),
        .header_is_given = cv_args_get(source, "header") != NULL,
        .scale_is_full = cv_args_is(source, "scale", "full"),
        .hop_is_random = cv_args_is(source, "hop", "random"),
    };
    cv_args_fill(source, &fields);
    if (fields.hop_is_random)
        fields.hop = NULL;
    return fields;
}

static bool check_keys(const cv_yaml *source, const source_fields *fields, cv_error *err)
{
    enum { MOST_KEYS = 1 << 16 };
    const cv_yaml *const lists[] = {fields->key, fields->real, fields->imag};
    for (int i = 0; i < CV_COUNT(lists); i++) {
        int length = cv_yaml_length(lists[i]);
        if (lists[i] && (length < 1 || length > MOST_KEYS))
            return cv_yaml_refuse(lists[i], err, "a list of keys has 1 to %d of them", MOST_KEYS);
    }

    if (!fields->real != !fields->imag)
        return cv_yaml_refuse(source, err, "'real' and 'imag' go together; for real numbers alone, give 'key'");
    if (fields->real && fields->key)
        return cv_yaml_refuse(fields->key, err, "'real' and 'imag' take the place of 'key'");
    if (fields->real && cv_yaml_length(fields->real) != cv_yaml_length(fields->imag))
        return cv_yaml_refuse(fields->imag, err, "'real' and 'imag' must have as many keys as each other");

    bool has_several_keys = fields->real || (fields->key && fields->key->kind == CV_LIST);
    if (fields->attribute && has_several_keys)
        return cv_yaml_refuse(source, err, "an attribute is of the file, or of one 'key'");
    return true;
}

static bool check_combination(const cv_yaml *source, const source_fields *fields, cv_error *err)
{
    bool has_window = fields->window > 0;
    bool has_tiles = fields->tiles != NULL;
    bool has_patches = fields->patches != NULL;
    int ways = has_window + has_tiles + has_patches;

    if (ways > 1)
        return cv_yaml_refuse(source, err, "only one of window, tiles and patches can cut a source");
    if (fields->hop && !has_window && !has_tiles)
        return cv_yaml_refuse(fields->hop, err, "'hop' needs a window or tiles");
    if (fields->hop_is_random && !has_window)
        return cv_yaml_refuse(cv_args_get(source, "hop"), err, "`hop: random` needs a window");
    if (has_window && fields->sample_axis_is_none)
        return cv_yaml_refuse(cv_args_get(source, "window"), err,
                              "with a window, sample_axis is the axis of time, and cannot be none");
    if ((has_tiles || has_patches) && fields->sample_axis != NO_AXIS)
        return cv_yaml_refuse(source, err, "tiles and patches cut one scene in each file, so there is no sample_axis");
    if (ways > 0 && fields->size)
        return cv_yaml_refuse(fields->size, err, "windows, tiles and patches have a size already");
    return true;
}

static bool check_list_lengths(const source_fields *fields, cv_error *err)
{
    int axes_of_a_piece = fields->window > 0 ? 1 : 2;
    int axes_of_a_sample = CV_MAX_AXES - 1;
    const struct {
        const char *key;
        const cv_yaml *list;
        int most;
    } limits[] = {
        {"tiles", fields->tiles, axes_of_a_piece},  {"patches", fields->patches, axes_of_a_piece},
        {"hop", fields->hop, axes_of_a_piece},      {"size", fields->size, axes_of_a_sample},
        {"shape", fields->shape, axes_of_a_sample},
    };

    for (int i = 0; i < CV_COUNT(limits); i++) {
        const cv_yaml *list = limits[i].list;
        int length = cv_yaml_length(list);
        if (list && (length < 1 || length > limits[i].most))
            return cv_yaml_refuse(list, err, "'%s' takes 1 to %d numbers here", limits[i].key, limits[i].most);
        if (list && cv_shape_count(cv_shape_of_sizes(list)) == 0)
            return cv_yaml_refuse(list, err, "a list in '%s' holds only numbers", limits[i].key);
    }
    return true;
}

static bool check_scale(const cv_yaml *source, const source_fields *fields, cv_error *err)
{
    const cv_yaml *scale = cv_args_get(source, "scale");
    if (scale && !fields->scale_is_full && !isnormal((float)fields->scale))
        return cv_yaml_refuse(scale, err, "'scale' must be `full`, or a factor other than 0 that float32 can hold");
    return true;
}

cv_yaml *cv_source_resolve(cv_arena *arena, const cv_yaml *written, const char *owner, cv_error *err)
{
    cv_yaml *source = cv_args_resolve(arena, written, cv_source_args, owner, err);
    if (!source)
        return NULL;

    source_fields fields = fields_of(source);
    if (!check_keys(source, &fields, err))
        return NULL;
    if (!check_combination(source, &fields, err))
        return NULL;
    if (!check_scale(source, &fields, err))
        return NULL;
    if (!check_list_lengths(&fields, err))
        return NULL;
    return source;
}

cv_shape cv_shape_of_sizes(const cv_yaml *sizes)
{
    cv_shape shape = {.ndim = (int)cv_min(cv_yaml_length(sizes), CV_MAX_AXES)};
    for (int i = 0; i < shape.ndim; i++)
        shape.dim[i] = cv_yaml_item(sizes, i)->integer;
    return shape;
}

static cv_axis axis_of(int64_t field)
{
    if (field == NO_AXIS)
        return (cv_axis){.is_given = false};
    return (cv_axis){.is_given = true, .index = (int)field};
}

static cv_request request_of(const source_fields *fields)
{
    cv_request request = {
        .attribute = fields->attribute,
        .real = fields->real,
        .imag = fields->imag,
        .dtype = fields->dtype,
        .sample = cv_shape_of_sizes(fields->shape),
        .offset = fields->offset,
        .skip = fields->skip,
    };
    if (fields->key && fields->key->kind == CV_LIST)
        request.columns = fields->key;
    else if (fields->key)
        request.key = fields->key->text;

    if (fields->header_is_given)
        request.header = fields->header ? CV_HAS_HEADER : CV_HAS_NO_HEADER;
    return request;
}

/* One number serves for both height and width. */
static void set_pieces(cv_cut *cut, cv_cut_way way, cv_shape extent, const cv_yaml *given_hop)
{
    cv_shape hop = given_hop ? cv_shape_of_sizes(given_hop) : extent;
    assert(extent.ndim > 0 && hop.ndim > 0);

    cut->way = way;
    cut->extent[0] = extent.dim[0];
    cut->extent[1] = extent.dim[extent.ndim - 1];
    cut->hop[0] = hop.dim[0];
    cut->hop[1] = hop.dim[hop.ndim - 1];
}

cv_source_options cv_source_options_of(const cv_yaml *source)
{
    source_fields fields = fields_of(source);
    bool is_whole = fields.sample_axis_is_none || (fields.attribute && fields.sample_axis == NO_AXIS);
    cv_cut cut = {
        .request = request_of(&fields),
        .way = is_whole ? CV_BY_FILE : CV_BY_ROW,
        .sample_axis = axis_of(fields.sample_axis),
        .complex_axis = axis_of(fields.complex_axis),
        .channel_axis = axis_of(fields.channel_axis),
        .size = cv_shape_of_sizes(fields.size),
        .label_offset = (float)fields.label_offset,
        .scale = (float)fields.scale,
        .is_full_scale = fields.scale_is_full,
        .has_random_offset = fields.hop_is_random,
    };

    if (fields.window > 0)
        set_pieces(&cut, CV_BY_WINDOW, (cv_shape){.ndim = 1, .dim = {fields.window}}, fields.hop);
    else if (fields.tiles)
        set_pieces(&cut, CV_BY_TILE, cv_shape_of_sizes(fields.tiles), fields.hop);
    else if (fields.patches)
        set_pieces(&cut, CV_BY_PATCH, cv_shape_of_sizes(fields.patches), fields.hop);

    return (cv_source_options){.files = fields.files, .cut = cut};
}
