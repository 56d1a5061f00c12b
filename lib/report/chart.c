#include "report/chart.h"

#include "base/common.h"
#include "report/html.h"

#include <math.h>
#include <string.h>

/* A chart's size, and the margins around its plot. */
enum { WIDTH = 400, HEIGHT = 240, LEFT = 56, RIGHT = 14, TOP = 10, BOTTOM = 36 };
enum { SQUARE_SIDE = 240, TITLE_HEIGHT = 14, LETTER_WIDTH = 7 };

/* A category's name has room for this many letters, even if its neighbours must then go unnamed. */
enum { FEWEST_LETTERS = 5 };

void cv_chart_include(cv_chart *chart, cv_point point)
{
    if (!cv_chart_can_show(chart, point))
        return;

    cv_axis_include(&chart->x, point.x);
    cv_axis_include(&chart->y, point.y);
}

bool cv_chart_can_show(const cv_chart *chart, cv_point point)
{
    return cv_axis_can_show(&chart->x, point.x) && cv_axis_can_show(&chart->y, point.y);
}

double cv_chart_x(const cv_chart *chart, double x)
{
    return chart->left + (chart->right - chart->left) * cv_axis_share(&chart->x, x);
}

double cv_chart_y(const cv_chart *chart, double y)
{
    return chart->top + (chart->bottom - chart->top) * (1 - cv_axis_share(&chart->y, y));
}

/* The frame */

static void equalise_axes(cv_chart *chart)
{
    cv_axis_include(&chart->x, chart->y.low);
    cv_axis_include(&chart->x, chart->y.high);
    cv_axis_include(&chart->y, chart->x.low);
    cv_axis_include(&chart->y, chart->x.high);
}

/* A number such as 0.000105 needs more than the usual margin. */
static int room_for_y_ticks(const cv_chart *chart)
{
    double ticks[CV_MOST_TICKS];
    int count = cv_axis_ticks(&chart->y, ticks);

    int64_t room = LEFT;
    for (int i = 0; i < count; i++)
        room = cv_max(room, (LETTER_WIDTH + 1) * (snprintf(NULL, 0, "%.5g", ticks[i]) + 1));
    return (int)room;
}

static void lay_out(cv_chart *chart)
{
    chart->left = room_for_y_ticks(chart) + (chart->y.title ? TITLE_HEIGHT : 0);
    chart->top = TOP;

    if (chart->has_equal_axes) {
        chart->right = chart->left + SQUARE_SIDE;
        chart->bottom = chart->top + SQUARE_SIDE;
    } else {
        chart->right = WIDTH - RIGHT;
        chart->bottom = HEIGHT - BOTTOM;
    }

    chart->width = chart->right + RIGHT;
    chart->height = chart->bottom + BOTTOM;
}

static void draw_y_axis(const cv_chart *chart)
{
    double ticks[CV_MOST_TICKS];
    int count = cv_axis_ticks(&chart->y, ticks);
    for (int i = 0; i < count; i++) {
        double y = cv_chart_y(chart, ticks[i]);
        cv_html(chart->out, "<path class=\"grid\" d=\"M%d %.1fH%d\"/>", chart->left, y, chart->right);
        cv_html(chart->out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%.5g</text>", chart->left - 6, y + 4,
                ticks[i]);
    }

    if (chart->y.title)
        cv_html(chart->out, "<text transform=\"translate(%d %d)rotate(-90)\" text-anchor=\"middle\">%t</text>",
                TITLE_HEIGHT - 2, (chart->top + chart->bottom) / 2, chart->y.title);
}

static void begin_x_label(const cv_chart *chart, double x)
{
    cv_html(chart->out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">", cv_chart_x(chart, x), chart->bottom + 16);
}

static void draw_x_ticks(const cv_chart *chart)
{
    const char *format = chart->x.scale == CV_SCALE_WHOLE ? "%.0f</text>" : "%.5g</text>";

    double ticks[CV_MOST_TICKS];
    int count = cv_axis_ticks(&chart->x, ticks);
    for (int i = 0; i < count; i++) {
        if (chart->has_equal_axes)
            cv_html(chart->out, "<path class=\"grid\" d=\"M%.1f %dV%d\"/>", cv_chart_x(chart, ticks[i]), chart->top,
                    chart->bottom);
        begin_x_label(chart, ticks[i]);
        cv_html(chart->out, format, ticks[i]);
    }
}

/* A name that is too long is cut between two characters of UTF-8, and shown whole on hovering. */
static void draw_category(const cv_chart *chart, int index, int most_letters)
{
    const char *name = chart->x.categories[index];
    begin_x_label(chart, index);
    if (strlen(name) <= (size_t)most_letters) {
        cv_html(chart->out, "%t</text>", name);
        return;
    }

    int length = most_letters - 1;
    while (length > 0 && (name[length] & 0xc0) == 0x80)
        length--;

    char start[WIDTH / LETTER_WIDTH];
    snprintf(start, sizeof start, "%.*s", length, name);
    cv_html(chart->out, "%t&hellip;<title>%t</title></text>", start, name);
}

static void draw_categories(const cv_chart *chart)
{
    int count = chart->x.category_count;
    int letters_in_all = (chart->right - chart->left) / LETTER_WIDTH;

    int64_t longest = 1;
    for (int i = 0; i < count; i++)
        longest = cv_max(longest, (int64_t)strlen(chart->x.categories[i]));
    int stride = (int)cv_ceil_div(count * cv_min(longest, FEWEST_LETTERS), letters_in_all);
    int most_letters = letters_in_all * stride / count;

    for (int i = 0; i < count; i += stride)
        draw_category(chart, i, most_letters);
}

static void draw_x_axis(const cv_chart *chart)
{
    if (chart->x.category_count > 0)
        draw_categories(chart);
    else
        draw_x_ticks(chart);

    if (chart->x.title)
        cv_html(chart->out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%t</text>",
                (chart->left + chart->right) / 2, chart->height - 4, chart->x.title);
}

bool cv_chart_begin(cv_chart *chart, FILE *out)
{
    if (!chart->x.has_range || !chart->y.has_range)
        return false;

    chart->out = out;
    if (chart->has_equal_axes)
        equalise_axes(chart);
    cv_axis_settle(&chart->x);
    cv_axis_settle(&chart->y);
    lay_out(chart);

    cv_html(out, "<figure><figcaption>%t</figcaption>", chart->title);
    cv_html(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%t", chart->width, chart->height, chart->title);
    if (chart->x.title && !chart->has_equal_axes)
        cv_html(out, " by %t", chart->x.title);
    fputs("\">", out);

    draw_y_axis(chart);
    draw_x_axis(chart);
    return true;
}

void cv_chart_legend(cv_chart *chart, const char *name, const char *colour)
{
    if (chart->legend_count == CV_MOST_LEGEND_ENTRIES)
        return;

    chart->legend[chart->legend_count].name = name;
    chart->legend[chart->legend_count].colour = colour;
    chart->legend_count++;
}

void cv_chart_end(const cv_chart *chart)
{
    fputs("</svg>", chart->out);

    if (chart->legend_count > 0) {
        fputs("<p class=\"legend note\">", chart->out);
        for (int i = 0; i < chart->legend_count; i++)
            cv_html(chart->out, "<span><span class=\"key\" style=\"background:%s\"></span> %t</span>",
                    chart->legend[i].colour, chart->legend[i].name);
        fputs("</p>", chart->out);
    }
    fputs("</figure>\n", chart->out);
}

/* What is drawn in it */

void cv_chart_line_begin(const cv_chart *chart, cv_pen pen)
{
    cv_html(chart->out, "<polyline stroke=\"%s\"", pen.colour);
    if (pen.style)
        cv_html(chart->out, " class=\"%s\"", pen.style);
    fputs(" points=\"", chart->out);
}

void cv_chart_line_to(const cv_chart *chart, cv_point point)
{
    if (cv_chart_can_show(chart, point))
        cv_html(chart->out, "%.1f,%.1f ", cv_chart_x(chart, point.x), cv_chart_y(chart, point.y));
}

void cv_chart_line_end(const cv_chart *chart)
{
    fputs("\"/>", chart->out);
}

void cv_chart_line(const cv_chart *chart, const cv_point *points, int count, cv_pen pen)
{
    cv_chart_line_begin(chart, pen);
    for (int i = 0; i < count; i++)
        cv_chart_line_to(chart, points[i]);
    cv_chart_line_end(chart);
}

/* Out along the lower line, and back along the upper one. */
void cv_chart_band(const cv_chart *chart, const cv_point *lower, const cv_point *upper, int count, const char *colour)
{
    cv_html(chart->out, "<polygon fill=\"%s\" fill-opacity=\"0.2\" points=\"", colour);
    for (int i = 0; i < count; i++)
        cv_chart_line_to(chart, lower[i]);
    for (int i = count - 1; i >= 0; i--)
        cv_chart_line_to(chart, upper[i]);
    fputs("\"/>", chart->out);
}

void cv_chart_dot(const cv_chart *chart, cv_point point, int radius, const char *colour, const char *title, ...)
{
    if (!cv_chart_can_show(chart, point))
        return;

    cv_html(chart->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"%s\"><title>", cv_chart_x(chart, point.x),
            cv_chart_y(chart, point.y), radius, colour);

    va_list args;
    va_start(args, title);
    cv_html_with_list(chart->out, title, &args);
    va_end(args);

    fputs("</title></circle>", chart->out);
}

void cv_chart_error_bar(const cv_chart *chart, double x, double low, double high, const char *colour)
{
    if (!cv_chart_can_show(chart, (cv_point){x, low}) || !cv_chart_can_show(chart, (cv_point){x, high}))
        return;

    /* A cap, the upright from its middle, and the other cap. */
    cv_html(chart->out, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\" d=\"M%.1f %.1fh8m-4 0V%.1fm-4 0h8\"/>",
            colour, cv_chart_x(chart, x) - 4, cv_chart_y(chart, low), cv_chart_y(chart, high));
}
