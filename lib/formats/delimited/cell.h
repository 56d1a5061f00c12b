/* What the text of a cell stands for. */
#ifndef CV_FORMATS_DELIMITED_CELL_H
#define CV_FORMATS_DELIMITED_CELL_H

#include <stdbool.h>

/* The real or the imaginary part of a number, as written. */
typedef struct {
    int sign;           /* 1 or -1; 0 if the number has no such part */
    const char *digits; /* in the cell */
    int length;         /* with the exponent; 0 for the 1 that 2+i leaves out */
    const char *mark;   /* the decimal point or comma, or NULL */
} cv_cell_term;

typedef struct {
    cv_cell_term real, imaginary;
} cv_cell_number;

/* It takes 2.5, 2,5, 1+2i, 1 - i, 2j, (1+2j) and (1+-2j). */
bool cv_cell_parse_number(const char *cell, cv_cell_number *number);
bool cv_cell_is_number(const char *cell);

/* This costs more than parsing. */
double cv_cell_value(const cv_cell_term *term);

static inline bool cv_cell_is_complex(const cv_cell_number *number)
{
    return number->imaginary.sign != 0;
}

/* Only digits, and perhaps a sign. */
bool cv_cell_is_integer(const char *cell);

/* Just i or j, which can be a number, a name or a class. */
bool cv_cell_is_imaginary_unit(const char *cell);

/* Empty, or one of the words that programs write for no value, such as NA. */
bool cv_cell_is_missing(const char *cell);

/* Neither a number nor missing, nor a number in a form that is not read, such as (4.5), 12% or 1'234. */
bool cv_cell_is_word(const char *cell);

/* A word that is often the name of a column of labels. */
bool cv_cell_names_labels(const char *cell);

/* Such as mV, dBm or anything in brackets. */
bool cv_cell_is_unit(const char *cell);

#endif
