/* A chart in SVG. Include every point, begin, draw, and end:
 *
 *     cv_chart chart = {.title = "loss", .x = {.title = "lr", .scale = CV_SCALE_LOGARITHMIC}};
 *     for (int i = 0; i < count; i++)
 *         cv_chart_include(&chart, points[i]);
 *     if (!cv_chart_begin(&chart, out))
 *         return;
 *     cv_chart_line(&chart, points, count, pen);
 *     cv_chart_end(&chart);
 *
 * Points are in the units of the axes. One that the axes cannot show, such as a NaN, is left out. All text is escaped.
 */
#ifndef CV_REPORT_CHART_H
#define CV_REPORT_CHART_H

#include "report/axis.h"

#include <stdio.h>

typedef struct {
    double x, y;
} cv_point;

typedef struct {
    const char *colour;
    const char *style; /* a class of the page's style sheet, or NULL */
} cv_pen;

enum { CV_MOST_LEGEND_ENTRIES = 16 };

typedef struct {
    const char *title;
    cv_axis x, y;
    bool has_equal_axes; /* a square plot, with one range for both; they must be linear */

    /* The rest is the chart's own. */
    FILE *out;
    int left, right, top, bottom; /* the plot's edges, in the units of the SVG */
    int width, height;
    struct {
        const char *name, *colour;
    } legend[CV_MOST_LEGEND_ENTRIES];
    int legend_count;
} cv_chart;

void cv_chart_include(cv_chart *chart, cv_point point);

/* Opens a <figure> and draws the axes. False, with nothing printed, if an axis has no range. */
bool cv_chart_begin(cv_chart *chart, FILE *out);
/* Prints the legend, and closes the figure. */
void cv_chart_end(const cv_chart *chart);

/* Where a value lies, in the units of the SVG. */
double cv_chart_x(const cv_chart *chart, double x);
double cv_chart_y(const cv_chart *chart, double y);
bool cv_chart_can_show(const cv_chart *chart, cv_point point);

void cv_chart_line(const cv_chart *chart, const cv_point *points, int count, cv_pen pen);

/* The same, point by point. */
void cv_chart_line_begin(const cv_chart *chart, cv_pen pen);
void cv_chart_line_to(const cv_chart *chart, cv_point point);
void cv_chart_line_end(const cv_chart *chart);

/* Shades what lies between two lines of `count` points each. */
void cv_chart_band(const cv_chart *chart, const cv_point *lower, const cv_point *upper, int count, const char *colour);

/* A browser shows the title on hovering. It is a format of cv_html. */
void cv_chart_dot(const cv_chart *chart, cv_point point, int radius, const char *colour, const char *title, ...);

/* Upright, from `low` to `high`. */
void cv_chart_error_bar(const cv_chart *chart, double x, double low, double high, const char *colour);

/* Adds an entry, if there is room. Both strings must last until the chart ends. */
void cv_chart_legend(cv_chart *chart, const char *name, const char *colour);

#endif
