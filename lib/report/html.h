/* Printing HTML. */
#ifndef CV_REPORT_HTML_H
#define CV_REPORT_HTML_H

#include <stdarg.h>
#include <stdio.h>

/* As fprintf, but %t is text from users, which is escaped. Besides that it takes only %s, %d, %% and conversions of
 * doubles. */
void cv_html(FILE *out, const char *format, ...);
void cv_html_with_list(FILE *out, const char *format, va_list *args);

/* Colours that are easy to tell apart, in turn: blue, orange, green and so on. */
const char *cv_html_colour(int index);

/* So many of a study's settings, the best, have a colour of their own. The rest are grey. */
enum { CV_COLOURED_SETTINGS = 6 };

/* A dot in the colour of the setting at this place in the ranking, and a name. */
void cv_html_legend(FILE *out, int index, const char *name);

#endif
