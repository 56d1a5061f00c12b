/* The whole page. */
#ifndef CV_REPORT_PAGE_H
#define CV_REPORT_PAGE_H

#include "report/history.h"

#include <stdio.h>

void cv_page_print(FILE *out, const cv_history *runs, int count);

#endif
