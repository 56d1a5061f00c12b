/* Delimited text as rows of cells. */
#ifndef CV_FORMATS_DELIMITED_TABLE_H
#define CV_FORMATS_DELIMITED_TABLE_H

#include "base/memory.h"

#include <stdint.h>

typedef struct {
    const char **cells; /* without quotes, or spaces at their ends */
    int count;          /* up to the last cell that is not empty; at least 1 */
    int line;
} cv_table_row;

/* Empty rows and comments are left out. */
typedef struct {
    cv_table_row *rows;
    int64_t count;
    char delimiter;
    cv_arena arena;
} cv_table;

/* The cells point into `text`, which is changed. Free the table's arena even if this fails. */
bool cv_table_split(cv_table *table, char *text, cv_error *err);

/* "" beyond the row's end. */
static inline const char *cv_table_cell(const cv_table_row *row, int column)
{
    return column < row->count ? row->cells[column] : "";
}

/* The first column that holds `text`, or -1. */
int cv_table_find_cell(const cv_table_row *row, const char *text);

#endif
