/* Line charts, with epochs across and values up. A setting's curve is the mean of its runs, in a band of one deviation
 * on each side. So that many stay legible, only the best settings have colours and bands, and they set the scale. */
#include "report/curves.h"

#include "report/chart.h"
#include "report/html.h"

#include <math.h>

enum {
    MOST_POINTS = 400, /* of a curve; a longer one skips epochs */
    MOST_DOTS = 40,    /* a curve with more points has a dot only at its best */

    MOST_GREY_CURVES = 100,
    MOST_GREY_POINTS = 50,

    MOST_SETTINGS_WITH_BOTH_SPLITS = 2, /* in one chart; with more, training has charts of its own */
};

/* One column of one setting, at the epochs that have it. */
typedef struct {
    const cv_setting *setting;
    const char *column;
    int count;
    cv_point *mean, *lower, *upper;
} curve;

/* Measuring */

/* A failed run's last epochs would swamp the others, so it is drawn only if its setting has no other. */
static bool is_drawn(const cv_setting *setting, const cv_history *run)
{
    return setting->finished == 0 || !cv_equal(cv_history_status(run), "failed");
}

/* Where runs differ in length, a later epoch has the mean of those that reach it. */
static cv_moments *sum_up_rows(const cv_setting *setting, const char *column, const cv_history *longest,
                               cv_arena *arena, cv_error *err)
{
    cv_moments *rows = cv_arena_alloc(arena, longest->rows, sizeof *rows, err);
    for (int i = 0; rows && i < setting->count; i++) {
        const cv_history *run = setting->runs[i];
        for (int row = 0; row < run->rows && is_drawn(setting, run); row++)
            cv_moments_add(&rows[row], cv_history_value(run, column, row));
    }
    return rows;
}

static void add_point(curve *c, double epoch, cv_spread spread)
{
    double reach = spread.count > 1 ? spread.deviation : 0;
    c->mean[c->count] = (cv_point){epoch, spread.mean};
    c->lower[c->count] = (cv_point){epoch, spread.mean - reach};
    c->upper[c->count] = (cv_point){epoch, spread.mean + reach};
    c->count++;
}

static bool measure(curve *c, int most_points, cv_arena *arena, cv_error *err)
{
    const cv_history *longest = c->setting->runs[0];
    for (int i = 1; i < c->setting->count; i++)
        if (c->setting->runs[i]->rows > longest->rows)
            longest = c->setting->runs[i];

    const cv_moments *rows = sum_up_rows(c->setting, c->column, longest, arena, err);
    c->mean = cv_arena_alloc(arena, most_points + 1, sizeof(cv_point), err);
    c->lower = cv_arena_alloc(arena, most_points + 1, sizeof(cv_point), err);
    c->upper = cv_arena_alloc(arena, most_points + 1, sizeof(cv_point), err);
    if (!rows || !c->mean || !c->lower || !c->upper)
        return false;

    int measured = 0;
    for (int row = 0; row < longest->rows; row++)
        measured += rows[row].count > 0;
    int64_t stride = cv_max(1, cv_ceil_div(measured, most_points));

    int seen = 0;
    for (int row = 0; row < longest->rows; row++) {
        if (rows[row].count == 0)
            continue;
        if (seen % stride == 0 || seen == measured - 1)
            add_point(c, cv_history_value(longest, "epoch", row), cv_moments_spread(&rows[row]));
        seen++;
    }
    return true;
}

/* Drawing */

/* A band that reaches below zero must not cost a loss its logarithmic scale. It is cut off at the edge. */
static void include_curve(cv_chart *chart, const curve *c)
{
    for (int i = 0; i < c->count; i++) {
        cv_chart_include(chart, c->mean[i]);
        cv_chart_include(chart, c->upper[i]);
        if (c->lower[i].y > c->mean[i].y / 2 || c->mean[i].y < 0)
            cv_chart_include(chart, c->lower[i]);
    }
}

static void draw_dots_of_run(const cv_chart *chart, const curve *c, const char *colour)
{
    const cv_history *run = c->setting->runs[0];
    for (int row = 0; row < run->rows; row++) {
        bool is_best = row == run->best_row && cv_equal(c->column, run->monitor);
        if (c->count > MOST_DOTS && !is_best)
            continue;

        cv_point point = {cv_history_value(run, "epoch", row), cv_history_value(run, c->column, row)};
        cv_chart_dot(chart, point, is_best ? 5 : 2, colour, "%t: %t %.6g in epoch %.0f%s", run->name, c->column,
                     point.y, point.x, is_best ? ", the best" : "");
    }
}

static void draw_in_colour(const cv_chart *chart, curve *c, cv_pen pen)
{
    if (c->count == 0)
        return;
    cv_chart_line(chart, c->mean, c->count, pen);
    if (c->setting->count == 1) {
        draw_dots_of_run(chart, c, pen.colour);
        return;
    }

    for (int i = 0; i < c->count; i++)
        c->lower[i].y = fmax(c->lower[i].y, chart->y.low);
    cv_chart_band(chart, c->lower, c->upper, c->count, pen.colour);

    cv_point last = c->mean[c->count - 1];
    cv_chart_dot(chart, last, 3, pen.colour, "%t: %t %.6g in epoch %.0f", c->setting->label, c->column, last.y, last.x);
}

/* The line is broken where it leaves the scale. */
static void draw_in_grey(const cv_chart *chart, const curve *c)
{
    cv_pen pen = {.colour = cv_html_colour(CV_COLOURED_SETTINGS), .style = "other"};
    cv_html(chart->out, "<g><title>%t</title>", c->setting->label);

    int first = 0;
    for (int i = 0; i <= c->count; i++) {
        if (i < c->count && c->mean[i].y >= chart->y.low && c->mean[i].y <= chart->y.high)
            continue;
        if (i - first > 1)
            cv_chart_line(chart, c->mean + first, i - first, pen);
        first = i + 1;
    }
    fputs("</g>", chart->out);
}

/* `dashed` is a second column, or NULL. */
typedef struct {
    const char *title, *solid, *dashed;
} chart_plan;

static bool measure_and_draw(FILE *out, const cv_study *study, chart_plan plan, cv_arena *arena, cv_error *err)
{
    int columns = plan.dashed ? 2 : 1;
    int count = columns * (int)cv_min(study->setting_count, CV_COLOURED_SETTINGS + MOST_GREY_CURVES);
    int coloured = columns * CV_COLOURED_SETTINGS;
    curve *curves = cv_arena_alloc(arena, count, sizeof *curves, err);
    if (!curves)
        return false;

    cv_chart chart = {
        .title = plan.title,
        .x = {.title = "epoch", .scale = CV_SCALE_WHOLE, .is_tight = true},
        .y = {.scale = CV_SCALE_AUTOMATIC},
    };
    for (int i = 0; i < count; i++) {
        curve *c = &curves[i];
        *c = (curve){.setting = &study->settings[i / columns], .column = i % columns ? plan.dashed : plan.solid};
        if (!measure(c, i < coloured ? MOST_POINTS : MOST_GREY_POINTS, arena, err))
            return false;

        if (i < coloured)
            include_curve(&chart, c);
        else if (c->count > 0)
            cv_axis_include(&chart.x, c->mean[c->count - 1].x);
    }
    if (!cv_chart_begin(&chart, out))
        return true;

    /* The best comes last, and so lies on top. */
    for (int i = count - 1; i >= 0; i--) {
        cv_pen pen = {.colour = cv_html_colour(i / columns), .style = i % columns ? "train" : NULL};
        if (i < coloured)
            draw_in_colour(&chart, &curves[i], pen);
        else
            draw_in_grey(&chart, &curves[i]);
    }
    cv_chart_end(&chart);
    return true;
}

static bool draw_chart(FILE *out, const cv_study *study, chart_plan plan, cv_error *err)
{
    cv_arena arena = {0};
    bool ok = measure_and_draw(out, study, plan, &arena, err);
    cv_arena_free(&arena);
    return ok;
}

/* The section */

static bool shows_both_splits(const cv_study *study)
{
    return study->setting_count <= MOST_SETTINGS_WITH_BOTH_SPLITS;
}

static bool draw_column(FILE *out, const cv_study *study, const char *column, cv_error *err)
{
    if (cv_starts_with(column, "gradient_norm"))
        return draw_chart(out, study, (chart_plan){.title = column, .solid = column}, err);

    const char *metric = cv_column_after(column, "train_");
    if (!metric || cv_equal(metric, "samples"))
        return true;
    cv_short_text validation;
    snprintf(validation.text, sizeof validation.text, "val_%s", metric);

    if (shows_both_splits(study))
        return draw_chart(out, study, (chart_plan){.title = metric, .solid = validation.text, .dashed = column}, err);
    if (!draw_chart(out, study, (chart_plan){.title = validation.text, .solid = validation.text}, err))
        return false;
    return draw_chart(out, study, (chart_plan){.title = column, .solid = column}, err);
}

static void print_key(FILE *out, const cv_study *study)
{
    fputs("<p class=\"note\">", out);
    if (shows_both_splits(study))
        fputs("Dashed is training, and solid is validation. ", out);
    if (study->run_count > study->setting_count)
        fputs("A line is the mean of a setting's runs, and its band is one deviation on each side.</p>", out);
    else
        fputs("A large dot is the best epoch.</p>", out);
    if (study->setting_count < 2)
        return;

    fputs("<p class=\"legend wide\">", out);
    for (int i = 0; i < cv_min(study->setting_count, CV_COLOURED_SETTINGS + 1); i++) {
        fputs("<span>", out);
        cv_html_legend(out, i,
                       i < CV_COLOURED_SETTINGS ? study->settings[i].label : "the next best, within this scale");
        fputs("</span>", out);
    }
    fputs("</p>", out);
}

bool cv_page_curves(FILE *out, const cv_study *study, cv_error *err)
{
    fputs("<h2>Curves</h2>", out);
    print_key(out, study);
    fputs("<div class=\"charts\">\n", out);

    json_t *columns = json_object();
    for (int i = 0; i < study->run_count; i++)
        json_object_update_missing(columns, study->runs[i].log);

    bool ok = true;
    const char *column;
    json_t *cells;
    json_object_foreach (columns, column, cells) {
        if (ok)
            ok = draw_column(out, study, column, err);
    }
    json_decref(columns);

    if (ok)
        ok = draw_chart(out, study, (chart_plan){.title = "lr", .solid = "lr"}, err);
    fputs("</div>\n", out);
    return ok;
}
