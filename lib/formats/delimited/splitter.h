/* Cuts lines into cells, by libcsv. */
#ifndef CV_FORMATS_DELIMITED_SPLITTER_H
#define CV_FORMATS_DELIMITED_SPLITTER_H

#include "formats/delimited/row.h"

#include <csv.h>

/* Start from zeros. */
typedef struct {
    cv_row row;           /* lasts until the next is started */
    bool is_in_quotes;    /* so the row is not ready, and goes on in the next line */
    bool has_stray_quote; /* one that is not at the start or the end of a cell */
    int written_cells;    /* with the empty ones at the row's end */
    size_t row_bytes;     /* of the lines that it is made from */

    struct csv_parser parser;
    char delimiter;
    char *text; /* the cells one after another, each with a NUL */
    size_t used, last_cell, text_room;
    int cell_room;
} cv_splitter;

/* Starts a row. If the delimiter is a space, any number of them count as one. */
bool cv_splitter_start(cv_splitter *splitter, const char *line, char delimiter, cv_error *err);

/* Adds a line to a row that is in quotes. */
bool cv_splitter_continue(cv_splitter *splitter, const char *line, cv_error *err);
void cv_splitter_free(cv_splitter *splitter);

#endif
