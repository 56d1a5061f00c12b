/* The whole page. */
#ifndef CV_REPORT_PAGE_H
#define CV_REPORT_PAGE_H

#include "study/study.h"

#include <stdio.h>

/* The outputs of only so many settings are shown: the best. */
enum { CV_MOST_EXHIBITS = 3 };

/* What running one run's checkpoint has shown, or why that failed. */
typedef struct {
    const cv_history *run;
    json_t *findings;
    cv_error why_no_findings;
} cv_exhibit;

typedef struct {
    const cv_study *study;
    cv_exhibit exhibits[CV_MOST_EXHIBITS]; /* of the study's first settings */
    int exhibit_count;
    cv_error why_no_test; /* of the first run whose test split could not be measured */
} cv_page;

bool cv_page_print(FILE *out, const cv_page *page, cv_error *err);

#endif
