/* Where a row is, and labels that are texts. */
#include "data/source/source.h"

#include "base/os/file.h"
#include "base/search.h"
#include "base/spelling.h"

#include <stdio.h>
#include <stdlib.h>

int cv_source_file_holding(const cv_source *source, int64_t row)
{
    return (int)cv_last_at_most(source->first_rows, source->file_count, row);
}

/* A scale is the user's own word on the size of the values. */
json_t *cv_recordings_describe(const cv_traits *traits, const cv_cut *cut)
{
    if (!traits->is_recording)
        return json_null();

    cv_short_text numbers = {"floats"};
    if (traits->encoding != CV_ENCODING_FLOAT)
        snprintf(numbers.text, sizeof numbers.text, "%s numbers of %d bits",
                 traits->encoding == CV_ENCODING_SIGNED ? "signed" : "unsigned", traits->bits);

    bool is_as_stored = traits->encoding != CV_ENCODING_NONE && !cut->is_full_scale && cut->scale == 0;
    return json_pack("{s:f, s:s*}", "rate", traits->rate, "numbers", is_as_stored ? numbers.text : NULL);
}

cv_recordings cv_recordings_read(const json_t *kept)
{
    return (cv_recordings){
        .rate = json_number_value(json_object_get(kept, "rate")),
        .numbers = json_string_value(json_object_get(kept, "numbers")),
    };
}

cv_interval cv_source_interval(const cv_source *source, int64_t row)
{
    const cv_cut *cut = &source->cut;
    cv_interval interval = {.extent = cut->extent[0]};
    if (cut->way == CV_BY_WINDOW) {
        int64_t stretch = cv_last_at_most(source->stretch_rows, source->stretch_count, row);
        interval.start = source->stretch_starts[stretch] + (row - source->stretch_rows[stretch]) * cut->hop[0];
        return interval;
    }

    int file = cv_source_file_holding(source, row);
    int64_t line = (row - source->first_rows[file]) / source->grids[file].width;
    interval.start = cut->way == CV_BY_TILE ? line * cut->hop[0] : line - interval.extent / 2;
    return interval;
}

static int compare_places(const void *a, const void *b, void *context)
{
    const char *const *texts = context;
    return strcmp(texts[*(const int *)a], texts[*(const int *)b]);
}

bool cv_source_index_texts(cv_source *source, cv_arena *arena, cv_error *err)
{
    source->text_order = cv_arena_alloc(arena, source->text_count, sizeof(int), err);
    if (!source->text_order)
        return false;

    for (int i = 0; i < source->text_count; i++)
        source->text_order[i] = i;
    qsort_r(source->text_order, source->text_count, sizeof(int), compare_places, source->texts);
    return true;
}

typedef struct {
    const char *text;
    const char *const *texts;
} wanted_text;

static int compare_with_place(const void *key, const void *place)
{
    const wanted_text *wanted = key;
    return strcmp(wanted->text, wanted->texts[*(const int *)place]);
}

bool cv_source_find_text(const cv_source *source, const char *text, const char *path, float *place, cv_error *err)
{
    wanted_text wanted = {.text = text, .texts = source->texts};
    const int *found = bsearch(&wanted, source->text_order, source->text_count, sizeof(int), compare_with_place);
    if (found) {
        *place = (float)*found;
        return true;
    }

    cv_spelling spelling = {.word = text};
    for (int i = 0; i < source->text_count; i++)
        cv_spelling_offer(&spelling, source->texts[i]);
    return cv_refuse(err, "%s has the label '%s', which is none of the model's classes: %s", path, text,
                     spelling.choices);
}

cv_short_text cv_folder_of(const char *path)
{
    const char *end = cv_path_name(path);
    while (end > path && end[-1] == '/')
        end--;

    const char *start = end;
    while (start > path && start[-1] != '/')
        start--;

    cv_short_text name = {""};
    snprintf(name.text, sizeof name.text, "%.*s", (int)(end - start), start);
    return name;
}
