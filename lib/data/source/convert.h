/* A source by itself, outside any split. Both functions take it resolved, and with its own files. */
#ifndef CV_DATA_SOURCE_CONVERT_H
#define CV_DATA_SOURCE_CONVERT_H

#include "data/source/source.h"
#include "yaml/node.h"

/* Its first file as one sample, which `described` gets the type of. The caller frees the values. */
float *cv_source_read_whole(const cv_yaml *source, cv_source *described, cv_error *err);

/* Writes all its samples as .npy. `written` gets the type of that array. */
bool cv_source_convert(const cv_yaml *source, const char *path, cv_source *written, cv_error *err);

#endif
