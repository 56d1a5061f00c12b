#include "report/findings/plots.h"

#include "report/chart.h"
#include "report/findings/sections.h"
#include "report/html.h"
#include "study/json.h"

static size_t count_points(const json_t *series)
{
    return json_array_size(json_object_get(series, "x"));
}

static cv_point point_at(const json_t *series, size_t index)
{
    return (cv_point){
        .x = json_number_value(json_array_get(json_object_get(series, "x"), index)),
        .y = json_number_value(json_array_get(json_object_get(series, "y"), index)),
    };
}

static void include_series(cv_chart *chart, const json_t *series, cv_frame frame)
{
    for (size_t i = 0; i < count_points(series); i++) {
        cv_point point = point_at(series, i);
        cv_chart_include(chart, point);
        if (frame == CV_FRAME_COMPLEX_PLANE)
            cv_chart_include(chart, (cv_point){-point.x, -point.y});
    }
}

static void draw_line(const cv_chart *chart, const json_t *series, cv_pen pen)
{
    cv_chart_line_begin(chart, pen);
    for (size_t i = 0; i < count_points(series); i++)
        cv_chart_line_to(chart, point_at(series, i));
    cv_chart_line_end(chart);
}

static void draw_dots(const cv_chart *chart, const json_t *series, const char *colour)
{
    for (size_t i = 0; i < count_points(series); i++) {
        cv_point point = point_at(series, i);
        cv_chart_dot(chart, point, 3, colour, "%.7g: %.4g", point.x, point.y);
    }
}

/* Each point is a stroke of no length with round ends, which takes a third of the bytes of a circle. */
static void draw_cloud(const cv_chart *chart, const json_t *series, const char *colour)
{
    const size_t most_large_points = 50;
    const size_t most_medium_points = 400;

    int width = 3;
    if (count_points(series) <= most_large_points)
        width = 8;
    else if (count_points(series) <= most_medium_points)
        width = 5;

    cv_html(chart->out, "<path class=\"cloud\" stroke=\"%s\" stroke-width=\"%d\" d=\"", colour, width);
    for (size_t i = 0; i < count_points(series); i++) {
        cv_point point = point_at(series, i);
        cv_html(chart->out, "M%.1f %.1fh0", cv_chart_x(chart, point.x), cv_chart_y(chart, point.y));
    }
    fputs("\"/>", chart->out);
}

static void draw_series(cv_chart *chart, const json_t *series)
{
    const char *name = json_string_value(json_object_get(series, "name"));
    const char *colour = cv_html_colour((int)cv_number_at(series, "colour"));
    if (count_points(series) == 0)
        return;
    if (name)
        cv_chart_legend(chart, name, colour);

    switch ((cv_mark)cv_number_at(series, "mark")) {
    case CV_MARK_LINE:
        draw_line(chart, series, (cv_pen){.colour = colour, .style = "thin"});
        break;
    case CV_MARK_DOTTED_LINE:
        draw_line(chart, series, (cv_pen){.colour = colour});
        draw_dots(chart, series, colour);
        break;
    case CV_MARK_CLOUD:
        draw_cloud(chart, series, colour);
        break;
    }
}

static void draw_diagonal(const cv_chart *chart)
{
    const cv_point ends[] = {{chart->x.low, chart->x.low}, {chart->x.high, chart->x.high}};
    cv_chart_line(chart, ends, CV_COUNT(ends), (cv_pen){.colour = cv_html_colour(CV_GREY), .style = "thin"});
}

void cv_page_plot(FILE *out, const json_t *plot, const char *title)
{
    const json_t *all_series = json_object_get(plot, "series");
    cv_frame frame = (cv_frame)cv_number_at(plot, "frame");
    cv_chart chart = {
        .title = title,
        .x = {.title = json_string_value(json_object_get(plot, "x"))},
        .y = {.title = json_string_value(json_object_get(plot, "y"))},
        .has_equal_axes = frame != CV_FRAME_PLAIN,
    };
    for (size_t i = 0; i < json_array_size(all_series); i++)
        include_series(&chart, json_array_get(all_series, i), frame);

    if (!cv_chart_begin(&chart, out)) {
        cv_html(out, "<figure><figcaption>%t</figcaption>", title);
        fputs("<p class=\"note\">It has no finite values.</p></figure>\n", out);
        return;
    }

    if (frame == CV_FRAME_DIAGONAL)
        draw_diagonal(&chart);
    for (size_t i = 0; i < json_array_size(all_series); i++)
        draw_series(&chart, json_array_get(all_series, i));
    cv_chart_end(&chart);
}
