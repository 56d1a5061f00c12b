#include "engine/samples.h"

void cv_samples_add_context(const cv_samples *samples, cv_error *err)
{
    cv_error_append(err, "; this is for the samples of %s whose shapes are", samples->split);

    const char *separator = " ";
    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        const cv_sample_part *part = &samples->parts[i];
        if (!part->exists)
            continue;

        bool is_named = part->name && part->name[0];
        const char *unnamed = i == CV_Y ? "y" : "x";
        cv_error_append(err, "%s%s %s", separator, is_named ? part->name : unnamed, cv_shape_text(part->shape).text);
        separator = ", ";
    }
}
