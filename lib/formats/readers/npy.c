/* NumPy's .npy. A signature, two bytes of version, and the length of a Python dictionary that describes the elements:
 *
 *   {'descr': '<c8', 'fortran_order': False, 'shape': (100, 1, 128), }
 *
 * The length is little-endian, in two bytes in version 1, and in four in versions 2 and 3. */
#include "formats/readers/npy.h"

#include "base/os/file.h"
#include "formats/format.h"
#include "formats/plain/plain.h"

#include <errno.h>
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
    LARGEST_TYPE_SIZE = 4096,
    LONGEST_QUOTED_TYPE = 40, /* in a message */
    TEXT_BLOCK_BYTES = 1 << 16,
};

/* A type such as '<f4': the byte order, a letter and a size. That is in bytes, but for U in code points. */
typedef struct {
    bool is_big_endian;
    char letter;
    int size;
} descriptor;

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

static bool parse_descriptor(const char *text, descriptor *type)
{
    char quote = text[0];
    if (quote != '\'' && quote != '"')
        return false;
    char byte_order = text[1];
    if (!byte_order || !strchr("<>|=", byte_order))
        return false;
    char letter = text[2];
    if (!letter)
        return false;

    char *end;
    long size = strtol(text + 3, &end, 10);
    if (*end != quote || size < 1 || size > LARGEST_TYPE_SIZE)
        return false;

    *type = (descriptor){.is_big_endian = byte_order == '>', .letter = letter, .size = (int)size};
    return true;
}

/* Strings of one width: bytes (S), or code points (U). */
static bool is_text(descriptor type)
{
    return type.letter == 'S' || type.letter == 'U';
}

static bool find_number_type(descriptor type, cv_number_type *number)
{
    *number = (cv_number_type){.size = type.size, .is_big_endian = type.is_big_endian};
    switch (type.letter) {
    case 'b':
        number->kind = CV_NUMBER_BOOL;
        break;
    case 'i':
        number->kind = CV_NUMBER_INT;
        break;
    case 'u':
        number->kind = CV_NUMBER_UINT;
        break;
    case 'f':
        number->kind = CV_NUMBER_FLOAT;
        break;
    case 'c':
        number->kind = CV_NUMBER_FLOAT;
        number->is_complex = true;
        number->size = type.size / 2;
        break;
    default:
        return false;
    }

    bool is_power_of_two = (type.size & (type.size - 1)) == 0;
    if (!is_power_of_two)
        return false;
    if (number->kind == CV_NUMBER_FLOAT)
        return number->size >= 2 && number->size <= (int)sizeof(long double);
    return number->size <= (int)sizeof(int64_t);
}

static bool parse_type(const char *text, descriptor *type, cv_number_type *number)
{
    if (!parse_descriptor(text, type))
        return false;
    if (is_text(*type))
        return true;
    return find_number_type(*type, number);
}

/* Python 2 wrote an L after each size. */
static bool parse_shape(const char *text, cv_shape *shape)
{
    if (*text != '(')
        return false;

    const char *at = text + 1;
    for (;;) {
        at += strspn(at, " ,L");
        if (*at == ')')
            return true;

        char *end;
        errno = 0;
        int64_t size = strtoll(at, &end, 10);
        if (end == at || errno || size < 0 || shape->ndim == CV_MAX_AXES)
            return false;
        shape->dim[shape->ndim++] = size;
        at = end;
    }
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

    return parse_shape(value_of(dictionary, "shape"), &layout->shape);
}

static int64_t bytes_per_text(descriptor type)
{
    return type.letter == 'U' ? type.size * (int64_t)sizeof(uint32_t) : type.size;
}

/* Sets `count` elements from `first` on, from their stored bytes in `block`. */
static bool set_texts(cv_array *array, descriptor type, uint32_t *block, int64_t first, int64_t count, cv_error *err)
{
    if (type.letter == 'S') {
        for (int64_t i = 0; i < count; i++)
            if (!cv_array_set_text(array, first + i, (const char *)block + i * type.size, type.size, err))
                return false;
        return true;
    }

    if (type.is_big_endian)
        for (int64_t i = 0; i < count * type.size; i++)
            block[i] = __builtin_bswap32(block[i]);

    for (int64_t i = 0; i < count; i++) {
        cv_wide_text text = {
            .units = block + i * type.size, .unit_bytes = sizeof(uint32_t), .count = type.size, .stride = 1};
        if (!cv_array_set_wide_text(array, first + i, text, err))
            return false;
    }
    return true;
}

static bool read_texts(cv_array *array, const cv_input *input, const cv_plain_layout *layout, descriptor type,
                       cv_error *err)
{
    if (!cv_array_set_shape(array, layout->shape, layout->order, err))
        return false;
    int64_t total = cv_shape_count(layout->shape);
    int64_t size = bytes_per_text(type);
    if (total * size != input->size - layout->offset)
        return cv_input_refuse(input, err, "its size does not match the shape %s in its header",
                               cv_shape_text(layout->shape).text);
    if (!cv_array_hold(array, err))
        return false;

    uint32_t block[TEXT_BLOCK_BYTES / sizeof(uint32_t)];
    int64_t per_block = TEXT_BLOCK_BYTES / size;
    for (int64_t first = 0; first < total; first += per_block) {
        int64_t count = cv_min(per_block, total - first);
        if (!cv_fd_read_at(input->fd, block, count * size, layout->offset + first * size))
            return cv_input_refuse(input, err, "it is cut short");
        if (!set_texts(array, type, block, first, count, err))
            return false;
    }
    return true;
}

static cv_array *open_texts(const cv_input *input, const cv_plain_layout *layout, descriptor type, cv_error *err)
{
    cv_array *array = cv_array_create(input, sizeof *array, err);
    if (!array)
        return NULL;

    if (!read_texts(array, input, layout, type, err)) {
        cv_array_close(array);
        return NULL;
    }
    return array;
}

cv_array *cv_npy_open(const cv_input *input, cv_error *err)
{
    char dictionary[LONGEST_DICTIONARY + 1];
    cv_plain_layout layout = {0};
    if (!read_dictionary(input, dictionary, &layout.offset))
        return cv_no_array(input, err, "the .npy header is cut short or damaged");

    descriptor type;
    const char *type_text = value_of(dictionary, "descr");
    if (!parse_type(type_text, &type, &layout.type)) {
        int length = (int)cv_min(strcspn(type_text, ","), LONGEST_QUOTED_TYPE);
        return cv_no_array(input, err,
                           "its type, %.*s, is not a number or a string; records and pickled objects cannot be read, "
                           "so save it after astype(str) or astype(float)",
                           length, type_text);
    }
    if (!parse_arrangement(dictionary, &layout))
        return cv_no_array(input, err, "the .npy header is damaged, or its shape has more than %d axes", CV_MAX_AXES);

    if (is_text(type))
        return open_texts(input, &layout, type, err);
    return cv_plain_open(input, &layout, err);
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
    .open = cv_npy_open,
};
