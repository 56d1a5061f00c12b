/* What a new file, or a stream, takes over from the source that a model was trained on. */
#ifndef CV_PREDICT_NEW_FILE_H
#define CV_PREDICT_NEW_FILE_H

#include "config/load.h"

/* Takes out of a copy of the training source the options that were only true of its own files, which `trained_files`
 * names. `options` are those of the command line. */
void cv_source_adapt(cv_yaml *source, const cv_yaml *trained_files, const char *path, cv_overrides options);

/* Refuses a stream's source that has an option of no use to it. */
bool cv_source_check_stream(const cv_yaml *source, cv_error *err);

/* Whether the file is without the key or the attribute that the source names. */
bool cv_file_lacks_array(const char *path, const cv_yaml *source);

#endif
