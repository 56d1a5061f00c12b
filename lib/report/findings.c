/* What running a checkpoint has shown: its classes, pictures of its outputs, and its layers. */
#include "report/page.h"

#include <math.h>

enum { LARGEST_MATRIX = 40, ROW = 24, GUTTER = 70 };

static double count_at(const json_t *confusion, size_t classes, size_t label, size_t predicted)
{
    return json_number_value(json_array_get(confusion, label * classes + predicted));
}

static double margin_of(const json_t *confusion, size_t classes, size_t k, bool of_labels)
{
    double sum = 0;
    for (size_t other = 0; other < classes; other++)
        sum += count_at(confusion, classes, of_labels ? k : other, of_labels ? other : k);
    return sum;
}

static void print_matrix(FILE *out, const json_t *names, const json_t *confusion)
{
    size_t classes = json_array_size(names);
    fputs("<figure><figcaption>Confusion matrix: labels down, predictions across</figcaption><div "
          "class=\"scroll\"><table class=\"matrix\"><tr><th></th>",
          out);
    for (size_t k = 0; k < classes; k++)
        cv_html(out, "<th>%t</th>", json_string_value(json_array_get(names, k)));
    for (size_t label = 0; label < classes; label++) {
        double total = fmax(1, margin_of(confusion, classes, label, true));
        cv_html(out, "</tr>\n<tr><th>%t</th>", json_string_value(json_array_get(names, label)));
        for (size_t k = 0; k < classes; k++) {
            double count = count_at(confusion, classes, label, k);
            cv_html(out, "<td%s style=\"background:rgba(%s,%.2f)\">%.0f</td>", count > 0 ? "" : " class=\"note\"",
                    k == label ? "0,114,178" : "213,94,0", 0.55 * sqrt(count / total), count);
        }
    }
    fputs("</tr></table></div></figure>\n", out);
}

static void print_share(FILE *out, double part, double whole)
{
    cv_html(out, whole > 0 ? "<td>%.1f%%</td>" : "<td class=\"note\">none</td>", 100 * part / whole);
}

static void print_classes(FILE *out, const json_t *names, const json_t *confusion)
{
    size_t classes = json_array_size(names);
    fputs("<div class=\"beside\">", out);
    if (classes <= LARGEST_MATRIX)
        print_matrix(out, names, confusion);
    fputs(
        "<figure><figcaption>By class</figcaption><div "
        "class=\"scroll\"><table><tr><th>class</th><th>labels</th><th>precision</th><th>recall</th><th>F1</th></tr>\n",
        out);
    for (size_t k = 0; k < classes; k++) {
        double hits = count_at(confusion, classes, k, k), labels = margin_of(confusion, classes, k, true),
               predictions = margin_of(confusion, classes, k, false);
        cv_html(out, "<tr><th>%t</th><td>%.0f</td>", json_string_value(json_array_get(names, k)), labels);
        print_share(out, hits, predictions);
        print_share(out, hits, labels);
        print_share(out, 2 * hits, labels + predictions);
        fputs("</tr>\n", out);
    }
    fputs("</table></div></figure></div>\n", out);
}

static void print_pictures(FILE *out, const json_t *samples)
{
    size_t index;
    const char *name;
    json_t *sample, *png;
    fputs("<h3>Samples</h3><p class=\"note\">The first channel, with modulus as brightness and phase as hue: 0 <span "
          "class=\"hues\"></span> 2&pi;. An output has the scale of its target.</p><div class=\"beside\">",
          out);
    json_array_foreach (samples, index, sample) {
        fputs("<div class=\"sample\">", out);
        json_object_foreach (sample, name, png)
            cv_html(out,
                    "<figure><img alt=\"%s of sample %d\" src=\"data:image/png;base64,%s\"><figcaption "
                    "class=\"note\">%s</figcaption></figure>",
                    name, (int)index, json_string_value(png), name);
        fputs("</div>\n", out);
    }
    fputs("</div>", out);
}

/* Row 0 is the data. A link that skips rows bows out the further, the more it skips. */
static void print_links(FILE *out, const json_t *layers)
{
    size_t index, which;
    json_t *layer, *input;
    int rows = (int)json_array_size(layers) + 1, x = GUTTER - 10;
    cv_html(out, "<svg width=\"%d\" height=\"%d\" role=\"img\" aria-label=\"which layer reads which\">", GUTTER,
            (rows + 1) * ROW);
    json_array_foreach (layers, index, layer)
        json_array_foreach (json_object_get(layer, "inputs"), which, input) {
            int from = ((int)json_integer_value(input) + 2) * ROW + ROW / 2, to = ((int)index + 2) * ROW + ROW / 2;
            double bow = x - fmin(GUTTER + 5, 16 * log2((double)(to - from) / ROW));
            cv_html(out, "<path class=\"link\" d=\"M%d %dC%.0f %d %.0f %d %d %d\"/>", x, from, bow, from, bow, to, x,
                    to);
        }
    for (int row = 0; row < rows; row++) {
        const json_t *item = row ? json_array_get(layers, row - 1) : NULL;
        cv_html(out, "<circle cx=\"%d\" cy=\"%d\" r=\"%d\" fill=\"%s\"/>", x, (row + 1) * ROW + ROW / 2,
                cv_number_at(item, "parameters") > 0 ? 6 : 4,
                !row ? "#888" : cv_run_colour(!json_is_true(json_object_get(item, "complex"))));
    }
    fputs("</svg>", out);
}

static void print_layers(FILE *out, const json_t *layers)
{
    size_t index;
    json_t *layer;
    double most = 1e-9;
    json_array_foreach (layers, index, layer)
        most = fmax(most, cv_number_at(layer, "share"));
    fputs("<h3>The model</h3><p class=\"note\">Blue outputs are complex, and orange ones real. Time is forward and "
          "backward, on the CPU that made this page.</p><div class=\"scroll model\">",
          out);
    print_links(out, layers);
    fputs("<table><tr><th>layer</th><th class=\"text\">type</th><th class=\"text\">output</th><th>parameters</th><th "
          "class=\"text\">time</th></tr><tr><th>data</th><td colspan=\"4\"></td></tr>\n",
          out);
    json_array_foreach (layers, index, layer) {
        cv_html(out, "<tr><th>%t</th><td class=\"text\">%t</td><td class=\"text\">%t</td>", cv_text_at(layer, "name"),
                cv_text_at(layer, "type"), cv_text_at(layer, "shape"));
        cv_html(out, cv_number_at(layer, "parameters") > 0 ? "<td>%.0f</td>" : "<td></td>",
                cv_number_at(layer, "parameters"));
        cv_html(out, "<td class=\"text\"><span class=\"bar\" style=\"width:%.0fpx\"></span> %.1f%%</td></tr>\n",
                120 * cv_number_at(layer, "share") / most, 100 * cv_number_at(layer, "share"));
    }
    fputs("</table></div>\n", out);
}

void cv_page_findings(FILE *out, const json_t *findings)
{
    if (json_array_size(json_object_get(findings, "classes")))
        print_classes(out, json_object_get(findings, "classes"), json_object_get(findings, "confusion"));
    if (json_array_size(json_object_get(findings, "pictures")))
        print_pictures(out, json_object_get(findings, "pictures"));
    print_layers(out, json_object_get(findings, "layers"));
}
