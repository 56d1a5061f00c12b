/* A study's main figures, each plotted against each key in which its settings differ. */
#ifndef CV_REPORT_TRENDS_H
#define CV_REPORT_TRENDS_H

#include "study/study.h"

#include <stdio.h>

bool cv_page_trends(FILE *out, const cv_study *study, cv_error *err);

#endif
