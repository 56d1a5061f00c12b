/* safetensors: 8 bytes that give the length of a JSON header, the header, and the tensors' bytes.
 *
 * Files written here open with a checksum at a fixed place. It is a hash of the bytes after it: the rest of the
 * header, and then each tensor in turn. */
#include "formats/format.h"

#include <jansson.h>

#define CHECKSUM_PREFIX "{\"__metadata__\":{\"checksum\":\""
enum { LENGTH_BYTES = 8, CHECKSUM_AT = sizeof CHECKSUM_PREFIX - 1, CHECKSUM_BYTES = 32, LONGEST_HEADER = 100 << 20 };

static cv_short_text checksum_of(const char *header, size_t length, const cv_safetensors *file)
{
    cv_hash hash =
        cv_hash_add((cv_hash){0}, header + CHECKSUM_AT + CHECKSUM_BYTES, length - CHECKSUM_AT - CHECKSUM_BYTES);
    for (int i = 0; i < file->tensor_count; i++)
        hash = cv_hash_add(hash, file->tensors[i].data, file->tensors[i].bytes);
    return cv_hash_text(hash);
}

static json_t *describe(const cv_safetensors *contents)
{
    json_t *metadata = json_pack("{ss}", "checksum", cv_hash_text((cv_hash){0}).text);
    json_t *header = json_pack("{so}", "__metadata__", metadata);
    int failed = !header;
    for (int i = 0; !failed && i < contents->metadata_count; i++)
        failed = json_object_set_new(metadata, contents->metadata[i].key, json_string(contents->metadata[i].value));
    json_int_t offset = 0;
    for (int i = 0; !failed && i < contents->tensor_count; i++) {
        const cv_stored_tensor *tensor = &contents->tensors[i];
        json_t *shape = json_array();
        for (int axis = 0; axis < tensor->shape.ndim; axis++)
            failed |= json_array_append_new(shape, json_integer(tensor->shape.dim[axis]));
        json_int_t end = offset + (json_int_t)tensor->bytes;
        failed |= json_object_set_new(
            header, tensor->name,
            json_pack("{sssos[II]}", "dtype", tensor->dtype, "shape", shape, "data_offsets", offset, end));
        offset = end;
    }
    if (failed)
        json_decref(header);
    return failed ? NULL : header;
}

bool cv_safetensors_write(const char *path, const cv_safetensors *contents, cv_error *err)
{
    json_t *description = describe(contents);
    char *json = description ? json_dumps(description, JSON_COMPACT) : NULL;
    uint64_t length = json ? cv_round_up(strlen(json), 8) : 0;
    char *header = json ? cv_format(err, "%-*s", (int)length, json) : NULL;
    cv_bytes *pieces = header ? cv_alloc(contents->tensor_count + 2, sizeof *pieces, err) : NULL;
    bool ok = pieces || cv_fail(err, "cannot write %s: out of memory", path);
    if (ok) {
        memcpy(header + CHECKSUM_AT, checksum_of(header, length, contents).text, CHECKSUM_BYTES);
        pieces[0] = (cv_bytes){&length, LENGTH_BYTES};
        pieces[1] = (cv_bytes){header, length};
        for (int i = 0; i < contents->tensor_count; i++)
            pieces[2 + i] = (cv_bytes){contents->tensors[i].data, contents->tensors[i].bytes};
        ok = cv_file_replace(path, pieces, contents->tensor_count + 2, err);
    }
    free(pieces);
    free(header);
    free(json);
    json_decref(description);
    return ok;
}

static bool damaged(const cv_safetensors *file, const char *how, cv_error *err)
{
    return cv_refuse(err, "%s is damaged, or not a safetensors file: %s", file->path, how);
}

/* Type names carry their width in bits: F32, BF16, F8_E4M3. */
static int64_t bits_of(const char *dtype)
{
    return cv_equal(dtype, "BOOL") ? 8 : cv_min(strtol(dtype + strcspn(dtype, "0123456789"), NULL, 10), 128);
}

static bool parse_tensor(cv_safetensors *file, const char *name, json_t *entry, size_t data_at, cv_error *err)
{
    cv_stored_tensor *tensor = &file->tensors[file->tensor_count++];
    json_t *shape = NULL;
    json_int_t begin = 0, end = 0;
    const char *dtype = NULL;
    bool ok = json_unpack(entry, "{sssos[II!]}", "dtype", &dtype, "shape", &shape, "data_offsets", &begin, &end) == 0 &&
              json_is_array(shape) && json_array_size(shape) <= CV_MAX_AXES && begin >= 0 && begin <= end;
    for (size_t axis = 0; ok && axis < json_array_size(shape); axis++) {
        const json_t *size = json_array_get(shape, axis);
        ok = json_is_integer(size) && json_integer_value(size) >= 0;
        tensor->shape.dim[tensor->shape.ndim++] = json_integer_value(size);
    }
    if (!ok || cv_ceil_div(cv_shape_count(tensor->shape) * bits_of(dtype), 8) != end - begin)
        return damaged(file, "a tensor's type, shape and size do not agree", err);
    if ((size_t)end > file->size - data_at)
        return damaged(file, "it is cut short", err);
    tensor->data = file->bytes + data_at + begin;
    tensor->bytes = end - begin;
    tensor->name = cv_arena_format(&file->arena, err, "%s", name);
    tensor->dtype = cv_arena_format(&file->arena, err, "%s", dtype);
    return tensor->name && tensor->dtype;
}

static bool parse_entries(cv_safetensors *file, json_t *header, size_t data_at, cv_error *err)
{
    json_t *metadata = json_object_get(header, "__metadata__"), *value;
    const char *key;
    file->tensors = cv_arena_alloc(&file->arena, json_object_size(header), sizeof *file->tensors, err);
    file->metadata = cv_arena_alloc(&file->arena, json_object_size(metadata), sizeof *file->metadata, err);
    if (!file->tensors || !file->metadata)
        return false;
    json_object_foreach (metadata, key, value) {
        if (!json_is_string(value))
            return damaged(file, "its metadata is not text", err);
        cv_metadata item = {cv_arena_format(&file->arena, err, "%s", key),
                            cv_arena_format(&file->arena, err, "%s", json_string_value(value))};
        if (!item.key || !item.value)
            return false;
        file->metadata[file->metadata_count++] = item;
    }
    size_t used = data_at;
    json_object_foreach (header, key, value) {
        if (value == metadata)
            continue;
        if (!parse_tensor(file, key, value, data_at, err))
            return false;
        used += file->tensors[file->tensor_count - 1].bytes;
    }
    return used == file->size || damaged(file, "its tensors do not fill it", err);
}

static bool parse(cv_safetensors *file, cv_error *err)
{
    uint64_t length = 0;
    if (file->size < LENGTH_BYTES)
        return damaged(file, file->size ? "it is cut short" : "it is empty", err);
    memcpy(&length, file->bytes, LENGTH_BYTES);
    if (length > LONGEST_HEADER || length > file->size - LENGTH_BYTES)
        return damaged(file, "its header is longer than the file", err);
    const char *text = file->bytes + LENGTH_BYTES;
    json_t *header = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL);
    bool ok = json_is_object(header) ? parse_entries(file, header, LENGTH_BYTES + length, err)
                                     : damaged(file, "its header is not JSON", err);
    json_decref(header);
    /* Another program's "checksum" means something else, so ours is known by the key beside it. */
    if (!ok || !cv_safetensors_metadata(file, "cvtrain_format"))
        return ok;
    bool is_intact = length > CHECKSUM_AT + CHECKSUM_BYTES && memcmp(text, CHECKSUM_PREFIX, CHECKSUM_AT) == 0 &&
                     memcmp(text + CHECKSUM_AT, checksum_of(text, length, file).text, CHECKSUM_BYTES) == 0;
    return is_intact || cv_refuse(err, "%s is damaged: its checksum does not match its contents", file->path);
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
    if (file->path && parse(file, err))
        return file;
    cv_safetensors_free(file);
    return NULL;
}

cv_safetensors *cv_safetensors_read(const char *path, cv_error *err)
{
    size_t size = 0;
    char *bytes = cv_file_read(path, CV_MAX_ELEMENTS, &size, err);
    return bytes ? cv_safetensors_parse(path, bytes, size, err) : NULL;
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
    return cv_equal(tensor->dtype, "BF16") ||
           (tensor->dtype[0] == 'F' && bits_of(tensor->dtype) >= 16 && bits_of(tensor->dtype) <= 64);
}

float cv_stored_number(const cv_stored_tensor *tensor, int64_t index)
{
    union {
        uint16_t halves[4];
        float single;
        double twice;
    } value = {{0}};
    bool is_brain = tensor->dtype[0] == 'B'; /* the upper half of a float32 */
    size_t size = tensor->dtype[0] == 'C' ? 4 : bits_of(tensor->dtype) / 8;
    memcpy(value.halves + is_brain, (const char *)tensor->data + index * size, size);
    return size == 8 ? (float)value.twice : size == 4 || is_brain ? value.single : cv_half_to_float(value.halves[0]);
}
