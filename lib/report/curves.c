/* A chart for each figure of the logs, with the runs overlaid. */
#include "report/page.h"

#include <math.h>

enum { WIDTH = 400, HEIGHT = 240, LEFT = 56, RIGHT = 14, TOP = 10, BOTTOM = 36, MOST_POINTS = 800 };

typedef struct {
    cv_short_text columns[2]; /* training and validation */
    double low, high, epochs;
    bool is_logarithmic;
} chart;

static double x_of(const chart *c, double epoch)
{
    return LEFT + (WIDTH - LEFT - RIGHT) * (c->epochs > 1 ? (epoch - 1) / (c->epochs - 1) : 0.5);
}

static double y_of(const chart *c, double value)
{
    double share =
        c->is_logarithmic ? log(value / c->low) / log(c->high / c->low) : (value - c->low) / (c->high - c->low);
    return TOP + (HEIGHT - TOP - BOTTOM) * (1 - share);
}

/* False if there is nothing to draw. */
static bool find_range(chart *c, const cv_run *runs, int count)
{
    c->low = INFINITY;
    c->high = -INFINITY;
    for (const cv_run *run = runs; run < runs + count; run++)
        for (size_t i = 0; i < 2 * cv_run_epochs(run); i++) {
            double value = cv_run_figure(run, c->columns[i % 2].text, i / 2);
            c->low = fmin(c->low, value);
            c->high = fmax(c->high, value);
            c->epochs = fmax(c->epochs, cv_run_figure(run, "epoch", i / 2));
        }
    if (c->low > c->high)
        return false;
    c->is_logarithmic = c->low > 0 && c->high > 50 * c->low;
    double margin = c->high > c->low ? (c->high - c->low) / 20 : c->high != 0 ? fabs(c->high) / 10 : 1;
    c->low = c->is_logarithmic ? c->low / 1.3 : c->low - margin;
    c->high = c->is_logarithmic ? c->high * 1.3 : c->high + margin;
    return true;
}

/* 1, 2 or 5 times a power of ten, for about five ticks. */
static double round_step(double span)
{
    double power = pow(10, floor(log10(span / 6))), rough = span / 6 / power;
    return power * (rough <= 1 ? 1 : rough <= 2 ? 2 : rough <= 5 ? 5 : 10);
}

static void draw_axes(FILE *out, const chart *c)
{
    double low = c->is_logarithmic ? log10(c->low) : c->low, high = c->is_logarithmic ? log10(c->high) : c->high,
           step = round_step(high - low);
    if (c->is_logarithmic)
        step = fmax(step, 1);
    for (int i = 0; i < 12 && (ceil(low / step) + i) * step <= high; i++) {
        double tick = (ceil(low / step) + i) * step + 0.0, value = c->is_logarithmic ? pow(10, tick) : tick;
        cv_html(out,
                "<path class=\"grid\" d=\"M%d %.1fH%d\"/><text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%.5g</text>",
                LEFT, y_of(c, value), WIDTH - RIGHT, LEFT - 6, y_of(c, value) + 4, value);
    }
    for (int64_t each = (int64_t)fmax(1, round_step(fmax(c->epochs, 1))), epoch = each; (double)epoch <= c->epochs;
         epoch += each)
        cv_html(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.0f</text>", x_of(c, (double)epoch),
                HEIGHT - BOTTOM + 16, (double)epoch);
    cv_html(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">epoch</text>", (LEFT + WIDTH - RIGHT) / 2, HEIGHT - 4);
}

static void draw_curve(FILE *out, const chart *c, const cv_run *run, const char *column, const char *colour)
{
    size_t rows = cv_run_epochs(run), points = 0;
    bool is_training = strncmp(column, "train_", strlen("train_")) == 0;
    for (size_t row = 0; row < rows; row++)
        points += !isnan(cv_run_figure(run, column, row));
    cv_html(out, "<polyline stroke=\"%s\"%s points=\"", colour, is_training ? " class=\"train\"" : "");
    for (size_t row = 0, seen = 0; row < rows; row++) {
        double value = cv_run_figure(run, column, row), epoch = cv_run_figure(run, "epoch", row);
        if (!isnan(value + epoch) && seen++ % cv_max(1, cv_ceil_div(points, MOST_POINTS)) == 0)
            cv_html(out, "%.1f,%.1f ", x_of(c, epoch), y_of(c, value));
    }
    fputs("\"/>", out);
    for (size_t row = 0; row < rows; row++) {
        double value = cv_run_figure(run, column, row), epoch = cv_run_figure(run, "epoch", row);
        bool is_best = (int)row == run->best && cv_equal(column, cv_text_at(run->spec, "checkpoint.monitor"));
        if (isnan(value + epoch) || (points > 40 && !is_best))
            continue;
        cv_html(
            out,
            "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"%s\"><title>%t: %t %.6g in epoch %.0f%s</title></circle>",
            x_of(c, epoch), y_of(c, value), is_best ? 5 : 2, colour, run->folder, column, value, epoch,
            is_best ? ", the best" : "");
    }
}

static void draw_chart(FILE *out, const cv_run *runs, int count, const char *figure, bool has_splits)
{
    chart c = {0};
    for (int i = 0; i <= has_splits; i++)
        snprintf(c.columns[i].text, sizeof c.columns[i].text, "%s%s", !has_splits ? "" : i ? "val_" : "train_", figure);
    if (!find_range(&c, runs, count))
        return;
    cv_html(out,
            "<figure><figcaption>%t</figcaption><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%t by epoch\">",
            figure, WIDTH, HEIGHT, figure);
    draw_axes(out, &c);
    for (int i = 0; i < 2 * count; i++)
        draw_curve(out, &c, &runs[i / 2], c.columns[i % 2].text, cv_run_colour(i / 2));
    fputs("</svg></figure>\n", out);
}

void cv_page_curves(FILE *out, const cv_run *runs, int count)
{
    const char *name;
    json_t *column;
    fputs("<h2>Curves</h2><p class=\"note\">Dashed is training, solid is validation, and a large dot is the best "
          "epoch.</p><div class=\"charts\">\n",
          out);
    for (int i = 0; i < count; i++)
        json_object_foreach (runs[i].log, name, column) {
            bool is_new = strncmp(name, "train_", strlen("train_")) == 0 && !cv_equal(name, "train_samples");
            for (int earlier = 0; earlier < i; earlier++)
                is_new = is_new && !json_object_get(runs[earlier].log, name);
            if (is_new)
                draw_chart(out, runs, count, name + strlen("train_"), true);
        }
    draw_chart(out, runs, count, "lr", false);
    fputs("</div>\n", out);
}
