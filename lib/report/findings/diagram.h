/* A model's layers as a table, beside a diagram of which reads which. */
#ifndef CV_REPORT_FINDINGS_DIAGRAM_H
#define CV_REPORT_FINDINGS_DIAGRAM_H

#include <jansson.h>
#include <stdio.h>

/* `layers` is from cv_describe_layers. Prints nothing if it is NULL. */
void cv_page_model(FILE *out, const json_t *layers);

#endif
