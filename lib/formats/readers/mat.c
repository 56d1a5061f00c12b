/* Tells MAT files of versions 4 and 5. The mat module reads them. */
#include "formats/format.h"

#include <string.h>

enum { MAT5_VERSION_AT = 124 };
enum { MAT4_COMPLEX_AT = 12, MAT4_NAME_LENGTH_AT = 16, MAT4_NAME_AT = 20, MAT4_LONGEST_NAME = 64 };

/* The header is a free text, the version 0x0100, and the letters MI as a number, both in the writer's byte order. */
static bool mat5_recognises(const cv_input *input)
{
    const unsigned char *version = input->magic + MAT5_VERSION_AT;
    bool is_little_endian = memcmp(version, "\0\1IM", 4) == 0;
    bool is_big_endian = memcmp(version, "\1\0MI", 4) == 0;
    return cv_input_starts_with(input, "MATLAB 5") || is_little_endian || is_big_endian;
}

/* A small number of four bytes, in either byte order. -1 if it is not small. */
static int small_number(const unsigned char *bytes)
{
    if (bytes[1] || bytes[2])
        return -1;
    return bytes[0] + bytes[3];
}

/* There is no signature. A variable starts with five integers, of which the last two are whether it is complex and the
 * length of the name that follows, with its NUL. */
static bool mat4_recognises(const cv_input *input)
{
    int is_complex = small_number(input->magic + MAT4_COMPLEX_AT);
    if (is_complex != 0 && is_complex != 1)
        return false;

    int name_bytes = small_number(input->magic + MAT4_NAME_LENGTH_AT);
    if (name_bytes < 2 || name_bytes > MAT4_LONGEST_NAME)
        return false;

    const unsigned char *name = input->magic + MAT4_NAME_AT;
    return name[0] >= 'A' && strnlen((const char *)name, MAT4_LONGEST_NAME) == (size_t)name_bytes - 1;
}

const cv_format_def cv_format_mat4 = {
    .name = "MAT",
    .listed_as = "MAT", /* for both versions */
    .endings = {".mat"},
    .module = "mat",
    .evidence = CV_TOLD_BY_WEAK_SIGNATURE,
    .recognises = mat4_recognises,
    .is_slow_to_open = true,
};

const cv_format_def cv_format_mat5 = {
    .name = "MAT",
    .endings = {".mat"},
    .module = "mat",
    .recognises = mat5_recognises,
    .is_slow_to_open = true,
};
