/* safetensors: 8 bytes that give the length of a JSON header, the header, and the tensors' bytes. The header is
 *
 *   {"__metadata__": {KEY: TEXT, ...}, NAME: {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, ...}
 *
 * Files written here open with a checksum at a fixed place. It is a hash of the bytes after it: the rest of the
 * header, and then each tensor in turn. */
#include "formats/safetensors.h"

#include "base/hash.h"
#include "base/os/file.h"
#include "base/os/output.h"
#include "formats/plain/numbers.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define METADATA_KEY "__metadata__"
#define CHECKSUM_PREFIX "{\"" METADATA_KEY "\":{\"checksum\":\""

enum {
    LENGTH_BYTES = 8,
    HEADER_ALIGNMENT = 8,
    LONGEST_HEADER = 100 << 20,
    CHECKSUM_AT = sizeof CHECKSUM_PREFIX - 1, /* within the header */
    CHECKSUM_BYTES = 32,
    CHECKSUM_END = CHECKSUM_AT + CHECKSUM_BYTES,
    WIDEST_TYPE_BITS = 128,
};

static cv_short_text checksum_of(const char *header, size_t length, const cv_safetensors *file)
{
    cv_hash hash = cv_hash_add((cv_hash){0}, header + CHECKSUM_END, length - CHECKSUM_END);
    for (int i = 0; i < file->tensor_count; i++)
        hash = cv_hash_add(hash, file->tensors[i].data, file->tensors[i].bytes);
    return cv_hash_text(hash);
}

/* Type names carry their width in bits: F32, BF16, F8_E4M3. */
static int64_t bits_of(const char *dtype)
{
    if (cv_equal(dtype, "BOOL"))
        return 8;

    const char *digits = dtype + strcspn(dtype, "0123456789");
    return cv_min(strtol(digits, NULL, 10), WIDEST_TYPE_BITS);
}

/* Writing. Jansson's functions that end in _new take over their value, and fail if it is NULL. */

static json_t *describe_shape(cv_shape shape)
{
    json_t *sizes = json_array();
    for (int axis = 0; axis < shape.ndim; axis++) {
        if (json_array_append_new(sizes, json_integer(shape.dim[axis])) != 0) {
            json_decref(sizes);
            return NULL;
        }
    }
    return sizes;
}

/* Zeros hold the checksum's place. */
static json_t *describe_metadata(const cv_safetensors *contents)
{
    json_t *metadata = json_pack("{ss}", "checksum", cv_hash_text((cv_hash){0}).text);
    for (int i = 0; i < contents->metadata_count; i++) {
        const cv_metadata *item = &contents->metadata[i];
        if (json_object_set_new(metadata, item->key, json_string(item->value)) != 0) {
            json_decref(metadata);
            return NULL;
        }
    }
    return metadata;
}

static bool describe_contents(json_t *header, const cv_safetensors *contents)
{
    if (json_object_set_new(header, METADATA_KEY, describe_metadata(contents)) != 0)
        return false;

    json_int_t begin = 0;
    for (int i = 0; i < contents->tensor_count; i++) {
        const cv_stored_tensor *tensor = &contents->tensors[i];
        json_int_t end = begin + (json_int_t)tensor->bytes;
        json_t *shape = describe_shape(tensor->shape);
        json_t *entry = json_pack("{sssos[II]}", "dtype", tensor->dtype, "shape", shape, "data_offsets", begin, end);
        if (json_object_set_new(header, tensor->name, entry) != 0)
            return false;
        begin = end;
    }
    return true;
}

/* Padded with spaces, and with its checksum filled in. For the caller to free. */
static char *make_header(const cv_safetensors *contents, cv_error *err)
{
    char *json = NULL;
    json_t *description = json_object();
    if (describe_contents(description, contents))
        json = json_dumps(description, JSON_COMPACT);
    json_decref(description);
    if (!json)
        return NULL;

    size_t length = cv_round_up(strlen(json), HEADER_ALIGNMENT);
    char *header = cv_format(err, "%-*s", (int)length, json);
    free(json);
    if (!header)
        return NULL;

    memcpy(header + CHECKSUM_AT, checksum_of(header, length, contents).text, CHECKSUM_BYTES);
    return header;
}

bool cv_safetensors_write(const char *path, const cv_safetensors *contents, cv_error *err)
{
    enum { LENGTH_PIECE, HEADER_PIECE, FIRST_TENSOR_PIECE };
    int piece_count = FIRST_TENSOR_PIECE + contents->tensor_count;

    bool ok = false;
    char *header = make_header(contents, err);
    cv_bytes *pieces = cv_alloc(piece_count, sizeof *pieces, err);
    if (!header || !pieces) {
        cv_fail(err, "cannot write %s: out of memory", path);
        goto done;
    }

    uint64_t length = strlen(header);
    pieces[LENGTH_PIECE] = (cv_bytes){&length, LENGTH_BYTES};
    pieces[HEADER_PIECE] = (cv_bytes){header, length};
    for (int i = 0; i < contents->tensor_count; i++)
        pieces[FIRST_TENSOR_PIECE + i] = (cv_bytes){contents->tensors[i].data, contents->tensors[i].bytes};
    ok = cv_file_put(path, pieces, piece_count, err);

done:
    free(pieces);
    free(header);
    return ok;
}

/* Reading. */

/* No header is 4 GB long, so the upper half of its length is zeros. The JSON's brace follows. */
bool cv_safetensors_recognises(const cv_input *input)
{
    return cv_ends_with(input->path, ".safetensors") || memcmp(input->magic + 4, "\0\0\0\0{", 5) == 0;
}

static bool refuse_damaged(const cv_safetensors *file, const char *how, cv_error *err)
{
    return cv_refuse(err, "%s is damaged, or not a safetensors file: %s", file->path, how);
}

static bool parse_shape(const json_t *sizes, cv_shape *shape)
{
    if (!json_is_array(sizes) || json_array_size(sizes) > CV_MAX_AXES)
        return false;

    shape->ndim = (int)json_array_size(sizes);
    for (int axis = 0; axis < shape->ndim; axis++) {
        const json_t *size = json_array_get(sizes, axis);
        if (!json_is_integer(size) || json_integer_value(size) < 0)
            return false;
        shape->dim[axis] = json_integer_value(size);
    }
    return true;
}

/* A tensor as the header describes it. The offsets count from the header's end. */
typedef struct {
    const char *dtype;
    cv_shape shape;
    json_int_t begin, end;
} tensor_entry;

static bool parse_entry(json_t *json, tensor_entry *entry)
{
    json_t *sizes = NULL;
    if (json_unpack(json, "{sssos[II!]}", "dtype", &entry->dtype, "shape", &sizes, "data_offsets", &entry->begin,
                    &entry->end) != 0)
        return false;
    if (!parse_shape(sizes, &entry->shape))
        return false;
    if (entry->begin < 0 || entry->begin > entry->end)
        return false;

    int64_t bits = cv_shape_count(entry->shape) * bits_of(entry->dtype);
    return cv_ceil_div(bits, 8) == entry->end - entry->begin;
}

static bool parse_tensor(cv_safetensors *file, const char *name, json_t *json, size_t data_at, cv_stored_tensor *tensor,
                         cv_error *err)
{
    tensor_entry entry = {0};
    if (!parse_entry(json, &entry))
        return refuse_damaged(file, "a tensor's type, shape and size do not agree", err);
    if ((size_t)entry.end > file->size - data_at)
        return refuse_damaged(file, "it is cut short", err);

    tensor->name = cv_arena_format(&file->arena, err, "%s", name);
    tensor->dtype = cv_arena_format(&file->arena, err, "%s", entry.dtype);
    tensor->shape = entry.shape;
    tensor->data = file->bytes + data_at + entry.begin;
    tensor->bytes = entry.end - entry.begin;
    return tensor->name && tensor->dtype;
}

static bool parse_tensors(cv_safetensors *file, json_t *header, size_t data_at, cv_error *err)
{
    file->tensors = cv_arena_alloc(&file->arena, json_object_size(header), sizeof *file->tensors, err);
    if (!file->tensors)
        return false;

    size_t used = data_at;
    const char *name;
    json_t *entry;
    json_object_foreach (header, name, entry) {
        if (cv_equal(name, METADATA_KEY))
            continue;

        cv_stored_tensor *tensor = &file->tensors[file->tensor_count];
        if (!parse_tensor(file, name, entry, data_at, tensor, err))
            return false;
        file->tensor_count++;
        used += tensor->bytes;
    }

    if (used != file->size)
        return refuse_damaged(file, "its tensors do not fill it", err);
    return true;
}

static bool parse_metadata(cv_safetensors *file, json_t *metadata, cv_error *err)
{
    file->metadata = cv_arena_alloc(&file->arena, json_object_size(metadata), sizeof *file->metadata, err);
    if (!file->metadata)
        return false;

    const char *key;
    json_t *value;
    json_object_foreach (metadata, key, value) {
        if (!json_is_string(value))
            return refuse_damaged(file, "its metadata is not text", err);

        cv_metadata *item = &file->metadata[file->metadata_count];
        item->key = cv_arena_format(&file->arena, err, "%s", key);
        item->value = cv_arena_format(&file->arena, err, "%s", json_string_value(value));
        if (!item->key || !item->value)
            return false;
        file->metadata_count++;
    }
    return true;
}

static bool parse_header(cv_safetensors *file, json_t *header, size_t data_at, cv_error *err)
{
    if (!json_is_object(header))
        return refuse_damaged(file, "its header is not JSON", err);
    if (!parse_metadata(file, json_object_get(header, METADATA_KEY), err))
        return false;
    return parse_tensors(file, header, data_at, err);
}

static bool has_right_checksum(const cv_safetensors *file, const char *header, size_t length)
{
    if (length <= CHECKSUM_END || memcmp(header, CHECKSUM_PREFIX, CHECKSUM_AT) != 0)
        return false;
    return memcmp(header + CHECKSUM_AT, checksum_of(header, length, file).text, CHECKSUM_BYTES) == 0;
}

static bool parse_file(cv_safetensors *file, cv_error *err)
{
    if (file->size == 0)
        return refuse_damaged(file, "it is empty", err);
    if (file->size < LENGTH_BYTES)
        return refuse_damaged(file, "it is cut short", err);

    uint64_t length = 0;
    memcpy(&length, file->bytes, LENGTH_BYTES);
    if (length > LONGEST_HEADER || length > file->size - LENGTH_BYTES)
        return refuse_damaged(file, "its header is longer than the file", err);

    const char *text = file->bytes + LENGTH_BYTES;
    json_t *header = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL);
    bool is_parsed = parse_header(file, header, LENGTH_BYTES + length, err);
    json_decref(header);
    if (!is_parsed)
        return false;

    /* Another program's "checksum" means something else, so ours is known by the key beside it. */
    bool is_ours = cv_safetensors_metadata(file, "cvtrain_format") != NULL;
    if (is_ours && !has_right_checksum(file, text, length))
        return cv_refuse(err, "%s is damaged: its checksum does not match its contents", file->path);
    return true;
}

cv_safetensors *cv_safetensors_parse(const char *path, char *bytes, size_t size, cv_error *err)
{
    cv_safetensors *file = cv_alloc(1, sizeof *file, err);
    if (!file) {
        free(bytes);
        return NULL;
    }
    file->bytes = bytes;
    file->size = size;

    file->path = cv_arena_format(&file->arena, err, "%s", path);
    if (!file->path)
        goto failed;
    if (!parse_file(file, err))
        goto failed;
    return file;

failed:
    cv_safetensors_free(file);
    return NULL;
}

cv_safetensors *cv_safetensors_read(const char *path, cv_error *err)
{
    size_t size = 0;
    char *bytes = cv_file_read(path, CV_MAX_ELEMENTS, &size, err);
    if (!bytes)
        return NULL;
    return cv_safetensors_parse(path, bytes, size, err);
}

void cv_safetensors_free(cv_safetensors *file)
{
    if (!file)
        return;

    cv_arena_free(&file->arena);
    free(file->bytes);
    free(file);
}

const cv_stored_tensor *cv_safetensors_find(const cv_safetensors *file, const char *name)
{
    for (int i = 0; i < file->tensor_count; i++)
        if (cv_equal(file->tensors[i].name, name))
            return &file->tensors[i];
    return NULL;
}

const char *cv_safetensors_metadata(const cv_safetensors *file, const char *key)
{
    for (int i = 0; i < file->metadata_count; i++)
        if (cv_equal(file->metadata[i].key, key))
            return file->metadata[i].value;
    return NULL;
}

bool cv_stored_is_real(const cv_stored_tensor *tensor)
{
    if (cv_equal(tensor->dtype, "BF16"))
        return true;

    int64_t bits = bits_of(tensor->dtype);
    return tensor->dtype[0] == 'F' && bits >= 16 && bits <= 64;
}

float cv_stored_number(const cv_stored_tensor *tensor, int64_t index)
{
    bool is_complex = tensor->dtype[0] == 'C';
    size_t size = is_complex ? sizeof(float) : (size_t)bits_of(tensor->dtype) / 8;

    union {
        uint16_t half;
        float float32;
        double float64;
    } value = {0};
    memcpy(&value, (const char *)tensor->data + index * size, size);

    if (size == sizeof(double))
        return (float)value.float64;
    if (size == sizeof(float))
        return value.float32;
    if (tensor->dtype[0] == 'B')
        return cv_bfloat16_to_float(value.half);
    return cv_float16_to_float(value.half);
}
