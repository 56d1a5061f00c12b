/* Delimited text as rows of cells. */
#ifndef CV_TABLE_H
#define CV_TABLE_H

#include "formats/format.h"

typedef struct {
    const char **cells; /* without quotes, or spaces at their ends */
    int count, filled;  /* up to the last cell that is not empty; and those that are not */
    int line;
} cv_table_row;

/* Empty rows and comments are left out. */
typedef struct {
    cv_table_row *rows;
    int64_t count;
    char delimiter;
    cv_arena arena;
} cv_table;

/* The cells point into `text`, which is changed. */
bool cv_table_split(cv_table *table, char *text, cv_error *err);

#endif
