/* An axis of a chart: its range, its scale and its ticks. */
#ifndef CV_REPORT_AXIS_H
#define CV_REPORT_AXIS_H

#include <stdbool.h>

typedef enum {
    CV_SCALE_LINEAR,
    CV_SCALE_LOGARITHMIC, /* values that are not positive are left out */
    CV_SCALE_AUTOMATIC,   /* logarithmic if all values are positive and lie far apart */
    CV_SCALE_WHOLE,       /* linear, with ticks only at whole numbers, as for epochs */
} cv_scale;

/* All zeros is a linear axis that has no range yet. */
typedef struct {
    const char *title; /* or NULL */
    cv_scale scale;
    bool is_tight; /* it ends at its least and largest values, with no margin */

    /* On x only. Category i lies at the value i, and these decide the range. */
    const char *const *categories;
    int category_count;

    bool has_range;
    double low, high;
} cv_axis;

enum { CV_MOST_TICKS = 12 };

/* False for NaN and infinities, and for what a logarithmic scale lacks. */
bool cv_axis_can_show(const cv_axis *axis, double value);

/* Widens the range to hold `value`, if that can be shown. */
void cv_axis_include(cv_axis *axis, double value);

/* Once, after the last value: chooses an automatic scale, and adds the margins. */
void cv_axis_settle(cv_axis *axis);

/* From 0 at the low end to 1 at the high end. */
double cv_axis_share(const cv_axis *axis, double value);

/* Round values within the range, in rising order. Returns how many. */
int cv_axis_ticks(const cv_axis *axis, double ticks[CV_MOST_TICKS]);

#endif
