/* A confusion matrix and each class's scores, and pictures of samples. */
#include "report/findings/findings.h"

#include "report/html.h"

#include <math.h>

/* With more classes, the confusion matrix is left out. */
enum { LARGEST_MATRIX = 40 };

typedef struct {
    const json_t *names;
    const json_t *counts; /* row-major, with a row for each label and a column for each prediction */
    size_t classes;
} confusion_matrix;

static const char *class_name(const confusion_matrix *matrix, size_t index)
{
    return json_string_value(json_array_get(matrix->names, index));
}

static double count_at(const confusion_matrix *matrix, size_t label, size_t predicted)
{
    return json_number_value(json_array_get(matrix->counts, label * matrix->classes + predicted));
}

static double count_labelled(const confusion_matrix *matrix, size_t label)
{
    double sum = 0;
    for (size_t predicted = 0; predicted < matrix->classes; predicted++)
        sum += count_at(matrix, label, predicted);
    return sum;
}

static double count_predicted(const confusion_matrix *matrix, size_t predicted)
{
    double sum = 0;
    for (size_t label = 0; label < matrix->classes; label++)
        sum += count_at(matrix, label, predicted);
    return sum;
}

/* Hits are blue and misses orange. The shade follows the root of a cell's share, so that rare misses still show. */
static void print_matrix_row(FILE *out, const confusion_matrix *matrix, size_t label)
{
    const double darkest = 0.55;
    double total = fmax(1, count_labelled(matrix, label));

    cv_html(out, "<tr><th>%t</th>", class_name(matrix, label));
    for (size_t predicted = 0; predicted < matrix->classes; predicted++) {
        double count = count_at(matrix, label, predicted);
        const char *attribute = count > 0 ? "" : " class=\"note\"";
        const char *rgb = predicted == label ? "0,114,178" : "213,94,0";
        double opacity = darkest * sqrt(count / total);
        cv_html(out, "<td%s style=\"background:rgba(%s,%.2f)\">%.0f</td>", attribute, rgb, opacity, count);
    }
    fputs("</tr>", out);
}

static void print_matrix(FILE *out, const confusion_matrix *matrix)
{
    fputs("<figure><figcaption>Confusion matrix: labels down, predictions across</figcaption>", out);
    fputs("<div class=\"scroll\"><table class=\"matrix\"><tr><th></th>", out);
    for (size_t predicted = 0; predicted < matrix->classes; predicted++)
        cv_html(out, "<th>%t</th>", class_name(matrix, predicted));
    fputs("</tr>", out);

    for (size_t label = 0; label < matrix->classes; label++) {
        fputc('\n', out);
        print_matrix_row(out, matrix, label);
    }
    fputs("</table></div></figure>\n", out);
}

static void print_percentage(FILE *out, double part, double whole)
{
    if (whole > 0)
        cv_html(out, "<td>%.1f%%</td>", 100 * part / whole);
    else
        fputs("<td class=\"note\">none</td>", out);
}

/* F1 is the harmonic mean of hits / predictions and hits / labels, which is 2 hits / (predictions + labels). */
static void print_class_scores(FILE *out, const confusion_matrix *matrix)
{
    fputs("<figure><figcaption>By class</figcaption><div class=\"scroll\"><table>", out);
    fputs("<tr><th>class</th><th>labels</th><th>precision</th><th>recall</th><th>F1</th></tr>\n", out);

    for (size_t k = 0; k < matrix->classes; k++) {
        double hits = count_at(matrix, k, k);
        double labels = count_labelled(matrix, k);
        double predictions = count_predicted(matrix, k);

        cv_html(out, "<tr><th>%t</th><td>%.0f</td>", class_name(matrix, k), labels);
        print_percentage(out, hits, predictions);
        print_percentage(out, hits, labels);
        print_percentage(out, 2 * hits, labels + predictions);
        fputs("</tr>\n", out);
    }
    fputs("</table></div></figure>", out);
}

static void print_classes(FILE *out, const confusion_matrix *matrix)
{
    fputs("<div class=\"beside\">", out);
    if (matrix->classes <= LARGEST_MATRIX)
        print_matrix(out, matrix);
    print_class_scores(out, matrix);
    fputs("</div>\n", out);
}

/* A sample has a PNG, in base 64, for each name. */
static void print_sample(FILE *out, json_t *sample, int index)
{
    fputs("<div class=\"sample\">", out);

    const char *name;
    json_t *png;
    json_object_foreach (sample, name, png) {
        cv_html(out, "<figure><img alt=\"%s of sample %d\" src=\"data:image/png;base64,%s\">", name, index,
                json_string_value(png));
        cv_html(out, "<figcaption class=\"note\">%s</figcaption></figure>", name);
    }
    fputs("</div>\n", out);
}

static void print_pictures(FILE *out, const json_t *samples)
{
    fputs("<h3>Samples</h3><p class=\"note\">The first channel, with modulus as brightness and phase as hue: 0 <span "
          "class=\"hues\"></span> 2&pi;. An output has the scale of its target.</p>",
          out);

    fputs("<div class=\"beside\">", out);
    for (size_t i = 0; i < json_array_size(samples); i++)
        print_sample(out, json_array_get(samples, i), (int)i);
    fputs("</div>", out);
}

static void print_gallery(FILE *out, const char *title, const json_t *images)
{
    if (json_array_size(images) == 0)
        return;

    cv_html(out, "<h3>%s</h3><div class=\"gallery\">", title);
    for (size_t i = 0; i < json_array_size(images); i++)
        cv_html(out, "<img alt=\"sample %d\" src=\"data:image/png;base64,%s\">\n", (int)i,
                json_string_value(json_array_get(images, i)));
    fputs("</div>", out);
}

const char cv_findings_style[] =
    ".matrix td,.matrix th{padding:3px 6px;font-size:13px}\n"
    ".sample{display:flex;gap:6px;flex:0 1 560px;min-width:0}\n"
    ".sample figure{flex:1}img{width:100%;image-rendering:pixelated;display:block}\n"
    ".gallery{display:grid;gap:4px;grid-template-columns:repeat(auto-fill,minmax(90px,1fr))}\n"
    ".hues{display:inline-block;height:10px;width:90px}\n"
    ".hues{background:linear-gradient(90deg,red,yellow,lime,cyan,blue,magenta,red)}\n";

void cv_page_findings(FILE *out, const json_t *findings)
{
    const json_t *class_names = json_object_get(findings, "classes");
    confusion_matrix matrix = {
        .names = class_names,
        .counts = json_object_get(findings, "confusion"),
        .classes = json_array_size(class_names),
    };
    if (matrix.classes > 0)
        print_classes(out, &matrix);

    const json_t *pictures = json_object_get(findings, "pictures");
    if (json_array_size(pictures) > 0)
        print_pictures(out, pictures);
    print_gallery(out, "Generated samples", json_object_get(findings, "generated"));
    print_gallery(out, "Samples of the data", json_object_get(findings, "data"));
}
