/* What a page on several runs leads with: their table, and the same in forms to copy. */
#ifndef CV_REPORT_RESULTS_H
#define CV_REPORT_RESULTS_H

#include "study/study.h"

#include <stdio.h>

bool cv_page_results(FILE *out, const cv_study *study, cv_error *err);

/* The runs that were not completed, and why. Those with one cause are listed together. */
void cv_page_failures(FILE *out, const cv_study *study);

#endif
