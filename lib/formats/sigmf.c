/* SigMF: JSON that describes a file of bare samples, as a pair of files or together in a tar archive. */
#include "formats/format.h"

#include <jansson.h>

enum { SUFFIX = 11, LARGEST_METADATA = 256 << 20, TAR_BLOCK = 512 };

static bool is_archive(const cv_input *input)
{
    return memcmp(input->magic + 257, "ustar", 5) == 0 && strstr(cv_path_name(input->path), ".sigmf");
}

static bool sigmf_recognises(const cv_input *input)
{
    return is_archive(input) || cv_ends_with(input->path, ".sigmf-meta") ||
           (cv_ends_with(input->path, ".sigmf-data") && !input->request.dtype);
}

typedef struct {
    int64_t offset, size;
} extent;

static bool find_member(const cv_input *input, const char *suffix, extent *found, cv_error *err)
{
    int matches = 0;
    char header[TAR_BLOCK + 1] = "";
    for (int64_t at = 0, size; cv_fd_read_at(input->fd, header, TAR_BLOCK, at) && header[0];
         at += TAR_BLOCK + cv_round_up(size, TAR_BLOCK)) {
        size = strtoll(header + 124, NULL, 8);
        if (size < 0 || size > input->size - at - TAR_BLOCK)
            return cv_input_refuse(input, err, "the archive is cut short");
        header[100] = '\0';
        if ((header[156] != '0' && header[156]) || !cv_ends_with(header, suffix))
            continue;
        *found = (extent){at + TAR_BLOCK, size};
        matches++;
    }
    return matches == 1 ||
           cv_input_refuse(input, err, "the archive has %d %s files, not one; unpack it with tar", matches, suffix);
}

static json_t *read_metadata(const cv_input *input, cv_error *err)
{
    cv_path path = cv_input_sibling(input, is_archive(input) ? 0 : SUFFIX, ".sigmf-meta");
    cv_input meta = {.fd = -1};
    extent where = {0};
    char *text = NULL;
    if (!is_archive(input) && cv_input_open(&meta, path.text, &input->request, err))
        text = cv_input_text(&meta, 0, meta.size, LARGEST_METADATA, err);
    else if (is_archive(input) && find_member(input, ".sigmf-meta", &where, err))
        text = cv_input_text(input, where.offset, where.size, LARGEST_METADATA, err);
    json_error_t problem;
    json_t *root = text ? json_loads(text, JSON_DECODE_INT_AS_REAL, &problem) : NULL;
    if (text && !root)
        cv_input_refuse(input, err, "line %d of the metadata is not JSON: %s", problem.line, problem.text);
    free(text);
    cv_input_close(&meta);
    return root;
}

/* -1 if it is there and is no count. */
static int64_t count_at(const json_t *object, const char *key, int64_t fallback)
{
    const json_t *value = json_object_get(object, key);
    double number = json_is_number(value) ? json_number_value(value) : -1;
    return !value                                                                ? fallback
           : number >= 0 && number < 0x1p60 && number == (double)(int64_t)number ? (int64_t)number
                                                                                 : -1;
}

static cv_array *open_samples(const cv_input *input, const json_t *root, cv_error *err)
{
    const json_t *global = json_object_get(root, "global"), *captures = json_object_get(root, "captures");
    const char *dtype = json_string_value(json_object_get(global, "core:datatype")),
               *dataset = json_string_value(json_object_get(global, "core:dataset"));
    int64_t channels = count_at(global, "core:num_channels", 1);
    cv_plain_layout layout = {.offset = count_at(json_array_get(captures, 0), "core:header_bytes", 0),
                              .trailing = count_at(global, "core:trailing_bytes", 0)};
    if (!dtype || channels < 1 || layout.offset < 0 || layout.trailing < 0)
        return cv_no_array(input, err, "the metadata lacks core:datatype, or has a count that is none");
    for (size_t i = 1; i < json_array_size(captures); i++)
        if (count_at(json_array_get(captures, i), "core:header_bytes", 0))
            return cv_no_array(input, err, "headers between its captures cannot be skipped");
    cv_shape sample = {channels > 1, {channels}};
    extent where = {0};
    if (is_archive(input)) {
        if (!find_member(input, ".sigmf-data", &where, err))
            return NULL;
        layout.offset += where.offset;
        layout.trailing += input->size - where.offset - where.size;
        return cv_raw_open(input, dtype, sample, layout, err);
    }
    cv_path path = dataset ? cv_input_sibling(input, strlen(cv_path_name(input->path)), cv_path_name(dataset))
                           : cv_input_sibling(input, SUFFIX, ".sigmf-data");
    cv_input data;
    cv_array *array =
        cv_input_open(&data, path.text, &input->request, err) ? cv_raw_open(&data, dtype, sample, layout, err) : NULL;
    cv_input_close(&data);
    if (array)
        array->path = input->path;
    else
        cv_error_prefix(err, "%s", cv_path_name(input->path));
    return array;
}

/* Those with a label. One without a count runs to the end of its capture. */
static bool add_annotations(cv_array *array, const json_t *root, cv_error *err)
{
    const json_t *list = json_object_get(root, "annotations"), *captures = json_object_get(root, "captures");
    int64_t origin = count_at(json_object_get(root, "global"), "core:offset", 0);
    array->annotations = cv_arena_alloc(&array->arena, json_array_size(list), sizeof(cv_annotation), err);
    for (size_t i = 0; array->annotations && i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *label = json_string_value(json_object_get(item, "core:label"));
        if (!label)
            label = json_string_value(json_object_get(item, "core:description"));
        if (!label)
            continue;
        int64_t start = count_at(item, "core:sample_start", -1), end = origin + array->shape.dim[0];
        for (size_t k = json_object_get(item, "core:sample_count") ? 0 : json_array_size(captures); k-- > 0;) {
            int64_t next = count_at(json_array_get(captures, k), "core:sample_start", 0);
            if (next > start)
                end = next;
        }
        cv_annotation *added = &array->annotations[array->annotation_count++];
        *added = (cv_annotation){start - origin, count_at(item, "core:sample_count", end - start),
                                 cv_names_add(&array->texts, label, strlen(label), err)};
        if (added->label < 0)
            return false;
    }
    return array->annotations != NULL;
}

static cv_array *sigmf_open(const cv_input *input, cv_error *err)
{
    json_t *root = read_metadata(input, err);
    cv_array *array = root ? open_samples(input, root, err) : NULL;
    array = cv_array_unless_failed(array, array && add_annotations(array, root, err));
    json_decref(root);
    return array;
}

const cv_format_def cv_format_sigmf = {"SigMF", .recognises = sigmf_recognises, .open = sigmf_open};
