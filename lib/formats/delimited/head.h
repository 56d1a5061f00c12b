/* The first rows of a table, and what they show of its titles, its header and its units. */
#ifndef CV_FORMATS_DELIMITED_HEAD_H
#define CV_FORMATS_DELIMITED_HEAD_H

#include "formats/delimited/counts.h"
#include "formats/delimited/table.h"

typedef struct {
    const cv_row *rows; /* none is empty */
    int count;
} cv_head;

/* The rows are kept in the table's arena. */
bool cv_head_read(cv_head *head, cv_table *table, cv_error *err);

/* Without its first `count` rows. */
static inline cv_head cv_head_below(cv_head head, int count)
{
    return (cv_head){.rows = head.rows + count, .count = head.count - count};
}

/* The cells of the widest row. */
int cv_head_width(cv_head head);
cv_cell_counts cv_head_count_column(cv_head head, int column);

/* How many rows at the top are titles or other notes. */
int cv_head_count_titles(cv_head head);

typedef enum { CV_NO_UNITS, CV_PERHAPS_UNITS, CV_UNITS } cv_units_row;

/* Whether the first row gives the units of the others. Ask only of the rows under a header. */
cv_units_row cv_head_judge_units(cv_head head);

#endif
