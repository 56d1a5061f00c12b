/* What a model's outputs show, as JSON that a rank can hand back. The findings' "sections" are a list of
 *
 *     {"title", "notes": [text], "is_tiled", "is_large", "shows_phase", "shares_pictures",
 *      "plots":   [{"title" or "class", "x", "y", "frame", "series": [{"name", "colour", "mark", "x": [], "y": []}]}],
 *      "rows":    [[{"name", "caption", "png"}]],
 *      "gallery": [png],
 *      "table":   [[text]]}
 *
 * Whatever these functions return is borrowed from the findings. They take NULL for what could not be made. */
#ifndef CV_REPORT_FINDINGS_SECTIONS_H
#define CV_REPORT_FINDINGS_SECTIONS_H

#include "base/common.h"

#include <jansson.h>
#include <stdbool.h>

typedef enum {
    CV_FRAME_PLAIN,
    CV_FRAME_COMPLEX_PLANE, /* equal axes, with 0 in the middle */
    CV_FRAME_EQUAL,         /* equal axes */
    CV_FRAME_DIAGONAL,      /* equal axes, and the line y = x */
} cv_frame;

typedef enum {
    CV_MARK_LINE,
    CV_MARK_DOTTED_LINE, /* with a dot at each point, which shows its values on hovering */
    CV_MARK_CLOUD,       /* points alone */
} cv_mark;

/* Places in the palette of cv_html_colour. */
enum { CV_BLUE, CV_ORANGE, CV_GREEN, CV_PINK, CV_YELLOW, CV_SKY, CV_GREY };

typedef struct {
    const char *title; /* or NULL */
    const char *x, *y; /* the axes' titles, or NULL */
    cv_frame frame;
} cv_plot_spec;

json_t *cv_section_add(json_t *findings, const char *title);
void cv_section_note(json_t *section, const char *format, ...) CV_PRINTF(2);

/* The list under `key`, which is made if it is missing. */
json_t *cv_section_list(json_t *section, const char *key);

json_t *cv_plot_add(json_t *section, cv_plot_spec spec);

/* One without a name has no entry in the legend. */
json_t *cv_series_add(json_t *plot, const char *name, int colour, cv_mark mark);

/* A point that is not finite is left out. */
void cv_series_append(json_t *series, double x, double y);

/* Takes out of `findings` the sections, and the pictures within rows, that `earlier` has too: as a rule, the data's. */
void cv_sections_drop_shared(json_t *findings, const json_t *earlier);

#endif
