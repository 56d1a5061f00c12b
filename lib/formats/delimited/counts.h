/* Whether a column is one of numbers or one of texts. */
#ifndef CV_FORMATS_DELIMITED_COUNTS_H
#define CV_FORMATS_DELIMITED_COUNTS_H

#include <stdbool.h>
#include <stdint.h>

/* Start from zeros. A missing value counts as nothing, and so does a lone i or j. */
typedef struct {
    int64_t numbers;
    int64_t integers; /* among the numbers */
    int64_t words;
    bool has_complex;
    bool has_different_words;
    char first_word[32];
} cv_cell_counts;

void cv_cell_counts_add(cv_cell_counts *counts, const char *cell);

/* If so, any cell that is no number is a mistake. */
bool cv_cell_counts_are_numbers(const cv_cell_counts *counts);

#endif
