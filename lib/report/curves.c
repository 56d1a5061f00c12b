/* Line charts in SVG, with epochs across and values up. */
#include "report/curves.h"

#include "base/common.h"
#include "base/text.h"
#include "report/html.h"

#include <math.h>

/* A chart's size, and the margins around its plot. */
enum { WIDTH = 400, HEIGHT = 240, LEFT = 56, RIGHT = 14, TOP = 10, BOTTOM = 36 };

enum {
    MOST_POINTS = 800, /* of a curve; a longer one skips epochs */
    MOST_DOTS = 40,    /* a curve with more points has a dot only at its best */
    MOST_TICKS = 12,
};

/* A chart has two curves for each run: training and validation. */
enum { CURVES = 2 };

typedef struct {
    cv_short_text columns[CURVES];
    double low, high;
    double epochs;
    bool is_logarithmic;
} chart_layout;

static double x_of(const chart_layout *chart, double epoch)
{
    double share = chart->epochs > 1 ? (epoch - 1) / (chart->epochs - 1) : 0.5;
    return LEFT + (WIDTH - LEFT - RIGHT) * share;
}

static double y_of(const chart_layout *chart, double value)
{
    double share;
    if (chart->is_logarithmic)
        share = log(value / chart->low) / log(chart->high / chart->low);
    else
        share = (value - chart->low) / (chart->high - chart->low);
    return TOP + (HEIGHT - TOP - BOTTOM) * (1 - share);
}

/* False if there is nothing to draw. fmin and fmax pass over the NaNs of empty cells. */
static bool find_range(chart_layout *chart, const cv_history *runs, int count)
{
    chart->low = INFINITY;
    chart->high = -INFINITY;
    for (int i = 0; i < count; i++) {
        for (int row = 0; row < runs[i].rows; row++) {
            chart->epochs = fmax(chart->epochs, cv_history_value(&runs[i], "epoch", row));
            for (int curve = 0; curve < CURVES; curve++) {
                double value = cv_history_value(&runs[i], chart->columns[curve].text, row);
                chart->low = fmin(chart->low, value);
                chart->high = fmax(chart->high, value);
            }
        }
    }
    return chart->low <= chart->high;
}

static double linear_margin(double low, double high)
{
    if (high > low)
        return (high - low) / 20;
    if (high != 0)
        return fabs(high) / 10;
    return 1;
}

/* Also widens the range, so that no curve lies on an edge. */
static void choose_scale(chart_layout *chart)
{
    const double widest_linear_ratio = 50;
    const double logarithmic_margin = 1.3;

    chart->is_logarithmic = chart->low > 0 && chart->high > widest_linear_ratio * chart->low;
    if (chart->is_logarithmic) {
        chart->low /= logarithmic_margin;
        chart->high *= logarithmic_margin;
    } else {
        double margin = linear_margin(chart->low, chart->high);
        chart->low -= margin;
        chart->high += margin;
    }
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

static void draw_value_axis(FILE *out, const chart_layout *chart)
{
    /* On a logarithmic scale the ticks are exponents, and whole ones. */
    double low = chart->is_logarithmic ? log10(chart->low) : chart->low;
    double high = chart->is_logarithmic ? log10(chart->high) : chart->high;
    double spacing = tick_spacing(high - low);
    if (chart->is_logarithmic)
        spacing = fmax(spacing, 1);

    double first = ceil(low / spacing);
    for (int i = 0; i < MOST_TICKS && (first + i) * spacing <= high; i++) {
        double tick = (first + i) * spacing + 0.0; /* which turns -0 into 0 */
        double value = chart->is_logarithmic ? pow(10, tick) : tick;
        double y = y_of(chart, value);
        cv_html(out, "<path class=\"grid\" d=\"M%d %.1fH%d\"/>", LEFT, y, WIDTH - RIGHT);
        cv_html(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%.5g</text>", LEFT - 6, y + 4, value);
    }
}

static void draw_epoch_axis(FILE *out, const chart_layout *chart)
{
    int64_t spacing = (int64_t)fmax(1, tick_spacing(fmax(chart->epochs, 1)));
    for (int64_t epoch = spacing; (double)epoch <= chart->epochs; epoch += spacing)
        cv_html(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.0f</text>", x_of(chart, (double)epoch),
                HEIGHT - BOTTOM + 16, (double)epoch);

    cv_html(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">epoch</text>", (LEFT + WIDTH - RIGHT) / 2, HEIGHT - 4);
}

/* One column of one run. */
typedef struct {
    const cv_history *run;
    const char *column;
    const char *colour;
    int points;
} series;

typedef struct {
    double epoch, value;
    bool exists;
} data_point;

static data_point point_at(const series *curve, int row)
{
    double epoch = cv_history_value(curve->run, "epoch", row);
    double value = cv_history_value(curve->run, curve->column, row);
    return (data_point){.epoch = epoch, .value = value, .exists = !isnan(epoch) && !isnan(value)};
}

static void draw_line(FILE *out, const chart_layout *chart, const series *curve)
{
    bool is_training = cv_column_after(curve->column, "train_") != NULL;
    cv_html(out, "<polyline stroke=\"%s\"%s points=\"", curve->colour, is_training ? " class=\"train\"" : "");

    int64_t stride = cv_max(1, cv_ceil_div(curve->points, MOST_POINTS));
    int seen = 0;
    for (int row = 0; row < curve->run->rows; row++) {
        data_point point = point_at(curve, row);
        if (!point.exists)
            continue;
        if (seen % stride == 0)
            cv_html(out, "%.1f,%.1f ", x_of(chart, point.epoch), y_of(chart, point.value));
        seen++;
    }
    fputs("\"/>", out);
}

/* Each has a title, which a browser shows on hovering. */
static void draw_dots(FILE *out, const chart_layout *chart, const series *curve)
{
    const cv_history *run = curve->run;
    for (int row = 0; row < run->rows; row++) {
        data_point point = point_at(curve, row);
        bool is_best = row == run->best_row && cv_equal(curve->column, run->monitor);
        if (!point.exists || (curve->points > MOST_DOTS && !is_best))
            continue;

        int radius = is_best ? 5 : 2;
        cv_html(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"%s\">", x_of(chart, point.epoch),
                y_of(chart, point.value), radius, curve->colour);
        cv_html(out, "<title>%t: %t %.6g in epoch %.0f%s</title></circle>", run->folder, curve->column, point.value,
                point.epoch, is_best ? ", the best" : "");
    }
}

static void draw_curve(FILE *out, const chart_layout *chart, const cv_history *run, const char *column,
                       const char *colour)
{
    series curve = {.run = run, .column = column, .colour = colour};
    for (int row = 0; row < run->rows; row++) {
        if (!isnan(cv_history_value(run, column, row)))
            curve.points++;
    }

    draw_line(out, chart, &curve);
    draw_dots(out, chart, &curve);
}

/* The chart has only its columns so far. */
static void draw_chart(FILE *out, chart_layout *chart, const char *title, const cv_history *runs, int count)
{
    if (!find_range(chart, runs, count))
        return;
    choose_scale(chart);

    cv_html(out, "<figure><figcaption>%t</figcaption>", title);
    cv_html(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%t by epoch\">", WIDTH, HEIGHT, title);
    draw_value_axis(out, chart);
    draw_epoch_axis(out, chart);
    for (int i = 0; i < count; i++) {
        for (int curve = 0; curve < CURVES; curve++)
            draw_curve(out, chart, &runs[i], chart->columns[curve].text, cv_html_colour(i));
    }
    fputs("</svg></figure>\n", out);
}

static void draw_metric(FILE *out, const char *metric, const cv_history *runs, int count)
{
    chart_layout chart = {0};
    snprintf(chart.columns[0].text, sizeof chart.columns[0].text, "train_%s", metric);
    snprintf(chart.columns[1].text, sizeof chart.columns[1].text, "val_%s", metric);
    draw_chart(out, &chart, metric, runs, count);
}

static bool any_log_has(const cv_history *runs, int count, const char *column)
{
    for (int i = 0; i < count; i++) {
        if (json_object_get(runs[i].log, column))
            return true;
    }
    return false;
}

void cv_page_curves(FILE *out, const cv_history *runs, int count)
{
    fputs("<h2>Curves</h2>", out);
    fputs("<p class=\"note\">Dashed is training, solid is validation, and a large dot is the best epoch.</p>", out);
    fputs("<div class=\"charts\">\n", out);

    /* Each metric is drawn once, when it is first met. */
    for (int i = 0; i < count; i++) {
        const char *column;
        json_t *values;
        json_object_foreach (runs[i].log, column, values) {
            const char *metric = cv_column_after(column, "train_");
            if (metric && !cv_equal(metric, "samples") && !any_log_has(runs, i, column))
                draw_metric(out, metric, runs, count);
        }
    }

    chart_layout learning_rate = {.columns = {{"lr"}, {""}}};
    draw_chart(out, &learning_rate, "lr", runs, count);
    fputs("</div>\n", out);
}
