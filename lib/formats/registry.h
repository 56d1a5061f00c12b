/* The table of formats, and telling which of them a file has. */
#ifndef CV_FORMATS_REGISTRY_H
#define CV_FORMATS_REGISTRY_H

#include "formats/format.h"

/* By content, and then by name. NULL if it is none of them. */
const cv_format_def *cv_format_recognise(const cv_input *input);

/* The format that the path's ending promises, or NULL. */
const cv_format_def *cv_format_by_ending(const char *path);

/* If `path` is the header of a pair of files, in any format, gives the path of its numbers. */
bool cv_format_find_numbers(const char *path, cv_path *numbers);

/* Appends the formats that can be read to the message, as "A, B and C". */
void cv_format_append_list(cv_error *err);

#endif
