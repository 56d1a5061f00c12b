/* The types of number that files hold, and turning them into floats. */
#ifndef CV_FORMATS_PLAIN_NUMBERS_H
#define CV_FORMATS_PLAIN_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { CV_NUMBER_FLOAT, CV_NUMBER_INT, CV_NUMBER_UINT, CV_NUMBER_BOOL } cv_number_kind;

typedef struct {
    cv_number_kind kind;
    int size; /* bytes in a number, or in each part of a complex one */
    bool is_complex;
    bool is_big_endian;
} cv_number_type;

/* Of both parts, if it is complex. */
static inline int64_t cv_number_bytes(cv_number_type type)
{
    return type.is_complex ? 2 * type.size : type.size;
}

/* `count` is of real numbers, so a complex one counts twice. `from` need not be aligned. */
void cv_numbers_convert(cv_number_type type, const unsigned char *from, int64_t count, float *to);

/* Which of two fields is the real part, 0 or 1, if their names make them a complex number. Otherwise -1. */
int cv_real_part_among(const char *first, const char *second);

/* An infinity becomes NaN. */
float cv_float16_to_float(uint16_t bits);
float cv_bfloat16_to_float(uint16_t bits);

#endif
