/* A classifier's confusion matrix, and the scores of each class. */
#ifndef CV_REPORT_FINDINGS_CONFUSION_H
#define CV_REPORT_FINDINGS_CONFUSION_H

#include <jansson.h>
#include <stdio.h>

/* `counts` is row-major, with a row for each label. Prints nothing if there are no names. */
void cv_page_confusion(FILE *out, const json_t *class_names, const json_t *counts);

#endif
