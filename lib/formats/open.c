/* Telling a file's format, finding the array that a key names, and deciding what goes through the cache. */
#include "formats/format.h"

static bool starts_with(const cv_input *input, const char *bytes)
{
    return memcmp(input->magic, bytes, strlen(bytes)) == 0;
}

/* A block of the user's own may come first, of 512 bytes times a power of two. */
static bool is_hdf5(const cv_input *input)
{
    char magic[8];
    for (int64_t at = 0; at <= 1 << 16 && at < input->size; at = at ? 2 * at : 512)
        if (cv_fd_read_at(input->fd, magic, sizeof magic, at) && memcmp(magic, "\x89HDF\r\n\x1a\n", sizeof magic) == 0)
            return true;
    return starts_with(input, "MATLAB 7.3");
}

static bool is_mat5(const cv_input *input)
{
    return starts_with(input, "MATLAB 5") || memcmp(input->magic + 124, "\0\1IM", 4) == 0 ||
           memcmp(input->magic + 124, "\1\0MI", 4) == 0;
}

/* Five integers, of which the last two are whether it is complex and the length of the name that follows. */
static bool is_mat4(const cv_input *input)
{
    const unsigned char *m = input->magic;
    int length = m[16] + m[19];
    return m[12] + m[15] <= 1 && !(m[13] | m[14] | m[17] | m[18]) && length >= 2 && length <= 64 &&
           strnlen((const char *)m + 20, 64) == (size_t)length - 1 && m[20] >= 'A';
}

static bool is_wav(const cv_input *input)
{
    return ((starts_with(input, "RIF") || starts_with(input, "RF64")) && memcmp(input->magic + 8, "WAVE", 4) == 0) ||
           starts_with(input, "riff\x2e\x91");
}

static const cv_format_def hdf5 = {"HDF5", "hdf5", is_hdf5}, mat5 = {"MAT", "mat", is_mat5},
                           mat4 = {"MAT", "mat", is_mat4}, wav = {"WAV", "wav", is_wav};

/* Bare numbers can start with anything, so the formats that their names tell come before those with a weak signature.
 */
static const cv_format_def *const formats[] = {
    &cv_format_npy, &cv_format_npz,  &hdf5,          &mat5, &cv_format_parquet, &wav, &cv_format_sigmf, &cv_format_raw,
    &cv_format_cfl, &cv_format_envi, &cv_format_idx, &mat4, &cv_format_csv,
};

static bool is_gzip(const cv_input *input)
{
    return starts_with(input, "\x1f\x8b\x08") && input->magic[3] < 32;
}

/* A header and an offset to skip it say that the file is to be taken raw, whatever it is. */
static const cv_format_def *recognise(const cv_input *input)
{
    if (input->is_folder)
        return cv_format_polsar.recognises(input) ? &cv_format_polsar : NULL;
    if (input->request.dtype && input->request.offset)
        return &cv_format_raw;
    for (int i = 0; i < CV_COUNT(formats); i++)
        if (formats[i]->recognises(input))
            return formats[i];
    return NULL;
}

cv_file_kind cv_file_kind_of(const char *path)
{
    cv_input input;
    cv_error ignored;
    bool is_open = cv_input_open(&input, path, &(cv_request){0}, &ignored);
    bool is_array = is_open && (recognise(&input) || is_gzip(&input));
    cv_input_close(&input);
    /* A header's length, in 8 bytes, and then its JSON. */
    if (cv_ends_with(path, ".safetensors") ||
        (!input.magic[4] && !input.magic[5] && !input.magic[6] && !input.magic[7] && input.magic[8] == '{'))
        return CV_FILE_SAFETENSORS;
    return is_array ? CV_FILE_ARRAY : CV_FILE_OTHER;
}

static bool check_options(const cv_input *input, const cv_format_def *format, cv_error *err)
{
    const cv_request *request = &input->request;
    if (format != &cv_format_raw && (request->dtype || request->sample.ndim || request->offset))
        return cv_input_refuse(input, err,
                               "dtype, shape and offset are for raw files, and this one is %s, which has its own",
                               format->name);
    return !request->header || format == &cv_format_csv ||
           cv_input_refuse(input, err, "header is for CSV files, and this one is %s", format->name);
}

static const cv_format_def *find_format(cv_input *input, cv_error *err)
{
    if (is_gzip(input) && !cv_cache_swap(input, "", cv_gzip_decode, NULL, err))
        return NULL;
    const cv_format_def *format = recognise(input);
    if (format)
        return check_options(input, format, err) ? format : NULL;
    if (input->is_folder)
        cv_refuse(err, "%s is a folder; name its files with a glob such as *.npy", input->path);
    else if (!input->size)
        cv_input_refuse(input, err, "the file is empty");
    else if (input->magic[0] == 0x80 && input->magic[1] <= 5)
        cv_input_refuse(input, err,
                        "a Python pickle is never read, since it can run code; save the arrays with numpy.savez");
    else
        cv_input_refuse(input, err,
                        "not a format that can be read; those are .npy, .npz, IDX, MAT, HDF5, Parquet, SigMF, WAV, "
                        "cfl, ENVI and CSV; for bare numbers, give a dtype such as cf32_le");
    return NULL;
}

static const cv_format_def *load(const cv_input *input, const cv_format_def *format, cv_error *err)
{
    if (!format || !format->module)
        return format;
    const cv_format_def *loaded = cv_module_symbol(format->module, "cv_module_format_v1", err);
    if (!loaded)
        cv_error_prefix(err, "%s is %s", input->path, format->name);
    return loaded;
}

bool cv_array_list(const char *path, const cv_request *request, cv_names *keys, cv_error *err)
{
    cv_input input;
    const cv_format_def *format =
        cv_input_open(&input, path, request, err) ? load(&input, find_format(&input, err), err) : NULL;
    bool ok = format && (!format->list || format->list(&input, keys, err));
    cv_input_close(&input);
    return ok;
}

/* If the key is not among the file's, that replaces the error. */
static void explain_keys(const cv_input *input, const cv_names *keys, cv_error *err)
{
    const char *key = input->request.key;
    cv_spelling spelling = {.word = key ? key : ""};
    for (int i = 0; i < keys->count; i++) {
        if (key && cv_equal(key + (key[0] == '/'), keys->items[i] + (keys->items[i][0] == '/')))
            return;
        cv_spelling_offer(&spelling, keys->items[i]);
    }
    if (!keys->count)
        cv_input_refuse(input, err, "it holds no arrays");
    else if (key)
        cv_input_refuse(input, err, "it has no array or column '%s'; it has: %s", key, spelling.choices);
    else
        cv_input_refuse(input, err, "say which array or column to read, with `key`; it has: %s", spelling.choices);
}

static cv_array *open_by_key(cv_input *input, const cv_format_def *format, cv_error *err)
{
    const char *key = input->request.key;
    if (key && !format->list)
        return cv_no_array(input, err, "it holds one array with no name, so there is no '%s' in it", key);
    if (!format->list || format->opens_without_key)
        return format->open(input, err);
    cv_names keys = {0};
    cv_array *array = key ? format->open(input, err) : NULL;
    if (!array && format->list(input, &keys, err)) {
        input->request.key = !key && keys.count == 1 ? keys.items[0] : key;
        if (input->request.key == key)
            explain_keys(input, &keys, err);
        else
            array = format->open(input, err);
        input->request.key = key;
    }
    cv_names_free(&keys);
    return array;
}

static bool copy_out(const cv_input *input, void *context, cv_sink *sink, cv_error *err)
{
    enum { STEP = 1 << 16 };
    cv_array *array = context;
    int64_t total = cv_shape_count(array->shape);
    size_t element = (array->is_complex ? 2 : 1) * sizeof(float);
    float *part = cv_alloc(STEP, element, err);
    cv_npy_header header = cv_npy_header_of(array->shape, array->is_complex, array->strides[array->shape.ndim - 1] > 1);
    bool ok = part && sink->write(sink, header.bytes, header.size, 0, err);
    for (int64_t at = 0; ok && at < total; at += STEP)
        ok = cv_array_read(array, at, cv_min(STEP, total - at), part, err) &&
             sink->write(sink, part, cv_min(STEP, total - at) * element, (double)at / (double)total, err);
    free(part);
    return cv_array_check(array, err) && ok;
}

static cv_array *through_cache(cv_input *input, const char *variant, cv_array *array, cv_error *err)
{
    bool ok = cv_cache_swap(input, variant, copy_out, array, err);
    cv_array_close(array);
    return ok ? cv_format_npy.open(input, err) : NULL;
}

static cv_array *without_library(const cv_input *input, cv_array *array, cv_error *err)
{
    cv_array *plain = cv_plain_open(input, array->layout, err);
    if (plain)
        plain->format = array->format;
    cv_array_close(array);
    return plain;
}

/* Makes the array suit the access that was asked for. */
static cv_array *settle(cv_input *input, const char *variant, cv_array *array, cv_error *err)
{
    enum { SMALL = 1 << 16, LARGEST_PIECE = 1 << 24 };
    cv_access access = input->request.access;
    int64_t total = cv_shape_count(array->shape);
    bool may_hold = !input->request.spares_memory || array->is_text || !total;

    if (array->is_held)
        return may_hold ? cv_array_detach(array, err) : through_cache(input, variant, array, err);
    if (array->is_direct || access == CV_READ_BRIEFLY)
        return array;
    if (total <= SMALL && may_hold)
        return cv_array_detach(array, err);
    if (array->layout)
        return without_library(input, array, err);
    if (access == CV_READ_WHOLE) {
        array->piece = total;
        return array;
    }

    bool is_quick =
        access == CV_READ_IN_ORDER ? array->piece <= LARGEST_PIECE : access == CV_READ_AT_RANDOM && !array->piece;
    return is_quick ? array : through_cache(input, variant, array, err);
}

/* A library reads through a descriptor of its own, so its array gets a watch here. */
static cv_array *open_source(cv_input *input, const cv_format_def *format, cv_error *err)
{
    const cv_format_def *loaded = load(input, format, err);
    cv_array *array = loaded ? open_by_key(input, loaded, err) : NULL;
    bool is_unchanged = input->is_folder || cv_input_check(input, err);
    if (!array)
        return NULL;

    bool needs_watch = !array->watch.path && !array->part_count && !array->is_held;
    return cv_array_unless_failed(array, is_unchanged && (!needs_watch || cv_watch_start(&array->watch, input, err)));
}

static bool may_be_cached(const cv_format_def *format, const cv_request *request)
{
    bool is_out_of_order = request->access == CV_READ_AT_RANDOM || request->access == CV_READ_SCATTERED;
    return is_out_of_order && (format->module || format == &cv_format_parquet || format == &cv_format_csv);
}

static cv_array *open_format(cv_input *input, const cv_format_def *format, cv_error *err)
{
    static const char *const headers[] = {
        [CV_HEADER_UNKNOWN] = "", [CV_HAS_HEADER] = " with a header", [CV_HAS_NO_HEADER] = " with no header"};
    const cv_request *request = &input->request;
    char *variant = cv_format(err, "numbers%s of %s", headers[request->header], request->key ? request->key : "");
    if (!variant)
        return NULL;

    cv_array *array;
    if (may_be_cached(format, request) && cv_cache_swap(input, variant, NULL, NULL, err)) {
        array = cv_format_npy.open(input, err);
    } else {
        array = open_source(input, format, err);
        if (array)
            array = settle(input, variant, array, err);
    }
    free(variant);
    return array;
}

cv_array *cv_array_open(const char *path, const cv_request *request, cv_error *err)
{
    cv_hash versions = {0};
    cv_request stamped = *request;
    stamped.opened = &versions;

    cv_input input;
    const cv_format_def *format = cv_input_open(&input, path, &stamped, err) ? find_format(&input, err) : NULL;
    cv_array *array = format ? open_format(&input, format, err) : NULL;
    cv_input_close(&input);
    if (!array)
        return NULL;

    if (!array->format)
        array->format = format->name;
    array->version = versions.low;
    return array;
}
