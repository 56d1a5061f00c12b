#include "report/findings/confusion.h"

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

void cv_page_confusion(FILE *out, const json_t *class_names, const json_t *counts)
{
    confusion_matrix matrix = {.names = class_names, .counts = counts, .classes = json_array_size(class_names)};
    if (matrix.classes == 0)
        return;

    fputs("<div class=\"beside\">", out);
    if (matrix.classes <= LARGEST_MATRIX)
        print_matrix(out, &matrix);
    print_class_scores(out, &matrix);
    fputs("</div>\n", out);
}
