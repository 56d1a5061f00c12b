/* A file of delimited text, with its titles and its header told apart from its data. */
#ifndef CV_FORMATS_DELIMITED_SHEET_H
#define CV_FORMATS_DELIMITED_SHEET_H

#include "formats/delimited/table.h"
#include "formats/input.h"

typedef struct {
    const cv_input *input;
    const cv_table_row *header; /* may be NULL */
    const cv_table_row *rows;   /* of data */
    int64_t count;
    int columns;

    char *text;
    cv_table table;
} cv_sheet;

/* The input's key and `header` option help to find the header. Free the sheet even if this fails. */
bool cv_sheet_read(cv_sheet *sheet, const cv_input *input, cv_error *err);
void cv_sheet_free(cv_sheet *sheet);

/* Whether a column of the data has a number, and otherwise only numbers and missing values. */
bool cv_sheet_holds_numbers(const cv_sheet *sheet, int column);

#endif
