/* A chart for each metric of the logs, with the runs overlaid. */
#ifndef CV_REPORT_CURVES_H
#define CV_REPORT_CURVES_H

#include "report/history.h"

#include <stdio.h>

void cv_page_curves(FILE *out, const cv_history *runs, int count);

#endif
