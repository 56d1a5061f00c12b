/* Line charts, with epochs across and values up. */
#include "report/curves.h"

#include "base/common.h"
#include "base/text.h"
#include "report/chart.h"
#include "report/html.h"

#include <math.h>

enum {
    MOST_POINTS = 800, /* of a curve; a longer one skips epochs */
    MOST_DOTS = 40,    /* a curve with more points has a dot only at its best */
};

/* A chart has two curves for each run: training and validation. */
enum { CURVES = 2 };

/* One column of one run. */
typedef struct {
    const cv_history *run;
    const char *column;
    const char *colour;
    int points;
} series;

/* An empty cell is a NaN. */
static cv_point point_at(const series *curve, int row)
{
    return (cv_point){
        .x = cv_history_value(curve->run, "epoch", row),
        .y = cv_history_value(curve->run, curve->column, row),
    };
}

static void draw_line(const cv_chart *chart, const series *curve)
{
    bool is_training = cv_column_after(curve->column, "train_") != NULL;
    cv_chart_line_begin(chart, (cv_pen){.colour = curve->colour, .style = is_training ? "train" : NULL});

    int64_t stride = cv_max(1, cv_ceil_div(curve->points, MOST_POINTS));
    int seen = 0;
    for (int row = 0; row < curve->run->rows; row++) {
        cv_point point = point_at(curve, row);
        if (!cv_chart_can_show(chart, point))
            continue;
        if (seen % stride == 0)
            cv_chart_line_to(chart, point);
        seen++;
    }
    cv_chart_line_end(chart);
}

static void draw_dots(const cv_chart *chart, const series *curve)
{
    const cv_history *run = curve->run;
    for (int row = 0; row < run->rows; row++) {
        bool is_best = row == run->best_row && cv_equal(curve->column, run->monitor);
        if (curve->points > MOST_DOTS && !is_best)
            continue;

        cv_point point = point_at(curve, row);
        int radius = is_best ? 5 : 2;
        cv_chart_dot(chart, point, radius, curve->colour, "%t: %t %.6g in epoch %.0f%s", run->folder, curve->column,
                     point.y, point.x, is_best ? ", the best" : "");
    }
}

static void draw_curve(const cv_chart *chart, const cv_history *run, const char *column, const char *colour)
{
    series curve = {.run = run, .column = column, .colour = colour};
    for (int row = 0; row < run->rows; row++) {
        if (!isnan(cv_history_value(run, column, row)))
            curve.points++;
    }

    draw_line(chart, &curve);
    draw_dots(chart, &curve);
}

static void include_run(cv_chart *chart, const cv_history *run, const cv_short_text columns[CURVES])
{
    for (int row = 0; row < run->rows; row++) {
        cv_axis_include(&chart->x, cv_history_value(run, "epoch", row));
        for (int curve = 0; curve < CURVES; curve++)
            cv_axis_include(&chart->y, cv_history_value(run, columns[curve].text, row));
    }
}

static void draw_chart(FILE *out, const char *title, const cv_short_text columns[CURVES], const cv_history *runs,
                       int count)
{
    cv_chart chart = {
        .title = title,
        .x = {.title = "epoch", .scale = CV_SCALE_WHOLE, .is_tight = true},
        .y = {.scale = CV_SCALE_AUTOMATIC},
    };
    cv_axis_include(&chart.x, 1);
    for (int i = 0; i < count; i++)
        include_run(&chart, &runs[i], columns);

    if (!cv_chart_begin(&chart, out))
        return;
    for (int i = 0; i < count; i++) {
        for (int curve = 0; curve < CURVES; curve++)
            draw_curve(&chart, &runs[i], columns[curve].text, cv_html_colour(i));
    }
    cv_chart_end(&chart);
}

static void draw_metric(FILE *out, const char *metric, const cv_history *runs, int count)
{
    cv_short_text columns[CURVES];
    snprintf(columns[0].text, sizeof columns[0].text, "train_%s", metric);
    snprintf(columns[1].text, sizeof columns[1].text, "val_%s", metric);
    draw_chart(out, metric, columns, runs, count);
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

    const cv_short_text learning_rate[CURVES] = {{"lr"}, {""}};
    draw_chart(out, "lr", learning_rate, runs, count);
    fputs("</div>\n", out);
}
