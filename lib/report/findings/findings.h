/* What running a checkpoint has shown: its classes, and pictures and plots of its outputs. */
#ifndef CV_REPORT_FINDINGS_FINDINGS_H
#define CV_REPORT_FINDINGS_FINDINGS_H

#include <jansson.h>
#include <stdio.h>

/* CSS that the page must hold, after its own. */
extern const char cv_findings_style[];

/* `findings` is from a cv_examiner; see report/report.h. */
void cv_page_findings(FILE *out, const json_t *findings);

#endif
