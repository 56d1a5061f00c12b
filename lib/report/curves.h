/* A chart for each figure of the logs, with a curve for each setting. */
#ifndef CV_REPORT_CURVES_H
#define CV_REPORT_CURVES_H

#include "study/study.h"

#include <stdio.h>

bool cv_page_curves(FILE *out, const cv_study *study, cv_error *err);

#endif
