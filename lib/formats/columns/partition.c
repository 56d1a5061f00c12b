/* Reads key=value from the names of folders. */
#include "formats/columns/partition.h"

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NULL_VALUE "__HIVE_DEFAULT_PARTITION__"

enum { MOST_ROWS_HELD = 1 << 16 };

typedef struct {
    char key[NAME_MAX + 1];
    char value[NAME_MAX + 1];
} partition;

typedef struct {
    cv_array base;
    float value;
} constant_array;

/* A character that a path cannot hold is written as in a URL, such as %2F. */
static void decode(const char *from, const char *end, char *to)
{
    while (from < end) {
        bool is_escape =
            end - from >= 3 && *from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        if (is_escape) {
            const char digits[] = {from[1], from[2], '\0'};
            *to++ = (char)strtol(digits, NULL, 16);
            from += 3;
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
}

/* Finds the next such folder in `*path`, and moves past it. */
static bool next_partition(const char **path, partition *found)
{
    for (const char *slash = strchr(*path, '/'); slash; slash = strchr(*path, '/')) {
        const char *name = *path;
        const char *equals = memchr(name, '=', slash - name);
        *path = slash + 1;

        if (equals && equals > name && slash - name <= NAME_MAX) {
            decode(name, equals, found->key);
            decode(equals + 1, slash, found->value);
            return true;
        }
    }
    return false;
}

/* Of two folders with the key, the one nearer to the file counts. */
static bool find_partition(const char *path, const char *key, partition *found)
{
    bool is_found = false;
    partition next;
    while (next_partition(&path, &next)) {
        if (cv_equal(next.key, key)) {
            *found = next;
            is_found = true;
        }
    }
    return is_found;
}

bool cv_partition_has(const char *path, const char *key)
{
    partition ignored;
    return find_partition(path, key, &ignored);
}

bool cv_partition_list(const char *path, cv_names *keys, cv_error *err)
{
    partition next;
    while (next_partition(&path, &next))
        if (cv_names_add(keys, next.key, strlen(next.key), err) < 0)
            return false;
    return true;
}

static bool constant_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    const constant_array *constant = (const constant_array *)self;
    for (int64_t i = 0; i < count; i++)
        out[i] = constant->value;
    return true;
}

/* Words that strtod would take, such as nan and 0x1f, are texts. */
static bool parse_number(const char *text, float *number)
{
    if (strspn(text, "0123456789+-.eE") != strlen(text))
        return false;

    char *end;
    double value = strtod(text, &end);
    if (*end != '\0')
        return false;

    *number = (float)value;
    return true;
}

static bool describe(constant_array *constant, const char *value, int64_t rows, cv_error *err)
{
    cv_array *array = &constant->base;
    array->read = constant_read;
    array->is_direct = true;
    array->is_text = !parse_number(value, &constant->value);
    snprintf(array->element, sizeof array->element, "%s", array->is_text ? "text" : "numbers");

    /* The text is number 0. A file with no rows does not bring a class. */
    if (array->is_text && rows > 0 && cv_names_add(&array->texts, value, strlen(value), err) < 0)
        return false;
    return cv_array_set_shape(array, (cv_shape){.ndim = 1, .dim = {rows}}, CV_LAST_AXIS_FASTEST, err);
}

cv_array *cv_partition_open(const cv_input *input, const char *key, int64_t rows, cv_error *err)
{
    partition folder = {0};
    find_partition(input->path, key, &folder);
    assert(cv_equal(folder.key, key));
    if (*folder.value == '\0' || cv_equal(folder.value, NULL_VALUE))
        return cv_no_array(input, err, "its folder says that '%s' is null; leave the folder out of `files`", key);

    constant_array *constant = cv_array_create(input, sizeof *constant, err);
    if (!constant)
        return NULL;
    if (!describe(constant, folder.value, rows, err)) {
        cv_array_close(&constant->base);
        return NULL;
    }

    if (rows <= MOST_ROWS_HELD)
        return cv_array_detach(&constant->base, err);
    return &constant->base;
}
