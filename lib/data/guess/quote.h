/* Users' texts, paths and labels, as YAML that reads back the same. */
#ifndef CV_DATA_GUESS_QUOTE_H
#define CV_DATA_GUESS_QUOTE_H

#include <stdint.h>
#include <stdio.h>

void cv_print_quoted(const char *text, FILE *out);

/* A path or a glob, as a spec in `folder` must have it. That is a real path, or NULL for the current folder. */
void cv_print_path(const char *path, const char *folder, FILE *out);

/* Such as [10, 20, 30]. */
void cv_print_whole_numbers(const float *numbers, int64_t count, FILE *out);

#endif
