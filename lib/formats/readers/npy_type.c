/* Parses NumPy's types. A simple one is a byte order, a letter and a size, and a record is a list of fields:
 *
 *   '<f4'      [('time', '<f8'), ('iq', [('re', '<i2'), ('im', '<i2')], (128,))] */
#include "formats/readers/npy_type.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_TYPE_BYTES = 1 << 30, DEEPEST_RECORD = 8 };

static const char *skip_separators(const char *text)
{
    return text + strspn(text, " ,");
}

/* The closing quote of the string that `text` starts with, or NULL. */
static const char *closing_quote(const char *text)
{
    if (*text != '\'' && *text != '"')
        return NULL;
    return strchr(text + 1, *text);
}

/* Python 2 wrote an L after each size. */
const char *cv_npy_parse_shape(const char *text, cv_shape *shape)
{
    if (*text != '(')
        return NULL;

    const char *at = text + 1;
    for (;;) {
        at += strspn(at, " ,L");
        if (*at == ')')
            return at + 1;

        char *end;
        errno = 0;
        int64_t size = strtoll(at, &end, 10);
        if (end == at || errno || size < 0 || shape->ndim == CV_MAX_AXES)
            return NULL;
        shape->dim[shape->ndim++] = size;
        at = end;
    }
}

/* The size is in bytes, but for U in code points. A time has its unit after it, and an object no size. */
static const char *parse_simple_type(const char *text, cv_npy_type *type)
{
    const char *quote = closing_quote(text);
    if (!quote || quote - text < 4 || !strchr("<>|=", text[1]))
        return NULL;

    char *end;
    long size = strtol(text + 3, &end, 10);
    if ((end != quote && *end != '[') || size < 1 || size > LARGEST_TYPE_BYTES)
        return NULL;

    type->is_big_endian = text[1] == '>';
    type->letter = text[2];
    type->bytes = type->letter == 'U' ? size * (int64_t)sizeof(uint32_t) : size;
    return quote + 1;
}

static const char *parse_type(const char *text, int depth, cv_arena *arena, cv_npy_type *type);

/* (name, type) or (name, type, shape). */
static const char *parse_field(const char *text, int depth, cv_arena *arena, cv_npy_type *field)
{
    if (*text != '(')
        return NULL;
    const char *quote = closing_quote(text + 1);
    if (!quote)
        return NULL;

    cv_error ignored;
    const char *name = text + 2;
    field->name = cv_arena_format(arena, &ignored, "%.*s", (int)(quote - name), name);
    if (!field->name)
        return NULL;

    const char *at = parse_type(skip_separators(quote + 1), depth, arena, field);
    if (at && *at == ',')
        at = cv_npy_parse_shape(skip_separators(at), &field->shape);
    if (!at || *at != ')')
        return NULL;
    return at + 1;
}

static bool add_field(cv_npy_type *record, cv_npy_type field, cv_arena *arena)
{
    int64_t count = cv_shape_count(field.shape);
    if (field.bytes == 0 || count > (LARGEST_TYPE_BYTES - record->bytes) / field.bytes)
        return false;

    cv_error ignored;
    record->fields = cv_arena_grow(arena, record->fields, record->field_count, sizeof field, &ignored);
    if (!record->fields)
        return false;

    field.offset = record->bytes;
    record->fields[record->field_count++] = field;
    record->bytes += count * field.bytes;
    return true;
}

static const char *parse_type(const char *text, int depth, cv_arena *arena, cv_npy_type *type)
{
    if (*text != '[')
        return parse_simple_type(text, type);
    if (depth == DEEPEST_RECORD)
        return NULL;

    const char *at = text + 1;
    while (*at != ']') {
        cv_npy_type field = {0};
        at = parse_field(at, depth + 1, arena, &field);
        if (!at || !add_field(type, field, arena))
            return NULL;
        at = skip_separators(at);
    }
    return at + 1;
}

const char *cv_npy_parse_type(const char *text, cv_arena *arena, cv_npy_type *type)
{
    *type = (cv_npy_type){0};
    return parse_type(text, 0, arena, type);
}

bool cv_npy_is_text(const cv_npy_type *type)
{
    return type->letter == 'S' || type->letter == 'U';
}

bool cv_npy_number_type(const cv_npy_type *type, cv_number_type *number)
{
    *number = (cv_number_type){.size = (int)type->bytes, .is_big_endian = type->is_big_endian};
    switch (type->letter) {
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
        number->size /= 2;
        break;
    default:
        return false;
    }

    bool is_power_of_two = (type->bytes & (type->bytes - 1)) == 0;
    if (!is_power_of_two)
        return false;
    if (number->kind == CV_NUMBER_FLOAT)
        return number->size >= 2 && number->size <= (int)sizeof(long double);
    return number->size <= (int)sizeof(int64_t);
}
