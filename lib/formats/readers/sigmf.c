/* SigMF: bare samples in NAME.sigmf-data, and JSON that describes them in NAME.sigmf-meta. The two are either a pair of
 * files or together in a tar archive. */
#include "base/os/file.h"
#include "formats/format.h"
#include "formats/readers/raw.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define META_ENDING ".sigmf-meta"
#define DATA_ENDING ".sigmf-data"

enum { ENDING_LENGTH = sizeof META_ENDING - 1, LARGEST_METADATA = 256 << 20, NO_COUNT = -1 };

/* In a tar archive, each member has a block of header, and then its bytes, padded to whole blocks. */
enum { TAR_BLOCK = 512, TAR_NAME_BYTES = 100, TAR_SIZE_AT = 124, TAR_TYPE_AT = 156, TAR_SIGNATURE_AT = 257 };

typedef struct {
    int64_t offset, size;
} extent;

static bool is_archive(const cv_input *input)
{
    return cv_input_has_at(input, TAR_SIGNATURE_AT, "ustar") && strstr(cv_path_name(input->path), ".sigmf");
}

/* With a dtype, the samples are taken raw, and need no metadata. */
static bool sigmf_recognises(const cv_input *input)
{
    bool is_data = cv_ends_with(input->path, DATA_ENDING) && !input->request.dtype;
    return is_data || cv_ends_with(input->path, META_ENDING) || is_archive(input);
}

/* A block of zeros ends the archive. */
static bool read_member_header(const cv_input *archive, int64_t offset, char *header)
{
    if (!cv_fd_read_at(archive->fd, header, TAR_BLOCK, offset))
        return false;
    return header[0] != '\0';
}

static bool find_member(const cv_input *archive, const char *ending, extent *found, cv_error *err)
{
    char header[TAR_BLOCK + 1] = "";
    int matches = 0;
    int64_t at = 0;
    while (read_member_header(archive, at, header)) {
        extent member = {.offset = at + TAR_BLOCK, .size = strtoll(header + TAR_SIZE_AT, NULL, 8)};
        if (member.size < 0 || member.size > archive->size - member.offset)
            return cv_input_refuse(archive, err, "the archive is cut short");

        header[TAR_NAME_BYTES] = '\0';
        bool is_regular_file = header[TAR_TYPE_AT] == '0' || header[TAR_TYPE_AT] == '\0';
        if (is_regular_file && cv_ends_with(header, ending)) {
            *found = member;
            matches++;
        }
        at = member.offset + cv_round_up(member.size, TAR_BLOCK);
    }

    if (matches != 1)
        return cv_input_refuse(archive, err, "the archive has %d %s files, not one; unpack it with tar", matches,
                               ending);
    return true;
}

static char *read_archived_metadata(const cv_input *archive, cv_error *err)
{
    extent member = {0};
    if (!find_member(archive, META_ENDING, &member, err))
        return NULL;
    return cv_input_text(archive, member.offset, member.size, LARGEST_METADATA, err);
}

static char *read_metadata_file(const cv_input *input, cv_error *err)
{
    cv_path path = cv_input_sibling(input, ENDING_LENGTH, META_ENDING);
    cv_input file;
    char *text = NULL;
    if (cv_input_open(&file, path.text, &input->request, err))
        text = cv_input_text(&file, 0, file.size, LARGEST_METADATA, err);

    cv_input_close(&file);
    return text;
}

static json_t *parse_metadata(const cv_input *input, cv_error *err)
{
    char *text;
    if (is_archive(input))
        text = read_archived_metadata(input, err);
    else
        text = read_metadata_file(input, err);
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

static cv_array *open_archived_samples(const cv_input *archive, cv_raw_layout layout, cv_error *err)
{
    extent member = {0};
    if (!find_member(archive, DATA_ENDING, &member, err))
        return NULL;

    layout.offset += member.offset;
    layout.trailing += archive->size - member.offset - member.size;
    return cv_raw_open(archive, &layout, err);
}

/* The metadata may give the samples' file another name, but not another folder. */
static cv_path samples_path(const cv_input *input, const json_t *root)
{
    const char *dataset = text_at(json_object_get(root, "global"), "core:dataset");
    if (dataset)
        return cv_input_sibling(input, strlen(cv_path_name(input->path)), cv_path_name(dataset));
    return cv_input_sibling(input, ENDING_LENGTH, DATA_ENDING);
}

static cv_array *open_samples(const cv_input *input, const json_t *root, cv_error *err)
{
    cv_raw_layout layout;
    if (!parse_layout(input, root, &layout, err))
        return NULL;
    if (is_archive(input))
        return open_archived_samples(input, layout, err);

    cv_path path = samples_path(input, root);
    cv_input file;
    cv_array *array = NULL;
    if (cv_input_open(&file, path.text, &input->request, err))
        array = cv_raw_open(&file, &layout, err);
    cv_input_close(&file);

    if (array)
        array->path = input->path; /* `path` ends with this call */
    else
        cv_error_prefix(err, "%s", cv_path_name(input->path));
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
    int64_t low = 0;
    int64_t high = array->capture_count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (array->captures[middle] > sample)
            high = middle;
        else
            low = middle + 1;
    }
    return low < array->capture_count ? array->captures[low] : array->shape.dim[0];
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
