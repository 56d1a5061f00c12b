#ifndef CV_REPORT_PAGE_H
#define CV_REPORT_PAGE_H

#include "base/base.h"
#include "report/report.h"

#include <stdio.h>

typedef struct {
    const char *folder;
    json_t *spec;               /* flattened */
    json_t *log;                /* each column's numbers, with null for an empty cell */
    json_t *summary, *findings; /* either may be NULL */
    cv_error why_no_findings;
    int best; /* row of the log, or -1 */
} cv_run;

bool cv_run_read(cv_run *run, const char *folder, cv_error *err);
void cv_run_free(cv_run *run);
/* NaN if there is none. */
double cv_run_figure(const cv_run *run, const char *column, size_t row);
size_t cv_run_epochs(const cv_run *run);

/* As fprintf, but %t is text from users, which is escaped. It takes %s, %d and conversions of doubles besides. */
void cv_html(FILE *out, const char *format, ...);
const char *cv_run_colour(int index);

void cv_page_curves(FILE *out, const cv_run *runs, int count);
void cv_page_findings(FILE *out, const json_t *findings);

static inline const char *cv_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline double cv_number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

#endif
