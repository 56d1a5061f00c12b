/* What the text of a cell stands for. */
#ifndef CV_FORMATS_DELIMITED_CELL_H
#define CV_FORMATS_DELIMITED_CELL_H

#include <stdbool.h>

typedef struct {
    double real, imaginary;
    bool is_complex; /* as written */
} cv_cell_number;

/* It takes 2.5, 2,5, 1+2i and (1+2j). */
bool cv_cell_parse_number(const char *cell, cv_cell_number *number);
bool cv_cell_is_number(const char *cell);

/* Empty, or one of the words that programs write for no value, such as NA. */
bool cv_cell_is_missing(const char *cell);

/* A word that is often the name of a column of labels. */
bool cv_cell_names_labels(const char *cell);

#endif
