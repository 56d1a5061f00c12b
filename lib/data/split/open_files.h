/* The files of a split that one reader has open. */
#ifndef CV_DATA_SPLIT_OPEN_FILES_H
#define CV_DATA_SPLIT_OPEN_FILES_H

#include "data/source/cutter.h"
#include "data/source/source.h"

typedef struct {
    cv_cutter **retained; /* by file, and NULL for one that is not; all of it is NULL until one may be */
    int file_count;
    cv_cutter *latest; /* the last that was opened and not retained */
    int latest_file;
} cv_source_files;

/* Start from zeros. */
typedef struct {
    cv_source_files sources[CV_GROUP + 1];
    int64_t retained_bytes;
    int64_t retained_descriptors;
} cv_open_files;

/* A file of `source`, which is the split's source number `index`. It is valid until the next call for this source. A
 * file that has changed since it was catalogued is refused. */
cv_cutter *cv_open_files_get(cv_open_files *files, const cv_source *source, int index, int file, cv_access access,
                             cv_error *err);

void cv_open_files_close(cv_open_files *files);

#endif
