/* NumPy's .npy: a magic string, a version, a length, and a Python dictionary that describes the numbers after it. */
#include "io/formats.h"

#include <errno.h>
#include <stdio.h>

enum { LONGEST_HEADER = 1 << 14 };

static bool npy_recognises(const unsigned char magic[CV_MAGIC_BYTES])
{
    return memcmp(magic, "\x93NUMPY", 6) == 0;
}

/* The text after `'key':`, or "" if there is none. */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at) return "";
    at += strlen(key);
    at += strspn(at, "'\" ");
    return *at == ':' ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_type(const char *text, cv_plain_layout *layout)
{
    if (!*text || !strchr("'\"", text[0]) || !text[1] || !strchr("<>|=", text[1]) || !text[2]) return false;
    char *end;
    long size = strtol(text + 3, &end, 10), part = text[2] == 'c' ? size / 2 : size;
    if (*end != text[0] || size < 1 || size > 32 || (size & (size - 1))) return false;
    layout->is_big_endian = text[1] == '>';
    layout->kind = text[2];
    layout->size = (int)size;
    if (layout->kind == 'f' || layout->kind == 'c') return part >= 2 && part <= (long)sizeof(long double);
    return strchr("biu", layout->kind) && size <= 8;
}

static bool parse_shape(const char *text, cv_shape *shape)
{
    if (*text++ != '(') return false;
    while (*(text += strspn(text, " ,L")) != ')') {
        char *end;
        errno = 0;
        int64_t size = strtoll(text, &end, 10);
        if (end == text || errno || size < 0 || shape->rank == CV_MAX_RANK) return false;
        shape->dim[shape->rank++] = size;
        text = end;
    }
    return true;
}

static cv_array *npy_open(const cv_input *input, cv_error *err)
{
    unsigned char start[12] = {0};
    char header[LONGEST_HEADER + 1];
    bool ok = cv_fd_read_at(input->fd, start, sizeof start, 0) && start[6] >= 1 && start[6] <= 3;
    int64_t header_at = start[6] == 1 ? 10 : 12, length = 0;
    for (int64_t i = header_at - 1; i >= 8; i--) length = length << 8 | start[i];
    if (!ok || length > LONGEST_HEADER || !cv_fd_read_at(input->fd, header, length, header_at)) {
        cv_refuse(err, "%s: the .npy header is cut short or damaged", input->path);
        return NULL;
    }
    header[length] = '\0';
    const char *type = value_of(header, "descr"), *order = value_of(header, "fortran_order");
    cv_plain_layout layout = {
        .format = "npy", .offset = header_at + length, .is_column_major = strncmp(order, "True", 4) == 0};
    if (!parse_type(type, &layout))
        cv_refuse(err, "%s: its type, %.*s, is not a number; objects, strings and records cannot be read", input->path,
                  (int)cv_min(strcspn(type, ","), 40), type);
    else if (!parse_shape(value_of(header, "shape"), &layout.shape) ||
             (!layout.is_column_major && strncmp(order, "False", 5) != 0))
        cv_refuse(err, "%s: the .npy header is damaged, or its shape has more than %d axes", input->path, CV_MAX_RANK);
    else
        return cv_plain_open(input, &layout, err);
    return NULL;
}

bool cv_npy_write_header(int fd, const cv_array *array)
{
    enum { TOTAL = 320, START = 10 };
    char header[TOTAL] = "\x93NUMPY\x01";
    header[8] = (TOTAL - START) & 255;
    header[9] = (TOTAL - START) >> 8;
    int used = START + snprintf(header + START, TOTAL - START,
                                "{'descr': '%s', 'fortran_order': False, 'shape': (%" PRId64 ", %s}",
                                array->is_complex ? "<c8" : "<f4", array->rows, cv_shape_text(array->shape).text + 1);
    memset(header + used, ' ', TOTAL - used);
    header[TOTAL - 1] = '\n';
    return cv_fd_write(fd, header, TOTAL);
}

const cv_format_def cv_format_npy = {.recognises = npy_recognises, .open = npy_open};
