/* A row of cells. */
#ifndef CV_FORMATS_DELIMITED_ROW_H
#define CV_FORMATS_DELIMITED_ROW_H

#include "base/memory.h"

#include <stdint.h>

typedef struct {
    const char **cells; /* without quotes, or spaces at their ends */
    int count;          /* up to the last cell that is not empty */
    int64_t line;       /* on which it starts */
} cv_row;

/* "" beyond the row's end. */
static inline const char *cv_row_cell(const cv_row *row, int column)
{
    return column < row->count ? row->cells[column] : "";
}

/* The first column that holds `text`, or -1. */
int cv_row_find(const cv_row *row, const char *text);

/* A lone i or j does not count. */
int cv_row_count_numbers(const cv_row *row);

/* Whether a cell is a word that is often the name of a column of labels. */
bool cv_row_names_labels(const cv_row *row);

bool cv_row_copy(cv_row *copy, const cv_row *row, cv_arena *arena, cv_error *err);

#endif
