/* NumPy's .npy. A signature, two bytes of version, and the length of a Python dictionary that describes the elements:
 *
 *   {'descr': '<c8', 'fortran_order': False, 'shape': (100, 1, 128), }
 *
 * The length is little-endian, in two bytes in version 1, and in four in versions 2 and 3. */
#include "formats/readers/npy.h"

#include "base/os/file.h"
#include "base/spelling.h"
#include "formats/format.h"
#include "formats/plain/plain.h"
#include "formats/readers/npy_type.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIGNATURE "\x93NUMPY"

enum {
    VERSION_AT = 6,
    LENGTH_AT = 8,
    VERSION_1_DICTIONARY_AT = 10,
    LATER_DICTIONARY_AT = 12,
    LATEST_VERSION = 3,
    LONGEST_DICTIONARY = 1 << 14,
    HEADER_ALIGNMENT = 64,
    LONGEST_QUOTED_TYPE = 40, /* in a message */
    TEXT_BLOCK_BYTES = 1 << 16,
};

/* What a file's header says. Start from zeros, and free the arena. */
typedef struct {
    cv_npy_type type;
    cv_plain_layout layout; /* but for its type */
    cv_arena arena;
} description;

static bool npy_recognises(const cv_input *input)
{
    return cv_input_starts_with(input, SIGNATURE);
}

/* `dictionary` has room for the longest and a NUL. `end` gets the offset of the elements. */
static bool read_dictionary(const cv_input *input, char *dictionary, int64_t *end)
{
    unsigned char start[LATER_DICTIONARY_AT];
    if (!cv_fd_read_at(input->fd, start, sizeof start, 0))
        return false;
    int version = start[VERSION_AT];
    if (version < 1 || version > LATEST_VERSION)
        return false;

    int dictionary_at = version == 1 ? VERSION_1_DICTIONARY_AT : LATER_DICTIONARY_AT;
    int64_t length = 0;
    for (int i = dictionary_at - 1; i >= LENGTH_AT; i--)
        length = (length << 8) | start[i];
    if (length > LONGEST_DICTIONARY)
        return false;

    if (!cv_fd_read_at(input->fd, dictionary, length, dictionary_at))
        return false;
    dictionary[length] = '\0';
    *end = dictionary_at + length;
    return true;
}

/* The text after `'key':`, or "" if there is none. */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);
    if (!at)
        return "";

    at += strlen(key);
    at += strspn(at, "'\" ");
    if (*at != ':')
        return "";
    at++;
    return at + strspn(at, " ");
}

static bool parse_arrangement(const char *dictionary, cv_plain_layout *layout)
{
    const char *fortran_order = value_of(dictionary, "fortran_order");
    if (cv_starts_with(fortran_order, "True"))
        layout->order = CV_FIRST_AXIS_FASTEST;
    else if (cv_starts_with(fortran_order, "False"))
        layout->order = CV_LAST_AXIS_FASTEST;
    else
        return false;

    return cv_npy_parse_shape(value_of(dictionary, "shape"), &layout->shape) != NULL;
}

static bool describe(const cv_input *input, description *file, cv_error *err)
{
    char dictionary[LONGEST_DICTIONARY + 1];
    if (!read_dictionary(input, dictionary, &file->layout.offset))
        return cv_input_refuse(input, err, "the .npy header is cut short or damaged");

    const char *start = value_of(dictionary, "descr");
    const char *end = cv_npy_parse_type(start, &file->arena, &file->type);
    if (!end) {
        int length = (int)cv_min(strcspn(start, ","), LONGEST_QUOTED_TYPE);
        return cv_input_refuse(input, err,
                               "its type, %.*s, is not a number or a string; pickled objects cannot be read, so save "
                               "it after astype(str) or astype(float)",
                               length, start);
    }

    /* The name of a field must not be taken for a key. */
    memset(dictionary + (start - dictionary), ' ', end - start);
    if (!parse_arrangement(dictionary, &file->layout))
        return cv_input_refuse(input, err, "the .npy header is damaged, or its shape has more than %d axes",
                               CV_MAX_AXES);
    return true;
}

/* Whether it is a record of two numbers alike, whose names say that they are the parts of a complex one. */
static bool find_parts(const cv_npy_type *record, cv_number_type *number, cv_record_layout *places)
{
    const cv_npy_type *parts[2];
    int count = 0;
    for (int i = 0; i < record->field_count; i++) {
        const cv_npy_type *field = &record->fields[i];
        if (!*field->name)
            continue;
        if (count == 2 || field->shape.ndim > 0 || !cv_npy_number_type(field, number) || number->is_complex)
            return false;
        parts[count++] = field;
    }
    if (count != 2 || parts[0]->letter != parts[1]->letter || parts[0]->bytes != parts[1]->bytes ||
        parts[0]->is_big_endian != parts[1]->is_big_endian)
        return false;

    int real = cv_real_part_among(parts[0]->name, parts[1]->name);
    if (real < 0)
        return false;
    number->is_complex = true;
    places->part_offsets[0] = parts[real]->offset;
    places->part_offsets[1] = parts[1 - real]->offset;
    return true;
}

/* `places` gets where the parts lie within an element. */
static bool find_number(const cv_npy_type *type, cv_number_type *number, cv_record_layout *places)
{
    if (type->fields)
        return find_parts(type, number, places);
    if (!cv_npy_number_type(type, number))
        return false;

    places->part_offsets[1] = number->size;
    return true;
}

static bool is_table(const cv_npy_type *type)
{
    return type->fields && !find_parts(type, &(cv_number_type){0}, &(cv_record_layout){0});
}

static bool set_text(cv_array *array, int64_t index, const cv_npy_type *type, const unsigned char *bytes, cv_error *err)
{
    if (type->letter == 'S')
        return cv_array_set_text(array, index, (const char *)bytes, type->bytes, err);

    cv_wide_text text = {
        .units = bytes,
        .unit_bytes = sizeof(uint32_t),
        .count = type->bytes / (int64_t)sizeof(uint32_t),
        .stride = 1,
        .is_big_endian = type->is_big_endian,
    };
    return cv_array_set_wide_text(array, index, text, err);
}

/* `block` has room for `per_block` records. */
static bool read_texts(cv_array *array, const cv_input *input, const cv_plain_layout *layout, const cv_npy_type *type,
                       unsigned char *block, int64_t per_block, cv_error *err)
{
    const cv_record_layout *record = &layout->record;
    int64_t total = cv_shape_count(layout->shape);
    int64_t per_read = per_block * record->elements;

    for (int64_t first = 0; first < total; first += per_read) {
        int64_t count = cv_min(per_read, total - first);
        int64_t offset = layout->offset + first / record->elements * record->bytes;
        if (!cv_fd_read_at(input->fd, block, count / record->elements * record->bytes, offset))
            return cv_input_refuse(input, err, "it is cut short");

        for (int64_t i = 0; i < count; i++)
            if (!set_text(array, first + i, type, block + cv_record_offset(record, i), err))
                return false;
    }
    return true;
}

static cv_array *open_texts(const cv_input *input, const cv_plain_layout *layout, const cv_npy_type *type,
                            cv_error *err)
{
    cv_array *array = cv_array_create(input, sizeof *array, err);
    if (!array)
        return NULL;
    if (!cv_array_set_shape(array, layout->shape, layout->order, err))
        goto failed;
    if (!cv_plain_check_size(input, layout, err))
        goto failed;
    if (!cv_array_hold(array, err))
        goto failed;

    int64_t per_block = cv_ceil_div(TEXT_BLOCK_BYTES, layout->record.bytes);
    unsigned char *block = cv_arena_alloc(&array->arena, per_block, layout->record.bytes, err);
    if (block && read_texts(array, input, layout, type, block, per_block, err))
        return array;

failed:
    cv_array_close(array);
    return NULL;
}

/* `element` is the file's type, or one of its fields, whose axes then come last. */
static cv_array *open_elements(const cv_input *input, const description *file, const cv_npy_type *element,
                               cv_error *err)
{
    cv_plain_layout layout = file->layout;
    layout.record = (cv_record_layout){
        .bytes = file->type.bytes,
        .offset = element->offset,
        .elements = cv_shape_count(element->shape),
        .element_bytes = element->bytes,
    };

    bool is_reordered = element->shape.ndim > 0 && layout.order == CV_FIRST_AXIS_FASTEST;
    if (is_reordered || layout.record.elements == 0 || layout.shape.ndim + element->shape.ndim > CV_MAX_AXES)
        return cv_no_array(input, err, "its field '%s' is empty, has too many axes, or is in Fortran order",
                           element->name);
    for (int axis = 0; axis < element->shape.ndim; axis++)
        layout.shape.dim[layout.shape.ndim++] = element->shape.dim[axis];

    if (cv_npy_is_text(element))
        return open_texts(input, &layout, element, err);
    if (!find_number(element, &layout.type, &layout.record))
        return cv_no_array(input, err, "its type is not a number or a string; save it after astype(float)");
    return cv_plain_open(input, &layout, err);
}

static cv_array *open_field(const cv_input *input, const description *file, const char *name, cv_error *err)
{
    cv_spelling spelling = {.word = ""};
    const cv_npy_type *only = NULL;
    for (int i = 0; i < file->type.field_count; i++) {
        const cv_npy_type *field = &file->type.fields[i];
        if (!*field->name)
            continue;
        if (cv_equal(field->name, name))
            return open_elements(input, file, field, err);

        cv_spelling_offer(&spelling, field->name);
        only = field;
    }

    if (name)
        return cv_no_array(input, err, "it has no field '%s'; it has: %s", name, spelling.choices);
    if (spelling.offered == 1)
        return open_elements(input, file, only, err);

    const char *member = input->request.key ? input->request.key : "";
    const char *dot = input->request.key ? "." : "";
    return cv_no_array(input, err, "it holds records; say which field to read, with `key: %s%sFIELD`; it has: %s",
                       member, dot, spelling.choices);
}

static cv_array *open_described(const cv_input *input, const description *file, const char *field, cv_error *err)
{
    if (field && !file->type.fields)
        return cv_no_array(input, err, "it holds one array with no name, so there is no '%s' in it", field);
    if (field || is_table(&file->type))
        return open_field(input, file, field, err);
    return open_elements(input, file, &file->type, err);
}

cv_array *cv_npy_open_field(const cv_input *input, const char *field, cv_error *err)
{
    description file = {0};
    cv_array *array = NULL;
    if (describe(input, &file, err))
        array = open_described(input, &file, field, err);

    cv_arena_free(&file.arena);
    return array;
}

static cv_array *npy_open(const cv_input *input, cv_error *err)
{
    return cv_npy_open_field(input, input->request.key, err);
}

static bool add_field_names(const cv_npy_type *table, cv_names *keys, cv_error *err)
{
    for (int i = 0; i < table->field_count; i++) {
        const char *name = table->fields[i].name;
        if (*name && cv_names_add(keys, name, strlen(name), err) < 0)
            return false;
    }
    return true;
}

static bool npy_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    description file = {0};
    bool ok = describe(input, &file, err);
    if (ok && is_table(&file.type))
        ok = add_field_names(&file.type, keys, err);

    cv_arena_free(&file.arena);
    return ok;
}

cv_npy_header cv_npy_header_of(cv_shape shape, bool is_complex, bool is_column_major)
{
    cv_npy_header header = {.bytes = SIGNATURE "\x01"};
    char *bytes = header.bytes;
    int room = sizeof header.bytes;

    int used = VERSION_1_DICTIONARY_AT;
    used += snprintf(bytes + used, room - used, "{'descr': '%s', 'fortran_order': %s, 'shape': (",
                     is_complex ? "<c8" : "<f4", is_column_major ? "True" : "False");
    for (int axis = 0; axis < shape.ndim; axis++)
        used += snprintf(bytes + used, room - used, "%" PRId64 ",", shape.dim[axis]);
    used += snprintf(bytes + used, room - used, ")}");

    /* Spaces and a newline fill it up, so that the elements are aligned. */
    int size = (int)cv_round_up(used + 1, HEADER_ALIGNMENT);
    memset(bytes + used, ' ', size - used);
    bytes[size - 1] = '\n';

    int length = size - VERSION_1_DICTIONARY_AT;
    bytes[LENGTH_AT] = (char)(length & 0xff);
    bytes[LENGTH_AT + 1] = (char)(length >> 8);
    header.size = size;
    return header;
}

const cv_format_def cv_format_npy = {
    .name = "npy",
    .listed_as = ".npy",
    .endings = {".npy"},
    .recognises = npy_recognises,
    .list = npy_list,
    .open = npy_open,
    .opens_without_key = true,
};
