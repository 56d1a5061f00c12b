/* NumPy's .npy: a magic string, a version, a length, and a Python dictionary that describes the numbers after it. */
#include "formats/format.h"

#include <errno.h>
#include <stdio.h>

enum { LONGEST_HEADER = 1 << 14 };

static bool npy_recognises(const cv_input *input)
{
    return memcmp(input->magic, "\x93NUMPY", 6) == 0;
}

/* The text after `'key':`, or "" if there is none. */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at)
        return "";
    at += strlen(key);
    at += strspn(at, "'\" ");
    return *at == ':' ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_type(const char *text, cv_plain_layout *layout)
{
    if (!*text || !strchr("'\"", text[0]) || !text[1] || !strchr("<>|=", text[1]) || !text[2])
        return false;
    char *end;
    long size = strtol(text + 3, &end, 10);
    if (*end != text[0] || size < 1 || size > 4096)
        return false;
    layout->is_big_endian = text[1] == '>';
    layout->is_complex = text[2] == 'c';
    layout->kind = (char)(layout->is_complex ? 'f' : text[2]);
    layout->size = (int)(layout->is_complex ? size / 2 : layout->kind == 'U' ? 4 * size : size);
    if (layout->kind == 'U' || layout->kind == 'S')
        return true;
    if (size & (size - 1))
        return false;
    return layout->kind == 'f' ? layout->size >= 2 && layout->size <= (int)sizeof(long double)
                               : strchr("biu", layout->kind) && size <= 8;
}

static bool parse_shape(const char *text, cv_shape *shape)
{
    if (*text++ != '(')
        return false;
    while (*(text += strspn(text, " ,L")) != ')') {
        char *end;
        errno = 0;
        int64_t size = strtoll(text, &end, 10);
        if (end == text || errno || size < 0 || shape->ndim == CV_MAX_AXES)
            return false;
        shape->dim[shape->ndim++] = size;
        text = end;
    }
    return true;
}

/* Strings of one width: bytes (S), or code points (U). */
static cv_array *open_texts(const cv_input *input, const cv_plain_layout *layout, cv_error *err)
{
    cv_array *array = cv_array_create(input, sizeof *array, err);
    int64_t count = cv_shape_count(layout->shape), size = layout->size, step = cv_max(1, (1 << 16) / size);
    bool ok = array && cv_array_set_shape(array, layout->shape, layout->is_column_major, err) &&
              (count * size == input->size - layout->offset ||
               cv_input_refuse(input, err, "its size does not match the shape %s in its header",
                               cv_shape_text(layout->shape).text)) &&
              cv_array_hold(array, err);
    uint32_t piece[1 << 14];
    for (int64_t i = 0; ok && i < count; i++) {
        if (i % step == 0) {
            ok = cv_fd_read_at(input->fd, piece, cv_min(step, count - i) * size, layout->offset + i * size) ||
                 cv_input_refuse(input, err, "it is cut short");
            for (int64_t k = 0; layout->kind == 'U' && layout->is_big_endian && k < cv_min(step, count - i) * size / 4;
                 k++)
                piece[k] = __builtin_bswap32(piece[k]);
        }
        const char *text = (const char *)piece + i % step * size;
        ok = ok && (layout->kind == 'U' ? cv_array_set_wide_text(array, i, text, 4, size / 4, 1, err)
                                        : cv_array_set_text(array, i, text, size, err));
    }
    return cv_array_unless_failed(array, ok);
}

static cv_array *npy_open(const cv_input *input, cv_error *err)
{
    unsigned char start[12] = {0};
    char header[LONGEST_HEADER + 1];
    bool ok = cv_fd_read_at(input->fd, start, sizeof start, 0) && start[6] >= 1 && start[6] <= 3;
    int64_t header_at = start[6] == 1 ? 10 : 12, length = 0;
    for (int64_t i = header_at - 1; i >= 8; i--)
        length = length << 8 | start[i];
    if (!ok || length > LONGEST_HEADER || !cv_fd_read_at(input->fd, header, length, header_at)) {
        cv_refuse(err, "%s: the .npy header is cut short or damaged", input->path);
        return NULL;
    }
    header[length] = '\0';
    const char *type = value_of(header, "descr"), *order = value_of(header, "fortran_order");
    cv_plain_layout layout = {.offset = header_at + length, .is_column_major = strncmp(order, "True", 4) == 0};
    if (!parse_type(type, &layout))
        cv_refuse(err,
                  "%s: its type, %.*s, is not a number or a string; records and pickled objects cannot be read, so "
                  "save it after astype(str) or astype(float)",
                  input->path, (int)cv_min(strcspn(type, ","), 40), type);
    else if (!parse_shape(value_of(header, "shape"), &layout.shape) ||
             (!layout.is_column_major && strncmp(order, "False", 5) != 0))
        cv_refuse(err, "%s: the .npy header is damaged, or its shape has more than %d axes", input->path, CV_MAX_AXES);
    else
        return layout.kind == 'U' || layout.kind == 'S' ? open_texts(input, &layout, err)
                                                        : cv_plain_open(input, &layout, err);
    return NULL;
}

cv_npy_header cv_npy_header_of(cv_shape shape, bool is_complex, bool is_column_major)
{
    enum { START = 10, ALIGNMENT = 64 };
    cv_npy_header made = {"\x93NUMPY\x01"};
    char *header = made.bytes;
    int used =
        START + snprintf(header + START, sizeof made.bytes - START, "{'descr': '%s', 'fortran_order': %s, 'shape': (",
                         is_complex ? "<c8" : "<f4", is_column_major ? "True" : "False");
    for (int i = 0; i < shape.ndim; i++)
        used += snprintf(header + used, sizeof made.bytes - used, "%" PRId64 ",", shape.dim[i]);
    int total = (int)cv_round_up(used + 3, ALIGNMENT);
    snprintf(header + used, sizeof made.bytes - used, ")}%*s\n", total - used - 3, "");
    header[8] = (char)((total - START) & 255);
    header[9] = (char)((total - START) >> 8);
    made.size = total;
    return made;
}

const cv_format_def cv_format_npy = {"npy", .recognises = npy_recognises, .open = npy_open};
