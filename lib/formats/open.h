/* Opening the arrays of a file of any format. */
#ifndef CV_FORMATS_OPEN_H
#define CV_FORMATS_OPEN_H

#include "base/names.h"
#include "formats/array.h"
#include "formats/format.h"
#include "formats/request.h"

/* One array as its file stores it; formats/columns/compose.h has the way in for others. It tells the format by content,
 * and then by name. Borrows `path`. */
cv_array *cv_array_open_stored(const char *path, const cv_request *request, cv_error *err);

/* The keys of a file's arrays; none if it holds one with no name. */
bool cv_array_list(const char *path, const cv_request *request, cv_names *keys, cv_error *err);

/* NULL if the file is in none that can be read. */
const cv_format_def *cv_array_format(const char *path, const cv_request *request, cv_error *err);

typedef enum { CV_FILE_OTHER, CV_FILE_ARRAY, CV_FILE_SAFETENSORS } cv_file_kind;

cv_file_kind cv_file_kind_of(const char *path);

/* The one path that stands for both files of a SigMF, BART or ENVI pair: that of the numbers. Any other file stands for
 * itself. Only a header makes it look at the disk. */
cv_path cv_file_pair_name(const char *path);

/* Whether the folder as a whole is one array, as PolSARpro's are. */
bool cv_folder_is_array(const char *path);

#endif
