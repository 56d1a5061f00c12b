/* Drawing the plots of a section; see report/findings/sections.h. */
#ifndef CV_REPORT_FINDINGS_PLOTS_H
#define CV_REPORT_FINDINGS_PLOTS_H

#include <jansson.h>
#include <stdio.h>

void cv_page_plot(FILE *out, const json_t *plot, const char *title);

#endif
