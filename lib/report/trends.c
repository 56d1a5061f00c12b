/* A point is a setting's mean, with a bar of one deviation on each side. Settings that agree in all the other keys form
 * a series, and only the series with the best settings are drawn. */
#include "report/trends.h"

#include "base/os/file.h"
#include "report/chart.h"
#include "report/html.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_FIGURES = 3, MOST_SERIES = 6 };

typedef struct {
    const cv_setting *setting;
    int series;
    double x;
} mark;

/* The marks of one key, which all its charts share. */
typedef struct {
    const cv_study *study;
    const char *key;

    mark *marks; /* series by series, from left to right */
    int count;
    cv_names series;     /* their labels, best first */
    cv_names categories; /* the key's values, unless all are numbers */
    const char **labels; /* of those */
    cv_arena arena;
} trend;

/* Placing the marks */

/* NaN if the text is no number. */
static double number_in(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    return end > text && *end == '\0' && isfinite(number) ? number : NAN;
}

static int find_series(trend *t, const cv_setting *setting, cv_error *err)
{
    const char *label = "";
    for (int i = 0; label && i < t->study->keys.count; i++) {
        const char *key = t->study->keys.items[i];
        if (!cv_equal(key, t->key))
            label = cv_arena_format(&t->arena, err, "%s%s%s=%s", label, *label ? ", " : "", key,
                                    cv_setting_value(setting, key));
    }
    return label ? cv_names_add(&t->series, label, strlen(label), err) : -1;
}

static int compare_by_study_order(const void *first, const void *second)
{
    const cv_history *a = ((const mark *)first)->setting->runs[0];
    const cv_history *b = ((const mark *)second)->setting->runs[0];
    return (a > b) - (a < b);
}

/* A label has room only for its start, and paths mostly differ at their ends. So a folder that all share is left out.
 */
static bool label_categories(trend *t, cv_error *err)
{
    const char *const *values = t->categories.items;
    size_t folder_length = cv_path_name(values[0]) - values[0];
    for (int i = 1; i < t->categories.count; i++)
        if (strncmp(values[i], values[0], folder_length) != 0)
            folder_length = 0;

    t->labels = cv_arena_alloc(&t->arena, t->categories.count, sizeof *t->labels, err);
    for (int i = 0; t->labels && i < t->categories.count; i++)
        t->labels[i] = values[i] + folder_length;
    return t->labels != NULL;
}

/* They stand in the order in which they were given, and a category's series side by side. */
static bool place_by_category(trend *t, cv_error *err)
{
    const double series_spacing = 0.08;
    double middle = (double)(cv_min(t->series.count, MOST_SERIES) - 1) / 2;

    qsort(t->marks, t->count, sizeof *t->marks, compare_by_study_order);
    for (int i = 0; i < t->count; i++) {
        const char *value = cv_setting_value(t->marks[i].setting, t->key);
        int category = cv_names_add(&t->categories, value, strlen(value), err);
        if (category < 0)
            return false;
        t->marks[i].x = category + series_spacing * (t->marks[i].series - middle);
    }
    return label_categories(t, err);
}

static int compare_by_place(const void *first, const void *second)
{
    const mark *a = first;
    const mark *b = second;
    if (a->series != b->series)
        return a->series - b->series;
    return (a->x > b->x) - (a->x < b->x);
}

static bool place_marks(trend *t, cv_error *err)
{
    t->marks = cv_arena_alloc(&t->arena, t->study->setting_count, sizeof *t->marks, err);
    if (!t->marks)
        return false;

    bool are_numbers = true;
    for (int i = 0; i < t->study->setting_count; i++) {
        const cv_setting *setting = &t->study->settings[i];
        if (setting->finished == 0)
            continue;

        int series = find_series(t, setting, err);
        if (series < 0)
            return false;
        if (series >= MOST_SERIES)
            continue;

        double x = number_in(cv_setting_value(setting, t->key));
        are_numbers = are_numbers && !isnan(x);
        t->marks[t->count++] = (mark){.setting = setting, .series = series, .x = x};
    }

    if (!are_numbers && !place_by_category(t, err))
        return false;
    qsort(t->marks, t->count, sizeof *t->marks, compare_by_place);
    return true;
}

/* Drawing */

/* Rates and widths are mostly tried by factors, and such a sweep is evenly spaced on a logarithmic scale. */
static cv_scale choose_scale(const trend *t)
{
    const double least_logarithmic_ratio = 8;

    cv_axis range = {0};
    for (int i = 0; i < t->count; i++)
        cv_axis_include(&range, t->marks[i].x);
    bool is_wide = range.low > 0 && range.high >= least_logarithmic_ratio * range.low;
    return is_wide && t->categories.count == 0 ? CV_SCALE_LOGARITHMIC : CV_SCALE_LINEAR;
}

static cv_point point_of(const mark *m, const char *figure)
{
    return (cv_point){m->x, cv_setting_spread(m->setting, figure).mean};
}

static void include_mark(cv_chart *chart, const mark *m, const char *figure)
{
    cv_spread spread = cv_setting_spread(m->setting, figure);
    cv_chart_include(chart, (cv_point){m->x, spread.mean});
    cv_chart_include(chart, (cv_point){m->x, spread.mean - spread.deviation});
    cv_chart_include(chart, (cv_point){m->x, spread.mean + spread.deviation});
}

static void draw_series(const cv_chart *chart, const mark *marks, int count, const char *figure)
{
    const char *colour = cv_html_colour(marks[0].series);
    if (chart->x.category_count == 0) {
        cv_chart_line_begin(chart, (cv_pen){.colour = colour});
        for (int i = 0; i < count; i++)
            cv_chart_line_to(chart, point_of(&marks[i], figure));
        cv_chart_line_end(chart);
    }

    for (int i = 0; i < count; i++) {
        cv_spread spread = cv_setting_spread(marks[i].setting, figure);
        cv_chart_error_bar(chart, marks[i].x, spread.mean - spread.deviation, spread.mean + spread.deviation, colour);
        cv_chart_dot(chart, point_of(&marks[i], figure), 3, colour, "%t: %.6g", marks[i].setting->label, spread.mean);
    }
}

static void draw_chart(FILE *out, const trend *t, const char *figure)
{
    cv_chart chart = {
        .title = figure,
        .x = {.title = t->key,
              .scale = choose_scale(t),
              .categories = t->labels,
              .category_count = t->categories.count},
        .y = {.scale = CV_SCALE_AUTOMATIC},
    };
    for (int i = 0; i < t->count; i++)
        include_mark(&chart, &t->marks[i], figure);
    if (!cv_chart_begin(&chart, out))
        return;

    int first = 0;
    for (int i = 1; i <= t->count; i++) {
        int series = t->marks[first].series;
        if (i < t->count && t->marks[i].series == series)
            continue;

        draw_series(&chart, t->marks + first, i - first, figure);
        if (t->series.count > 1)
            cv_chart_legend(&chart, t->series.items[series], cv_html_colour(series));
        first = i;
    }
    cv_chart_end(&chart);
}

/* The figure that ranks the settings, and the first few others that are no losses. */
static bool draw_charts(FILE *out, trend *t, cv_error *err)
{
    if (!place_marks(t, err))
        return false;
    draw_chart(out, t, t->study->ranked_by);

    const cv_names *figures = &t->study->figures;
    int drawn = 1;
    for (int i = 0; i < figures->count && drawn < MOST_FIGURES; i++) {
        const char *figure = figures->items[i];
        if (cv_equal(figure, t->study->ranked_by) || strstr(figure, "_loss"))
            continue;
        draw_chart(out, t, figure);
        drawn++;
    }
    return true;
}

bool cv_page_trends(FILE *out, const cv_study *study, cv_error *err)
{
    if (study->setting_count < 2 || isnan(study->settings[0].cost))
        return true;

    fputs("<h2>Against each key</h2>", out);
    fputs("<p class=\"note\">A point is a row of the table, and its bar is one deviation on each side. Colours here "
          "stand for the other keys, in their best few combinations.</p><div class=\"charts\">\n",
          out);

    bool ok = true;
    for (int i = 0; ok && i < study->keys.count; i++) {
        trend t = {.study = study, .key = study->keys.items[i]};
        ok = draw_charts(out, &t, err);

        cv_names_free(&t.series);
        cv_names_free(&t.categories);
        cv_arena_free(&t.arena);
    }
    fputs("</div>\n", out);
    return ok;
}
