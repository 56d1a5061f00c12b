/* Delimited text, a row at a time. */
#ifndef CV_FORMATS_DELIMITED_TABLE_H
#define CV_FORMATS_DELIMITED_TABLE_H

#include "formats/delimited/lines.h"
#include "formats/delimited/splitter.h"

typedef struct {
    cv_lines lines;
    cv_splitter splitter;
    char delimiter;
    bool is_delimiter_stated; /* by a line such as sep=; */

    /* Those above the first row, as lines without their #. Of very many, some in the middle are left out. */
    const char **comments;
    int comment_count;
    cv_arena arena;
} cv_table;

/* It starts after the lines that the input's request skips. Borrows the input. Close the table even if this fails. */
bool cv_table_open(cv_table *table, const cv_input *input, cv_error *err);
void cv_table_close(cv_table *table);

/* Gives the next row, or NULL after the last. It lasts until the next call. Comments are left out, and an empty row
 * has no cells. */
bool cv_table_next(cv_table *table, const cv_row **row, cv_error *err);

/* The next row will be the one that starts on this line. */
bool cv_table_seek(cv_table *table, int64_t line, cv_error *err);

#endif
