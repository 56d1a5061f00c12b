#include "report/axis.h"

#include "base/common.h"

#include <math.h>

bool cv_axis_can_show(const cv_axis *axis, double value)
{
    if (axis->scale == CV_SCALE_LOGARITHMIC && value <= 0)
        return false;
    return isfinite(value);
}

void cv_axis_include(cv_axis *axis, double value)
{
    if (!cv_axis_can_show(axis, value))
        return;

    if (!axis->has_range || value < axis->low)
        axis->low = value;
    if (!axis->has_range || value > axis->high)
        axis->high = value;
    axis->has_range = true;
}

static double linear_margin(double low, double high)
{
    if (high > low)
        return (high - low) / 20;
    if (high != 0)
        return fabs(high) / 10;
    return 1;
}

/* So that nothing that is drawn lies on an edge. */
static void add_margins(cv_axis *axis)
{
    const double logarithmic_margin = 1.3;

    if (axis->scale == CV_SCALE_LOGARITHMIC) {
        axis->low /= logarithmic_margin;
        axis->high *= logarithmic_margin;
    } else {
        double margin = linear_margin(axis->low, axis->high);
        axis->low -= margin;
        axis->high += margin;
    }
}

void cv_axis_settle(cv_axis *axis)
{
    const double widest_linear_ratio = 50;

    if (axis->category_count > 0) {
        axis->scale = CV_SCALE_LINEAR;
        axis->low = -0.5;
        axis->high = axis->category_count - 0.5;
        return;
    }

    if (axis->scale == CV_SCALE_AUTOMATIC) {
        bool is_wide = axis->low > 0 && axis->high > widest_linear_ratio * axis->low;
        axis->scale = is_wide ? CV_SCALE_LOGARITHMIC : CV_SCALE_LINEAR;
    }
    if (!axis->is_tight)
        add_margins(axis);
}

double cv_axis_share(const cv_axis *axis, double value)
{
    if (axis->high <= axis->low)
        return 0.5;
    if (axis->scale == CV_SCALE_LOGARITHMIC)
        return log(value / axis->low) / log(axis->high / axis->low);
    return (value - axis->low) / (axis->high - axis->low);
}

/* The least of 1, 2 or 5 times a power of ten that cuts `span` into at most six intervals. */
static double tick_spacing(double span)
{
    double least = span / 6;
    double power = pow(10, floor(log10(least)));
    double leading = least / power;
    if (leading <= 1)
        return power;
    if (leading <= 2)
        return power * 2;
    if (leading <= 5)
        return power * 5;
    return power * 10;
}

static int multiples_between(double low, double high, double spacing, double ticks[CV_MOST_TICKS])
{
    double first = ceil(low / spacing);
    int count = 0;
    while (count < CV_MOST_TICKS && (first + count) * spacing <= high) {
        ticks[count] = (first + count) * spacing + 0.0; /* which turns -0 into 0 */
        count++;
    }
    return count;
}

static int powers_of_ten(const cv_axis *axis, double ticks[CV_MOST_TICKS])
{
    double low = log10(axis->low);
    double high = log10(axis->high);
    int count = multiples_between(low, high, fmax(1, tick_spacing(high - low)), ticks);

    for (int i = 0; i < count; i++)
        ticks[i] = pow(10, ticks[i]);
    return count;
}

/* 1, 2, 5, 10, 20 and so on, for a range that holds too few powers of ten. */
static int ones_twos_and_fives(const cv_axis *axis, double ticks[CV_MOST_TICKS])
{
    static const double leading[] = {1, 2, 5};
    double first_exponent = floor(log10(axis->low));

    int count = 0;
    for (int i = 0; i < CV_MOST_TICKS; i++) {
        int decade = i / CV_COUNT(leading);
        double tick = leading[i % CV_COUNT(leading)] * pow(10, first_exponent + decade);
        if (tick >= axis->low && tick <= axis->high)
            ticks[count++] = tick;
    }
    return count;
}

int cv_axis_ticks(const cv_axis *axis, double ticks[CV_MOST_TICKS])
{
    const double least_ratio_for_powers = 80;
    const double least_ratio_for_fives = 8;

    double span = axis->high - axis->low;
    if (span <= 0) {
        ticks[0] = axis->low;
        return 1;
    }

    if (axis->scale == CV_SCALE_WHOLE)
        return multiples_between(axis->low, axis->high, fmax(1, tick_spacing(span + 1)), ticks);
    if (axis->scale == CV_SCALE_LOGARITHMIC && axis->high >= least_ratio_for_powers * axis->low)
        return powers_of_ten(axis, ticks);
    if (axis->scale == CV_SCALE_LOGARITHMIC && axis->high >= least_ratio_for_fives * axis->low)
        return ones_twos_and_fives(axis, ticks);
    return multiples_between(axis->low, axis->high, tick_spacing(span), ticks);
}
