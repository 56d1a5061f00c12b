#include "report/findings/sections.h"

#include <math.h>

static json_t *append(json_t *list, json_t *item)
{
    return json_array_append_new(list, item) == 0 ? item : NULL;
}

json_t *cv_section_list(json_t *section, const char *key)
{
    if (!json_object_get(section, key))
        json_object_set_new(section, key, json_array());
    return json_object_get(section, key);
}

json_t *cv_section_add(json_t *findings, const char *title)
{
    return append(cv_section_list(findings, "sections"), json_pack("{s:s}", "title", title));
}

void cv_section_note(json_t *section, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    append(cv_section_list(section, "notes"), json_vsprintf(format, args));
    va_end(args);
}

json_t *cv_plot_add(json_t *section, cv_plot_spec spec)
{
    json_t *plot = json_pack("{s:s*, s:s*, s:s*, s:i, s:[]}", "title", spec.title, "x", spec.x, "y", spec.y, "frame",
                             (int)spec.frame, "series");
    return append(cv_section_list(section, "plots"), plot);
}

json_t *cv_series_add(json_t *plot, const char *name, int colour, cv_mark mark)
{
    json_t *series =
        json_pack("{s:s*, s:i, s:i, s:[], s:[]}", "name", name, "colour", colour, "mark", (int)mark, "x", "y");
    return append(json_object_get(plot, "series"), series);
}

void cv_series_append(json_t *series, double x, double y)
{
    if (!isfinite(x) || !isfinite(y))
        return;

    append(json_object_get(series, "x"), json_real(x));
    append(json_object_get(series, "y"), json_real(y));
}

/* Whether it dropped any. */
static bool drop_shared_items(json_t *list, const json_t *earlier)
{
    size_t count = json_array_size(list);
    for (size_t i = count; i-- > 0;) {
        bool is_shared = false;
        for (size_t k = 0; k < json_array_size(earlier); k++)
            is_shared = is_shared || json_equal(json_array_get(list, i), json_array_get(earlier, k));
        if (is_shared)
            json_array_remove(list, i);
    }
    return json_array_size(list) < count;
}

static void drop_shared_pictures(json_t *section, const json_t *earlier)
{
    const json_t *rows = json_object_get(section, "rows");
    const json_t *earlier_rows = json_object_get(earlier, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (drop_shared_items(json_array_get(rows, i), json_array_get(earlier_rows, i)))
            json_object_set_new(section, "shares_pictures", json_true());
}

void cv_sections_drop_shared(json_t *findings, const json_t *earlier)
{
    json_t *sections = json_object_get(findings, "sections");
    const json_t *earlier_sections = json_object_get(earlier, "sections");
    drop_shared_items(sections, earlier_sections);

    for (size_t i = 0; i < json_array_size(sections); i++)
        for (size_t k = 0; k < json_array_size(earlier_sections); k++)
            drop_shared_pictures(json_array_get(sections, i), json_array_get(earlier_sections, k));
}
