/* What running a checkpoint has shown: its classes, pictures of its outputs, and its layers. */
#ifndef CV_REPORT_FINDINGS_H
#define CV_REPORT_FINDINGS_H

#include <jansson.h>
#include <stdio.h>

/* `findings` is from a cv_examiner; see report/report.h. */
void cv_page_findings(FILE *out, const json_t *findings);

#endif
