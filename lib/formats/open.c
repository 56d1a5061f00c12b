/* From a path and a key to an array: decompresses, finds the format, loads its module and asks it for the array. */
#include "formats/open.h"

#include "base/os/module.h"
#include "formats/access.h"
#include "formats/cache/compression.h"
#include "formats/cache/copy.h"
#include "formats/registry.h"
#include "formats/safetensors.h"

cv_file_kind cv_file_kind_of(const char *path)
{
    cv_input input;
    cv_error ignored;
    bool is_array = false;
    if (cv_input_open(&input, path, &(cv_request){0}, &ignored))
        is_array = cv_format_recognise(&input) || cv_compression_recognises(&input);
    bool is_safetensors = cv_safetensors_recognises(&input);
    cv_input_close(&input);

    if (is_safetensors)
        return CV_FILE_SAFETENSORS;
    return is_array ? CV_FILE_ARRAY : CV_FILE_OTHER;
}

cv_path cv_file_pair_name(const char *path)
{
    cv_path numbers;
    if (cv_format_find_numbers(path, &numbers))
        return numbers;
    return cv_path_of(path);
}

bool cv_folder_is_array(const char *path)
{
    cv_input input;
    cv_error ignored;
    bool is_array = false;
    if (cv_input_open(&input, path, &(cv_request){0}, &ignored))
        is_array = input.is_folder && cv_format_recognise(&input);

    cv_input_close(&input);
    return is_array;
}

/* A pickle opens with the code PROTO and the number of its protocol. */
static bool is_pickle(const cv_input *input)
{
    enum { PROTO = 0x80, LATEST_PROTOCOL = 5 };
    return input->magic[0] == PROTO && input->magic[1] <= LATEST_PROTOCOL;
}

static bool refuse_unknown_format(const cv_input *input, cv_error *err)
{
    if (input->is_folder)
        return cv_refuse(err, "%s is a folder; name its files with a glob such as *.npy", input->path);
    if (input->size == 0)
        return cv_input_refuse(input, err, "the file is empty");
    if (cv_input_is_tar(input))
        return cv_input_refuse(input, err, "it is a tar archive; unpack it, and name its files with a glob");
    if (is_pickle(input))
        return cv_input_refuse(
            input, err, "a Python pickle is never read, since it can run code; save the arrays with numpy.savez");

    cv_input_refuse(input, err, "not a format that can be read; those are ");
    cv_format_append_list(err);
    cv_error_append(err, "; for bare numbers, give a dtype such as cf32_le");
    return false;
}

static bool check_options(const cv_input *input, const cv_format_def *format, cv_error *err)
{
    const cv_request *request = &input->request;
    bool has_raw_options = request->dtype || request->sample.ndim > 0 || request->offset;
    if (has_raw_options && !format->takes_raw_options)
        return cv_input_refuse(input, err,
                               "dtype, shape and offset are for raw files, and this one is %s, which has its own",
                               format->name);

    if (request->header != CV_HEADER_UNKNOWN && !format->takes_header_option)
        return cv_input_refuse(input, err, "header is for CSV files, and this one is %s", format->name);
    if (request->skip && !format->takes_header_option)
        return cv_input_refuse(input, err, "skip is for CSV files, and this one is %s", format->name);
    if (request->attribute && !format->has_attributes)
        return cv_input_refuse(input, err, "attribute is for HDF5 files, and this one is %s", format->name);
    return true;
}

/* Opens the input and gives its format. Close the input even if this fails. */
static const cv_format_def *open_input(cv_input *input, const char *path, const cv_request *request, cv_error *err)
{
    if (!cv_input_open_decompressed(input, path, request, err))
        return NULL;

    const cv_format_def *format = cv_format_recognise(input);
    if (!format) {
        refuse_unknown_format(input, err);
        return NULL;
    }
    if (!check_options(input, format, err))
        return NULL;
    return format;
}

/* The definition that has the format's `list` and `open`. */
static const cv_format_def *load_reader(const cv_input *input, const cv_format_def *format, cv_error *err)
{
    if (!format->module)
        return format;

    const cv_format_def *reader = cv_module_symbol(format->module, CV_MODULE_FORMAT_SYMBOL, err);
    if (!reader)
        cv_error_prefix(err, "%s is %s", input->path, format->name);
    return reader;
}

static bool list_keys(const cv_input *input, const cv_format_def *format, cv_names *keys, cv_error *err)
{
    const cv_format_def *reader = load_reader(input, format, err);
    if (!reader)
        return false;
    if (!reader->list)
        return true;
    return reader->list(input, keys, err);
}

bool cv_array_list(const char *path, const cv_request *request, cv_names *keys, cv_error *err)
{
    cv_input input;
    bool ok = false;
    const cv_format_def *format = open_input(&input, path, request, err);
    if (format)
        ok = list_keys(&input, format, keys, err);

    cv_input_close(&input);
    return ok;
}

const cv_format_def *cv_array_format(const char *path, const cv_request *request, cv_error *err)
{
    cv_input input;
    const cv_format_def *format = open_input(&input, path, request, err);
    cv_input_close(&input);
    return format;
}

static const char *without_leading_slash(const char *key)
{
    return key[0] == '/' ? key + 1 : key;
}

/* In HDF5, x and /x are the same. */
static bool has_key(const cv_names *keys, const char *key)
{
    for (int i = 0; i < keys->count; i++)
        if (cv_equal(without_leading_slash(key), without_leading_slash(keys->items[i])))
            return true;
    return false;
}

/* Listing a file can be slow, so it is done only to explain a failure. */
static cv_array *open_named_array(const cv_input *input, const cv_format_def *reader, cv_error *err)
{
    cv_array *array = reader->open(input, err);
    if (array || reader->refuses_wrong_keys)
        return array;

    cv_names keys = {0};
    bool is_listed = reader->list(input, &keys, err);
    if (is_listed && !has_key(&keys, input->request.key))
        cv_input_refuse_key(input, &keys, err);
    cv_names_free(&keys);
    return NULL;
}

/* A file with one array needs no key. */
static cv_array *open_only_array(const cv_input *input, const cv_format_def *reader, cv_error *err)
{
    cv_names keys = {0};
    cv_array *array = NULL;
    if (!reader->list(input, &keys, err))
        goto done;
    if (keys.count != 1) {
        cv_input_refuse_key(input, &keys, err);
        goto done;
    }

    cv_input keyed = *input;
    keyed.request.key = keys.items[0];
    array = reader->open(&keyed, err);

done:
    cv_names_free(&keys);
    return array;
}

static cv_array *open_by_key(const cv_input *input, const cv_format_def *format, cv_error *err)
{
    const cv_format_def *reader = load_reader(input, format, err);
    if (!reader)
        return NULL;

    const char *key = input->request.key;
    if (key && !reader->list)
        return cv_no_array(input, err, "it holds one array with no name, so there is no '%s' in it", key);
    if (!reader->list || reader->opens_without_key || input->request.attribute)
        return reader->open(input, err);
    if (key)
        return open_named_array(input, reader, err);
    return open_only_array(input, reader, err);
}

/* A library reads through a descriptor of its own, so its array has no watch yet. */
static bool ensure_watch(cv_array *array, const cv_input *input, cv_error *err)
{
    bool is_safe = array->watch.path || array->part_count > 0 || array->is_held;
    if (is_safe)
        return true;
    return cv_input_watch(input, &array->watch, err);
}

static cv_array *open_original(const cv_input *input, const cv_format_def *format, cv_error *err)
{
    cv_array *array = open_by_key(input, format, err);

    /* This is asked after a failure too, since a change explains it better. */
    if (!input->is_folder && !cv_input_check(input, err))
        goto failed;
    if (!array)
        return NULL;
    if (!ensure_watch(array, input, err))
        goto failed;
    return array;

failed:
    cv_array_close(array);
    return NULL;
}

static cv_array *open_array(cv_input *input, const cv_format_def *format, cv_error *err)
{
    if (format->is_never_streamed && input->request.access == CV_READ_IN_ORDER)
        input->request.access = CV_READ_AT_RANDOM;
    if (format->is_slow_to_open && cv_access_find_copy(input))
        return cv_copy_open(input, err);

    cv_array *array = open_original(input, format, err);
    if (!array)
        return NULL;

    /* The copy of an array with sources has them in its name, so it is found only after they have been checked. */
    if (array->source_count > 0) {
        input->sources = cv_array_stamp_sources(array);
        *input->request.opened = cv_hash_add(*input->request.opened, &input->sources.version, sizeof(uint64_t));
    }
    return cv_access_adapt(array, input, err);
}

cv_array *cv_array_open_stored(const char *path, const cv_request *request, cv_error *err)
{
    cv_hash versions = {0};
    cv_request recording = *request;
    recording.opened = &versions;

    cv_input input;
    cv_array *array = NULL;
    const cv_format_def *format = open_input(&input, path, &recording, err);
    if (format)
        array = open_array(&input, format, err);
    cv_input_close(&input);
    if (!array)
        return NULL;

    if (!array->format)
        array->format = format->name;
    array->version = versions.low;
    return array;
}
