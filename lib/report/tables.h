/* The tables that set the runs side by side, with a column for each. */
#ifndef CV_REPORT_TABLES_H
#define CV_REPORT_TABLES_H

#include "report/history.h"

#include <stdio.h>

/* How each run went, and its metrics in its best epoch. */
void cv_page_overview(FILE *out, const cv_history *runs, int count);

/* The keys in which the runs' specs differ. */
void cv_page_differences(FILE *out, const cv_history *runs, int count);

#endif
