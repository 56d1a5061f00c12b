/* Writing a file so that its path always holds the old contents or the whole of the new. */
#ifndef CV_BASE_OS_OUTPUT_H
#define CV_BASE_OS_OUTPUT_H

#include "base/error.h"
#include "base/text.h"

#include <stddef.h>
#include <stdio.h>

/* A file that is written under a temporary name, PATH.RANDOM.tmp, and gets its own only when it is whole. */
typedef struct {
    const char *path;
    char *temporary;
    int fd;
} cv_output;

/* Close the output even if this fails. */
bool cv_output_open(cv_output *out, const char *path, cv_error *err);
bool cv_output_write(const cv_output *out, const void *data, size_t size, cv_error *err);

/* Opens it without a look for unfinished files, which takes as long as the folder is large. */
bool cv_output_create(cv_output *out, const char *path, cv_error *err);

/* Standard output, which is never closed. A write that finds its reader gone fails with the status of SIGPIPE. */
cv_output cv_standard_output(void);

/* Fails with the reason in errno. */
bool cv_output_fail(const cv_output *out, cv_error *err);

/* Syncs and renames it if it `is_whole`, and otherwise removes it. True only if the file is now in its place. It takes
 * an output of zeros, too. */
bool cv_output_close(cv_output *out, bool is_whole, cv_error *err);

typedef struct {
    const void *data;
    size_t size;
} cv_bytes;

/* Opens an output, writes the pieces and closes it. */
bool cv_file_replace(const char *path, const cv_bytes *pieces, int count, cv_error *err);

/* The same with cv_output_create, for a file that is written again and again in a folder that may be large. */
bool cv_file_put(const char *path, const cv_bytes *pieces, int count, cv_error *err);

/* As cv_file_replace, for what `print` writes. */
typedef bool cv_printer(FILE *out, const void *subject, cv_error *err);
bool cv_file_print(const char *path, cv_printer *print, const void *subject, cv_error *err);

/* Removes the temporary files that killed writers of `path` have left, as opening it for output does. */
void cv_file_remove_unfinished(const char *path);

/* The same for all the files beside `path` whose names end as its own does, from the last dot on. */
void cv_files_remove_unfinished(const char *path);

/* Sixteen hex digits that no other process or host will choose. */
cv_short_text cv_unique_name(void);

#endif
