/* Whether the first row of a table is a header, where the user has not said. */
#ifndef CV_FORMATS_DELIMITED_HEADER_H
#define CV_FORMATS_DELIMITED_HEADER_H

#include "formats/delimited/head.h"

/* As pandas heads a table that has no names: 0,1,2 or, with its index, ,0,1,2. */
bool cv_header_is_column_numbers(const cv_row *row);

/* What the head alone shows, which may be nothing. It must have a row. */
cv_header_row cv_header_judge(cv_head head);

/* Whether a row that has been judged a header has so few numbers that they could be data by chance, as 0,1 could. */
bool cv_header_is_doubtful(const cv_row *row);

/* For a table of texts, whose head shows nothing: this reads all the rows under `top`. */
bool cv_header_judge_texts(cv_table *table, const cv_row *top, cv_header_row *verdict, cv_error *err);

#endif
