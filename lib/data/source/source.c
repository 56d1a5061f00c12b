/* Labels that are texts. */
#include "data/source/source.h"

#include "base/os/file.h"
#include "base/spelling.h"
#include "data/source/search.h"

#include <stdio.h>
#include <stdlib.h>

bool cv_source_find_text(const cv_source *source, const char *text, const char *path, float *place, cv_error *err)
{
    const char **found = bsearch(&text, source->texts, source->text_count, sizeof(char *), cv_compare_texts);
    if (found) {
        *place = (float)(found - source->texts);
        return true;
    }

    cv_spelling spelling = {.word = text};
    for (int i = 0; i < source->text_count; i++)
        cv_spelling_offer(&spelling, source->texts[i]);
    return cv_refuse(err, "%s has the label '%s', which is none of the training split's classes: %s", path, text,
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
