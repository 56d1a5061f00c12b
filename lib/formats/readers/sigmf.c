/* SigMF: bare samples in NAME.sigmf-data, and JSON that describes them in NAME.sigmf-meta. The two are either a pair of
 * files or together in an archive. */
#include "base/os/file.h"
#include "base/search.h"
#include "formats/archive.h"
#include "formats/cache/compression.h"
#include "formats/format.h"
#include "formats/readers/raw.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define META_ENDING ".sigmf-meta"
#define DATA_ENDING ".sigmf-data"

enum { LARGEST_METADATA = 256 << 20, NO_COUNT = -1 };

/* The bytes of the metadata or of the samples: a file, or a stretch of an archive. */
typedef struct {
    cv_path path; /* which the file may borrow */
    cv_input file;
    int64_t offset, size;
} part;

static bool is_archive(const cv_input *input)
{
    return strstr(cv_path_name(input->path), ".sigmf") && (cv_input_is_tar(input) || cv_archive_is_zip(input));
}

/* With a dtype, the samples are taken raw, and need no metadata. */
static bool sigmf_recognises(const cv_input *input)
{
    bool is_data = cv_input_ends_with(input, DATA_ENDING) && !input->request.dtype;
    return is_data || cv_input_ends_with(input, META_ENDING) || is_archive(input);
}

static bool open_only_member(const cv_input *archive, const cv_members *members, const char *ending, part *found,
                             cv_error *err)
{
    const cv_member *member = NULL;
    int matches = 0;
    for (int i = 0; i < members->count; i++) {
        if (cv_ends_with(members->items[i].name, ending)) {
            member = &members->items[i];
            matches++;
        }
    }
    if (matches != 1)
        return cv_input_refuse(archive, err, "the archive has %d %s files, not one; unpack it", matches, ending);

    found->size = member->size;
    if (member->offset < 0)
        return cv_archive_extract(archive, member->name, &found->file, err);

    found->file = cv_input_duplicate(archive);
    found->offset = member->offset;
    return true;
}

static bool open_member(const cv_input *archive, const char *ending, part *found, cv_error *err)
{
    cv_members members = {0};
    bool ok = false;
    if (cv_archive_list(archive, &members, err))
        ok = open_only_member(archive, &members, ending, found, err);

    cv_arena_free(&members.arena);
    return ok;
}

/* `name`, unless it is NULL, is that of a file beside the input, to be taken in place of the one with this ending.
 * Close the part's file even if this fails. */
static bool open_part(const cv_input *input, const char *ending, const char *name, part *found, cv_error *err)
{
    *found = (part){.file.fd = -1};
    if (is_archive(input))
        return open_member(input, ending, found, err);

    if (!name && cv_input_ends_with(input, ending)) {
        found->file = cv_input_duplicate(input);
        found->size = input->size;
        return true;
    }

    if (name)
        found->path = cv_input_sibling(input, strlen(cv_path_name(input->path)), cv_path_name(name));
    else
        cv_path_find(cv_path_stem(input->path).text, (const char *[]){ending, NULL}, &found->path);
    bool is_open = cv_input_open_decompressed(&found->file, found->path.text, &input->request, err);
    found->size = found->file.size;
    return is_open;
}

static json_t *parse_metadata(const cv_input *input, cv_error *err)
{
    part metadata;
    char *text = NULL;
    if (open_part(input, META_ENDING, NULL, &metadata, err))
        text = cv_input_text(&metadata.file, metadata.offset, metadata.size, LARGEST_METADATA, err);
    cv_input_close(&metadata.file);
    if (!text)
        return NULL;

    /* As reals, so that a huge integer in a field that does not matter is no error. */
    json_error_t problem;
    json_t *root = json_loads(text, JSON_DECODE_INT_AS_REAL, &problem);
    free(text);
    if (!root)
        cv_input_refuse(input, err, "line %d of the metadata is not JSON: %s", problem.line, problem.text);
    return root;
}

/* NO_COUNT if the key is there and holds anything else. */
static int64_t count_at(const json_t *object, const char *key, int64_t fallback)
{
    const double too_large = 0x1p60; /* sums of a few counts must not overflow */
    const json_t *value = json_object_get(object, key);
    if (!value)
        return fallback;
    if (!json_is_number(value))
        return NO_COUNT;

    double number = json_number_value(value);
    if (number < 0 || number >= too_large || number != (double)(int64_t)number)
        return NO_COUNT;
    return (int64_t)number;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool parse_layout(const cv_input *input, const json_t *root, cv_raw_layout *layout, cv_error *err)
{
    const json_t *global = json_object_get(root, "global");
    const json_t *captures = json_object_get(root, "captures");

    int64_t channels = count_at(global, "core:num_channels", 1);
    *layout = (cv_raw_layout){
        .dtype = text_at(global, "core:datatype"),
        .sample = {.ndim = channels > 1 ? 1 : 0, .dim = {channels}},
        .offset = count_at(json_array_get(captures, 0), "core:header_bytes", 0),
        .trailing = count_at(global, "core:trailing_bytes", 0),
    };
    if (!layout->dtype || channels < 1 || layout->offset < 0 || layout->trailing < 0)
        return cv_input_refuse(input, err, "the metadata lacks core:datatype, or has a count that is none");

    for (size_t i = 1; i < json_array_size(captures); i++)
        if (count_at(json_array_get(captures, i), "core:header_bytes", 0) != 0)
            return cv_input_refuse(input, err, "headers between its captures cannot be skipped");
    return true;
}

/* The metadata may give the samples' file another name, but not another folder. */
static cv_array *open_samples(const cv_input *input, const json_t *root, cv_error *err)
{
    cv_raw_layout layout;
    if (!parse_layout(input, root, &layout, err))
        return NULL;

    part samples;
    cv_array *array = NULL;
    if (open_part(input, DATA_ENDING, text_at(json_object_get(root, "global"), "core:dataset"), &samples, err)) {
        layout.offset += samples.offset;
        layout.trailing += samples.file.size - samples.offset - samples.size;
        array = cv_raw_open(&samples.file, &layout, err);
    }
    cv_input_close(&samples.file);

    if (array)
        array->path = input->path; /* the part's ends with this call */
    else
        cv_input_add_context(input, err);
    return array;
}

/* The metadata gives the file's first sample this number. */
static int64_t origin_of(const json_t *root)
{
    return count_at(json_object_get(root, "global"), "core:offset", 0);
}

static int compare_starts(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a;
    int64_t second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static bool add_captures(cv_array *array, const json_t *root, cv_error *err)
{
    const json_t *list = json_object_get(root, "captures");
    size_t listed = json_array_size(list);
    int64_t *starts = cv_arena_alloc(&array->arena, 1 + listed, sizeof *starts, err);
    if (!starts)
        return false;

    for (size_t i = 0; i < listed; i++)
        starts[1 + i] = count_at(json_array_get(list, i), "core:sample_start", 0);
    qsort(starts + 1, listed, sizeof *starts, compare_starts);

    /* Some writers count captures from the file's first sample, which shows in one that would lie before it. */
    int64_t origin = origin_of(root);
    if (listed > 0 && starts[1] < origin)
        origin = 0;

    int64_t samples = array->shape.dim[0];
    if (listed > 0 && starts[listed] - origin > samples)
        cv_array_warn(array, "its last capture starts after the end of the samples, so it may be cut short");

    int64_t count = 1;
    for (size_t i = 1; i <= listed; i++) {
        int64_t start = starts[i] - origin;
        if (start > starts[count - 1] && start < samples)
            starts[count++] = start;
    }
    if (count > 1) {
        array->captures = starts;
        array->capture_count = count;
    }
    return true;
}

/* Where the first capture after `sample` starts, or else the recording ends. */
static int64_t end_of_capture(const cv_array *array, int64_t sample)
{
    int64_t next = cv_last_at_most(array->captures, array->capture_count, sample) + 1;
    return next < array->capture_count ? array->captures[next] : array->shape.dim[0];
}

/* One without a label is left out. One without a count runs to the end of its capture. */
static bool add_annotation(cv_array *array, const json_t *item, const json_t *root, cv_error *err)
{
    const char *label = text_at(item, "core:label");
    if (!label)
        label = text_at(item, "core:description");
    if (!label)
        return true;
    int label_number = cv_names_add(&array->texts, label, strlen(label), err);
    if (label_number < 0)
        return false;

    int64_t start = count_at(item, "core:sample_start", NO_COUNT) - origin_of(root);
    int64_t count = count_at(item, "core:sample_count", end_of_capture(array, start) - start);
    array->annotations[array->annotation_count] =
        (cv_annotation){.start = start, .count = count, .label = label_number};
    array->annotation_count++;
    return true;
}

static bool add_annotations(cv_array *array, const json_t *root, cv_error *err)
{
    const json_t *list = json_object_get(root, "annotations");
    array->annotations = cv_arena_alloc(&array->arena, json_array_size(list), sizeof(cv_annotation), err);
    if (!array->annotations)
        return false;

    for (size_t i = 0; i < json_array_size(list); i++)
        if (!add_annotation(array, json_array_get(list, i), root, err))
            return false;
    return true;
}

static bool describe(cv_array *array, const json_t *root, cv_error *err)
{
    double rate = json_number_value(json_object_get(json_object_get(root, "global"), "core:sample_rate"));
    if (rate > 0)
        array->traits.rate = rate;

    if (!add_captures(array, root, err))
        return false;
    return add_annotations(array, root, err);
}

static cv_array *sigmf_open(const cv_input *input, cv_error *err)
{
    json_t *root = parse_metadata(input, err);
    if (!root)
        return NULL;

    cv_array *array = open_samples(input, root, err);
    if (array && !describe(array, root, err)) {
        cv_array_close(array);
        array = NULL;
    }

    json_decref(root);
    return array;
}

static bool sigmf_find_numbers(const char *path, cv_path *numbers)
{
    if (!cv_ends_with(cv_path_inner(path).text, META_ENDING))
        return false;
    return cv_path_find(cv_path_stem(path).text, (const char *[]){DATA_ENDING, NULL}, numbers);
}

const cv_format_def cv_format_sigmf = {
    .name = "SigMF",
    .listed_as = "SigMF",
    .evidence = CV_TOLD_BY_NAME,
    .recognises = sigmf_recognises,
    .open = sigmf_open,
    .find_numbers = sigmf_find_numbers,
};
