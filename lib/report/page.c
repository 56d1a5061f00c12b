/* The page: the table, the curves, what the best models make of their data, and last the runs and their specs. */
#include "report/page.h"

#include "report/curves.h"
#include "report/findings/diagram.h"
#include "report/findings/findings.h"
#include "report/html.h"
#include "report/results.h"
#include "report/tables.h"
#include "report/trends.h"
#include "study/json.h"

static const char style[] =
    /* Text. */
    ":root{color-scheme:light dark;--line:#8884;--soft:#777}\n"
    "@media(prefers-color-scheme:dark){:root{--soft:#999}}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:1200px;margin:0 auto;padding:16px}\n"
    "h1,h2{overflow-wrap:anywhere}h1{font-size:1.6em}h2{font-size:1.25em;margin-top:1.8em}h3{font-size:1.05em}\n"
    "figure{margin:0;min-width:0}figcaption{font-weight:600;margin:6px 0}.note{color:var(--soft);font-weight:400}\n"
    "p{overflow-wrap:anywhere}"

    /* Tables. */
    ".scroll{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:3px 10px;text-align:right;white-space:nowrap;border-bottom:1px solid var(--line)}\n"
    "th:first-child,.text{text-align:left}\n"

    /* The table's forms to copy. One click selects all of one. */
    "details{margin:6px 0}summary{cursor:pointer}li{overflow-wrap:anywhere}\n"
    "pre{user-select:all;-webkit-user-select:all;overflow:auto;max-height:24em;padding:8px;background:#8882}\n"
    ".results{max-height:32em;overflow:auto}.results tr:first-child th{position:sticky;top:0;background:Canvas}\n"
    "@media(max-width:600px){.results{font-size:13px}.results td,.results th{padding:3px 5px}}\n"
    "@media(max-width:600px){.results td.text{white-space:normal;overflow-wrap:anywhere;min-width:5em}}\n"

    /* Charts. */
    ".charts{display:grid;gap:16px;grid-template-columns:repeat(auto-fill,minmax(min(340px,100%),1fr))}\n"
    ".beside{display:flex;flex-wrap:wrap;gap:16px 32px}\n"
    "svg text{font-size:12px;fill:var(--soft)}.grid{stroke:var(--line)}polyline{fill:none;stroke-width:2}\n"
    ".train{stroke-dasharray:5 "
    "4;stroke-width:1.5}.other{stroke-width:1;opacity:.3}.other:hover{stroke-width:3;opacity:1}\n"

    /* The model. Its rows are as high as diagram.c takes them to be. */
    ".link{fill:none;stroke:var(--soft);stroke-width:1.5}\n"
    ".model{display:flex;align-items:start}.model svg{flex:none}\n"
    ".model th,.model td{height:24px;line-height:24px;padding:0 10px;border:0;font-size:14px}\n"

    /* Bars and legends. */
    ".bar,.key{display:inline-block;height:10px}.bar{background:#0072b2}.key{width:10px;border-radius:5px}\n"
    ".legend{display:flex;flex-wrap:wrap;justify-content:center;gap:0 "
    "14px;margin:0;font-size:13px}.legend.wide{justify-content:start}\n";

static const char *title_of(const cv_study *study)
{
    for (int i = 0; i < study->run_count; i++)
        if (study->runs[i].spec)
            return cv_text_at(study->runs[i].spec, "name");
    return "No run has begun";
}

static void print_head(FILE *out, const cv_study *study)
{
    cv_short_text count = {""};
    if (study->run_count > 1)
        snprintf(count.text, sizeof count.text, ": %d runs", study->run_count);

    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">", out);
    fputs("<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n", out);
    cv_html(out, "<title>%t%s</title><style>%s%s</style></head>", title_of(study), count.text, style,
            cv_findings_style);
    cv_html(out, "<body><h1>%t%s</h1>\n", title_of(study), count.text);
}

static void print_exhibit(FILE *out, const cv_page *page, int index)
{
    const cv_exhibit *exhibit = &page->exhibits[index];
    const cv_study *study = page->study;
    fputs("<h2>", out);
    if (study->setting_count > 1)
        cv_html_legend(out, index, study->settings[index].label);
    else
        fputs("Outputs", out);
    fputs("</h2>", out);

    if (!exhibit->findings) {
        cv_html(out, "<p>The model of %t could not be run: %t</p>", exhibit->run->name,
                exhibit->why_no_findings.message);
        return;
    }
    cv_html(out, "<p class=\"note\">The %s checkpoint of %t, on the %t split.</p>",
            cv_history_checkpoint_name(exhibit->run), exhibit->run->name, cv_text_at(exhibit->findings, "split"));
    cv_page_findings(out, exhibit->findings);

    const json_t *layers = json_object_get(exhibit->findings, "layers");
    if (layers)
        cv_page_model(out, layers);
}

bool cv_page_print(FILE *out, const cv_page *page, cv_error *err)
{
    const cv_study *study = page->study;
    print_head(out, study);

    if (study->run_count == 1)
        cv_page_overview(out, study->runs);
    else if (!cv_page_results(out, study, err))
        return false;
    if (page->why_no_test.status != CV_OK)
        cv_html(out, "<p>The test split could not be measured for %t</p>\n", page->why_no_test.message);
    cv_page_failures(out, study);

    if (!cv_page_trends(out, study, err))
        return false;
    if (!cv_page_curves(out, study, err))
        return false;
    for (int i = 0; i < page->exhibit_count; i++)
        print_exhibit(out, page, i);

    cv_page_details(out, study);
    fputs("</body></html>\n", out);
    return true;
}
