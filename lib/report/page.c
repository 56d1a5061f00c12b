/* The page: the runs side by side, and then each by itself. */
#include "report/page.h"

#include "report/curves.h"
#include "report/findings/diagram.h"
#include "report/findings/findings.h"
#include "report/html.h"
#include "report/json.h"
#include "report/tables.h"

static const char style[] =
    /* Text. */
    ":root{color-scheme:light dark;--line:#8884;--soft:#777}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:1200px;margin:0 auto;padding:16px}\n"
    "h1,h2{overflow-wrap:anywhere}h1{font-size:1.6em}h2{font-size:1.25em;margin-top:1.8em}h3{font-size:1.05em}\n"
    "figure{margin:0;min-width:0}figcaption{font-weight:600;margin:6px 0}.note{color:var(--soft);font-weight:400}\n"
    "p{overflow-wrap:anywhere}"

    /* Tables. */
    ".scroll{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:3px 10px;text-align:right;white-space:nowrap;border-bottom:1px solid var(--line)}\n"
    "th:first-child,.text{text-align:left}\n"

    /* Charts. */
    ".charts{display:grid;gap:16px;grid-template-columns:repeat(auto-fill,minmax(min(340px,100%),1fr))}\n"
    ".beside{display:flex;flex-wrap:wrap;gap:16px 32px}\n"
    "svg text{font-size:12px;fill:var(--soft)}.grid{stroke:var(--line)}polyline{fill:none;stroke-width:2}\n"
    ".train{stroke-dasharray:5 4;stroke-width:1.5}"

    /* The model. Its rows are as high as diagram.c takes them to be. */
    ".link{fill:none;stroke:var(--soft);stroke-width:1.5}\n"
    ".model{display:flex;align-items:start}.model svg{flex:none}\n"
    ".model th,.model td{height:24px;line-height:24px;padding:0 10px;border:0;font-size:14px}\n"

    /* Bars and legends. */
    ".bar,.key{display:inline-block;height:10px}.bar{background:#0072b2}.key{width:10px;border-radius:5px}\n"
    ".legend{display:flex;flex-wrap:wrap;justify-content:center;gap:0 14px;margin:0;font-size:13px}\n";

static void print_head(FILE *out, const cv_history *runs, int count)
{
    const char *name = cv_text_at(runs[0].spec, "name");
    const char *suffix = count > 1 ? ", compared" : "";

    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">", out);
    fputs("<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n", out);
    cv_html(out, "<title>%t%s</title><style>%s%s</style></head>", name, suffix, style, cv_findings_style);
    cv_html(out, "<body><h1>%t%s</h1>\n", name, suffix);
}

static void print_spec(FILE *out, json_t *spec)
{
    fputs("<details><summary>The spec</summary><div class=\"scroll\"><table>", out);

    const char *key;
    json_t *value;
    json_object_foreach (spec, key, value)
        cv_html(out, "<tr><th>%t</th><td class=\"text\">%t</td></tr>\n", key, json_string_value(value));

    fputs("</table></div></details>\n", out);
}

static void print_run(FILE *out, const cv_history *run, int index)
{
    fputs("<h2>", out);
    cv_html_legend(out, index, run->folder);
    fputs("</h2>", out);

    const char *error = cv_text_at(run->summary, "error");
    if (error[0] != '\0')
        cv_html(out, "<p>The run stopped: %t</p>", error);
    if (run->why_no_findings.status != CV_OK)
        cv_html(out, "<p>Its model could not be run: %t</p>", run->why_no_findings.message);

    if (run->findings) {
        cv_html(out, "<p class=\"note\">The %s checkpoint, on the %t split.</p>", cv_history_checkpoint_name(run),
                cv_text_at(run->findings, "split"));
        cv_page_findings(out, run->findings);
        cv_page_model(out, json_object_get(run->findings, "layers"));
    }
    print_spec(out, run->spec);
}

void cv_page_print(FILE *out, const cv_history *runs, int count)
{
    print_head(out, runs, count);

    cv_page_overview(out, runs, count);
    if (count > 1)
        cv_page_differences(out, runs, count);
    cv_page_curves(out, runs, count);

    for (int i = 0; i < count; i++)
        print_run(out, &runs[i], i);
    fputs("</body></html>\n", out);
}
