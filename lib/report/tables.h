/* The tables of single runs, and of their specs. */
#ifndef CV_REPORT_TABLES_H
#define CV_REPORT_TABLES_H

#include "study/study.h"

#include <stdio.h>

/* For a page on one run: how it went, and its figures. */
void cv_page_overview(FILE *out, const cv_history *run);

/* Folded away: a row for each run, all the keys in which the specs differ, and those that they share. */
void cv_page_details(FILE *out, const cv_study *study);

#endif
