/* The formats that arrays are written in, which a path's ending chooses. */
#ifndef CV_FORMATS_WRITERS_REGISTRY_H
#define CV_FORMATS_WRITERS_REGISTRY_H

#include "formats/writers/writer.h"

typedef struct {
    const char *ending;
    cv_writer_opener *open; /* NULL if it is in a module */
    const char *module;

    enum { CV_ANY_NUMBERS, CV_ONLY_REAL, CV_ONLY_COMPLEX } numbers;
    bool needs_no_length;
    bool is_sound; /* its items must be the instants of a recording */
} cv_written_format;

/* NULL if there is none. */
const cv_written_format *cv_written_format_of(const char *path);

/* Refuses what can be known to fail, before any file is made. */
bool cv_written_format_check(const cv_written_format *format, const char *path, const cv_array_plan *plan,
                             cv_error *err);

/* For a plan that has passed that check. */
cv_writer *cv_writer_open(const cv_written_format *format, const cv_output *file, const cv_array_plan *plan,
                          cv_error *err);

#endif
