#include "data/source/stretches.h"

#include "base/common.h"
#include "base/search.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    cv_stretches *found;
    const cv_cut *cut;
    const int64_t *captures;
    int64_t capture_count;
    cv_error *err;
} finder;

static bool make_room(cv_stretches *found, cv_error *err)
{
    if (found->count < found->room)
        return true;

    found->room = 2 * found->room + 1;
    cv_stretch *items = realloc(found->items, found->room * sizeof *items);
    if (items)
        found->items = items;
    int64_t *first_rows = realloc(found->first_rows, found->room * sizeof *first_rows);
    if (first_rows)
        found->first_rows = first_rows;
    return (items && first_rows) || cv_fail(err, "out of memory");
}

static bool add(const finder *f, cv_stretch stretch, int64_t rows)
{
    cv_stretches *found = f->found;
    if (!make_room(found, f->err))
        return false;

    found->items[found->count] = stretch;
    found->first_rows[found->count] = found->rows;
    found->count++;
    found->rows += rows;
    return true;
}

/* Adds the part of `whole` in each capture, if a window fits in it. `*longest` gets the longest of the parts. */
static bool add_by_capture(const finder *f, cv_stretch whole, cv_stretch *longest)
{
    int64_t end = whole.start + whole.count;
    int64_t next_capture = cv_last_at_most(f->captures, f->capture_count, whole.start) + 1;
    *longest = (cv_stretch){0};

    for (cv_stretch part = whole; part.start < end; part.start += part.count) {
        int64_t capture_end = next_capture < f->capture_count ? f->captures[next_capture++] : end;
        part.count = cv_min(end, capture_end) - part.start;
        if (part.count > longest->count)
            *longest = part;

        int64_t windows = cv_cut_count(f->cut, 0, part.count);
        if (windows > 0 && !add(f, part, windows))
            return false;
    }
    return true;
}

/* It gives as many windows as fit, and at least one. Without windows it is one sample. */
static bool add_annotation(const finder *f, const cv_annotation *annotation, int64_t length)
{
    cv_stretch whole = {.start = annotation->start, .count = annotation->count, .label = annotation->label};
    if (whole.start < 0 || whole.count < 1 || whole.start + whole.count > length)
        return cv_refuse(f->err,
                         "the annotation of %" PRId64 " samples from %" PRId64 " does not lie within the recording",
                         whole.count, whole.start);
    if (f->cut->way != CV_BY_WINDOW)
        return add(f, whole, 1);

    int64_t rows_before = f->found->rows;
    cv_stretch longest;
    if (!add_by_capture(f, whole, &longest))
        return false;
    return f->found->rows > rows_before || add(f, longest, 1);
}

bool cv_stretches_find(cv_stretches *found, const cv_array *array, const cv_cut *cut, int time, cv_error *err)
{
    finder f = {.found = found, .cut = cut, .captures = array->captures, .err = err};
    if (time == 0)
        f.capture_count = array->capture_count;

    int64_t length = array->shape.dim[time];
    if (!cut->follows_annotations) {
        cv_stretch longest;
        return add_by_capture(&f, (cv_stretch){.count = length}, &longest);
    }

    if (!array->annotations)
        return cv_refuse(err, "only a SigMF recording has annotations");
    for (int64_t i = 0; i < array->annotation_count; i++)
        if (!add_annotation(&f, &array->annotations[i], length))
            return false;
    return true;
}

void cv_stretches_free(cv_stretches *stretches)
{
    free(stretches->items);
    free(stretches->first_rows);
}

int64_t cv_stretch_holding(const cv_stretches *stretches, int64_t row)
{
    return cv_last_at_most(stretches->first_rows, stretches->count, row);
}
