/* A file of delimited text, with its titles, its header and its units told apart from its data. */
#ifndef CV_FORMATS_DELIMITED_SHEET_H
#define CV_FORMATS_DELIMITED_SHEET_H

#include "formats/delimited/table.h"

typedef struct {
    const cv_input *input;
    cv_row header;           /* has no cells if there is none */
    bool is_header_inferred; /* from the rows alone */
    int columns;             /* of the header, or else of the widest row near the top */
    int64_t first_line;      /* of data */

    /* Rows that were left out though they could be data; 0 if there is none. */
    int64_t doubtful_header_line;
    int64_t doubtful_units_line;

    /* The empty rows between the rows of data that have been read since the last rewind. */
    int64_t empty_rows;
    int64_t first_empty_line;
    bool has_given_row;

    cv_table table;
} cv_sheet;

/* The input's keys and `header` option help to find the header. Borrows the input. Close the sheet even if this fails.
 */
bool cv_sheet_open(cv_sheet *sheet, const cv_input *input, cv_error *err);
void cv_sheet_close(cv_sheet *sheet);

/* Goes to the first row of data. */
bool cv_sheet_rewind(cv_sheet *sheet, cv_error *err);

/* Gives the next row of data, or NULL after the last. It lasts until the next call. */
bool cv_sheet_next(cv_sheet *sheet, const cv_row **row, cv_error *err);

#endif
