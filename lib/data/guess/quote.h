/* Users' texts and paths, as YAML that reads back the same. */
#ifndef CV_DATA_GUESS_QUOTE_H
#define CV_DATA_GUESS_QUOTE_H

#include <stdio.h>

void cv_print_quoted(const char *text, FILE *out);

/* A path or a glob, as a spec in `folder` must have it. That is a real path, or NULL for the current folder. */
void cv_print_path(const char *path, const char *folder, FILE *out);

#endif
