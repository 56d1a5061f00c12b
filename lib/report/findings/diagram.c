#include "report/findings/diagram.h"

#include "report/html.h"
#include "study/json.h"

#include <math.h>
#include <stdbool.h>

/* In pixels. The diagram of links stands beside the table of layers, and has a dot for each of its rows. */
enum { ROW_HEIGHT = 24, DIAGRAM_WIDTH = 70, DOTS_X = DIAGRAM_WIDTH - 10, LONGEST_BAR = 120 };

/* The diagram's rows: the table's head, the data, and then the layers. A layer's input -1 is the data. */
enum { DATA_ROW = 1, FIRST_LAYER_ROW = 2 };

/* Places in the palette. */
enum { BLUE, ORANGE };

static int middle_of_row(int row)
{
    return row * ROW_HEIGHT + ROW_HEIGHT / 2;
}

/* A link between neighbours is straight. One that skips rows bows out to the left: further, the more it skips. */
static void draw_link(FILE *out, int from_row, int to_row)
{
    const double bow_per_doubling = 16;
    const double widest_bow = DIAGRAM_WIDTH + 5;

    int from = middle_of_row(from_row);
    int to = middle_of_row(to_row);
    double control_x = DOTS_X - fmin(widest_bow, bow_per_doubling * log2(to_row - from_row));
    cv_html(out, "<path class=\"link\" d=\"M%d %dC%.0f %d %.0f %d %d %d\"/>", DOTS_X, from, control_x, from, control_x,
            to, DOTS_X, to);
}

static void draw_dot(FILE *out, int row, bool has_parameters, const char *colour)
{
    int radius = has_parameters ? 6 : 4;
    cv_html(out, "<circle cx=\"%d\" cy=\"%d\" r=\"%d\" fill=\"%s\"/>", DOTS_X, middle_of_row(row), radius, colour);
}

static void draw_diagram(FILE *out, const json_t *layers)
{
    int count = (int)json_array_size(layers);
    cv_html(out, "<svg width=\"%d\" height=\"%d\" role=\"img\" aria-label=\"which layer reads which\">", DIAGRAM_WIDTH,
            (FIRST_LAYER_ROW + count) * ROW_HEIGHT);

    for (int i = 0; i < count; i++) {
        const json_t *inputs = json_object_get(json_array_get(layers, i), "inputs");
        for (size_t k = 0; k < json_array_size(inputs); k++) {
            int input = (int)json_integer_value(json_array_get(inputs, k));
            draw_link(out, FIRST_LAYER_ROW + input, FIRST_LAYER_ROW + i);
        }
    }

    draw_dot(out, DATA_ROW, false, "#888");
    for (int i = 0; i < count; i++) {
        const json_t *layer = json_array_get(layers, i);
        bool has_parameters = cv_number_at(layer, "parameters") > 0;
        bool is_complex = json_is_true(json_object_get(layer, "complex"));
        draw_dot(out, FIRST_LAYER_ROW + i, has_parameters, cv_html_colour(is_complex ? BLUE : ORANGE));
    }
    fputs("</svg>", out);
}

static void print_layer_row(FILE *out, const json_t *layer, double largest_share)
{
    cv_html(out, "<tr><th>%t</th>", cv_text_at(layer, "name"));
    cv_html(out, "<td class=\"text\">%t</td>", cv_text_at(layer, "type"));
    cv_html(out, "<td class=\"text\">%t</td>", cv_text_at(layer, "shape"));

    double parameters = cv_number_at(layer, "parameters");
    if (parameters > 0)
        cv_html(out, "<td>%.0f</td>", parameters);
    else
        fputs("<td></td>", out);

    double share = cv_number_at(layer, "share");
    cv_html(out, "<td class=\"text\"><span class=\"bar\" style=\"width:%.0fpx\"></span> %.1f%%</td></tr>\n",
            LONGEST_BAR * share / largest_share, 100 * share);
}

static void print_layer_table(FILE *out, const json_t *layers)
{
    double largest_share = 1e-9; /* of the time; not 0, since it divides */
    for (size_t i = 0; i < json_array_size(layers); i++)
        largest_share = fmax(largest_share, cv_number_at(json_array_get(layers, i), "share"));

    fputs("<table><tr><th>layer</th><th class=\"text\">type</th><th class=\"text\">output</th>", out);
    fputs("<th>parameters</th><th class=\"text\">time</th></tr>", out);
    fputs("<tr><th>data</th><td colspan=\"4\"></td></tr>\n", out);
    for (size_t i = 0; i < json_array_size(layers); i++)
        print_layer_row(out, json_array_get(layers, i), largest_share);
    fputs("</table>", out);
}

void cv_page_model(FILE *out, const json_t *layers)
{
    if (json_array_size(layers) == 0)
        return;

    fputs("<h3>The model</h3><p class=\"note\">Blue outputs are complex, and orange ones real. Time is forward and "
          "backward, on the CPU that made this page.</p>",
          out);

    fputs("<div class=\"scroll model\">", out);
    draw_diagram(out, layers);
    print_layer_table(out, layers);
    fputs("</div>\n", out);
}
