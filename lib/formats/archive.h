/* The members of zip and tar archives. All of this needs the zip module. */
#ifndef CV_FORMATS_ARCHIVE_H
#define CV_FORMATS_ARCHIVE_H

#include "formats/input.h"
#include "formats/modules/zip/module.h"

bool cv_archive_is_zip(const cv_input *input);

/* Folders, links and what macOS adds are left out. */
bool cv_archive_list(const cv_input *archive, cv_members *members, cv_error *err);

/* Makes `member` an input on a copy of that member in the cache. Close it even if this fails. */
bool cv_archive_extract(const cv_input *archive, const char *name, cv_input *member, cv_error *err);

/* For a file in xz, bzip2 or zstd. */
cv_decode_function cv_archive_decompress;

#endif
