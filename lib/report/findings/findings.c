/* Prints the confusion matrix, and then the sections; see report/findings/sections.h. */
#include "report/findings/findings.h"

#include "report/findings/confusion.h"
#include "report/findings/plots.h"
#include "report/html.h"
#include "study/json.h"

#include <stdbool.h>

const char cv_findings_style[] =
    ".matrix td,.matrix th{padding:3px 6px;font-size:13px}\n"

    /* Pictures. */
    ".sample{display:grid;gap:6px;grid-template-columns:repeat(4,1fr);flex:0 1 568px;min-width:0}\n"
    ".large .sample{flex-basis:1042px}\n"
    "@media(max-width:500px){.sample{grid-template-columns:1fr 1fr}}.sample figcaption{font-size:13px}\n"
    ".sample img,.gallery img{width:100%;image-rendering:pixelated;display:block;outline:1px solid var(--line)}\n"
    ".gallery{display:grid;gap:4px;grid-template-columns:repeat(auto-fill,minmax(80px,1fr))}\n"
    ".hues{display:inline-block;height:10px;width:90px}\n"
    ".hues{background:linear-gradient(90deg,red,yellow,lime,cyan,blue,magenta,red)}\n"

    /* Plots. A tile is half the size of a chart, so its text starts larger. */
    ".plots svg{display:block;width:100%;max-height:280px}.plots figcaption{overflow-wrap:anywhere}\n"
    ".tiles{display:grid;gap:8px;grid-template-columns:repeat(auto-fill,minmax(165px,1fr))}\n"
    ".tiles svg text{font-size:19px}.tiles figcaption{text-align:center}\n"
    ".thin{stroke-width:1.2;stroke-linejoin:round}.tiles .thin{stroke-width:2}\n"
    ".cloud{fill:none;stroke-linecap:round;opacity:.75}.tiles .cloud{stroke-width:9}\n"
    "@media(prefers-color-scheme:dark){.plots svg{filter:brightness(1.35)}}\n";

static const char *text_in(const json_t *list, size_t index)
{
    const char *text = json_string_value(json_array_get(list, index));
    return text ? text : "";
}

static void print_notes(FILE *out, const json_t *section)
{
    const json_t *notes = json_object_get(section, "notes");
    if (json_array_size(notes) == 0)
        return;

    fputs("<p class=\"note\">", out);
    for (size_t i = 0; i < json_array_size(notes); i++)
        cv_html(out, "%t ", text_in(notes, i));
    if (json_is_true(json_object_get(section, "shares_pictures")))
        fputs("Pictures that are the same as above are left out. ", out);
    if (json_is_true(json_object_get(section, "shows_phase")))
        fputs("Hue is the phase: 0 <span class=\"hues\"></span> 2&pi;.", out);
    fputs("</p>", out);
}

static void print_plots(FILE *out, const json_t *section, const json_t *class_names)
{
    const json_t *plots = json_object_get(section, "plots");
    if (!plots)
        return;

    bool is_tiled = json_is_true(json_object_get(section, "is_tiled"));
    cv_html(out, "<div class=\"plots %s\">", is_tiled ? "tiles" : "charts");
    for (size_t i = 0; i < json_array_size(plots); i++) {
        const json_t *plot = json_array_get(plots, i);
        const json_t *label = json_object_get(plot, "class");
        const char *title = label ? text_in(class_names, json_integer_value(label)) : cv_text_at(plot, "title");
        cv_page_plot(out, plot, title);
    }
    fputs("</div>\n", out);
}

static void print_row_of_pictures(FILE *out, const json_t *row, int sample)
{
    fputs("<div class=\"sample\">", out);
    for (size_t i = 0; i < json_array_size(row); i++) {
        const json_t *picture = json_array_get(row, i);
        cv_html(out, "<figure><img alt=\"%t of sample %d\" src=\"data:image/png;base64,%s\">",
                cv_text_at(picture, "name"), sample, cv_text_at(picture, "png"));
        cv_html(out, "<figcaption class=\"note\">%t</figcaption></figure>", cv_text_at(picture, "caption"));
    }
    fputs("</div>\n", out);
}

static void print_rows_of_pictures(FILE *out, const json_t *section)
{
    const json_t *rows = json_object_get(section, "rows");
    if (!rows)
        return;

    bool is_large = json_is_true(json_object_get(section, "is_large"));
    cv_html(out, "<div class=\"beside%s\">", is_large ? " large" : "");
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row_of_pictures(out, json_array_get(rows, i), (int)i);
    fputs("</div>", out);
}

static void print_gallery(FILE *out, const json_t *images)
{
    if (!images)
        return;

    fputs("<div class=\"gallery\">", out);
    for (size_t i = 0; i < json_array_size(images); i++)
        cv_html(out, "<img alt=\"sample %d\" src=\"data:image/png;base64,%s\">\n", (int)i, text_in(images, i));
    fputs("</div>", out);
}

/* Its first row and its first column are headings. */
static void print_table(FILE *out, const json_t *rows)
{
    if (!rows)
        return;

    fputs("<div class=\"scroll\"><table>", out);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        fputs("<tr>", out);
        for (size_t k = 0; k < json_array_size(row); k++) {
            const char *tag = i == 0 || k == 0 ? "th" : "td";
            cv_html(out, "<%s>%t</%s>", tag, text_in(row, k), tag);
        }
        fputs("</tr>\n", out);
    }
    fputs("</table></div>", out);
}

static void print_section(FILE *out, const json_t *section, const json_t *class_names)
{
    cv_html(out, "<h3>%t</h3>", cv_text_at(section, "title"));
    print_notes(out, section);

    print_plots(out, section, class_names);
    print_rows_of_pictures(out, section);
    print_gallery(out, json_object_get(section, "gallery"));
    print_table(out, json_object_get(section, "table"));
}

void cv_page_findings(FILE *out, const json_t *findings)
{
    const json_t *class_names = json_object_get(findings, "class_numbers");
    if (!class_names)
        class_names = json_object_get(findings, "classes");
    cv_page_confusion(out, class_names, json_object_get(findings, "confusion"));

    const json_t *sections = json_object_get(findings, "sections");
    for (size_t i = 0; i < json_array_size(sections); i++)
        print_section(out, json_array_get(sections, i), class_names);
}
